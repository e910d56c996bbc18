// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include "base/output_guard.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static GMutex alias_lock;
static GHashTable *aliases; /* from an absolute path to one under /proc/self/fd */

void file_set_alias(const char *path, int fd)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&alias_lock);

	aliases = aliases ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_hash_table_insert(aliases, g_canonicalize_filename(path, NULL),
			    fd < 0 ? NULL : file_path_of_fd(fd));
}

static char *resolve_alias(const char *path)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&alias_lock);
	g_autofree char *key = aliases ? g_canonicalize_filename(path, NULL) : NULL;

	return g_strdup((key ? g_hash_table_lookup(aliases, key) : NULL) ?: path);
}

static int open_regular(const char *path, GError **error)
{
	g_autofree char *real = resolve_alias(path);
	int fd;

	/* Look first: merely opening a device can have effects. */
	if (file_is_special(real)) {
		fail(error, ERROR_MALFORMED, "%s: not a regular file; check the path", path);
		return -1;
	}
	fd = open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		fail(error, errno == ENOENT || errno == ENOTDIR ? ERROR_NOT_FOUND : ERROR_IO,
		     "%s: %s; check the path and its permissions", path, g_strerror(errno));
	return fd;
}

int file_open_regular(const char *path, GError **error)
{
	int fd = open_regular(path, error);

	output_guard_add_fd(fd);
	return fd;
}

static GBytes *map_fd(int fd, const char *name, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);

	if (!mapped) {
		g_prefix_error(error, "%s: ", name);
		return NULL;
	}
	return g_mapped_file_get_bytes(mapped);
}

GBytes *file_map_fd(int fd, const char *name, GError **error)
{
	output_guard_add_fd(fd);
	return map_fd(fd, name, error);
}

static GBytes *map_and_close(int fd, const char *path, GError **error)
{
	GBytes *bytes;

	if (fd < 0)
		return NULL;
	bytes = map_fd(fd, path, error);
	close(fd);
	return bytes;
}

GBytes *file_map(const char *path, GError **error)
{
	return map_and_close(file_open_regular(path, error), path, error);
}

GBytes *file_peek(const char *path)
{
	return map_and_close(open_regular(path, NULL), path, NULL);
}

bool file_has_magic(GBytes *bytes, const char *magic)
{
	const void *start = bytes ? g_bytes_get_region(bytes, 1, 0, strlen(magic)) : NULL;

	return start && !memcmp(start, magic, strlen(magic));
}

char *file_checkout_of(const char *path)
{
	g_autofree char *folder = g_strdup(path);

	while (path_go_up(folder)) {
		g_autofree char *git = g_build_filename(folder, ".git", NULL);

		if (g_file_test(git, G_FILE_TEST_EXISTS))
			return g_steal_pointer(&folder);
	}
	return NULL;
}

char *file_path_beside(const char *file, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(file);

	return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

char *file_path_of_fd(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

bool file_is_special(const char *path)
{
	struct stat status;

	return !stat(path, &status) && !S_ISREG(status.st_mode);
}

int64_t file_modified_at(const char *path)
{
	struct stat status;

	return stat(path, &status)
		       ? 0
		       : status.st_mtim.tv_sec * INT64_C(1000000) + status.st_mtim.tv_nsec / 1000;
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

int file_open_temporary(void)
{
	g_autofree char *path = g_build_filename(g_get_tmp_dir(), "ptcov-perf-XXXXXX", NULL);
	int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);

	if (fd >= 0)
		unlink(path);
	return fd;
}

bool file_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(
			pwrite(fd, (const char *)data + done, size - done, offset + done));

		if (written < 0)
			return false;
		done += written;
	}
	return true;
}

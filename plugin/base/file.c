// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include "base/output_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static int open_regular(const char *path, GError **error)
{
	struct stat status;
	int fd;

	/* Look first: merely opening a device can have effects. */
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		fail(error, ERROR_MALFORMED, "%s: not a regular file; check the path", path);
		return -1;
	}
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		fail(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_IO,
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

char *file_path_beside(const char *file, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(file);

	return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

char *file_path_of_fd(int fd)
{
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int file_open_regular(const char *path, GError **error)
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

GBytes *file_map_fd(int fd, const char *name, GError **error)
{
	g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fd, FALSE, error);

	if (!mapped) {
		g_prefix_error(error, "%s: ", name);
		return NULL;
	}
	return g_mapped_file_get_bytes(mapped);
}

GBytes *file_map(const char *path, GError **error)
{
	int fd = file_open_regular(path, error);
	GBytes *bytes;

	if (fd < 0)
		return NULL;
	bytes = file_map_fd(fd, path, error);
	close(fd);
	return bytes;
}

static bool fail_to_write(const char *path, GError **error)
{
	return fail(error, ERROR_IO, "%s: cannot write: %s; %s", path, g_strerror(errno),
		    errno == ENOSPC || errno == EDQUOT || errno == EFBIG
			    ? "free some space, or choose another place with -o"
			    : "choose a writable place with -o");
}

static bool write_and_close(FILE *stream, const struct output_file *file, GError **error)
{
	bool written;

	if (!stream)
		return fail_to_write(file->path, error);
	written = fwrite(file->content->str, 1, file->content->len, stream) == file->content->len;
	return (!fclose(stream) && written) || fail_to_write(file->path, error);
}

static bool is_replaceable(const char *path)
{
	struct stat status;

	return stat(path, &status) ||
	       (S_ISREG(status.st_mode) && !g_str_has_prefix(path, "/dev/std"));
}

static bool write_aside(const struct output_file *file, char **aside, GError **error)
{
	g_autofree char *name = g_strconcat(file->path, ".XXXXXX", NULL);
	int fd = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, 0666);

	if (fd < 0)
		return fail_to_write(file->path, error);
	*aside = g_steal_pointer(&name);
	return write_and_close(fdopen(fd, "w"), file, error);
}

static bool replace_together(const struct output_file *files, size_t count, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(files[0].path);
	g_autofree char **aside = g_new0(char *, count);
	int lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	sigset_t all, before;
	bool ok = true;

	/* Two runs with one prefix must not end with some files from each. */
	if (count > 1)
		flock(lock, LOCK_EX);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	for (size_t i = 0; ok && i < count; i++)
		ok = write_aside(&files[i], &aside[i], error);
	for (size_t i = 0; i < count; i++) {
		if (ok && rename(aside[i], files[i].path))
			ok = fail_to_write(files[i].path, error);
		if (!ok && aside[i])
			unlink(aside[i]);
		g_free(aside[i]);
	}

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (lock >= 0)
		close(lock);
	return ok;
}

bool file_replace_all(const struct output_file *files, size_t count, GError **error)
{
	g_autofree struct output_file *replaced = g_new(struct output_file, count);
	size_t kept = 0;

	/* A FIFO can wait for ever, so it is written with no lock held and no signal blocked. */
	for (size_t i = 0; i < count; i++) {
		if (is_replaceable(files[i].path))
			replaced[kept++] = files[i];
		else if (!write_and_close(fopen(files[i].path, "ae"), &files[i], error))
			return false;
	}
	return !kept || replace_together(replaced, kept, error);
}

bool file_replace(const char *path, const GString *content, GError **error)
{
	return file_replace_all(&(struct output_file){ path, content }, 1, error);
}

bool file_is_same(const char *a, const char *b)
{
	struct stat first, second;

	return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

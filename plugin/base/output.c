// SPDX-License-Identifier: GPL-2.0-only
#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LINKS_MAX 40 /* as in the kernel */
#define ACCESS_ACL "system.posix_acl_access"

static bool fail_to_write(const char *path, GError **error)
{
	const char *remedy = path ? "choose a writable place with -o"
				  : "redirect it to a writable place with room";

	if (errno == EPIPE)
		remedy = "its reader stopped early, so the output is incomplete";
	else if (path && (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
		remedy = "free some space, or choose another place with -o";
	return fail(error, ERROR_IO, "%s: cannot write: %s; %s", path ?: "standard output",
		    g_strerror(errno), remedy);
}

static bool is_in_proc(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	struct statfs system;

	return !statfs(folder, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath(), this follows a link to a file that is yet to be made, and none in /proc. */
static char *follow_links(const char *path)
{
	char *at = g_strdup(path);

	for (int i = 0; i < LINKS_MAX && !is_in_proc(at); i++) {
		g_autofree char *link = g_file_read_link(at, NULL);
		char *next;

		if (!link)
			break;
		next = file_path_beside(at, link);
		g_free(at);
		at = next;
	}
	return at;
}

/* A copy of our own descriptor keeps its offset, and works on a socket too. */
static int open_directly(const char *path)
{
	g_autofree char *folder = g_path_get_dirname(path);
	guint64 fd;

	if (file_is_same(folder, "/proc/self/fd") &&
	    g_ascii_string_to_unsigned(basename(path), 10, 0, INT_MAX, &fd, NULL))
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

/* A file without a name needs no clean-up, however the process ends. */
static int open_aside(struct output_stream *stream, mode_t mode)
{
	g_autofree char *folder = g_path_get_dirname(stream->target);
	int fd = access("/proc/self/fd", F_OK)
			 ? -1
			 : open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);

	if (fd >= 0)
		return fd;
	/* NFS and some other file systems have no such files. */
	stream->aside = file_path_beside(stream->target, ".ptcov-XXXXXX");
	fd = g_mkstemp_full(stream->aside, O_WRONLY | O_CLOEXEC, mode);
	if (fd < 0)
		g_clear_pointer(&stream->aside, g_free);
	return fd;
}

static void copy_permissions(const char *path, const struct stat *old, int fd)
{
	char acl[4096];
	ssize_t size = getxattr(path, ACCESS_ACL, acl, sizeof(acl));
	bool has_group = !fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, -1, old->st_gid);

	if (size > 0)
		fsetxattr(fd, ACCESS_ACL, acl, size, 0);
	else
		fremovexattr(fd, ACCESS_ACL);
	/* What the old group could do is not handed to another. */
	fchmod(fd, old->st_mode & (has_group ? ACCESSPERMS : ACCESSPERMS & ~S_IRWXG));
}

static int open_path(struct output_stream *stream)
{
	g_autofree char *target = follow_links(stream->path);
	struct stat old;
	bool exists = !stat(stream->path, &old);
	int fd;

	/* The kernel may refuse a link that we could read, such as another user's in /tmp. */
	if (exists ? faccessat(AT_FDCWD, stream->path, W_OK, AT_EACCESS) && !is_in_proc(target)
		   : errno != ENOENT)
		return -1;
	if (is_in_proc(target) || (exists && !S_ISREG(old.st_mode)))
		return open_directly(target);
	stream->target = g_steal_pointer(&target);
	fd = open_aside(stream, exists ? 0600 : 0666);
	if (fd >= 0 && exists)
		copy_permissions(stream->target, &old, fd);
	return fd;
}

static bool is_no_input(const char *path, GError **error)
{
	struct stat status;

	return (path ? stat(path, &status) : fstat(STDOUT_FILENO, &status)) ||
	       output_guard_allows(path ?: "standard output", &status, error);
}

struct output_stream *output_stream_open(const char *path, GError **error)
{
	AUTO(output_stream) stream = g_new0(struct output_stream, 1);
	int fd;

	if (!is_no_input(path, error))
		return NULL;
	stream->path = g_strdup(path);
	fd = path ? open_path(stream) : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	stream->file = fd < 0 ? NULL : fdopen(fd, "w");
	if (stream->file)
		return g_steal_pointer(&stream);
	fail_to_write(path, error);
	if (fd >= 0)
		close(fd);
	return NULL;
}

void output_stream_free(struct output_stream *stream)
{
	if (!stream)
		return;
	if (stream->file)
		fclose(stream->file);
	if (stream->aside)
		unlink(stream->aside);
	g_free(stream->aside);
	g_free(stream->target);
	g_free(stream->path);
	g_free(stream);
}

/* A crash can lose a new file, but only the loss of an old one is worth waiting for the disk. */
static bool finish_writing(struct output_stream *stream, GError **error)
{
	bool replaces = stream->target && !access(stream->target, F_OK);

	if (fflush(stream->file) || ferror(stream->file) ||
	    (replaces && fsync(fileno(stream->file))))
		return fail_to_write(stream->path, error);
	/* Inputs may have been read since the stream was opened. */
	return !replaces || is_no_input(stream->path, error);
}

static bool name_and_close(struct output_stream *stream, GError **error)
{
	if (!stream->aside) {
		g_autofree char *source = file_path_of_fd(fileno(stream->file));
		g_autofree char *unique = g_uuid_string_random();
		g_autofree char *name = g_strconcat(".ptcov-", unique, NULL);

		stream->aside = file_path_beside(stream->target, name);
		if (linkat(AT_FDCWD, source, AT_FDCWD, stream->aside, AT_SYMLINK_FOLLOW))
			return fail_to_write(stream->path, error);
	}
	return !fclose(g_steal_pointer(&stream->file)) || fail_to_write(stream->path, error);
}

/* Signals wait meanwhile, so that they leave neither a temporary name nor half of a set. */
static bool move_into_place(struct output_stream *const *streams, size_t count, GError **error)
{
	sigset_t all, before;
	bool ok = true;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	for (size_t i = 0; ok && i < count; i++)
		ok = !streams[i]->target || name_and_close(streams[i], error);
	for (size_t i = 0; i < count; i++) {
		struct output_stream *stream = streams[i];

		if (ok && stream->target && rename(stream->aside, stream->target))
			ok = fail_to_write(stream->path, error);
		if (!ok && stream->aside)
			unlink(stream->aside);
		g_clear_pointer(&stream->aside, g_free);
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return ok;
}

bool output_stream_commit(struct output_stream *stream, GError **error)
{
	return finish_writing(stream, error) && move_into_place(&stream, 1, error);
}

bool output_check(const char *path, GError **error)
{
	g_autofree char *target = follow_links(path);
	g_autofree char *folder = file_path_beside(target, ".");

	if (!access(path, F_OK))
		return is_no_input(path, error);
	return !faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) || fail_to_write(path, error);
}

bool file_replace_all(const struct output_file *files, size_t count, GError **error)
{
	g_autoptr(GPtrArray) streams =
		g_ptr_array_new_with_free_func((GDestroyNotify)output_stream_free);
	g_autofree char *folder = NULL;
	int lock;
	bool ok;

	for (size_t i = 0; i < count; i++) {
		struct output_stream *stream = output_stream_open(files[i].path, error);

		if (!stream)
			return false;
		g_ptr_array_add(streams, stream);
		fwrite(files[i].content->str, 1, files[i].content->len, stream->file);
		if (!finish_writing(stream, error))
			return false;
	}
	if (count < 2)
		return move_into_place((struct output_stream **)streams->pdata, count, error);

	/* Two runs with one prefix must not end with some files from each. */
	folder = g_path_get_dirname(files[0].path);
	lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	flock(lock, LOCK_EX);
	ok = move_into_place((struct output_stream **)streams->pdata, count, error);
	if (lock >= 0)
		close(lock);
	return ok;
}

bool file_replace(const char *path, const GString *content, GError **error)
{
	return file_replace_all(&(struct output_file){ path, content }, 1, error);
}

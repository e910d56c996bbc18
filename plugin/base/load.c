// SPDX-License-Identifier: GPL-2.0-only
#include "base/load.h"

#include "base/file.h"
#include "base/output_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_SIZE_MAX (1U << 30)

const char *load_path(const char *path)
{
	return strcmp(path, "-") != 0 ? path : "/dev/stdin";
}

static GBytes *read_to_end(int fd, const char *path, GError **error)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	uint8_t block[1 << 14];
	ssize_t size = -1;

	output_guard_add_fd(fd);
	while (fd >= 0 && bytes->len <= PIPE_SIZE_MAX &&
	       (size = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)))) > 0)
		g_byte_array_append(bytes, block, size);
	if (!size)
		return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
	if (size > 0)
		fail(error, ERROR_LIMIT, "%s: a pipe of over 1 GiB; save it as a file", path);
	else
		fail(error, ERROR_IO, "%s: %s; check that it can be read", path, g_strerror(errno));
	return NULL;
}

GBytes *load_file(const char *path, GError **error)
{
	struct stat status;
	GBytes *bytes;
	int fd;

	if (!strcmp(path, "-"))
		return read_to_end(STDIN_FILENO, "standard input", error);
	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return file_map(path, error);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	bytes = read_to_end(fd, path, error);
	if (fd >= 0)
		close(fd);
	return bytes;
}

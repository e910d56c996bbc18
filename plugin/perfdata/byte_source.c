// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/byte_source.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BUFFER_SIZE (2 * BYTE_SOURCE_PEEK_MAX)
/* Little, as most of what follows a file's records is trace, which is not read here. */
#define READ_AHEAD ((size_t)16 << 10)
#define PIPE_CAPACITY (1 << 20)
#define STOP_CHECK_MS 100
#define STOP_GRACE (2 * G_USEC_PER_SEC)

static bool map_file(struct byte_source *input, GError **error)
{
	input->map = file_map_fd(input->fd, input->name, error);
	if (!input->map)
		return false;
	byte_source_select(input, 0, g_bytes_get_size(input->map));
	return true;
}

static int open_path(const char *path, const char *name, GError **error)
{
	struct stat status;
	int fd;

	if (!strcmp(path, "-"))
		fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	else if (!stat(path, &status) && S_ISFIFO(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	else
		return file_open_regular(path, error);
	if (fd < 0)
		fail(error, ERROR_IO, "%s: %s; check that it can be read", name, g_strerror(errno));
	return fd;
}

bool byte_source_open(struct byte_source *input, const char *path,
		      const volatile sig_atomic_t *stop, GError **error)
{
	struct stat status;

	*input = (struct byte_source){
		.name = text_printable(strcmp(path, "-") ? path : "standard input"),
		.end = UINT64_MAX,
		.stop = stop,
		.buffer = g_malloc(BUFFER_SIZE),
	};
	input->fd = open_path(path, input->name, error);
	if (input->fd < 0)
		return false;
	if (isatty(input->fd))
		return fail(error, ERROR_USAGE,
			    "%s: a terminal; name a file, or pipe `perf record -o -` into it",
			    input->name);
	if (!fstat(input->fd, &status) && S_ISREG(status.st_mode))
		return map_file(input, error);
	fcntl(input->fd, F_SETPIPE_SZ, PIPE_CAPACITY);
	return true;
}

void byte_source_close(struct byte_source *input)
{
	if (input->fd >= 0)
		close(input->fd);
	g_bytes_unref(input->map);
	g_free(input->buffer);
	g_free(input->name);
}

/* Ctrl-C reaches perf too, which only then writes the trace that its buffers hold. */
static bool may_read_on(struct byte_source *input)
{
	if (!input->stopped && input->stop && *input->stop) {
		input->stopped = true;
		input->deadline = g_get_monotonic_time() + STOP_GRACE;
	}
	return !input->stopped || g_get_monotonic_time() < input->deadline;
}

static ssize_t read_pipe(struct byte_source *input, uint8_t *into, size_t size)
{
	struct pollfd readable = { .fd = input->fd, .events = POLLIN };

	/* The signal may go to another thread, so the wait has to end by itself. */
	while (may_read_on(input)) {
		ssize_t got = poll(&readable, 1, STOP_CHECK_MS);

		if (!got)
			continue;
		if (got > 0)
			got = read(input->fd, into, size);
		if (got >= 0 || (errno != EINTR && errno != EAGAIN))
			return got;
	}
	return 0;
}

/* Reads on from the end of the buffered bytes. Returns 0 at the end of the input. */
static size_t read_more(struct byte_source *input, uint8_t *into, size_t size)
{
	uint64_t at = input->offset + (input->tail - input->head);
	ssize_t got;

	if (at >= input->end)
		return 0;
	got = input->map ? pread(input->fd, into, MIN(size, input->end - at), at)
			 : read_pipe(input, into, size);
	if (got < 0)
		input->failure = errno;
	return MAX(got, 0);
}

const uint8_t *byte_source_peek(struct byte_source *input, size_t size)
{
	if (input->tail - input->head >= size)
		return input->buffer + input->head;

	memmove(input->buffer, input->buffer + input->head, input->tail - input->head);
	input->tail -= input->head;
	input->head = 0;
	while (input->tail < size) {
		size_t got = read_more(input, input->buffer + input->tail,
				       size - input->tail + READ_AHEAD);

		if (!got)
			return NULL;
		input->tail += got;
	}
	return input->buffer;
}

void byte_source_skip(struct byte_source *input, size_t size)
{
	input->head += MIN(size, input->tail - input->head);
	input->offset += size;
}

bool byte_source_has_leftover(const struct byte_source *input)
{
	return input->tail > input->head;
}

void byte_source_select(struct byte_source *input, uint64_t offset, uint64_t end)
{
	input->end = MIN(end, g_bytes_get_size(input->map));
	input->offset = MIN(offset, input->end);
	input->head = input->tail = 0;
}

static struct extent take_from_pipe(struct byte_source *input, size_t size)
{
	/* Pages that a false size claims are never touched. */
	uint8_t *copy = g_try_malloc(MAX(size, 1));
	size_t done = MIN(size, input->tail - input->head), got;

	if (!copy) {
		input->failure = ENOMEM;
		return (struct extent){ 0 };
	}
	memcpy(copy, input->buffer + input->head, done);
	while (done < size && (got = read_more(input, copy + done, size - done)))
		done += got;
	return (struct extent){ copy, done, g_bytes_new_take(copy, done), false };
}

struct extent byte_source_take(struct byte_source *input, size_t size)
{
	struct extent taken;

	if (input->map)
		taken = (struct extent){
			.data = (const uint8_t *)g_bytes_get_data(input->map, NULL) + input->offset,
			.size = MIN(size, input->end - input->offset),
			.owner = g_bytes_ref(input->map),
			.mapped = true,
		};
	else
		taken = take_from_pipe(input, size);
	byte_source_skip(input, taken.size);
	return taken;
}

static bool copy_rest(struct byte_source *input, int fd)
{
	while (byte_source_peek(input, 1)) {
		ssize_t written = write(fd, input->buffer + input->head, input->tail - input->head);

		if (written < 0)
			return false;
		byte_source_skip(input, written);
	}
	return true;
}

bool byte_source_spool(struct byte_source *input, GError **error)
{
	g_autofree char *path = NULL;
	int fd = g_file_open_tmp("ptcov-XXXXXX", &path, error);
	bool copied;

	if (fd < 0)
		return false;
	unlink(path);
	copied = copy_rest(input, fd) ||
		 fail(error, ERROR_IO,
		      "%s: cannot keep a copy in %s: %s; name the file instead, or set TMPDIR",
		      input->name, g_get_tmp_dir(), g_strerror(errno));
	close(input->fd);
	input->fd = fd;
	return copied && map_file(input, error);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/append.h"
#include "base/cursor.h"
#include "base/file.h"

#include <zstd.h>

#define MAGIC_SIZE (sizeof(COUNTS_MAGIC) - 1)
#define HEADER_SIZE (MAGIC_SIZE + sizeof(uint32_t))
#define DIGEST_SIZE 32
/* Level 6 saves a twentieth, and takes five times as long. */
#define COMPRESSION_LEVEL 1

static void digest_of(const void *data, size_t size, uint8_t digest[DIGEST_SIZE])
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	size_t digest_size = DIGEST_SIZE;

	g_checksum_update(checksum, data, size);
	g_checksum_get_digest(checksum, digest, &digest_size);
}

static void append_compressed(GString *out, const GString *body)
{
	size_t start = out->len, size = ZSTD_compressBound(body->len);

	g_string_set_size(out, start + size);
	size = ZSTD_compress(out->str + start, size, body->str, body->len, COMPRESSION_LEVEL);
	/* With room for the worst case, only memory can run out, which GLib too takes as fatal. */
	if (ZSTD_isError(size))
		g_error("zstd: %s", ZSTD_getErrorName(size));
	g_string_truncate(out, start + size);
}

GString *counts_serialize(const struct ptcov_counts *counts)
{
	g_autoptr(GString) body = counts_write_body(counts);
	GString *out = g_string_new(COUNTS_MAGIC);
	uint8_t digest[DIGEST_SIZE];

	append_u32(out, COUNTS_VERSION);
	append_compressed(out, body);
	digest_of(out->str, out->len, digest);
	append_bytes(out, digest, DIGEST_SIZE);
	return out;
}

bool counts_recognise(GBytes *bytes)
{
	return g_bytes_get_size(bytes) >= MAGIC_SIZE &&
	       !memcmp(g_bytes_get_data(bytes, NULL), COUNTS_MAGIC, MAGIC_SIZE);
}

static bool is_intact(const struct cursor *file)
{
	uint8_t digest[DIGEST_SIZE];

	if (file->size < HEADER_SIZE + DIGEST_SIZE)
		return false;
	digest_of(file->data, file->size - DIGEST_SIZE, digest);
	return !memcmp(digest, file->data + file->size - DIGEST_SIZE, DIGEST_SIZE);
}

static bool find_frame(GBytes *bytes, struct cursor *frame, GError **error)
{
	struct cursor file = { g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0 };
	uint32_t version = 0;

	if (!counts_recognise(bytes))
		return fail(error, ERROR_MALFORMED,
			    "%s a counts file; make one with 'ptcov-perf --counts-only perf.data'",
			    file.size ? "not" : "empty, so not");
	cursor_skip(&file, MAGIC_SIZE);
	cursor_u32(&file, &version);
	if (version > COUNTS_VERSION)
		return fail(
			error, ERROR_UNSUPPORTED,
			"counts format version %u is newer than version %d, which ptcov-perf " PTCOV_VERSION
			" reads%s; upgrade ptcov-perf",
			version, COUNTS_VERSION,
			is_intact(&file) ? "" : ", or the file is damaged");
	if (!version || !is_intact(&file))
		return fail(error, ERROR_MALFORMED,
			    "the checksum does not match, so the file is damaged or cut short; "
			    "copy it again, or decode the recording again");
	return cursor_take(&file, cursor_left(&file) - DIGEST_SIZE, frame);
}

static GBytes *decompress(const struct cursor *frame, GError **error)
{
	uint64_t size = ZSTD_getFrameContentSize(frame->data, frame->size);
	bool has_size = size && size != ZSTD_CONTENTSIZE_UNKNOWN && size != ZSTD_CONTENTSIZE_ERROR;
	g_autofree void *body = has_size && size <= COUNTS_MAX_BODY ? g_try_malloc(size) : NULL;

	if (has_size && !body)
		fail(error, ERROR_LIMIT,
		     "it unpacks to more than the free memory or the limit of 4 GiB; "
		     "merge fewer labels into one file");
	else if (!has_size || ZSTD_decompress(body, size, frame->data, frame->size) != size)
		fail(error, ERROR_MALFORMED,
		     "offset 0x%zx: a malformed zstd frame; decode the recording again",
		     HEADER_SIZE);
	else
		return g_bytes_new_take(g_steal_pointer(&body), size);
	return NULL;
}

struct ptcov_counts *counts_parse(const char *name, GBytes *bytes, GError **error)
{
	struct ptcov_counts *counts = NULL;
	g_autoptr(GBytes) body = NULL;
	struct cursor frame = { 0 };

	if (find_frame(bytes, &frame, error))
		body = decompress(&frame, error);
	if (body)
		counts = counts_read_body(g_bytes_get_data(body, NULL), g_bytes_get_size(body),
					  error);
	if (!counts)
		g_prefix_error(error, "%s: ", name);
	return counts;
}

struct ptcov_counts *counts_load(const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = file_map(path, error);

	return bytes ? counts_parse(path, bytes, error) : NULL;
}

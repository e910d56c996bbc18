// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/append.h"
#include "base/cursor.h"
#include "base/file.h"

#include <zstd.h>

#define MAGIC_SIZE (sizeof(COUNTS_MAGIC) - 1)
#define HEADER_SIZE (MAGIC_SIZE + sizeof(uint32_t))
#define DIGEST_SIZE 32
/* Level 1 is far quicker, but looks back too little to find one label's counts in the next. */
#define COMPRESSION_LEVEL(body_size) ((body_size) < (16 << 20) ? 1 : 3)
#define READ_SIZE ((size_t)256 * 1024)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

static void digest_of(const void *data, size_t size, uint8_t digest[DIGEST_SIZE])
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
	size_t digest_size = DIGEST_SIZE;

	g_checksum_update(checksum, data, size);
	g_checksum_get_digest(checksum, digest, &digest_size);
}

static void count_bytes(const void *bytes G_GNUC_UNUSED, size_t size, void *total)
{
	*(uint64_t *)total += size;
}

struct compressor {
	ZSTD_CCtx *zstd;
	GString *out;
};

static void compress(struct compressor *compressor, ZSTD_inBuffer in, ZSTD_EndDirective directive)
{
	GString *out = compressor->out;
	size_t pending;

	do {
		size_t start = out->len, room = ZSTD_CStreamOutSize();
		ZSTD_outBuffer buffer = { g_string_set_size(out, start + room)->str + start, room,
					  0 };

		pending = ZSTD_compressStream2(compressor->zstd, &buffer, &in, directive);
		/* Only memory can run out here, which GLib too takes as fatal. */
		if (ZSTD_isError(pending))
			g_error("zstd: %s", ZSTD_getErrorName(pending));
		g_string_truncate(out, start + buffer.pos);
	} while (in.pos < in.size || (directive == ZSTD_e_end && pending));
}

static void compress_bytes(const void *bytes, size_t size, void *compressor)
{
	compress(compressor, (ZSTD_inBuffer){ bytes, size, 0 }, ZSTD_e_continue);
}

GString *counts_serialize_within(const struct ptcov_counts *counts, uint64_t max_body,
				 GError **error)
{
	g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
	struct compressor compressor = { zstd, NULL };
	uint8_t digest[DIGEST_SIZE];
	uint64_t size = 0;

	/* The frame must state the size of the body at its start, so the body is made twice. */
	if (!counts_write_body(counts, count_bytes, &size, error))
		return NULL;
	if (size > max_body) {
		fail(error, ERROR_LIMIT,
		     "the counts would unpack to more than 4 GiB, which is the limit of one file; "
		     "merge fewer labels into each, and name all the files to the other commands");
		return NULL;
	}
	compressor.out = g_string_new(COUNTS_MAGIC);
	append_u32(compressor.out, COUNTS_VERSION);
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL(size));
	ZSTD_CCtx_setPledgedSrcSize(zstd, size);
	counts_write_body(counts, compress_bytes, &compressor, NULL);
	compress(&compressor, (ZSTD_inBuffer){ 0 }, ZSTD_e_end);
	digest_of(compressor.out->str, compressor.out->len, digest);
	append_bytes(compressor.out, digest, DIGEST_SIZE);
	return compressor.out;
}

GString *counts_serialize(const struct ptcov_counts *counts, GError **error)
{
	return counts_serialize_within(counts, COUNTS_MAX_BODY, error);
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

static bool refuse_frame(GError **error)
{
	return fail(error, ERROR_MALFORMED,
		    "offset 0x%zx: a malformed zstd frame; decode the recording again",
		    HEADER_SIZE);
}

static bool refuse_size(GError **error)
{
	return fail(error, ERROR_LIMIT,
		    "it unpacks to more than the free memory or the limit of 4 GiB; "
		    "merge fewer labels into one file");
}

/* Doubles @buffer, which one section has filled. */
static bool grow(ZSTD_outBuffer *buffer, GError **error)
{
	void *larger = g_try_realloc(buffer->dst, 2 * buffer->size);

	if (!larger)
		return refuse_size(error);
	*buffer = (ZSTD_outBuffer){ larger, 2 * buffer->size, buffer->pos };
	return true;
}

static bool read_sections(ZSTD_inBuffer in, ZSTD_outBuffer *buffer, struct body_reader *reader,
			  GError **error)
{
	g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
	size_t pending;

	do {
		struct cursor sections;

		if (buffer->pos == buffer->size && !grow(buffer, error))
			return false;
		pending = ZSTD_decompressStream(zstd, buffer, &in);
		if (ZSTD_isError(pending) ||
		    (pending && in.pos == in.size && buffer->pos < buffer->size))
			return refuse_frame(error);
		sections = (struct cursor){ buffer->dst, buffer->pos, 0 };
		if (!body_reader_read(reader, &sections, error))
			return false;
		buffer->pos = cursor_left(&sections);
		memmove(buffer->dst, sections.data + sections.offset, buffer->pos);
	} while (pending);
	return (in.pos == in.size && body_reader_is_done(reader)) || refuse_frame(error);
}

static bool read_frame(const struct cursor *frame, struct ptcov_counts *counts, GError **error)
{
	uint64_t size = ZSTD_getFrameContentSize(frame->data, frame->size);
	AUTO(body_reader) reader = body_reader_new(counts, size);
	ZSTD_outBuffer buffer = { .size = MIN(size, READ_SIZE) };
	bool ok;

	if (!size || size == ZSTD_CONTENTSIZE_UNKNOWN || size == ZSTD_CONTENTSIZE_ERROR)
		return refuse_frame(error);
	if (size > COUNTS_MAX_BODY)
		return refuse_size(error);
	buffer.dst = g_malloc(buffer.size);
	ok = read_sections((ZSTD_inBuffer){ frame->data, frame->size, 0 }, &buffer, reader, error);
	g_free(buffer.dst);
	return ok;
}

struct ptcov_counts *counts_parse(const char *name, GBytes *bytes, GError **error)
{
	AUTO(ptcov_counts) counts = counts_new();
	struct cursor frame = { 0 };

	if (find_frame(bytes, &frame, error) && read_frame(&frame, counts, error))
		return g_steal_pointer(&counts);
	g_prefix_error(error, "%s: ", name);
	return NULL;
}

struct ptcov_counts *counts_load(const char *path, GError **error)
{
	g_autoptr(GBytes) bytes = file_map(path, error);

	return bytes ? counts_parse(path, bytes, error) : NULL;
}

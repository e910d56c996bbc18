// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/perfdata/output.h"

#include "base/append.h"
#include "base/array.h"

#include <errno.h>
#include <string.h>

#define MAGIC "PERFILE2"
#define COMPRESSED_RECORD_SIZE 2000
/* Not a multiple of 8, so that side-band records straddle compressed ones, as they can in perf. */
#define COMPRESSED_PIECE_SIZE 4099

struct section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size, attr_size;
	struct section attrs, data, unused;
	uint8_t features[FEATURE_BITS / 8];
};

static bool fail_to_write(const char *path, int number, GError **error)
{
	return fail(error, ERROR_IO, "%s: cannot write: %s; choose another place with -o",
		    strcmp(path, "-") != 0 ? path : "standard output", g_strerror(number));
}

static void check(struct output *output, bool succeeded)
{
	if (!succeeded && !output->failure)
		output->failure = errno;
}

static void write_bytes(struct output *output, const void *data, size_t size)
{
	check(output, fwrite(data, 1, size, output->stream->file) == size);
	output->offset += size;
}

void output_records(struct output *output, const GString *records)
{
	write_bytes(output, records->str, records->len);
}

/* A directory as perf record --kcore makes it, with no kernel in it. */
static bool make_kcore_directory(const char *path, GError **error)
{
	static const char *const names[] = { "kallsyms", "kcore", "modules" };
	g_autofree char *folder = g_build_filename(path, "kcore_dir", NULL);
	g_autoptr(GString) empty = g_string_new(NULL);

	if (g_mkdir_with_parents(folder, 0700))
		return fail_to_write(path, errno, error);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *file = g_build_filename(folder, names[i], NULL);

		if (!file_replace(file, empty, error))
			return false;
	}
	return true;
}

bool output_open(struct output *output, const char *path, const struct metadata *metadata,
		 GError **error)
{
	const struct settings *settings = metadata->settings;
	bool kcore = settings->request->kcore;

	*output = (struct output){
		.metadata = *metadata,
		.path = g_build_filename(path, kcore ? "data" : NULL, NULL),
	};
	output->metadata.chunk_index = g_string_new(NULL);
	if (kcore && !make_kcore_directory(path, error))
		return false;
	output->stream = output_stream_open(settings->to_pipe ? NULL : output->path, error);
	if (!output->stream)
		return false;
	if (!settings->to_pipe && fseek(output->stream->file, 0, SEEK_SET))
		return fail_to_write(path, errno, error);
	if (settings->request->compress) {
		output->compressor = ZSTD_createCStream();
		ZSTD_initCStream(output->compressor, COMPRESSION_LEVEL);
	}
	return true;
}

void output_continue(struct output *output, ZSTD_CStream *compressor)
{
	ZSTD_freeCStream(output->compressor);
	output->compressor = compressor;
	output->is_later_part = true;
}

static size_t ids_size(const struct events *events)
{
	return events->queues * sizeof(uint64_t);
}

/* The ids follow the header, and the attributes follow the ids. */
static struct file_header unfinished_header(const struct output *output)
{
	const struct events *events = output->metadata.events;
	struct file_header header = {
		.size = sizeof(header),
		.attr_size = events->pt->attr.size + sizeof(struct section),
		.attrs.offset = sizeof(header) + events->count * ids_size(events),
	};

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	header.attrs.size = events->count * header.attr_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	return header;
}

static void append_file_start(const struct output *output, GString *out)
{
	const struct events *events = output->metadata.events;
	const struct file_header header = unfinished_header(output);

	append_bytes(out, &header, sizeof(header));
	for (unsigned int i = 0; i < events->count; i++)
		metadata_append_ids(&output->metadata, &events->list[i], out);
	for (unsigned int i = 0; i < events->count; i++) {
		append_bytes(out, &events->list[i].attr, events->list[i].attr.size);
		append_u64(out, sizeof(header) + i * ids_size(events));
		append_u64(out, ids_size(events));
	}
}

static void append_piped_feature(const struct output *output, unsigned int feature, GString *out)
{
	g_autoptr(GString) body = g_string_new(NULL);
	size_t start;

	metadata_append_feature(&output->metadata, feature, body);
	append_padding(body, sizeof(uint64_t));
	if (!body->len || body->len > UINT16_MAX - sizeof(struct perf_record_header_feature))
		return;
	if (feature == FEATURE_TRACING_DATA) {
		start = record_begin(out, PERF_RECORD_HEADER_TRACING_DATA, 0);
		append_u64(out, body->len);
		record_end(out, start);
		append_bytes(out, body->str, body->len);
	} else {
		start = record_begin(out, PERF_RECORD_HEADER_FEATURE, 0);
		append_u64(out, feature);
		append_bytes(out, body->str, body->len);
		record_end(out, start);
	}
}

static void append_pipe_start(const struct output *output, GString *out)
{
	const struct events *events = output->metadata.events;

	g_string_append(out, MAGIC);
	append_u64(out, offsetof(struct file_header, attr_size));
	for (unsigned int i = 0; i < events->count; i++) {
		size_t start = record_begin(out, PERF_RECORD_HEADER_ATTR, 0);

		append_bytes(out, &events->list[i].attr, events->list[i].attr.size);
		metadata_append_ids(&output->metadata, &events->list[i], out);
		record_end(out, start);
	}
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++)
		append_piped_feature(output, feature, out);
}

void output_begin(struct output *output, int32_t target)
{
	g_autoptr(GString) start = g_string_new(NULL);

	output->metadata.target = target;
	if (output->metadata.settings->to_pipe)
		append_pipe_start(output, start);
	else
		append_file_start(output, start);
	metadata_append_preamble(&output->metadata, start);
	output_records(output, start);
}

/* All records share one zstd stream. */
static void compress(struct output *output, const char *data, size_t size)
{
	ZSTD_inBuffer in = { data, size, 0 };
	size_t left;

	do {
		char body[COMPRESSED_RECORD_SIZE];
		ZSTD_outBuffer out = { body, sizeof(body), 0 };
		struct perf_event_header header = { .type = PERF_RECORD_COMPRESSED };

		left = ZSTD_compressStream2(output->compressor, &out, &in, ZSTD_e_flush);
		errno = ENOMEM;
		check(output, !ZSTD_isError(left));
		header.size = sizeof(header) + out.pos;
		write_bytes(output, &header, sizeof(header));
		write_bytes(output, body, out.pos);
	} while (left && !output->failure);
}

void output_kernel_records(struct output *output, const GString *records)
{
	if (!output->compressor) {
		output_records(output, records);
		return;
	}
	for (size_t at = 0; at < records->len; at += COMPRESSED_PIECE_SIZE)
		compress(output, records->str + at, MIN(COMPRESSED_PIECE_SIZE, records->len - at));
}

void output_chunk(struct output *output, struct perf_record_auxtrace record, const char *trace)
{
	static const char zeros[sizeof(uint64_t)];
	size_t size = record.size, padding = -size % sizeof(zeros);

	if (!output->metadata.settings->to_pipe) {
		append_u64(output->metadata.chunk_index, output->offset);
		append_u64(output->metadata.chunk_index, sizeof(record));
	}
	record.header.type = PERF_RECORD_AUXTRACE;
	record.header.size = sizeof(record);
	record.size += padding;
	record.tid = output->metadata.target;
	write_bytes(output, &record, sizeof(record));
	write_bytes(output, trace, size);
	write_bytes(output, zeros, padding);
}

void output_end_round(struct output *output)
{
	const struct perf_event_header header = { PERF_RECORD_FINISHED_ROUND, 0, sizeof(header) };

	write_bytes(output, &header, sizeof(header));
	check(output, !fflush(output->stream->file));
}

static void write_features(struct output *output)
{
	struct file_header header = unfinished_header(output);
	g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(struct section));
	g_autoptr(GString) bodies = g_string_new(NULL);

	header.data.size = output->offset - header.data.offset;
	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		struct section section = { .offset = bodies->len };

		metadata_append_feature(&output->metadata, feature, bodies);
		section.size = bodies->len - section.offset;
		if (section.size) {
			g_array_append_val(sections, section);
			header.features[feature / 8] |= 1 << feature % 8;
		}
	}
	FOR_EACH(struct section, section, sections)
		section->offset += output->offset + sections->len * sizeof(struct section);
	write_bytes(output, sections->data, sections->len * sizeof(struct section));
	output_records(output, bodies);
	check(output, !fseek(output->stream->file, 0, SEEK_SET));
	write_bytes(output, &header, sizeof(header));
}

/* perf writes a later file of --switch-output under the bare name, and its header last of all. */
static void leave_unfinished(struct output *output)
{
	size_t size = unfinished_header(output).data.offset;
	g_autofree char *zeros = g_malloc0(size);

	check(output, !fseek(output->stream->file, 0, SEEK_SET));
	write_bytes(output, zeros, size);
	g_free(output->stream->target);
	output->stream->target = g_strdup(output->metadata.settings->request->output);
}

bool output_close(struct output *output, bool killed, GError **error)
{
	const struct perf_event_header cut = { PERF_RECORD_AUXTRACE, 0,
					       sizeof(struct perf_record_auxtrace) };
	bool closed;

	if (killed)
		write_bytes(output, &cut, sizeof(cut));
	else if (!output->metadata.settings->to_pipe)
		write_features(output);
	if (killed && output->is_later_part)
		leave_unfinished(output);
	closed = output->failure ? fail_to_write(output->path, output->failure, error)
				 : output_stream_commit(output->stream, error);
	g_clear_pointer(&output->stream, output_stream_free);
	return closed;
}

void output_clear(struct output *output)
{
	output_stream_free(output->stream);
	if (output->metadata.chunk_index)
		g_string_free(output->metadata.chunk_index, TRUE);
	ZSTD_freeCStream(output->compressor);
	g_free(output->path);
	*output = (struct output){ 0 };
}

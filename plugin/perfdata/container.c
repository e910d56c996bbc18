// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/container.h"

#include "perfdata/compressed.h"

#define MAGIC "PERFILE2"
#define PIPE_HEADER_SIZE offsetof(struct file_header, attr_size)
#define RECORD_COMPRESSED2 83 /* newer than libperf's header */
#define PAYLOAD_MAX ((uint64_t)1 << 36)

static const char ends_in_record[] = "the recording ends inside a record";

/* That of a big-endian machine, or of a very old perf. */
static bool is_foreign_magic(const void *magic)
{
	return !memcmp(magic, "2ELIFREP", 8) || !memcmp(magic, "PERFFILE", 8);
}

bool container_recognise(GBytes *bytes)
{
	const void *magic = g_bytes_get_region(bytes, 1, 0, strlen(MAGIC));

	return magic && (!memcmp(magic, MAGIC, strlen(MAGIC)) || is_foreign_magic(magic));
}

static bool check_magic(struct byte_source *input, GError **error)
{
	const uint8_t *magic = byte_source_peek(input, 8);

	if (input->failure)
		return fail(error, ERROR_IO, "%s: %s; check that it can be read", input->name,
			    g_strerror(input->failure));
	if (!magic && !byte_source_has_leftover(input))
		return fail(error, ERROR_MALFORMED,
			    "%s: empty; see whether perf printed an error, and record again",
			    input->name);
	if (magic && is_foreign_magic(magic))
		return fail(error, ERROR_UNSUPPORTED,
			    "%s: written by a big-endian machine or a very old perf, which have no "
			    "Intel PT; record on an Intel machine",
			    input->name);
	if (!magic || memcmp(magic, MAGIC, 8) != 0)
		return fail(error, ERROR_MALFORMED,
			    "%s: not a perf.data file; make one with "
			    "`perf record -e intel_pt//u -- COMMAND`",
			    input->name);
	return true;
}

static bool read_header(struct container *container, size_t size, GError **error)
{
	const uint8_t *bytes = byte_source_peek(&container->input, size);

	if (!bytes)
		return fail(error, ERROR_MALFORMED,
			    "%s: truncated inside its header; copy it again, or record again",
			    container->input.name);
	memcpy(&container->header, bytes, size);
	return true;
}

static bool select_data(struct container *container, GError **error)
{
	const struct file_header *header = &container->header;
	uint64_t end;

	if (header->size < sizeof(*header) || header->data.offset < sizeof(*header) ||
	    __builtin_add_overflow(header->data.offset, header->data.size, &end))
		return fail(error, ERROR_MALFORMED,
			    "%s: the header is damaged; copy it again, or record again",
			    container->input.name);
	/* perf fills in the size last of all. */
	byte_source_select(&container->input, header->data.offset,
			   header->data.size ? end : UINT64_MAX);
	return true;
}

bool container_open(struct container *container, const char *path,
		    const volatile sig_atomic_t *stop, GError **error)
{
	struct byte_source *input = &container->input;

	*container = (struct container){ 0 };
	if (!byte_source_open(input, path, stop, error) || !check_magic(input, error) ||
	    !read_header(container, PIPE_HEADER_SIZE, error))
		return false;
	container->pipe_format = container->header.size == PIPE_HEADER_SIZE;
	if (container->pipe_format) {
		byte_source_skip(input, PIPE_HEADER_SIZE);
		return true;
	}
	/* The file format has the build ids after the trace, so it cannot be streamed. */
	return (input->map || byte_source_spool(input, error)) &&
	       read_header(container, sizeof(container->header), error) &&
	       select_data(container, error);
}

bool container_open_unfinished(struct container *container, const char *path, uint64_t data_offset,
			       GError **error)
{
	*container = (struct container){ .header.data.offset = data_offset };
	if (!byte_source_open(&container->input, path, NULL, error))
		return false;
	if (container->input.map)
		byte_source_select(&container->input, data_offset, UINT64_MAX);
	return true;
}

void container_close(struct container *container)
{
	g_clear_pointer(&container->inflater, inflater_free);
	byte_source_close(&container->input);
}

bool container_section(const struct container *container, struct file_section section,
		       struct cursor *bytes)
{
	struct cursor file = { 0 };

	file.data = g_bytes_get_data(container->input.map, &file.size);
	return cursor_seek(&file, section.offset) && cursor_take(&file, section.size, bytes);
}

static bool end_early(struct container *container, const char *flaw)
{
	container->flaw = flaw;
	return false;
}

static bool end_of_input(struct container *container)
{
	const struct file_section *data = &container->header.data;

	if (!container->pipe_format && !data->size)
		return end_early(container, "perf was killed, or is still writing");
	if (byte_source_has_leftover(&container->input))
		return end_early(container, ends_in_record);
	if (!container->pipe_format && container->input.offset < data->offset + data->size)
		return end_early(container, "the recording ends before its stated size");
	return false;
}

static bool read_payload(struct container *container, struct record *record)
{
	struct cursor fields = record->bytes;
	uint64_t size = 0;

	if (!cursor_read(&fields, &size, record->header.type == PERF_RECORD_AUXTRACE ? 8 : 4) ||
	    size > PAYLOAD_MAX)
		return end_early(container, "a record has an impossible size");
	record->payload = byte_source_take(&container->input, size);
	/* What there is of it is still good. */
	if (record->payload.size < size)
		container->flaw = ends_in_record;
	return true;
}

bool container_next_stored(struct container *container, struct record *record)
{
	struct byte_source *input = &container->input;
	struct perf_event_header *header = &record->header;
	const uint8_t *bytes = byte_source_peek(input, sizeof(*header));

	container->record_offset = input->offset;
	record->payload = (struct extent){ 0 };
	if (!bytes)
		return end_of_input(container);
	memcpy(header, bytes, sizeof(*header));
	if (header->size < sizeof(*header))
		return end_early(container, "a record has an impossible size");
	bytes = byte_source_peek(input, header->size);
	if (!bytes)
		return end_of_input(container);
	byte_source_skip(input, header->size);
	record->bytes = (struct cursor){ bytes, header->size, sizeof(*header) };

	if (header->type == PERF_RECORD_AUXTRACE || header->type == PERF_RECORD_HEADER_TRACING_DATA)
		return read_payload(container, record);
	return true;
}

static bool next_inflated(struct container *container, struct record *record)
{
	int status = inflater_next(container->inflater, &record->bytes);

	container->inflating = status > 0;
	if (!status)
		return false;
	/* perf compresses only what the kernel wrote. */
	if (status < 0 || !record_read(record, &record->header, sizeof(record->header)) ||
	    record->header.type >= PERF_RECORD_USER_TYPE_START)
		return end_early(container, "compressed records are damaged");
	return true;
}

static void start_inflating(struct container *container, struct record *record)
{
	struct cursor compressed = record->bytes;
	uint64_t size;

	if (record->header.type == RECORD_COMPRESSED2 &&
	    !(cursor_u64(&record->bytes, &size) &&
	      cursor_take(&record->bytes, size, &compressed))) {
		end_early(container, "compressed records are damaged");
		return;
	}
	if (!container->inflater && !inflater_can_start(compressed)) {
		container->continues_stream = true;
		end_early(container, "its compressed records continue those of a missing file");
		return;
	}
	if (!container->inflater)
		container->inflater = inflater_new();
	inflater_add(container->inflater, compressed);
	container->inflating = true;
}

bool container_next(struct container *container, struct record *record)
{
	record->payload = (struct extent){ 0 };
	while (!container->flaw) {
		if (container->inflating) {
			if (next_inflated(container, record))
				return true;
		} else if (!container_next_stored(container, record)) {
			return false;
		} else if (record->header.type == PERF_RECORD_COMPRESSED ||
			   record->header.type == RECORD_COMPRESSED2) {
			start_inflating(container, record);
		} else {
			return true;
		}
	}
	return false;
}

uint64_t container_unread(const struct container *container)
{
	const struct file_section *data = &container->header.data;
	uint64_t end = data->size ? data->offset + data->size : container->input.end;

	return container->input.map ? end - MIN(end, container->input.offset) : 0;
}

struct extent container_keep(const struct container *container, const struct record *record,
			     struct cursor part)
{
	GBytes *map = container->input.map;
	struct extent kept = { .size = part.size, .mapped = map && !container->inflating };
	size_t offset = 0;

	if (kept.mapped)
		offset = container->record_offset + (part.data - record->bytes.data);
	kept.owner = kept.mapped ? g_bytes_ref(map) : g_bytes_new(part.data, part.size);
	kept.data = (const uint8_t *)g_bytes_get_data(kept.owner, NULL) + offset;
	return kept;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/reader.h"

#include "base/array.h"
#include "base/text.h"
#include "perfdata/records.h"

#include <inttypes.h>

static bool read_events(struct metadata *metadata, const struct container *container,
			GError **error)
{
	return container->pipe_format || metadata_read_events(metadata, container) ||
	       fail(error, ERROR_MALFORMED,
		    "%s: the list of events is truncated or damaged; copy it again, or record again",
		    container->input.name);
}

/* Returns whether the file has all of its features. */
static bool read_features(struct metadata *metadata, const struct container *container)
{
	return container->pipe_format ||
	       (container->header.data.size && metadata_read_features(metadata, container));
}

/* The kernel never hands out an event id twice, so the ids tell two runs of perf apart. */
static bool share_ids(const struct event_table *a, const struct event_table *b)
{
	g_autoptr(GList) ids = g_hash_table_get_keys(a->ids);

	for (const GList *id = ids; id; id = id->next)
		if (!g_hash_table_contains(b->ids, id->data))
			return false;
	return ids;
}

static bool open_part(const struct reader *reader, const struct part *part,
		      struct container *container, const volatile sig_atomic_t *stop,
		      GError **error)
{
	if (part->is_unfinished)
		return container_open_unfinished(container, part->path, reader->data_offset, error);
	return container_open(container, part->path, stop, error);
}

/* Checks that a file of --switch-output belongs with the first, and takes in its build ids. */
static bool read_part_header(struct reader *reader, const struct container *container,
			     GError **error)
{
	struct metadata own;
	bool ok;

	metadata_init(&own);
	ok = read_events(&own, container, error) &&
	     (share_ids(&own.events, &reader->metadata.events) ||
	      fail(error, ERROR_MISMATCH,
		   "%s: from another run of perf than %s; move the older series away",
		   container->input.name, reader->container.input.name));
	if (ok)
		read_features(&reader->metadata, container);
	metadata_clear(&own);
	return ok;
}

/* A gap has to be known before the records after it are decompressed, hence this first pass. */
static bool survey_parts(struct reader *reader, GError **error)
{
	g_autoptr(GHashTable) ends = g_hash_table_new(NULL, NULL);

	reader->size = 0;
	FOR_EACH(struct part, part, reader->parts) {
		struct container container;
		bool ok = open_part(reader, part, &container, NULL, error) &&
			  (part->is_unfinished || read_part_header(reader, &container, error));

		if (ok && container.input.map) {
			part->size = container.input.end;
			part->survey = switch_output_survey(&container, ends);
			reader->size += part->size;
		}
		container_close(&container);
		if (!ok)
			return false;
	}
	return true;
}

static bool fail_to_read(const struct byte_source *input, GError **error)
{
	return fail(error, ERROR_IO, "%s: offset 0x%" PRIx64 ": cannot read: %s; try again",
		    input->name, input->offset, g_strerror(input->failure));
}

static bool fail_without_trace(const struct reader *reader, GError **error)
{
	const struct container *container = &reader->container;

	if (container->input.failure)
		return fail_to_read(&container->input, error);
	if (container->flaw)
		return fail(error, ERROR_MALFORMED,
			    "%s: offset 0x%" PRIx64 ": truncated or damaged before any Intel PT "
			    "trace: %s; copy it again, or record again",
			    reader->name, container->record_offset, container->flaw);
	return fail(error, ERROR_UNSUPPORTED,
		    "%s: holds no Intel PT trace; record with "
		    "`perf record -e intel_pt//u -- COMMAND`",
		    reader->name);
}

static bool describes_trace_later(struct container *container)
{
	struct record record;

	while (container->input.map && container_next(container, &record)) {
		g_bytes_unref(record.payload.owner);
		if (record.header.type == PERF_RECORD_AUXTRACE_INFO)
			return true;
	}
	return false;
}

/* perf describes the trace before it writes any record of the kernel's kinds. */
static bool read_preamble(struct reader *reader, GError **error)
{
	struct record record;

	while (container_next(&reader->container, &record) &&
	       record.header.type >= PERF_RECORD_USER_TYPE_START) {
		g_autoptr(GBytes) payload G_GNUC_UNUSED = record.payload.owner;

		if (record.header.type == PERF_RECORD_AUXTRACE_INFO) {
			if (metadata_read_auxtrace_info(&reader->metadata, &record, error))
				return true;
			g_prefix_error(error, "%s: ", reader->name);
			return false;
		}
		if (!metadata_read_record(&reader->metadata, &record))
			reader->container.flaw = "a record is damaged";
	}
	if (describes_trace_later(&reader->container))
		return fail(
			error, ERROR_UNSUPPORTED,
			"%s: recorded with --overwrite or --tail-synthesize, which do not keep the "
			"mappings of the whole run; record without them, with -S for snapshots",
			reader->name);
	return fail_without_trace(reader, error);
}

static struct part *part_at(const struct reader *reader, size_t index)
{
	return &g_array_index(reader->parts, struct part, index);
}

static bool open_next_file(struct reader *reader, const volatile sig_atomic_t *stop, GError **error)
{
	/* perf flushes its zstd stream at the end of a file, and carries it on in the next. */
	struct inflater *inflater = g_steal_pointer(&reader->container.inflater);
	bool opened;

	if (reader->files)
		container_close(&reader->container);
	opened = open_part(reader, part_at(reader, reader->files++), &reader->container, stop,
			   error);
	reader->container.inflater = inflater;
	return opened;
}

static void clear_part(void *part)
{
	g_free(((struct part *)part)->path);
}

static GArray *list_parts(const char *path)
{
	GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct part));
	GQueue files = G_QUEUE_INIT;
	bool ends_unfinished = switch_output_list(path, &files);

	g_array_set_clear_func(parts, clear_part);
	while (files.length) {
		struct part part = { .path = g_queue_pop_head(&files) };

		part.is_unfinished = ends_unfinished && !files.length;
		g_array_append_val(parts, part);
	}
	return parts;
}

struct reader *reader_open(const char *path, const volatile sig_atomic_t *stop, GError **error)
{
	AUTO(reader) reader = g_new0(struct reader, 1);
	const struct byte_source *input = &reader->container.input;

	reader->buffers = g_array_new(FALSE, TRUE, sizeof(struct record_buffer));
	reader->parts = list_parts(path);
	metadata_init(&reader->metadata);
	if (!open_next_file(reader, stop, error) ||
	    !read_events(&reader->metadata, &reader->container, error))
		return NULL;
	reader->name = reader->parts->len > 1 ? text_printable(path) : g_strdup(input->name);
	reader->size = input->map ? input->end : 0;
	reader->data_offset = reader->container.header.data.offset;
	reader->lacks_features = !read_features(&reader->metadata, &reader->container);
	reader->metadata.switches_output |= switch_output_is_part(part_at(reader, 0)->path);
	if (reader->parts->len > 1 && !survey_parts(reader, error))
		return NULL;
	return read_preamble(reader, error) ? g_steal_pointer(&reader) : NULL;
}

void reader_close(struct reader *reader)
{
	container_close(&reader->container);
	metadata_clear(&reader->metadata);
	g_array_unref(reader->parts);
	g_array_unref(reader->buffers);
	g_free(reader->name);
	g_free(reader);
}

uint64_t reader_unread(const struct reader *reader)
{
	uint64_t bytes = container_unread(&reader->container);

	for (size_t i = reader->files; i < reader->parts->len; i++)
		bytes = saturating_add(bytes, part_at(reader, i)->size);
	return bytes;
}

uint64_t reader_last_record_time(const struct reader *reader, int cpu)
{
	const guint slot = (guint)cpu + 1;

	return slot < reader->buffers->len
		       ? g_array_index(reader->buffers, struct record_buffer, slot).time
		       : 0;
}

uint64_t reader_earliest_drop(const struct reader *reader)
{
	uint64_t earliest = UINT64_MAX;

	for (guint slot = 1; slot < reader->buffers->len; slot++) {
		uint64_t time = g_array_index(reader->buffers, struct record_buffer, slot).time;

		/* A buffer that has had no record cannot have been full. */
		if (time)
			earliest = MIN(earliest, time);
	}
	return earliest;
}

bool reader_ends_in_empty_part(const struct reader *reader)
{
	return part_at(reader, reader->parts->len - 1)->survey.is_empty;
}

/* One multiplication for each record, since there may be millions. */
static void add_to_digest(struct reader *reader, struct cursor bytes)
{
	uint64_t digest = reader->digest, word;

	while (cursor_u64(&bytes, &word))
		digest = (digest << 7 | digest >> 57) + word;
	digest *= UINT64_C(0x9e3779b97f4a7c15);
	reader->digest = digest ^ digest >> 32;
}

static bool next_in_file(struct reader *reader, struct item *item)
{
	struct record record;

	while (container_next(&reader->container, &record)) {
		enum parse_result result;

		reader->records++;
		if (reader->wants_digest)
			add_to_digest(reader, record.bytes);
		result = item_parse(reader, &record, item);
		g_bytes_unref(record.payload.owner);
		if (result == PARSE_ITEM)
			return true;
		if (result == PARSE_DAMAGED)
			reader->container.flaw = "a record is damaged";
	}
	return false;
}

int reader_next(struct reader *reader, struct item *item, GError **error)
{
	while (!next_in_file(reader, item)) {
		if (reader->container.input.failure) {
			fail_to_read(&reader->container.input, error);
			return -1;
		}
		if (reader->container.flaw || reader->files == reader->parts->len)
			return 0;
		if (!open_next_file(reader, NULL, error))
			return -1;
		/* The offsets of snapshots say nothing of what lies between them. */
		if (!part_at(reader, reader->files - 1)->survey.follows_gap ||
		    reader->metadata.snapshots)
			continue;
		if (reader->container.inflater)
			reader->container.flaw =
				"its compressed records continue those of a missing file";
		*item = (struct item){ .kind = ITEM_MISSING_PART };
		break;
	}
	return 1;
}

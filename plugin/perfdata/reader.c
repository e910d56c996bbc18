// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/reader.h"

#include "base/text.h"
#include "perfdata/records.h"
#include "perfdata/switch_output.h"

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

/* Checks that a later file of a series belongs to it, and takes in its build ids. */
static bool survey_part(struct reader *reader, const char *path, GError **error)
{
	struct container container;
	struct metadata own;
	bool ok;

	metadata_init(&own);
	ok = container_open(&container, path, NULL, error) &&
	     read_events(&own, &container, error) &&
	     (share_ids(&own.events, &reader->metadata.events) ||
	      fail(error, ERROR_MISMATCH,
		   "%s: from another run of perf than %s; move the older series away",
		   container.input.name, reader->container.input.name));
	if (ok) {
		reader->size += container.input.end;
		read_features(&reader->metadata, &container);
	}
	container_close(&container);
	metadata_clear(&own);
	return ok;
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

static bool open_next_file(struct reader *reader, const volatile sig_atomic_t *stop, GError **error)
{
	g_autofree char *path = g_queue_pop_head(&reader->later_files);

	if (reader->files++)
		container_close(&reader->container);
	return container_open(&reader->container, path, stop, error);
}

struct reader *reader_open(const char *path, const volatile sig_atomic_t *stop, GError **error)
{
	AUTO(reader) reader = g_new0(struct reader, 1);
	const struct byte_source *input = &reader->container.input;

	reader->buffers = g_array_new(FALSE, TRUE, sizeof(struct record_buffer));
	metadata_init(&reader->metadata);
	switch_output_list(path, &reader->later_files);
	if (!open_next_file(reader, stop, error) ||
	    !read_events(&reader->metadata, &reader->container, error))
		return NULL;
	reader->name = reader->later_files.length ? text_printable(path) : g_strdup(input->name);
	reader->size = input->map ? input->end : 0;
	reader->lacks_features = !read_features(&reader->metadata, &reader->container);
	for (const GList *part = reader->later_files.head; part; part = part->next)
		if (!survey_part(reader, part->data, error))
			return NULL;
	return read_preamble(reader, error) ? g_steal_pointer(&reader) : NULL;
}

void reader_close(struct reader *reader)
{
	container_close(&reader->container);
	metadata_clear(&reader->metadata);
	g_queue_clear_full(&reader->later_files, g_free);
	g_array_unref(reader->buffers);
	g_free(reader->name);
	g_free(reader);
}

static void add_to_digest(struct reader *reader, struct cursor bytes)
{
	uint64_t word;

	while (cursor_u64(&bytes, &word)) {
		reader->digest = (reader->digest ^ word) * UINT64_C(0x9e3779b97f4a7c15);
		reader->digest ^= reader->digest >> 32;
	}
}

static bool next_in_file(struct reader *reader, struct item *item)
{
	struct record record;

	while (container_next(&reader->container, &record)) {
		enum parse_result result;

		reader->records++;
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
		if (reader->container.flaw || g_queue_is_empty(&reader->later_files))
			return 0;
		if (!open_next_file(reader, NULL, error))
			return -1;
	}
	return 1;
}

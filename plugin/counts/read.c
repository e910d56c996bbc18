// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/cursor.h"
#include "counts/by_label.h"
#include "counts/shards.h"

#include <inttypes.h>

/* A section begins with two numbers of up to ten bytes. */
#define MAX_HEADING_SIZE 20

/* Each kind of section must come in the order of its key, so reading is linear and adds nothing. */
struct body_reader {
	struct ptcov_counts *counts;
	struct cursor in;	    /* the current section */
	struct counts_image *image; /* the latest, which the instructions belong to */
	char *label, *missing_path, *imported_label; /* the latest of each */
	struct ptcov_coverage *imported; /* the latest, until its spans have been read */
	uint64_t offset, size;		 /* of the next section, and of the body */
	bool too_new;
};

static bool read_at_most(struct cursor *in, uint32_t limit, uint32_t *value)
{
	uint64_t wide;

	if (!cursor_uleb(in, &wide) || wide > limit)
		return false;
	*value = wide;
	return true;
}

static bool read_line_number(struct cursor *in, uint32_t *line)
{
	return read_at_most(in, UINT32_MAX, line) && *line;
}

/* Reads a string that follows *@key in byte order, and makes it the new *@key. */
static bool read_next_key(struct cursor *in, char **key)
{
	g_autofree char *previous = *key;

	*key = g_strdup(cursor_string(in));
	return *key && g_strcmp0(previous, *key) < 0;
}

static bool read_totals(struct body_reader *reader)
{
	struct ptcov_counts *counts = reader->counts;
	struct cursor *in = &reader->in;
	uint64_t cause;

	if (!cursor_uleb(in, &counts->trace_bytes) || !read_at_most(in, UINT32_MAX, &counts->watch))
		return false;
	while (cursor_uleb(in, &cause)) {
		reader->too_new = cause >= LOSS_CAUSES;
		if (reader->too_new || !cursor_uleb(in, &counts->loss.by_cause[cause].events) ||
		    !cursor_uleb(in, &counts->loss.by_cause[cause].bytes))
			return false;
	}
	return true;
}

static bool read_image(struct body_reader *reader)
{
	g_autoptr(GArray) watched = g_array_new(FALSE, FALSE, sizeof(struct address_range));
	struct cursor *in = &reader->in;
	struct address_range range;
	struct image_id id = { 0 };
	uint32_t flags, size;
	const char *path;

	if (!read_at_most(in, IMAGE_FLAGS, &flags) || !read_at_most(in, BUILD_ID_MAX, &size) ||
	    !cursor_read(in, id.value.bytes, size))
		return false;
	id.value.size = size;
	id.is_digest = flags & IMAGE_FLAG_DIGEST;
	path = cursor_string(in);
	if (!path || (reader->image && image_id_compare(&reader->image->id, &id) >= 0))
		return false;
	while (flags & IMAGE_FLAG_FILTERED && cursor_uleb(in, &range.start)) {
		if (!cursor_uleb(in, &range.end))
			return false;
		g_array_append_val(watched, range);
	}
	reader->image = counts_add_image(reader->counts, &id, path, flags & IMAGE_FLAG_EXECUTABLE,
					 flags & IMAGE_FLAG_FILTERED ? watched : NULL);
	g_clear_pointer(&reader->label, g_free);
	return true;
}

static bool read_unverified(struct body_reader *reader)
{
	if (reader->image)
		reader->image->is_unverified = true;
	return reader->image;
}

static bool read_instructions(struct body_reader *reader)
{
	g_autoptr(GBytes) packed = NULL;
	struct cursor rest;

	if (!reader->image || !read_next_key(&reader->in, &reader->label) ||
	    !cursor_take(&reader->in, cursor_left(&reader->in), &rest))
		return false;
	packed = g_bytes_new(rest.data, rest.size);
	return !packed_is_too_long(packed) &&
	       by_label_add(reader->image->by_label, reader->label, packed, false);
}

static bool read_missing(struct body_reader *reader)
{
	const char *reason;
	uint64_t entries;

	if (!read_next_key(&reader->in, &reader->missing_path))
		return false;
	reason = cursor_string(&reader->in);
	if (!reason || !cursor_uleb(&reader->in, &entries))
		return false;
	counts_add_missing(reader->counts, reader->missing_path, reason, entries);
	return true;
}

static bool read_shards(struct body_reader *reader)
{
	GPtrArray *sets = reader->counts->shards;
	const struct shard_set *latest = sets->len ? sets->pdata[sets->len - 1] : NULL;
	struct cursor present;
	uint64_t identity;
	uint32_t total;

	if (!cursor_u64(&reader->in, &identity) || (latest && latest->identity >= identity) ||
	    !read_at_most(&reader->in, COUNTS_MAX_SHARDS, &total) || !total ||
	    !cursor_take(&reader->in, shard_set_size(total), &present))
		return false;
	if (total % 8 && present.data[total / 8] >> total % 8)
		return false;
	shard_set_add(counts_shard_set(reader->counts, identity, total), present.data);
	return true;
}

static bool read_line(struct cursor *in, GArray *lines)
{
	struct coverage_line line = { 0 };

	if (!read_line_number(in, &line.line) || !cursor_uleb(in, &line.count))
		return false;
	g_array_append_val(lines, line);
	return true;
}

static bool read_function(struct cursor *in, GArray *functions)
{
	struct coverage_function function = { 0 };
	const char *name = cursor_string(in);

	if (!name || !read_line_number(in, &function.line) ||
	    !read_at_most(in, UINT32_MAX, &function.end_line) || !cursor_uleb(in, &function.count))
		return false;
	function.name = g_strdup(name);
	g_array_append_val(functions, function);
	return true;
}

static bool read_branch(struct cursor *in, GArray *branches)
{
	struct coverage_branch branch = { 0 };
	uint32_t source_sense;

	if (!read_line_number(in, &branch.line) || !read_at_most(in, UINT32_MAX, &branch.column) ||
	    !read_at_most(in, UINT32_MAX, &branch.ordinal) || !read_at_most(in, 1, &source_sense) ||
	    !cursor_uleb(in, &branch.true_count) || !cursor_uleb(in, &branch.false_count))
		return false;
	branch.source_sense = source_sense;
	g_array_append_val(branches, branch);
	return true;
}

static bool read_list(struct cursor *in, bool (*read_item)(struct cursor *, GArray *), GArray *list)
{
	uint64_t count;

	if (!cursor_uleb(in, &count))
		return false;
	while (count--)
		if (!read_item(in, list))
			return false;
	return true;
}

static bool read_imported(struct body_reader *reader)
{
	AUTO(ptcov_coverage) coverage = coverage_new();
	struct cursor *in = &reader->in;
	g_autofree char *path = NULL;

	if (!read_next_key(in, &reader->imported_label))
		return false;
	while (cursor_left(in)) {
		struct coverage_file *file;

		if (!read_next_key(in, &path))
			return false;
		file = coverage_file(coverage, path);
		if (!read_list(in, read_line, file->lines) ||
		    !read_list(in, read_function, file->functions) ||
		    !read_list(in, read_branch, file->branches))
			return false;
	}
	counts_add_imported(reader->counts, reader->imported_label, coverage);
	reader->imported = g_tree_lookup(reader->counts->imported, reader->imported_label);
	return true;
}

static bool read_region(struct cursor *in, GArray *regions)
{
	struct coverage_region region = { 0 };
	struct source_span *span = &region.span;
	uint32_t flags;

	if (!read_line_number(in, &span->line) || !read_at_most(in, UINT32_MAX, &span->column) ||
	    !read_line_number(in, &span->end_line) ||
	    !read_at_most(in, UINT32_MAX, &span->end_column) ||
	    !read_at_most(in, REGION_FLAGS, &flags) || !cursor_uleb(in, &region.count))
		return false;
	region.is_gap = flags & REGION_FLAG_GAP;
	region.is_body = flags & REGION_FLAG_BODY;
	g_array_append_val(regions, region);
	return true;
}

static bool read_spans(struct body_reader *reader)
{
	struct ptcov_coverage *coverage = g_steal_pointer(&reader->imported);
	struct cursor *in = &reader->in;
	g_autofree char *path = NULL;

	if (!coverage)
		return false;
	while (cursor_left(in)) {
		struct coverage_file *file;

		if (!read_next_key(in, &path) || !coverage_find(coverage, path))
			return false;
		file = coverage_file(coverage, path);
		FOR_EACH(struct coverage_branch, branch, file->branches)
			if (!read_at_most(in, UINT32_MAX, &branch->end_line) ||
			    !read_at_most(in, UINT32_MAX, &branch->end_column))
				return false;
		if (!read_list(in, read_region, file->regions))
			return false;
	}
	coverage_settle(coverage);
	return true;
}

static bool read_labels_with_gaps(struct body_reader *reader)
{
	g_autofree char *label = NULL;

	if (reader->counts->labels_with_gaps)
		return false;
	reader->counts->labels_with_gaps = string_tree_new(NULL);
	while (cursor_left(&reader->in)) {
		if (!read_next_key(&reader->in, &label))
			return false;
		g_tree_insert(reader->counts->labels_with_gaps, g_strdup(label), NULL);
	}
	return true;
}

static bool read_section(struct body_reader *reader, uint64_t type)
{
	static bool (*const readers[])(struct body_reader *) = {
		[SECTION_TOTALS] = read_totals,
		[SECTION_IMAGE] = read_image,
		[SECTION_INSTRUCTIONS] = read_instructions,
		[SECTION_MISSING] = read_missing,
		[SECTION_SHARDS] = read_shards,
		[SECTION_IMPORTED] = read_imported,
		[SECTION_UNVERIFIED] = read_unverified,
		[SECTION_SPANS] = read_spans,
		[SECTION_LABELS_WITH_GAPS] = read_labels_with_gaps,
	};

	if (!type || !reader->offset != (type == SECTION_TOTALS))
		return false;
	if (type < G_N_ELEMENTS(readers) && readers[type])
		return readers[type](reader) && !cursor_left(&reader->in);
	reader->too_new = type < SECTION_OPTIONAL;
	return !reader->too_new;
}

struct body_reader *body_reader_new(struct ptcov_counts *counts, uint64_t size)
{
	struct body_reader *reader = g_new(struct body_reader, 1);

	*reader = (struct body_reader){ .counts = counts, .size = size };
	return reader;
}

void body_reader_free(struct body_reader *reader)
{
	g_free(reader->label);
	g_free(reader->missing_path);
	g_free(reader->imported_label);
	g_free(reader);
}

static bool refuse(const struct body_reader *reader, GError **error)
{
	if (reader->too_new)
		return fail(error, ERROR_UNSUPPORTED,
			    "body offset 0x%" PRIx64
			    ": a section from a newer ptcov-perf than " PTCOV_VERSION
			    "; upgrade to read it",
			    reader->offset);
	return fail(error, ERROR_MALFORMED,
		    "body offset 0x%" PRIx64 ": a malformed section; decode the recording again",
		    reader->offset);
}

bool body_reader_read(struct body_reader *reader, struct cursor *next, GError **error)
{
	while (cursor_left(next)) {
		uint64_t body_left = reader->size - reader->offset, type, size;
		struct cursor rest = *next;

		if (!cursor_uleb(&rest, &type) || !cursor_uleb(&rest, &size))
			return cursor_left(next) < MIN(body_left, MAX_HEADING_SIZE) ||
			       refuse(reader, error);
		if (cursor_left(next) > body_left ||
		    size > body_left - (rest.offset - next->offset))
			return refuse(reader, error);
		if (!cursor_take(&rest, size, &reader->in))
			return true;
		if (!read_section(reader, type))
			return refuse(reader, error);
		reader->offset += rest.offset - next->offset;
		*next = rest;
	}
	return true;
}

bool body_reader_is_done(const struct body_reader *reader)
{
	return reader->offset == reader->size;
}

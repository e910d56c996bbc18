// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/cursor.h"
#include "counts/model.h"
#include "counts/tally.h"
#include "coverage/coverage.h"

/* Each kind of section must come in the order of its key, so reading is linear and adds nothing. */
struct reader {
	struct ptcov_counts *counts;
	struct cursor in;	    /* the current section */
	struct counts_image *image; /* the latest, which the tallies belong to */
	const char *tally_label, *missing_path, *imported_label; /* the latest of each */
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
static bool read_next_key(struct cursor *in, const char **key)
{
	const char *previous = *key;

	*key = cursor_string(in);
	return *key && g_strcmp0(previous, *key) < 0;
}

static bool read_totals(struct reader *reader)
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

static bool read_image(struct reader *reader)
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
	reader->tally_label = NULL;
	return true;
}

static bool read_unverified(struct reader *reader)
{
	if (reader->image)
		reader->image->is_unverified = true;
	return reader->image;
}

static bool read_tally(struct reader *reader)
{
	g_autoptr(GBytes) packed = NULL;
	struct cursor rest;

	if (!reader->image || !read_next_key(&reader->in, &reader->tally_label) ||
	    !cursor_take(&reader->in, cursor_left(&reader->in), &rest))
		return false;
	packed = g_bytes_new(rest.data, rest.size);
	if (!tally_is_valid(packed))
		return false;
	counts_add_packed(reader->image, reader->tally_label, packed);
	return true;
}

static bool read_missing(struct reader *reader)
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

static bool read_shards(struct reader *reader)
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

static bool read_imported(struct reader *reader)
{
	AUTO(ptcov_coverage) coverage = coverage_new();
	struct cursor *in = &reader->in;
	const char *path = NULL;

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
	return true;
}

static bool read_section(struct reader *reader, struct cursor *body)
{
	static bool (*const readers[])(struct reader *) = {
		[SECTION_TOTALS] = read_totals,		[SECTION_IMAGE] = read_image,
		[SECTION_TALLY] = read_tally,		[SECTION_MISSING] = read_missing,
		[SECTION_SHARDS] = read_shards,		[SECTION_IMPORTED] = read_imported,
		[SECTION_UNVERIFIED] = read_unverified,
	};
	bool first = !body->offset;
	uint64_t type, size;

	if (!cursor_uleb(body, &type) || !cursor_uleb(body, &size) ||
	    !cursor_take(body, size, &reader->in) || !type || first != (type == SECTION_TOTALS))
		return false;
	if (type < G_N_ELEMENTS(readers) && readers[type])
		return readers[type](reader) && !cursor_left(&reader->in);
	reader->too_new = type < SECTION_OPTIONAL;
	return !reader->too_new;
}

struct ptcov_counts *counts_read_body(const void *body, size_t size, GError **error)
{
	AUTO(ptcov_counts) counts = counts_new();
	struct reader reader = { .counts = counts };
	struct cursor sections = { body, size, 0 };
	size_t offset;

	do {
		offset = sections.offset;
		if (!read_section(&reader, &sections))
			goto refuse;
	} while (cursor_left(&sections));
	return g_steal_pointer(&counts);

refuse:
	if (reader.too_new)
		fail(error, ERROR_UNSUPPORTED,
		     "body offset 0x%zx: a section from a newer ptcov-perf than " PTCOV_VERSION
		     "; upgrade to read it",
		     offset);
	else
		fail(error, ERROR_MALFORMED,
		     "body offset 0x%zx: a malformed section; decode the recording again", offset);
	return NULL;
}

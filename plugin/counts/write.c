// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/append.h"
#include "counts/by_label.h"
#include "counts/gaps.h"
#include "counts/shards.h"

#include <string.h>

struct writer {
	void (*write)(const void *bytes, size_t size, void *context);
	void *context;
	GString *section; /* what has not been written yet */
};

static void end_section(struct writer *writer, enum section_type type)
{
	g_autoptr(GString) heading = g_string_new(NULL);

	append_uleb(heading, type);
	append_uleb(heading, writer->section->len);
	writer->write(heading->str, heading->len, writer->context);
	writer->write(writer->section->str, writer->section->len, writer->context);
	g_string_truncate(writer->section, 0);
}

static void write_totals(struct writer *writer, const struct ptcov_counts *counts)
{
	GString *out = writer->section;

	append_uleb(out, counts->trace_bytes);
	append_uleb(out, counts->watch);
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		__auto_type loss = &counts->loss.by_cause[cause];

		if (!loss->events && !loss->bytes)
			continue;
		append_uleb(out, cause);
		append_uleb(out, loss->events);
		append_uleb(out, loss->bytes);
	}
	end_section(writer, SECTION_TOTALS);
}

static bool write_image(struct writer *writer, const struct counts_image *image, GError **error)
{
	GString *out = writer->section;

	append_uleb(out, (image->id.is_digest ? IMAGE_FLAG_DIGEST : 0) |
				 (image->executable ? IMAGE_FLAG_EXECUTABLE : 0) |
				 (image->watched ? IMAGE_FLAG_FILTERED : 0));
	append_uleb(out, image->id.value.size);
	append_bytes(out, image->id.value.bytes, image->id.value.size);
	append_string(out, image->path);
	for (size_t i = 0; image->watched && i < image->watched->len; i++) {
		append_uleb(out, g_array_index(image->watched, struct address_range, i).start);
		append_uleb(out, g_array_index(image->watched, struct address_range, i).end);
	}
	end_section(writer, SECTION_IMAGE);
	if (image->is_unverified)
		end_section(writer, SECTION_UNVERIFIED);

	FOR_EACH_NODE(node, image->by_label->labels) {
		g_autoptr(GBytes) packed = by_label_packed(image->by_label, g_tree_node_key(node));

		if (packed_is_too_long(packed))
			return fail(
				error, ERROR_LIMIT,
				"%s: more than 2^26 addresses under one label, which is the limit "
				"of a counts file; give the runs different labels",
				image->path);
		append_string(out, g_tree_node_key(node));
		append_bytes(out, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
		end_section(writer, SECTION_INSTRUCTIONS);
	}
	return true;
}

static void write_missing(struct writer *writer, const struct missing_image *missing)
{
	append_string(writer->section, missing->path);
	append_string(writer->section, missing->reason);
	append_uleb(writer->section, missing->entries);
	end_section(writer, SECTION_MISSING);
}

static void write_shards(struct writer *writer, const struct shard_set *set)
{
	if (set->present_count == set->total)
		return;
	append_u64(writer->section, set->identity);
	append_uleb(writer->section, set->total);
	append_bytes(writer->section, set->present, shard_set_size(set->total));
	end_section(writer, SECTION_SHARDS);
}

static void append_source_file(GString *out, const struct coverage_file *file)
{
	append_string(out, file->path);
	append_uleb(out, file->lines->len);
	FOR_EACH(const struct coverage_line, line, file->lines) {
		append_uleb(out, line->line);
		append_uleb(out, line->count);
	}
	append_uleb(out, file->functions->len);
	FOR_EACH(const struct coverage_function, function, file->functions) {
		append_string(out, function->name);
		append_uleb(out, function->line);
		append_uleb(out, function->end_line);
		append_uleb(out, function->count);
	}
	append_uleb(out, file->branches->len);
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		append_uleb(out, branch->line);
		append_uleb(out, branch->column);
		append_uleb(out, branch->ordinal);
		append_uleb(out, branch->source_sense);
		append_uleb(out, branch->true_count);
		append_uleb(out, branch->false_count);
	}
}

static bool has_spans(const struct coverage_file *file)
{
	FOR_EACH(const struct coverage_branch, branch, file->branches)
		if (branch->end_line)
			return true;
	return file->regions->len;
}

static void append_spans(GString *out, const struct coverage_file *file)
{
	append_string(out, file->path);
	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		append_uleb(out, branch->end_line);
		append_uleb(out, branch->end_column);
	}
	append_uleb(out, file->regions->len);
	FOR_EACH(const struct coverage_region, region, file->regions) {
		append_uleb(out, region->span.line);
		append_uleb(out, region->span.column);
		append_uleb(out, region->span.end_line);
		append_uleb(out, region->span.end_column);
		append_uleb(out, (region->is_gap ? REGION_FLAG_GAP : 0) |
					 (region->is_body ? REGION_FLAG_BODY : 0));
		append_uleb(out, region->count);
	}
}

static void write_imported(struct writer *writer, const char *label,
			   const struct ptcov_coverage *coverage)
{
	append_string(writer->section, label);
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		append_source_file(writer->section, file);
	end_section(writer, SECTION_IMPORTED);

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		if (has_spans(file))
			append_spans(writer->section, file);
	if (writer->section->len)
		end_section(writer, SECTION_SPANS);
}

/* Without this section, any gaps belong to all labels. */
static void write_labels_with_gaps(struct writer *writer, const struct ptcov_counts *counts)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);
	bool all_have_gaps = true;

	FOR_EACH_POINTER(const char, label, labels) {
		if (g_tree_lookup_node(counts->labels_with_gaps, label))
			append_string(writer->section, label);
		else
			all_have_gaps = false;
	}
	if (!all_have_gaps)
		end_section(writer, SECTION_LABELS_WITH_GAPS);
}

bool counts_write_body(const struct ptcov_counts *counts,
		       void (*write)(const void *bytes, size_t size, void *context), void *context,
		       GError **error)
{
	g_autoptr(GString) section = g_string_new(NULL);
	struct writer writer = { write, context, section };

	write_totals(&writer, counts);
	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		if (!write_image(&writer, image, error))
			return false;
	FOR_EACH_POINTER(const struct missing_image, missing, counts->missing)
		write_missing(&writer, missing);
	FOR_EACH_POINTER(const struct shard_set, set, counts->shards)
		write_shards(&writer, set);
	FOR_EACH_NODE(node, counts->imported)
		write_imported(&writer, g_tree_node_key(node), g_tree_node_value(node));
	if (counts->labels_with_gaps && counts_have_gaps(counts))
		write_labels_with_gaps(&writer, counts);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "counts/format.h"

#include "base/append.h"
#include "counts/model.h"
#include "counts/tally.h"
#include "coverage/coverage.h"

#include <string.h>

struct writer {
	GString *body;
	GString *section; /* what is not yet in the body */
};

static void end_section(struct writer *writer, enum section_type type)
{
	append_uleb(writer->body, type);
	append_uleb(writer->body, writer->section->len);
	append_bytes(writer->body, writer->section->str, writer->section->len);
	g_string_truncate(writer->section, 0);
}

static void append_string(GString *out, const char *text)
{
	append_bytes(out, text, strlen(text) + 1);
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

static void write_image(struct writer *writer, const struct counts_image *image)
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

	FOR_EACH_NODE(node, image->tallies) {
		g_autoptr(GBytes) packed = tally_packed(g_tree_node_value(node));

		append_string(out, g_tree_node_key(node));
		append_bytes(out, g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
		end_section(writer, SECTION_TALLY);
	}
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
	const struct coverage_line *lines = (void *)file->lines->data;
	const struct coverage_function *functions = (void *)file->functions->data;
	const struct coverage_branch *branches = (void *)file->branches->data;

	append_string(out, file->path);
	append_uleb(out, file->lines->len);
	for (size_t i = 0; i < file->lines->len; i++) {
		append_uleb(out, lines[i].line);
		append_uleb(out, lines[i].count);
	}
	append_uleb(out, file->functions->len);
	for (size_t i = 0; i < file->functions->len; i++) {
		append_string(out, functions[i].name);
		append_uleb(out, functions[i].line);
		append_uleb(out, functions[i].end_line);
		append_uleb(out, functions[i].count);
	}
	append_uleb(out, file->branches->len);
	for (size_t i = 0; i < file->branches->len; i++) {
		append_uleb(out, branches[i].line);
		append_uleb(out, branches[i].column);
		append_uleb(out, branches[i].ordinal);
		append_uleb(out, branches[i].source_sense);
		append_uleb(out, branches[i].true_count);
		append_uleb(out, branches[i].false_count);
	}
}

static void write_imported(struct writer *writer, const char *label,
			   const struct ptcov_coverage *coverage)
{
	append_string(writer->section, label);
	for (size_t i = 0; i < coverage->files->len; i++)
		append_source_file(writer->section, coverage->files->pdata[i]);
	end_section(writer, SECTION_IMPORTED);
}

GString *counts_write_body(const struct ptcov_counts *counts)
{
	g_autoptr(GString) section = g_string_new(NULL);
	struct writer writer = { g_string_new(NULL), section };

	write_totals(&writer, counts);
	for (size_t i = 0; i < counts->images->len; i++)
		write_image(&writer, counts->images->pdata[i]);
	for (size_t i = 0; i < counts->missing->len; i++)
		write_missing(&writer, counts->missing->pdata[i]);
	for (size_t i = 0; i < counts->shards->len; i++)
		write_shards(&writer, counts->shards->pdata[i]);
	FOR_EACH_NODE(node, counts->imported)
		write_imported(&writer, g_tree_node_key(node), g_tree_node_value(node));
	return writer.body;
}

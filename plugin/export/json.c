// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "counts/describe.h"
#include "coverage/summary.h"

#include <inttypes.h>

#define JSON_VERSION 1

struct json {
	FILE *out;
	bool needs_comma;
};

/* Starts a value. Its @name is NULL in an array. */
static void begin_value(struct json *json, const char *name)
{
	if (json->needs_comma)
		fputc(',', json->out);
	if (name)
		fprintf(json->out, "\"%s\":", name);
	json->needs_comma = true;
}

static void put_literal(struct json *json, const char *name, const char *text)
{
	begin_value(json, name);
	fputs(text, json->out);
}

static void begin(struct json *json, const char *name, const char *bracket)
{
	put_literal(json, name, bracket);
	json->needs_comma = false;
}

static void end(struct json *json, const char *bracket)
{
	fputs(bracket, json->out);
	json->needs_comma = true;
}

static void put_number(struct json *json, const char *name, uint64_t value)
{
	begin_value(json, name);
	fprintf(json->out, "%" PRIu64, value);
}

static void put_boolean(struct json *json, const char *name, bool value)
{
	put_literal(json, name, value ? "true" : "false");
}

/* A flag that is seldom set is written only when it is, which keeps large files small. */
static void put_flag(struct json *json, const char *name, bool value)
{
	if (value)
		put_boolean(json, name, true);
}

/* JSON cannot hold bytes that are not UTF-8, so they become the text \xNN. */
static void put_string(struct json *json, const char *name, const char *text)
{
	put_literal(json, name, "\"");
	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (!g_unichar_validate(character)) {
			fprintf(json->out, "\\\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (character == '"' || character == '\\')
			fprintf(json->out, "\\%c", *text);
		else if (g_unichar_iscntrl(character) || character == '<')
			fprintf(json->out, "\\u%04x", character);
		else
			fwrite(text, 1, g_utf8_next_char(text) - text, json->out);
		text = g_utf8_next_char(text);
	}
	fputc('"', json->out);
}

static void put_strings(struct json *json, const char *name, const GPtrArray *strings)
{
	begin(json, name, "[");
	FOR_EACH_POINTER(const char, text, strings)
		if (*text)
			put_string(json, NULL, text);
	end(json, "]");
}

static void put_summary(struct json *json, struct summary summary)
{
	begin(json, "summary", "{");
	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		begin(json, item_kind_name(kind), "{");
		put_number(json, "covered", summary.of[kind].covered);
		put_number(json, "unknown", summary.of[kind].unknown);
		put_number(json, "total", summary.of[kind].total);
		if (kind == ITEM_FUNCTION) {
			put_number(json, "from_line_table", summary.from_line_table);
			put_number(json, "unlinked", summary.unlinked);
		}
		end(json, "}");
	}
	end(json, "}");
}

static void put_loss(struct json *json, const struct loss *loss)
{
	begin(json, "loss", "{");
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		if (!loss->by_cause[cause].events && !loss->by_cause[cause].bytes)
			continue;
		begin(json, loss_cause_name(cause), "{");
		put_number(json, "events", loss->by_cause[cause].events);
		put_number(json, "bytes", loss->by_cause[cause].bytes);
		end(json, "}");
	}
	end(json, "}");
}

static void put_trace(struct json *json, const struct ptcov_counts *counts)
{
	char percent[G_ASCII_DTOSTR_BUF_SIZE];

	begin(json, "trace", "{");
	put_number(json, "bytes", counts->trace_bytes);
	put_literal(json, "loss_percent",
		    g_ascii_formatd(percent, sizeof(percent), "%.6g", counts_loss_percent(counts)));
	put_loss(json, &counts->loss);
	put_number(json, "missing_shards", counts_missing_shards(counts));
	begin(json, "missing_images", "[");
	FOR_EACH_POINTER(const struct missing_image, missing, counts->missing)
		put_string(json, NULL, missing->path);
	end(json, "]");
	begin(json, "watch", "[");
	for (unsigned int flag = 1; flag; flag <<= 1)
		if (counts->watch & flag)
			put_string(json, NULL, watch_flag_name(flag) ?: "unknown");
	end(json, "]}");
}

static void put_completeness(struct json *json, const struct view *view)
{
	const struct completeness *completeness = &view->total->completeness;

	begin(json, "completeness", "{");
	put_boolean(json, "partial", completeness_is_partial(completeness));
	put_strings(json, "left_out_binaries", completeness->left_out_binaries);
	put_strings(json, "changed_sources", completeness->changed_sources);
	put_strings(json, "missing_sources", completeness->missing_sources);
	put_strings(json, "unbuilt_sources", completeness->unbuilt_sources);
	put_strings(json, "patch_mismatches", completeness->patch_mismatches);
	put_strings(json, "newer_sources", completeness->newer_sources);
	begin(json, "unverified_binaries", "[");
	FOR_EACH_POINTER(const struct counts_image, image, view->counts->images)
		if (image->is_unverified)
			put_string(json, NULL, image->path);
	end(json, "]}");
}

static void put_line(struct json *json, const struct coverage_line *line)
{
	begin(json, NULL, "{");
	put_number(json, "line", line->line);
	put_number(json, "count", line->count);
	put_flag(json, "at_least", line->at_least);
	end(json, "}");
}

static void put_function(struct json *json, const struct coverage_function *function)
{
	begin(json, NULL, "{");
	put_string(json, "name", function->name);
	put_number(json, "line", function->line);
	put_number(json, "end_line", function->end_line);
	put_number(json, "count", function->count);
	put_flag(json, "at_least", function->at_least);
	put_flag(json, "from_line_table", function->from_line_table);
	end(json, "}");
}

static void put_branch(struct json *json, const struct coverage_branch *branch)
{
	begin(json, NULL, "{");
	put_number(json, "line", branch->line);
	put_number(json, "column", branch->column);
	if (branch->end_line) {
		put_number(json, "end_line", branch->end_line);
		put_number(json, "end_column", branch->end_column);
	}
	put_number(json, "ordinal", branch->ordinal);
	put_number(json, "true", branch->true_count);
	put_number(json, "false", branch->false_count);
	put_flag(json, "true_at_least", branch->true_at_least);
	put_flag(json, "false_at_least", branch->false_at_least);
	put_boolean(json, "source_sense", branch->source_sense);
	end(json, "}");
}

static void put_region(struct json *json, const struct coverage_region *region)
{
	begin(json, NULL, "{");
	put_number(json, "line", region->span.line);
	put_number(json, "column", region->span.column);
	put_number(json, "end_line", region->span.end_line);
	put_number(json, "end_column", region->span.end_column);
	put_number(json, "count", region->count);
	put_flag(json, "at_least", region->at_least);
	put_flag(json, "gap", region->is_gap);
	put_flag(json, "body", region->is_body);
	end(json, "}");
}

static void put_unlinked(struct json *json, const struct coverage_unlinked *function)
{
	begin(json, NULL, "{");
	put_string(json, "name", function->name);
	put_number(json, "line", function->line);
	put_number(json, "end_line", function->end_line);
	end(json, "}");
}

static void put_file(struct json *json, const struct coverage_file *file)
{
	begin(json, NULL, "\n{");
	put_string(json, "path", file->path);
	put_summary(json, summary_of_file(file));
	begin(json, "lines", "[");
	FOR_EACH(const struct coverage_line, line, file->lines)
		put_line(json, line);
	end(json, "]");
	begin(json, "functions", "[");
	FOR_EACH(const struct coverage_function, function, file->functions)
		put_function(json, function);
	end(json, "]");
	begin(json, "branches", "[");
	FOR_EACH(const struct coverage_branch, branch, file->branches)
		put_branch(json, branch);
	end(json, "]");
	begin(json, "regions", "[");
	FOR_EACH(const struct coverage_region, region, file->regions)
		put_region(json, region);
	end(json, "]");
	begin(json, "unlinked", "[");
	FOR_EACH(const struct coverage_unlinked, function, file->unlinked)
		put_unlinked(json, function);
	end(json, "]}");
}

void export_json(const struct view *view, FILE *out)
{
	g_autoptr(GPtrArray) labels = counts_labels(view->counts);
	struct json json = { out, false };

	begin(&json, NULL, "{");
	put_string(&json, "format", "ptcov-perf");
	put_number(&json, "version", JSON_VERSION);
	put_trace(&json, view->counts);
	put_completeness(&json, view);
	put_strings(&json, "labels", labels);
	put_summary(&json, summary_of_coverage(view->total));
	begin(&json, "files", "[");
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		put_file(&json, file);
	end(&json, "\n]}\n");
}

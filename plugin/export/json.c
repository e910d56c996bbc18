// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "counts/describe.h"
#include "coverage/summary.h"

#include <inttypes.h>
#include <string.h>

#define JSON_VERSION 1

/* JSON cannot hold bytes that are not UTF-8, so they become the text \xNN. */
static void append_string(GString *out, const char *text)
{
	g_string_append_c(out, '"');
	while (*text) {
		gunichar character = g_utf8_get_char_validated(text, -1);

		if (!g_unichar_validate(character)) {
			g_string_append_printf(out, "\\\\x%02x", (unsigned char)*text++);
			continue;
		}
		if (character == '"' || character == '\\')
			g_string_append_printf(out, "\\%c", *text);
		else if (g_unichar_iscntrl(character) || character == '<')
			g_string_append_printf(out, "\\u%04x", character);
		else
			g_string_append_unichar(out, character);
		text = g_utf8_next_char(text);
	}
	g_string_append_c(out, '"');
}

/* Starts an element or a member, after a comma unless it is the first. */
static void next(GString *out, const char *text)
{
	if (!strchr("[{", out->str[out->len - 1]))
		g_string_append_c(out, ',');
	g_string_append(out, text);
}

static void key(GString *out, const char *name, const char *opening)
{
	next(out, "");
	g_string_append_printf(out, "\"%s\":%s", name, opening);
}

static void number_member(GString *out, const char *name, uint64_t value)
{
	key(out, name, "");
	g_string_append_printf(out, "%" PRIu64, value);
}

static void string_member(GString *out, const char *name, const char *value)
{
	key(out, name, "");
	append_string(out, value);
}

static void append_summary(GString *out, struct summary summary)
{
	key(out, "summary", "{");
	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		key(out, item_kind_name(kind), "{");
		number_member(out, "covered", summary.of[kind].covered);
		number_member(out, "total", summary.of[kind].total);
		g_string_append_c(out, '}');
	}
	g_string_append_c(out, '}');
}

static void append_loss(GString *out, const struct loss *loss)
{
	key(out, "loss", "{");
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		if (!loss->by_cause[cause].events && !loss->by_cause[cause].bytes)
			continue;
		key(out, loss_cause_name(cause), "{");
		number_member(out, "events", loss->by_cause[cause].events);
		number_member(out, "bytes", loss->by_cause[cause].bytes);
		g_string_append_c(out, '}');
	}
	g_string_append_c(out, '}');
}

static void append_trace(GString *out, const struct ptcov_counts *counts)
{
	char percent[G_ASCII_DTOSTR_BUF_SIZE];

	key(out, "trace", "{");
	number_member(out, "bytes", counts->trace_bytes);
	key(out, "loss_percent",
	    g_ascii_formatd(percent, sizeof(percent), "%.6g", counts_loss_percent(counts)));
	append_loss(out, &counts->loss);
	number_member(out, "missing_shards", counts_missing_shards(counts));
	key(out, "missing_images", "[");
	FOR_EACH_POINTER(const struct missing_image, missing, counts->missing) {
		next(out, "");
		append_string(out, missing->path);
	}
	g_string_append_c(out, ']');
	key(out, "watch", "[");
	for (unsigned int flag = 1; flag; flag <<= 1) {
		if (!(counts->watch & flag))
			continue;
		next(out, "");
		append_string(out, watch_flag_name(flag) ?: "unknown");
	}
	g_string_append(out, "]}");
}

static void append_function(GString *out, const struct coverage_function *function)
{
	next(out, "{");
	string_member(out, "name", function->name);
	number_member(out, "line", function->line);
	number_member(out, "end_line", function->end_line);
	number_member(out, "count", function->count);
	g_string_append_c(out, '}');
}

static void append_branch(GString *out, const struct coverage_branch *branch)
{
	next(out, "{");
	number_member(out, "line", branch->line);
	number_member(out, "column", branch->column);
	number_member(out, "ordinal", branch->ordinal);
	number_member(out, "true", branch->true_count);
	number_member(out, "false", branch->false_count);
	key(out, "source_sense", branch->source_sense ? "true}" : "false}");
}

static void append_file(GString *out, const struct coverage_file *file)
{
	next(out, "\n{");
	string_member(out, "path", file->path);
	append_summary(out, summary_of_file(file));
	key(out, "lines", "[");
	FOR_EACH(const struct coverage_line, line, file->lines) {
		next(out, "{");
		number_member(out, "line", line->line);
		number_member(out, "count", line->count);
		g_string_append_c(out, '}');
	}
	g_string_append_c(out, ']');
	key(out, "functions", "[");
	FOR_EACH(const struct coverage_function, function, file->functions)
		append_function(out, function);
	g_string_append_c(out, ']');
	key(out, "branches", "[");
	FOR_EACH(const struct coverage_branch, branch, file->branches)
		append_branch(out, branch);
	g_string_append(out, "]}");
}

void export_json(const struct view *view, GString *out)
{
	g_autoptr(GPtrArray) labels = counts_labels(view->counts);

	g_string_append_c(out, '{');
	string_member(out, "format", "ptcov-perf");
	number_member(out, "version", JSON_VERSION);
	append_trace(out, view->counts);
	key(out, "labels", "[");
	FOR_EACH_POINTER(const char, label, labels) {
		if (!*label)
			continue;
		next(out, "");
		append_string(out, label);
	}
	g_string_append_c(out, ']');
	append_summary(out, summary_of_coverage(view->total));
	key(out, "files", "[");
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		append_file(out, file);
	g_string_append(out, "\n]}\n");
}

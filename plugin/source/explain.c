// SPDX-License-Identifier: GPL-2.0-only
#include "source/explain.h"

#include "base/path.h"
#include "base/text.h"
#include "counts/describe.h"
#include "counts/gaps.h"
#include "source/basis.h"
#include "source/exclusion_markers.h"
#include "source/listing.h"

#include <inttypes.h>
#include <stdlib.h>

/* The file that the user named. */
struct file_name {
	const char *tail;     /* the last components of its path */
	const char *resolved; /* or the whole path; may be NULL */
};

static bool is_named(const char *path, const void *context)
{
	const struct file_name *name = context;
	size_t before = strlen(path) - strlen(name->tail);

	return !g_strcmp0(path, name->resolved) ||
	       (g_str_has_suffix(path, name->tail) && (!before || path[before - 1] == '/'));
}

static const struct coverage_line *reported_line(const struct ptcov_coverage *coverage,
						 const struct position *position)
{
	const struct coverage_file *file = coverage_find(coverage, position->file->path);

	return file ? coverage_line_at(file, position->line) : NULL;
}

static bool is_in_unlinked_function(const struct source_map *map, const struct position *line)
{
	AUTO(ptcov_coverage) scratch = coverage_new();
	GArray *unlinked = coverage_file(scratch, "")->unlinked;

	source_texts_add_unlinked(map->context.texts, line->file, unlinked);
	FOR_EACH(const struct coverage_unlinked, function, unlinked)
		if (function->line <= line->line && line->line <= function->end_line)
			return true;
	return false;
}

static const char *why_blank(const struct source_map *map, const struct position *line)
{
	if (line->file->standing == SOURCE_OF_SYSTEM)
		return "excluded: system code is reported only if --include names it";
	if (line->file->standing & SOURCE_EXCLUDED)
		return "excluded by --include or --exclude";
	if (marks_at(line) & MARK_NO_LINE)
		return "excluded by a marker in the source";
	if (map->unmatched_lines && reported_line(map->unmatched_lines, line))
		return "not observed: only the trace or only the import takes it for code, and only the other ran here";
	if (is_in_unlinked_function(map, line))
		return "in no binary: the compiler or the linker left its function out";
	return "has no code: it holds no statement that was compiled";
}

/* A binary that is missing may have run a line too. */
static bool saw_whole_run(const struct source_map *map, const char *label)
{
	AUTO(ptcov_coverage) scratch = coverage_new();

	source_map_check(map, &scratch->completeness);
	return !scratch->completeness.left_out_binaries->len &&
	       !(label ? counts_label_has_gaps(map->counts, label)
		       : scratch->completeness.has_gaps);
}

static void append_verdict(GString *out, const char *place, const struct coverage_line *line,
			   bool is_whole)
{
	if (line->count)
		text_append_line(out, "%s: ran %s%" PRIu64 " time%s", place,
				 line->at_least ? "at least " : "", line->count,
				 plural(line->count));
	else if (line->at_least)
		text_append_line(out, "%s: cannot tell whether it ran", place);
	else if (is_whole)
		text_append_line(out, "%s: did not run", place);
	else
		text_append_line(
			out,
			"%s: not observed: it did not run in the part of the run that was seen",
			place);
}

static void append_neighbours(GString *out, const GArray *lines)
{
	g_string_append(out, lines->len == 1 ? "line " : "lines ");
	for (size_t i = 0; i < lines->len; i++)
		g_string_append_printf(out, "%s%u",
				       !i		    ? ""
				       : i + 1 < lines->len ? ", "
							    : " and ",
				       g_array_index(lines, uint32_t, i));
}

static void append_basis(GString *out, const struct line_basis *basis,
			 const struct coverage_line *line, bool has_code)
{
	bool is_open = line->at_least && !line->count;

	g_string_append(out, "  ");
	if (line->at_least && basis->is_unwatched && !basis->is_folded) {
		g_string_append(out,
				"An address filter kept code of its function out of the trace");
	} else if (line->at_least && basis->is_folded) {
		g_string_append(
			out,
			"Its function was folded with an identical one, and the two cannot be told apart");
	} else if (!basis->is_parsed && !has_code) {
		g_string_append(
			out, "It has no instruction, and no parsed source to infer a count from");
	} else if (!basis->is_parsed) {
		g_string_append(out,
				"Seen: this is read off its instructions, without a parsed source");
	} else if (!basis->function_ran && is_open) {
		g_string_append(
			out, "Its function was called, but the compiler left no code for the call");
	} else if (!basis->function_ran) {
		g_string_append(out, "Seen: no instruction of its function ran");
	} else if (basis->is_seen && !is_open) {
		g_string_append(out, "Seen: it has instructions of its own");
	} else {
		g_string_append(out,
				is_open ? "More than one count fits the flow through its function"
					: "Inferred from the flow through its function");
		if (basis->neighbours->len) {
			g_string_append(out, ", which was seen at ");
			append_neighbours(out, basis->neighbours);
		}
	}
	g_string_append(out, ".\n");
}

static void explain_line(GString *out, struct source_map *map, const struct position *position,
			 const char *label)
{
	AUTO(source_query) query =
		source_query_new(map, position->file->path, position->line, position->line);
	AUTO(ptcov_coverage) coverage = source_query_coverage(query, label);
	const struct coverage_line *line = reported_line(coverage, position);
	g_autofree char *place = g_strdup_printf("%s:%u", position->file->path, position->line);
	g_autoptr(GString) listing = g_string_new(NULL);
	struct line_basis basis;

	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		list_code_of_line(listing, binary, map->context.store, position, label);
	if (line) {
		append_verdict(out, place, line, saw_whole_run(map, label));
		line_basis_init(&basis, map, position, label);
		if (basis.is_parsed || !reported_line(map->imported_keys, position))
			append_basis(out, &basis, line, listing->len);
		line_basis_clear(&basis);
	} else {
		text_append_line(out, "%s: %s", place, why_blank(map, position));
	}
	if (line && !line->count && counts_have_gaps(map->counts))
		counts_describe_loss(map->counts, out);
	g_string_append(out, listing->str);
}

static bool has_label(const struct ptcov_counts *counts, const char *label)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

	return g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL);
}

GString *source_explain(const struct ptcov_counts *counts, struct image_store *store,
			const struct source_options *options, const struct line_question *question,
			GError **error)
{
	g_autofree char *tail = path_normalize(question->file);
	g_autofree char *resolved = realpath(question->file, NULL);
	const struct file_name name = { tail, resolved };
	struct source_options narrowed = *options;
	g_autoptr(GString) out = g_string_new(NULL);
	g_autoptr(GPtrArray) files = NULL;
	AUTO(source_map) map = NULL;

	if (question->label && !has_label(counts, question->label)) {
		fail(error, ERROR_NOT_FOUND, "%s: no such label; 'ptcov-perf info' lists them",
		     question->label);
		return NULL;
	}
	narrowed.wants_file = is_named;
	narrowed.wants_file_context = &name;
	map = source_map_read(counts, store, &narrowed, MAP_TO_EXPLAIN, error);
	if (!map)
		return NULL;
	source_map_advise(map);
	files = source_files_list(map->context.sources);
	FOR_EACH_POINTER(struct source_file, file, files) {
		if (!is_named(file->path, &name))
			continue;
		if (out->len)
			g_string_append_c(out, '\n');
		explain_line(out, map, &(struct position){ file, question->line, 0 },
			     question->label);
	}
	if (out->len)
		return g_steal_pointer(&out);
	if (!files->len)
		source_map_fail_empty(map, error);
	else
		fail(error, ERROR_NOT_FOUND,
		     "%s: no binary in scope has code from such a file; 'ptcov-perf report' lists "
		     "the files",
		     question->file);
	return NULL;
}

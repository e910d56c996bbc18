// SPDX-License-Identifier: GPL-2.0-only
#include "report/diff.h"

#include "base/names.h"
#include "base/text.h"
#include "base/util.h"
#include "report/notes.h"

#include <inttypes.h>

struct difference {
	struct item item;
	const char *doubt; /* why it may have run on the other side too, or "" */
};

/* By line, and a function before its first line. */
static int compare_differences(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return COMPARE(a->line, b->line)
		       ?: COMPARE(b->kind == ITEM_FUNCTION, a->kind == ITEM_FUNCTION);
}

static const char *doubt_of(const struct item *match, const struct ptcov_coverage *other)
{
	if (!match)
		return " (not watched or not built in the other)";
	if (match->at_least)
		return " (unknown in the other)";
	return completeness_is_partial(&other->completeness) ? " (not observed in the other)" : "";
}

static GArray *differences_in(const struct coverage_file *file, const struct ptcov_coverage *other)
{
	g_autoptr(GArray) ours = items_of_file(file);
	g_autoptr(GArray) theirs = items_of_file(coverage_find(other, file->path));
	GArray *differences = g_array_new(FALSE, FALSE, sizeof(struct difference));
	size_t next = 0;

	FOR_EACH(const struct item, item, ours) {
		const struct item *match = items_seek(theirs, &next, item);
		struct difference difference = { *item, doubt_of(match, other) };

		if (item->count && !(match && match->count))
			g_array_append_val(differences, difference);
	}
	g_array_sort(differences, compare_differences);
	return differences;
}

static void append_branch(const struct item *item, GString *out)
{
	/* An imported tracefile numbers the outcomes, and does not say which one is true. */
	static const char *const outcomes[2][2] = { { "outcome 2", "outcome 1" },
						    { "false", "true" } };
	const struct coverage_branch *branch = item->branch;

	if (branch->column)
		g_string_append_printf(out, ":%u", branch->column);
	g_string_append(out, ": branch ");
	if (branch->ordinal)
		g_string_append_printf(out, "%u ", branch->ordinal + 1);
	g_string_append(out, outcomes[branch->source_sense][item->outcome]);
}

static void append_difference(const char *path, const struct difference *difference, GString *out)
{
	const struct item *item = &difference->item;
	g_autofree char *name = item->function ? name_for_people(item->function->name) : NULL;

	g_string_append_printf(out, "%s:%u", path, item->line);
	if (item->branch)
		append_branch(item, out);
	else if (name)
		g_string_append_printf(out, ": function %s", name);
	else
		g_string_append(out, ": line");
	g_string_append_printf(out, ", %s%" PRIu64 " time%s%s\n", item->at_least ? "at least " : "",
			       item->count, plural(item->count), difference->doubt);
}

static void append_side(const struct diff_side *side, const struct view *other, GString *out)
{
	g_autofree char *name = text_printable(side->name);
	g_autoptr(GString) rows = g_string_new(NULL);
	size_t totals[ITEM_KINDS] = { 0 };

	FOR_EACH_POINTER(const struct coverage_file, file, side->view->total->files) {
		g_autoptr(GArray) differences = differences_in(file, other->total);
		g_autofree char *path = text_printable(file->path);

		FOR_EACH(const struct difference, difference, differences) {
			append_difference(path, difference, rows);
			totals[difference->item.kind]++;
		}
	}
	g_string_append_printf(out,
			       "Only in %s (functions: %zu, lines: %zu, branch directions: %zu)\n",
			       name, totals[ITEM_FUNCTION], totals[ITEM_LINE], totals[ITEM_BRANCH]);
	g_string_append(out, rows->str);
	notes_on_evidence(side->view->total, side->view->counts, out);
}

static void warn_of_other_builds(const struct view *first, const struct view *second)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH_POINTER(struct counts_image, image, first->counts->images)
		g_hash_table_insert(ids, image->path, &image->id);
	FOR_EACH_POINTER(const struct counts_image, image, second->counts->images) {
		const struct image_id *id = g_hash_table_lookup(ids, image->path);

		if (id && image->executable && image_id_compare(id, &image->id))
			warning_emit(first->warnings,
				     "%s: two builds are compared by source position, so code that "
				     "moved shows as a difference",
				     image->path);
	}
}

void report_diff(const struct diff_side sides[2], GString *out)
{
	warn_of_other_builds(sides[0].view, sides[1].view);
	append_side(&sides[0], sides[1].view, out);
	g_string_append_c(out, '\n');
	append_side(&sides[1], sides[0].view, out);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/combine.h"

#include "base/array.h"
#include "coverage/combine_regions.h"

/* Branches that follow each other in an array. */
struct branch_group {
	const struct coverage_branch *branches;
	size_t count;
	size_t outcomes_taken;
};

/* Cuts the branches of @line off the front of @rest. */
static struct branch_group take_line(struct branch_group *rest, uint32_t line)
{
	struct branch_group group = { .branches = rest->branches };

	for (; rest->count && rest->branches->line == line; rest->count--, rest->branches++) {
		group.count++;
		group.outcomes_taken +=
			!!rest->branches->true_count + !!rest->branches->false_count;
	}
	return group;
}

static bool can_pair(struct branch_group a, struct branch_group b)
{
	for (size_t i = 0; a.count == b.count && i < a.count; i++)
		if (!a.branches[i].source_sense || !b.branches[i].source_sense)
			return false;
	return a.count == b.count;
}

static int compare_places(const struct coverage_branch *a, const struct coverage_branch *b)
{
	return COMPARE(a->column, b->column) ?: COMPARE(a->ordinal, b->ordinal);
}

/* Whether both are conditions of the source, and some condition is in both. */
static bool share_a_place(struct branch_group a, struct branch_group b)
{
	for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
		int order = compare_places(&a.branches[i], &b.branches[j]);

		if (!order && a.branches[i].end_line && b.branches[j].end_line)
			return true;
		i += order <= 0;
		j += order >= 0;
	}
	return false;
}

static void add_pair(GArray *out, struct coverage_branch sum, const struct coverage_branch *other)
{
	sum.true_count = saturating_add(sum.true_count, other->true_count);
	sum.false_count = saturating_add(sum.false_count, other->false_count);
	sum.true_at_least |= other->true_at_least;
	sum.false_at_least |= other->false_at_least;
	g_array_append_val(out, sum);
}

/* If the other tool saw branches run on this line, this one may have run there too. */
static void add_alone(GArray *out, struct coverage_branch branch, struct branch_group other)
{
	bool may_have_run = other.outcomes_taken;

	branch.true_at_least |= may_have_run;
	branch.false_at_least |= may_have_run;
	g_array_append_val(out, branch);
}

static void add_by_place(GArray *out, struct branch_group a, struct branch_group b)
{
	for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
		int order = i < a.count && j < b.count
				    ? compare_places(&a.branches[i], &b.branches[j])
				    : (j < b.count) - (i < a.count);

		if (!order)
			add_pair(out, a.branches[i++], &b.branches[j++]);
		else if (order < 0)
			add_alone(out, a.branches[i++], b);
		else
			add_alone(out, b.branches[j++], a);
	}
}

/*
 * Two tools' branches on one line add up only if they surely mean the same outcomes. Otherwise
 * those with the larger share taken stand alone, as lower bounds. A wrong pairing would show an
 * outcome as taken that never was.
 */
static void add_line(GArray *out, struct branch_group a, struct branch_group b)
{
	bool prefers_a = !b.count || a.outcomes_taken * b.count > b.outcomes_taken * a.count;

	if (share_a_place(a, b))
		add_by_place(out, a, b);
	else if (can_pair(a, b))
		for (size_t i = 0; i < a.count; i++)
			add_pair(out, a.branches[i], &b.branches[i]);
	else
		for (size_t i = 0; i < (prefers_a ? a : b).count; i++)
			add_alone(out, (prefers_a ? a : b).branches[i], prefers_a ? b : a);
}

static GArray *combine_branches(const GArray *left, const GArray *right)
{
	GArray *out = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	struct branch_group a = { (const void *)left->data, .count = left->len };
	struct branch_group b = { (const void *)right->data, .count = right->len };

	while (a.count || b.count) {
		uint32_t line = MIN(a.count ? a.branches->line : UINT32_MAX,
				    b.count ? b.branches->line : UINT32_MAX);

		add_line(out, take_line(&a, line), take_line(&b, line));
	}
	return out;
}

/* Imports come from two kinds of tool: LLVM gives columns, and a tracefile does not. */
static void add_branches(struct coverage_file *file, const GArray *imported)
{
	g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	g_autoptr(GArray) unplaced = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	g_autoptr(GArray) traced = file->branches, others = NULL;

	FOR_EACH(const struct coverage_branch, branch, imported)
		g_array_append_vals(branch->column ? placed : unplaced, branch, 1);
	others = combine_branches(unplaced, placed);
	file->branches = combine_branches(traced, others);
}

#define FUNCTION(array, index) (&g_array_index(array, struct coverage_function, index))

static void absorb(struct coverage_function *kept, const struct coverage_function *other)
{
	kept->count = saturating_add(kept->count, other->count);
	kept->at_least |= other->at_least;
	kept->end_line = MAX(kept->end_line, other->end_line);
}

static bool is_alone_on_its_line(const GArray *functions, size_t index)
{
	uint32_t line = FUNCTION(functions, index)->line;

	return (!index || FUNCTION(functions, index - 1)->line != line) &&
	       (index + 1 == functions->len || FUNCTION(functions, index + 1)->line != line);
}

/* From a name to its function or, if several have it, to NULL. */
static GHashTable *index_names(const GArray *functions)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < functions->len; i++) {
		struct coverage_function *function = FUNCTION(functions, i);

		g_hash_table_insert(names, function->name,
				    g_hash_table_contains(names, function->name) ? NULL : function);
	}
	return names;
}

/*
 * Rust's symbols, and those of C++ constructors, differ from build to build. So a traced function
 * that no import names takes the first one that starts inside it, unless either is one of several
 * instances. @before counts the traced functions that start no later than import @index.
 */
static bool is_renamed(const GArray *traced, size_t before, const GArray *imported, size_t index,
		       GHashTable *imported_names)
{
	const struct coverage_function *around = before ? FUNCTION(traced, before - 1) : NULL;

	return around && !g_hash_table_contains(imported_names, around->name) &&
	       FUNCTION(imported, index)->line <= around->end_line &&
	       (!index || FUNCTION(imported, index - 1)->line < around->line) &&
	       is_alone_on_its_line(traced, before - 1) && is_alone_on_its_line(imported, index);
}

/* Within a file a name is one function, wherever each tool has it start. */
static void add_functions(GArray *traced, const GArray *imported)
{
	g_autoptr(GHashTable) traced_names = index_names(traced);
	g_autoptr(GHashTable) imported_names = index_names(imported);
	g_autoptr(GHashTable) added_names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree struct coverage_function *added = g_new(struct coverage_function, imported->len);
	size_t before = 0, added_count = 0;

	for (size_t i = 0; i < imported->len; i++) {
		const struct coverage_function *function = FUNCTION(imported, i);
		struct coverage_function *same =
			g_hash_table_lookup(traced_names, function->name)
				?: g_hash_table_lookup(added_names, function->name);

		while (before < traced->len && FUNCTION(traced, before)->line <= function->line)
			before++;
		if (!same && is_renamed(traced, before, imported, i, imported_names))
			same = FUNCTION(traced, before - 1);
		if (same) {
			absorb(same, function);
			continue;
		}
		same = &added[added_count++];
		*same = *function;
		same->name = g_strdup(function->name);
		g_hash_table_insert(added_names, same->name, same);
	}
	g_array_append_vals(traced, added, added_count);
}

/* Where the @other tool saw a line run and has no branches on it, they may have gone either way. */
static void mark_branches_run_elsewhere(GArray *branches, const struct coverage_file *other)
{
	const struct coverage_branch *theirs = (void *)other->branches->data;
	size_t next = 0;

	FOR_EACH(struct coverage_branch, branch, branches) {
		const struct coverage_line *line = coverage_line_at(other, branch->line);

		while (next < other->branches->len && theirs[next].line < branch->line)
			next++;
		if (next < other->branches->len && theirs[next].line == branch->line)
			continue;
		if (line && state_of(line->count, line->at_least) != STATE_MISSED)
			branch->true_at_least = branch->false_at_least = true;
	}
}

/* A function that is in no traced binary may well be in an instrumented one. */
static void drop_linked(struct coverage_file *file, const struct coverage_file *imported)
{
	size_t kept = 0;

	FOR_EACH(struct coverage_unlinked, function, file->unlinked) {
		struct coverage_unlinked moved = *function;

		function->name = NULL;
		if (has_line_between(imported, moved.line, moved.end_line))
			g_free(moved.name);
		else
			g_array_index(file->unlinked, struct coverage_unlinked, kept++) = moved;
	}
	g_array_set_size(file->unlinked, kept);
}

void coverage_add_imported(struct ptcov_coverage *coverage, const struct ptcov_coverage *imported)
{
	FOR_EACH_POINTER(const struct coverage_file, from, imported->files) {
		struct coverage_file *to = coverage_file(coverage, from->path);
		g_autoptr(GArray) branches = g_array_copy(from->branches);

		mark_branches_run_elsewhere(branches, to);
		mark_branches_run_elsewhere(to->branches, from);
		g_array_append_vals(to->lines, from->lines->data, from->lines->len);
		add_functions(to->functions, from->functions);
		add_branches(to, branches);
		regions_add_imported(to, from->regions);
		drop_linked(to, from);
	}
	coverage_settle(coverage);
	FOR_EACH_POINTER(const struct coverage_file, from, imported->files)
		regions_drop_contradicted(coverage_file(coverage, from->path));
}

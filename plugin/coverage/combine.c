// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/combine.h"

#include "base/util.h"

/* Branches that follow each other in an array. */
struct run {
	const struct coverage_branch *branches;
	size_t count;
};

/* Cuts the branches of @line off the front of @rest. */
static struct run take_line(struct run *rest, uint32_t line)
{
	struct run run = { rest->branches, 0 };

	for (; rest->count && rest->branches->line == line; rest->count--, rest->branches++)
		run.count++;
	return run;
}

static bool can_pair(struct run a, struct run b)
{
	for (size_t i = 0; a.count == b.count && i < a.count; i++)
		if (!a.branches[i].source_sense || !b.branches[i].source_sense)
			return false;
	return a.count == b.count;
}

static uint64_t outcomes_taken(struct run run)
{
	uint64_t taken = 0;

	for (size_t i = 0; i < run.count; i++)
		taken += !!run.branches[i].true_count + !!run.branches[i].false_count;
	return taken;
}

/*
 * Two accounts of one line add up only if they surely mean the same outcomes. Otherwise the one
 * with the larger share taken stands alone: too low at worst, where a wrong pairing would show an
 * outcome as taken that never was.
 */
static void add_line(GArray *out, struct run a, struct run b)
{
	if (can_pair(a, b)) {
		for (size_t i = 0; i < a.count; i++) {
			struct coverage_branch sum = a.branches[i];

			sum.true_count = saturating_add(sum.true_count, b.branches[i].true_count);
			sum.false_count =
				saturating_add(sum.false_count, b.branches[i].false_count);
			g_array_append_val(out, sum);
		}
	} else if (!b.count || outcomes_taken(a) * b.count > outcomes_taken(b) * a.count) {
		g_array_append_vals(out, a.branches, a.count);
	} else {
		g_array_append_vals(out, b.branches, b.count);
	}
}

static GArray *combine_branches(const GArray *left, const GArray *right)
{
	GArray *out = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	struct run a = { (const void *)left->data, left->len };
	struct run b = { (const void *)right->data, right->len };

	while (a.count || b.count) {
		uint32_t line = MIN(a.count ? a.branches->line : UINT32_MAX,
				    b.count ? b.branches->line : UINT32_MAX);

		add_line(out, take_line(&a, line), take_line(&b, line));
	}
	return out;
}

/* Imports are themselves two accounts: LLVM's, which has columns, and a tracefile's. */
static void add_branches(struct coverage_file *file, const GArray *imported)
{
	g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	g_autoptr(GArray) unplaced = g_array_new(FALSE, FALSE, sizeof(struct coverage_branch));
	g_autoptr(GArray) traced = file->branches, others = NULL;

	for (size_t i = 0; i < imported->len; i++) {
		const struct coverage_branch *branch =
			&g_array_index(imported, struct coverage_branch, i);

		g_array_append_vals(branch->column ? placed : unplaced, branch, 1);
	}
	others = combine_branches(unplaced, placed);
	file->branches = combine_branches(traced, others);
}

#define FUNCTION(array, index) (&g_array_index(array, struct coverage_function, index))

static void absorb(struct coverage_function *kept, const struct coverage_function *other)
{
	kept->count = saturating_add(kept->count, other->count);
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

void coverage_add_imported(struct ptcov_coverage *coverage, const struct ptcov_coverage *imported)
{
	for (size_t i = 0; i < imported->files->len; i++) {
		const struct coverage_file *from = imported->files->pdata[i];
		struct coverage_file *to = coverage_file(coverage, from->path);

		g_array_append_vals(to->lines, from->lines->data, from->lines->len);
		add_functions(to->functions, from->functions);
		add_branches(to, from->branches);
	}
	if (imported->files->len)
		coverage_settle(coverage);
}

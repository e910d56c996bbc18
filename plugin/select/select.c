// SPDX-License-Identifier: GPL-2.0-only
#include "select/select.h"

#include "counts/by_label.h"
#include "counts/gaps.h"
#include "report/labels.h"
#include "select/changes.h"

struct selection {
	const struct ptcov_counts *counts;
	const struct program *program;
	struct impact *impact;
	GHashTable *chosen; /* labels */
};

/* A new array of the struct address_range of the affected functions, sorted and without overlap. */
static GArray *affected_ranges(const struct program_binary *binary)
{
	GArray *ranges = g_array_new(FALSE, FALSE, sizeof(struct address_range));

	FOR_EACH_POINTER(const struct module, module, binary->modules)
		FOR_EACH_POINTER(const struct machine_function, function, module->functions)
			if (function->is_affected)
				g_array_append_vals(ranges, &function->range, 1);
	ranges_unite(ranges);
	return ranges;
}

static void add_labels_of(GHashTable *set, const struct counts_image *image)
{
	FOR_EACH_NODE(node, image->by_label->labels)
		g_hash_table_add(set, g_tree_node_key(node));
}

static void choose_by_functions(struct selection *selection, struct program_binary *binary)
{
	const struct counts_image *image = binary->traced;
	const struct warning_sink *warnings = selection->impact->warnings;
	g_autoptr(GArray) ranges = affected_ranges(binary);

	binary->is_affected |= binary->problem != NULL;
	if (!ranges->len)
		return;
	FOR_EACH_NODE(node, image->by_label->labels) {
		char *label = g_tree_node_key(node);
		g_autoptr(GArray) ran = NULL;

		if (binary->is_affected ||
		    (*label && g_hash_table_contains(selection->chosen, label)))
			continue;
		ran = counts_instructions_in(
			image, label, (const struct address_range *)ranges->data, ranges->len);
		if (ran->len)
			g_hash_table_add(selection->chosen, label);
		if (ran->len && !*label) {
			warning_emit(
				warnings,
				"%s: code that the patch can affect ran without a label, perhaps to "
				"set up any test, so every label that ran this binary is selected",
				image->path);
			binary->is_affected = true;
		}
	}
}

/* One part of a process can read a library's data, while only another part runs its code. */
static void choose_by_binaries(struct selection *selection)
{
	g_autoptr(GHashTable) loaders = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH_POINTER(const struct program_binary, binary, selection->program->binaries) {
		if (!binary->is_affected)
			continue;
		add_labels_of(selection->chosen, binary->traced);
		if (!binary->traced->executable)
			add_labels_of(loaders, binary->traced);
	}
	FOR_EACH_POINTER(const struct program_binary, binary, selection->program->binaries) {
		bool loads = false;

		FOR_EACH_NODE(node, binary->traced->by_label->labels)
			loads |= g_hash_table_contains(loaders, g_tree_node_key(node));
		if (loads && binary->traced->executable)
			add_labels_of(selection->chosen, binary->traced);
	}
}

/* Adds to @measured each of @functions that has lines in @file. Returns whether any ran. */
static bool imported_ran(const struct coverage_file *file, const GPtrArray *functions,
			 GHashTable *measured)
{
	bool ran = false;

	FOR_EACH_POINTER(struct entity, function, functions) {
		for (size_t i = first_line_from(file, function->first_line);
		     i < file->lines->len && line_number_at(file, i) <= function->last_line; i++) {
			const struct coverage_line *line =
				&g_array_index(file->lines, struct coverage_line, i);

			g_hash_table_add(measured, function);
			ran |= line->count || line->at_least;
		}
	}
	return ran;
}

/* Other tools count before they optimise, so the lines of the changed functions tell all. */
static void choose_imported(struct selection *selection)
{
	g_autoptr(GHashTable) by_path = multimap_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) measured = g_hash_table_new(NULL, NULL);
	struct impact *impact = selection->impact;

	FOR_EACH_POINTER(struct entity, function, impact->functions)
		multimap_add(by_path, function->file->path, function);
	FOR_EACH_NODE(node, selection->counts->imported) {
		AUTO(ptcov_coverage) coverage =
			counts_imported(selection->counts, g_tree_node_key(node));

		FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
			const GPtrArray *functions = g_hash_table_lookup(
				by_path, program_locate(selection->program, file->path));

			if (functions && imported_ran(file, functions, measured))
				g_hash_table_add(selection->chosen, g_tree_node_key(node));
		}
	}
	FOR_EACH_POINTER(const struct entity, function, impact->functions) {
		if (impact->affects_imported || g_hash_table_contains(measured, function))
			continue;
		warning_emit(impact->warnings,
			     "%s:%u: the imported counts say nothing of this function, so every "
			     "imported label is selected",
			     function->file->path, function->first_line);
		impact->affects_imported = true;
	}
	if (impact->affects_imported)
		FOR_EACH_NODE(node, selection->counts->imported)
			g_hash_table_add(selection->chosen, g_tree_node_key(node));
}

static void explain(const struct selection *selection, const GPtrArray *labels, const char *reason)
{
	if (labels->len > 1)
		warning_emit(selection->impact->warnings,
			     "%s and %u more labels: %s, so each is selected",
			     (char *)labels->pdata[0], labels->len - 1, reason);
	else if (labels->len)
		warning_emit(selection->impact->warnings, "%s: %s, so it is selected",
			     *(char *)labels->pdata[0] ? (char *)labels->pdata[0] : "(no label)",
			     reason);
}

/* Chooses the labels of which the counts do not show what they ran. */
static void choose_unknown(struct selection *selection, const GPtrArray *labels)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) with_gaps = g_ptr_array_new(), elsewhere = g_ptr_array_new();

	FOR_EACH_POINTER(const struct program_binary, binary, selection->program->binaries)
		add_labels_of(known, binary->traced);
	FOR_EACH_POINTER(char, label, labels) {
		bool has_gaps = counts_label_has_gaps(selection->counts, label);
		bool is_known = !*label || g_hash_table_contains(known, label) ||
				g_tree_lookup(selection->counts->imported, label);

		if ((has_gaps || !is_known) && g_hash_table_add(selection->chosen, label))
			g_ptr_array_add(has_gaps ? with_gaps : elsewhere, label);
	}
	explain(selection, with_gaps, "the trace has gaps, in which any code may have run");
	explain(selection, elsewhere, "only installed programs without debug information ran");
}

static void choose(struct selection *selection, const GPtrArray *labels)
{
	struct impact *impact = selection->impact;

	FOR_EACH_POINTER(const struct program_binary, binary, selection->program->binaries)
		if (binary->problem)
			warning_emit(impact->warnings, "%s. Every label that ran it is selected",
				     binary->problem);
	/* Merged counts keep only the union of their runs' filters. */
	if (!impact->affects_everything && selection->counts->watch & WATCH_FILTERED)
		impact_everything(impact,
				  "an address filter may have hidden the code that changes");
	FOR_EACH_POINTER(struct program_binary, binary, selection->program->binaries)
		if (!impact->affects_everything)
			choose_by_functions(selection, binary);
	if (impact->affects_everything)
		return;
	choose_by_binaries(selection);
	choose_unknown(selection, labels);
	if (g_tree_nnodes(selection->counts->imported))
		choose_imported(selection);
}

GPtrArray *select_labels(const struct ptcov_counts *counts, struct image_store *store,
			 const struct source_options *options, const struct patch *patch,
			 enum patch_side built, GError **error)
{
	g_autoptr(GPtrArray) labels = labels_of_counts(counts, error);
	AUTO(program) program = labels ? program_read(counts, store, options, error) : NULL;
	AUTO(sources) sources = program ? sources_find(program) : NULL;
	AUTO(impact) impact = sources ? impact_new(sources, options->warnings) : NULL;
	g_autoptr(GHashTable) chosen = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *selected;

	if (!impact)
		return NULL;
	if (changes_follow(patch, built, impact))
		choose(&(struct selection){ counts, program, impact, chosen }, labels);
	selected = g_ptr_array_new();
	FOR_EACH_POINTER(char, label, labels)
		if (impact->affects_everything || g_hash_table_contains(chosen, label))
			g_ptr_array_add(selected, label);
	return selected;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "counts/label_filter.h"

#include "base/array.h"
#include "counts/by_label.h"
#include "counts/gaps.h"

static bool choose_labels(GPtrArray *labels, const char *name, GTree *chosen, GError **error)
{
	bool is_label = g_ptr_array_find_with_equal_func(labels, name, g_str_equal, NULL);
	g_autofree char *prefix = g_strconcat(name, "/", NULL);
	bool found = false;

	FOR_EACH_POINTER(const char, label, labels) {
		if (is_label ? !strcmp(label, name) : g_str_has_prefix(label, prefix)) {
			g_tree_insert(chosen, g_strdup(label), NULL);
			found = true;
		}
	}
	return found || fail(error, ERROR_NOT_FOUND,
			     "%s: no such label; 'ptcov-perf info' lists them", name);
}

static void keep_in_image(struct counts_image *image, GTree *chosen)
{
	struct by_label *all = image->by_label;

	image->by_label = by_label_new();
	FOR_EACH_NODE(node, chosen) {
		g_autoptr(GBytes) packed = by_label_packed(all, g_tree_node_key(node));

		counts_add_packed(image, g_tree_node_key(node), packed);
	}
	by_label_free(all);
}

/* Imported code that only other labels ran stays in the totals, as their binaries do. */
static void keep_imported(struct ptcov_counts *counts, GTree *chosen)
{
	AUTO(ptcov_coverage) zeros = counts_imported(counts, NULL);
	g_autoptr(GTree) all = counts->imported;

	counts->imported = string_tree_new((GDestroyNotify)coverage_free);
	FOR_EACH_NODE(node, all)
		if (g_tree_lookup_node(chosen, g_tree_node_key(node)))
			counts_add_imported(counts, g_tree_node_key(node), g_tree_node_value(node));
	coverage_zero(zeros);
	if (zeros->files->len)
		counts_add_imported(counts, g_tree_node_key(g_tree_node_first(chosen)), zeros);
}

static void drop_gaps_of_others(struct ptcov_counts *counts, GTree *chosen)
{
	FOR_EACH_NODE(node, chosen)
		if (counts_label_has_gaps(counts, g_tree_node_key(node)))
			return;
	counts->loss = (struct loss){ 0 };
	counts->watch &= WATCH_WITHOUT_GAPS;
	g_ptr_array_set_size(counts->shards, 0);
}

bool counts_keep_labels(struct ptcov_counts *counts, char *const *names, GError **error)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);
	g_autoptr(GTree) chosen = string_tree_new(NULL);

	for (; *names; names++)
		if (!choose_labels(labels, *names, chosen, error))
			return false;
	FOR_EACH_POINTER(struct counts_image, image, counts->images)
		keep_in_image(image, chosen);
	keep_imported(counts, chosen);
	drop_gaps_of_others(counts, chosen);
	return true;
}

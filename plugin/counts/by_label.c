// SPDX-License-Identifier: GPL-2.0-only
#include "counts/by_label.h"

#include "base/array.h"
#include "counts/run_table.h"

/* A run table takes as much memory as about ten labels do without one. */
#define LABELS_WITHOUT_TABLE 16

/* The counts of a label are the sum of both members. */
struct label_counts {
	GBytes *list; /* of runs in the table, or NULL */
	/*
	 * Packed counts as GBytes, each less than half the size of the one before. Adding a small
	 * part to a large sum thus does not rewrite the whole.
	 */
	GPtrArray *parts;
};

static GPtrArray *parts_new(void)
{
	return g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
}

static void free_label_counts(void *pointer)
{
	struct label_counts *own = pointer;

	g_clear_pointer(&own->list, g_bytes_unref);
	g_ptr_array_unref(own->parts);
	g_free(own);
}

struct by_label *by_label_new(void)
{
	struct by_label *counts = g_new0(struct by_label, 1);

	counts->labels = string_tree_new(free_label_counts);
	return counts;
}

void by_label_free(struct by_label *counts)
{
	g_tree_unref(counts->labels);
	g_clear_pointer(&counts->table, run_table_free);
	g_free(counts);
}

/* Replaces *@sum, which may be NULL, by its sum with @part. */
static void add_into(GBytes **sum, GBytes *part)
{
	g_autoptr(GBytes) before = *sum;

	*sum = before ? packed_add(part, before) : g_bytes_ref(part);
}

static void add_part(GPtrArray *parts, GBytes *packed)
{
	GBytes *sum = g_bytes_ref(packed);

	while (parts->len &&
	       g_bytes_get_size(parts->pdata[parts->len - 1]) <= 2 * g_bytes_get_size(sum)) {
		add_into(&sum, parts->pdata[parts->len - 1]);
		g_ptr_array_remove_index(parts, parts->len - 1);
	}
	g_ptr_array_add(parts, sum);
}

bool by_label_add(struct by_label *counts, const char *label, GBytes *packed, bool is_trusted)
{
	struct label_counts *own = g_tree_lookup(counts->labels, label);

	if (!g_bytes_get_size(packed))
		return true;
	if (!own) {
		own = g_new(struct label_counts, 1);
		*own = (struct label_counts){ NULL, parts_new() };
		g_tree_insert(counts->labels, g_strdup(label), own);
	}
	if (!own->list && g_tree_nnodes(counts->labels) > LABELS_WITHOUT_TABLE) {
		counts->table = counts->table ?: run_table_new();
		own->list = run_table_add(counts->table, packed);
		return own->list;
	}
	if (!is_trusted && !packed_is_valid(packed))
		return false;
	add_part(own->parts, packed);
	return true;
}

/* Takes @sum, which may be NULL, and returns it with @parts added. */
static GBytes *add_up(GBytes *sum, const GPtrArray *parts)
{
	for (size_t i = parts->len; i--;)
		add_into(&sum, parts->pdata[i]);
	return sum ?: g_bytes_new(NULL, 0);
}

static GBytes *sum_of_all(const struct by_label *counts)
{
	g_autoptr(GPtrArray) parts = parts_new();

	FOR_EACH_NODE(node, counts->labels) {
		const struct label_counts *own = g_tree_node_value(node);

		FOR_EACH_POINTER(GBytes, part, own->parts)
			add_part(parts, part);
	}
	return add_up(counts->table ? run_table_sum(counts->table) : NULL, parts);
}

GBytes *by_label_packed(const struct by_label *counts, const char *label)
{
	const struct label_counts *own = label ? g_tree_lookup(counts->labels, label) : NULL;

	if (!own)
		return label ? g_bytes_new(NULL, 0) : sum_of_all(counts);
	return add_up(own->list ? run_table_packed(counts->table, own->list) : NULL, own->parts);
}

void by_label_unpack(const struct by_label *counts, const char *label, struct unpacked *unpacked)
{
	const struct label_counts *own = label ? g_tree_lookup(counts->labels, label) : NULL;

	if (own && !own->parts->len) {
		run_table_unpack(counts->table, own->list, unpacked);
	} else {
		g_autoptr(GBytes) packed = by_label_packed(counts, label);

		unpacked_add(unpacked, packed);
	}
}

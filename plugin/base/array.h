/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_ARRAY_H
#define PTCOV_BASE_ARRAY_H

#include "base/util.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Points @element at each element of a GArray, which must not grow meanwhile. */
#define FOR_EACH(type, element, array)                                                             \
	for (__typeof__(type) *(element) = (void *)(array)->data;                                  \
	     (element) && (element) < (__typeof__(type) *)(array)->data + (array)->len;            \
	     (element)++)

/* Sets @element to each pointer of a GPtrArray, which holds no NULL. */
#define FOR_EACH_POINTER(type, element, array)                                                     \
	for (__typeof__(type) *(element), **element##_slot = (__typeof__(type) **)(array)->pdata;  \
	     element##_slot &&                                                                     \
	     element##_slot < (__typeof__(type) **)(array)->pdata + (array)->len &&                \
	     ((element) = *element##_slot);                                                        \
	     element##_slot++)

/* Sets @node to each node of a GTree, in order. */
#define FOR_EACH_NODE(node, tree)                                                                  \
	for (GTreeNode * (node) = g_tree_node_first(tree); (node); (node) = g_tree_node_next(node))

static inline GHashTableIter *hash_table_begin(GHashTable *table, GHashTableIter *iterator)
{
	g_hash_table_iter_init(iterator, table);
	return iterator;
}

/* Sets @element to each value of a GHashTable. The outer loop runs once, to hold the iterator. */
#define FOR_EACH_VALUE(type, element, table)                                                       \
	for (GHashTableIter *element##_iterator = hash_table_begin(table, &(GHashTableIter){ 0 }); \
	     element##_iterator; element##_iterator = NULL)                                        \
		for (__typeof__(type) *(element);                                                  \
		     g_hash_table_iter_next(element##_iterator, NULL, (void **)&(element));)

static inline int compare_tree_keys(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	return strcmp(a, b);
}

/* A tree that is sorted by strings, which it owns. */
static inline GTree *string_tree_new(GDestroyNotify free_value)
{
	return g_tree_new_full(compare_tree_keys, NULL, g_free, free_value);
}

/* A table from a key to a GPtrArray of values. It owns only the arrays. */
static inline GHashTable *multimap_new(GHashFunc hash, GEqualFunc equal)
{
	return g_hash_table_new_full(hash, equal, NULL, (GDestroyNotify)g_ptr_array_unref);
}

static inline void multimap_add(GHashTable *map, const void *key, const void *value)
{
	GPtrArray *values = g_hash_table_lookup(map, key);

	if (!values) {
		values = g_ptr_array_new();
		g_hash_table_insert(map, (void *)key, values);
	}
	g_ptr_array_add(values, (void *)value);
}

/* In a sorted GArray whose elements begin with an address: how many lie below @address. */
static inline size_t array_rank(GArray *array, uint64_t address)
{
	size_t size = g_array_get_element_size(array);

	return PARTITION_POINT(i, array->len,
			       *(const uint64_t *)(array->data + i * size) < address);
}

/* Orders such an array. */
static inline int array_compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Adds a copy of @item to a list of strings that ends with NULL, or is NULL. */
static inline void list_append(char ***list, const char *item)
{
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(item);
	(*list)[length + 1] = NULL;
}

#endif /* PTCOV_BASE_ARRAY_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_ARRAY_H
#define PTCOV_BASE_ARRAY_H

#include <glib.h>
#include <stdint.h>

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

/* In a sorted GArray whose elements begin with an address: how many lie below @address. */
static inline size_t array_rank(GArray *array, uint64_t address)
{
	size_t size = g_array_get_element_size(array), low = 0, high = array->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(array->data + middle * size) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Orders such an array. */
static inline int array_compare_addresses(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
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

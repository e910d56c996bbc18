/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_EACH_H
#define PTCOV_BASE_EACH_H

#include "base/array.h"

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

#endif /* PTCOV_BASE_EACH_H */

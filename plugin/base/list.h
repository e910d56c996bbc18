/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_LIST_H
#define PTCOV_BASE_LIST_H

#include <glib.h>

/* Adds a copy of @item to a list of strings that ends with NULL, or is NULL. */
static inline void list_append(char ***list, const char *item)
{
	size_t length = *list ? g_strv_length(*list) : 0;

	*list = g_renew(char *, *list, length + 2);
	(*list)[length] = g_strdup(item);
	(*list)[length + 1] = NULL;
}

#endif /* PTCOV_BASE_LIST_H */

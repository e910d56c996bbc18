/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_LISTS_H
#define PTCOV_REPORT_LISTS_H

#include "base/error.h"
#include "coverage/coverage.h"

/* What to test next, as rows that begin with FILE:LINE so that an editor can jump to them. */

#define LIST_NAMES "functions, regions, branches, unknown or unlinked"

struct report_list;

/* Fails with ERROR_USAGE unless @name is one of LIST_NAMES. */
const struct report_list *report_list_find(const char *name, GError **error);

/* Appends the printable rows of @list. The largest come first, where rows have a size. */
void report_list(const struct report_list *list, const struct ptcov_coverage *coverage,
		 GString *out);

#endif /* PTCOV_REPORT_LISTS_H */

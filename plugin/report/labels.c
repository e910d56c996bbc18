// SPDX-License-Identifier: GPL-2.0-only
#include "report/labels.h"

#include "base/array.h"
#include "base/text.h"

GPtrArray *labels_of_counts(const struct ptcov_counts *counts, GError **error)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

	if (labels->len && *(const char *)labels->pdata[labels->len - 1])
		return g_steal_pointer(&labels);
	fail(error, ERROR_EMPTY, "the counts have no labels; decode with --label or --split-by");
	return NULL;
}

void labels_list(const GPtrArray *labels, GString *out)
{
	FOR_EACH_POINTER(const char, label, labels)
		text_append_line(out, "%s", *label ? label : "(no label)");
}

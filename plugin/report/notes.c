// SPDX-License-Identifier: GPL-2.0-only
#include "report/notes.h"

#include "base/text.h"
#include "counts/describe.h"

#include <inttypes.h>

void notes_on_functions(const struct summary *summary, GString *out)
{
	if (summary->from_line_table)
		g_string_append_printf(
			out,
			"Counted by line only: %" PRIu64 " of %" PRIu64
			" functions. Their source is "
			"missing, changed or not understood, or an import has only their lines.\n",
			summary->from_line_table, summary->of[ITEM_FUNCTION].total);
	if (summary->unlinked)
		g_string_append_printf(out,
				       "In no binary, and so in no total: %" PRIu64
				       " function%s; 'report --list unlinked' names them.\n",
				       summary->unlinked, summary->unlinked == 1 ? "" : "s");
}

void notes_on_evidence(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		       GString *out)
{
	g_autoptr(GPtrArray) messages =
		completeness_messages(&coverage->completeness, COMPLETENESS_ALL);

	FOR_EACH_POINTER(const char, message, messages) {
		g_autofree char *printable = text_printable(message);

		g_string_append_printf(out, "Warning: %s.\n", printable);
	}
	counts_describe_trace(counts, out);
	counts_describe_loss(counts, out);
	counts_describe_unverified(counts, out);
	if (completeness_is_partial(&coverage->completeness))
		g_string_append(out, "Part of the run was not seen, so code that was not observed "
				     "may still have run.\n");
}

// SPDX-License-Identifier: GPL-2.0-only
#include "report/notes.h"

#include "base/text.h"
#include "counts/describe.h"
#include "source/system_files.h"

#include <inttypes.h>

#define UNVERIFIED_NAMED 3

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
				       summary->unlinked, plural(summary->unlinked));
}

void notes_on_unverified(const struct ptcov_counts *counts, GString *out)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();
	g_autofree char *names = NULL;

	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		if (image->is_unverified && !is_test_tool(image->path) &&
		    (image->executable || !is_system_image(image->path)))
			g_ptr_array_add(paths, image->path);
	names = text_list(paths, UNVERIFIED_NAMED);
	if (paths->len)
		text_append_line(out,
				 "%s: could not be verified as what ran, for want of a build id; "
				 "link with -Wl,--build-id and record with --buildid-mmap.",
				 names);
}

void notes_on_evidence(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		       GString *out)
{
	g_autoptr(GPtrArray) messages =
		completeness_messages(&coverage->completeness, COMPLETENESS_ALL);

	FOR_EACH_POINTER(const char, message, messages)
		text_append_line(out, "Warning: %s.", message);
	counts_describe_trace(counts, out);
	counts_describe_loss(counts, out);
	notes_on_unverified(counts, out);
	if (completeness_is_partial(&coverage->completeness))
		g_string_append(out, "Part of the run was not seen, so code that was not observed "
				     "may still have run.\n");
}

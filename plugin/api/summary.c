// SPDX-License-Identifier: GPL-2.0-only
#include "api/summary.h"

#include "api/prefix.h"
#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "counts/describe.h"
#include "report/notes.h"

#include <inttypes.h>

/* Returns the number of lines in @text, which it takes apart. */
static size_t log_lines(struct ptcov_session *session, enum ptcov_log_level level, GString *text)
{
	size_t lines = 0;

	for (char *rest = text->str; rest && *rest; lines++)
		session_log(session, level, "%s", strsep(&rest, "\n"));
	return lines;
}

void summarise_counts(struct ptcov_session *session, const struct ptcov_counts *counts)
{
	uint64_t executed = 0;
	size_t images = 0;

	FOR_EACH_POINTER(const struct counts_image, image, counts->images) {
		uint64_t own = counts_executed(image);

		images += own > 0;
		executed = saturating_add(executed, own);
	}
	session_log(session, PTCOV_LOG_SUMMARY, "Counted %" PRIu64 " instructions in %zu %s.",
		    executed, images, images == 1 ? "binary" : "binaries");
}

void summarise_coverage(struct ptcov_session *session, const struct ptcov_coverage *coverage)
{
	const struct summary summary = summary_of_coverage(coverage);
	const struct ratio *of = summary.of;
	g_autoptr(GString) text = g_string_new(NULL);

	g_string_printf(text,
			"Covered %" PRIu64 " of %" PRIu64 " lines, %" PRIu64 " of %" PRIu64
			" functions and %" PRIu64 " of %" PRIu64 " branch outcomes%s.\n",
			of[ITEM_LINE].covered, of[ITEM_LINE].total, of[ITEM_FUNCTION].covered,
			of[ITEM_FUNCTION].total, of[ITEM_BRANCH].covered, of[ITEM_BRANCH].total,
			session->patch ? " of the patch" : "");
	g_string_append_printf(text,
			       "Unknown, and so not covered: %" PRIu64 " of the lines, %" PRIu64
			       " of the functions and %" PRIu64 " of the outcomes.\n",
			       of[ITEM_LINE].unknown, of[ITEM_FUNCTION].unknown,
			       of[ITEM_BRANCH].unknown);
	if (completeness_is_partial(&coverage->completeness))
		g_string_append(
			text,
			"The rest was not observed; it may have run in the part that was not seen.\n");
	notes_on_functions(&summary, text);
	log_lines(session, PTCOV_LOG_SUMMARY, text);
}

static size_t log_loss(struct ptcov_session *session, const struct ptcov_counts *counts,
		       bool with_total)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autoptr(GString) unverified = g_string_new(NULL);

	if (with_total)
		counts_describe_trace(counts, text);
	counts_describe_loss(counts, text);
	/* Decoding has given this warning already, but reading a counts file has not. */
	if (!session->store || !image_store_has_unverified(session->store))
		notes_on_unverified(counts, unverified);
	log_lines(session, PTCOV_LOG_WARNING, unverified);
	return log_lines(session, PTCOV_LOG_LOSS, text);
}

void summarise_loss(struct ptcov_session *session, const struct ptcov_counts *counts)
{
	log_loss(session, counts, counts->trace_bytes);
}

size_t ptcov_log_loss(struct ptcov_session *session, const struct ptcov_counts *counts)
{
	struct ptcov_counts seen = *counts;

	/* An emulated recording lacks nothing for that. */
	seen.watch &= ~WATCH_EMULATED;
	return log_loss(session, &seen,
			counts_unmeasured_losses(counts) ||
				counts_measured_loss_percent(counts) > 0);
}

static void log_command(struct ptcov_session *session, const char *object, const char *profile)
{
	g_autofree char *operand = g_strconcat(*object == '-' ? "./" : "", object, NULL);
	g_autofree char *object_word = text_shell_word(operand);
	g_autofree char *profile_word = text_shell_word(profile);

	session_log(session, PTCOV_LOG_SUMMARY, "  llvm-cov show %s -instr-profile=%s", object_word,
		    profile_word);
}

void summarise_files(struct ptcov_session *session, const char *prefix, bool with_counts,
		     const struct ptcov_coverage *coverage, char **instrumented)
{
	g_autofree char *counts = output_path(prefix, ".counts");
	g_autofree char *mapping = output_path(prefix, ".covmap");
	g_autofree char *profile = output_path(prefix, ".profdata");

	if (!coverage) {
		if (with_counts)
			session_log(session, PTCOV_LOG_SUMMARY, "Wrote %s.", counts);
		return;
	}
	session_log(session, PTCOV_LOG_SUMMARY,
		    "Wrote %s%s%s and %s. To see the source:", with_counts ? counts : "",
		    with_counts ? ", " : "", mapping, profile);
	if (coverage->files->len)
		log_command(session, mapping, profile);
	for (; instrumented && *instrumented; instrumented++)
		log_command(session, *instrumented, profile);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "api/summary.h"

#include "base/number.h"
#include "base/text.h"
#include "counts/describe.h"

#include <inttypes.h>

void summarise_counts(struct ptcov_session *session, const struct ptcov_counts *counts)
{
	uint64_t executed = 0;
	size_t images = 0;

	for (size_t i = 0; i < counts->images->len; i++) {
		g_autoptr(GArray) all = counts_instructions(counts, counts->images->pdata[i], NULL);

		images += all->len > 0;
		for (size_t j = 0; j < all->len; j++)
			executed = saturating_add(
				executed, g_array_index(all, struct instruction_count, j).count);
	}
	session_log(session, PTCOV_LOG_SUMMARY, "Counted %" PRIu64 " instructions in %zu %s.",
		    executed, images, images == 1 ? "binary" : "binaries");
}

struct share {
	enum ptcov_item_kind kind;
	size_t covered, total;
};

static int add_item(const struct ptcov_item *item, void *context)
{
	struct share *share = context;

	share->covered += (item->count > 0) + (item->false_count > 0);
	share->total += share->kind == PTCOV_BRANCH ? 2 : 1;
	return 0;
}

void summarise_coverage(struct ptcov_session *session, const struct ptcov_coverage *coverage)
{
	struct share lines = { .kind = PTCOV_LINE }, functions = { .kind = PTCOV_FUNCTION },
		     branches = { .kind = PTCOV_BRANCH };

	ptcov_coverage_walk(coverage, lines.kind, add_item, &lines);
	ptcov_coverage_walk(coverage, functions.kind, add_item, &functions);
	ptcov_coverage_walk(coverage, branches.kind, add_item, &branches);
	session_log(
		session, PTCOV_LOG_SUMMARY,
		"Covered %zu of %zu lines, %zu of %zu functions and %zu of %zu branch outcomes.",
		lines.covered, lines.total, functions.covered, functions.total, branches.covered,
		branches.total);
}

void summarise_loss(struct ptcov_session *session, const struct ptcov_counts *counts)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_auto(GStrv) lines = NULL;

	if (counts->trace_bytes)
		counts_describe_trace(counts, text);
	counts_describe_loss(counts, text);
	lines = g_strsplit(text->str, "\n", 0);
	for (char **line = lines; *line; line++)
		if (**line)
			session_log(session, PTCOV_LOG_LOSS, "%s", *line);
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

// SPDX-License-Identifier: GPL-2.0-only
#include "counts/describe.h"

#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "counts/shards.h"
#include "coverage/coverage.h"

#include <inttypes.h>

#define ITEMS_SHOWN 10

static const struct {
	const char *name, *cause, *remedy;
} causes[LOSS_CAUSES] = {
	[LOSS_OVERFLOW] = { "overflow", "the CPU's trace buffer overflowed",
			    "trace less with an address filter (perf record --filter)" },
	[LOSS_TRUNCATED] = { "truncated", "the trace was truncated because perf's buffer was full",
			     "use 'ptcov-perf record', or a larger buffer (perf record -m,64M, within ulimit -l)" },
	[LOSS_SIDEBAND] = { "sideband", "perf dropped records of mappings or context switches",
			    "use a larger data buffer (perf record -m 8M,64M)" },
	[LOSS_CUT_FILE] = { "cut_file", "the recording is cut short",
			    "copy it again, or record again and let perf finish" },
	[LOSS_NO_PSB] = { "no_psb", "trace before a synchronisation point (PSB) was skipped",
			  "the trace must begin at a PSB; if a buffer wrapped or filled, use a larger one" },
	[LOSS_BAD_PACKET] = { "bad_packet", "bad packets could not be decoded",
			      "the recording may be damaged, so copy it or record it again" },
	[LOSS_MISMATCH] = { "mismatch", "the trace does not fit the code",
			    "if a binary is not the one that ran, its counts are wrong, so give the right one with --symfs "
			    "or, for a --raw trace, with --elf or --code; "
			    "code that changes itself cannot be decoded" },
	[LOSS_MISSING_IMAGE] = { "missing_image", "code ran in files that are missing",
				 "decode again with --symfs, --binary or --search-dir to find them; "
				 "if they are gone, recording with -e intel_pt/noretcomp/u keeps the code that they return to" },
	[LOSS_ANONYMOUS] = { "anonymous", "code ran in anonymous memory, as a JIT compiler's does",
			     "only code in ELF files can be counted, and recording with "
			     "-e intel_pt/noretcomp/u keeps the code that it returns to" },
	[LOSS_UNMAPPED] = { "unmapped", "code ran at addresses with no recorded mapping",
			    "record from the program's start with 'ptcov-perf record' or, for a --raw "
			    "trace, give that code with --elf or --code" },
	[LOSS_AMBIGUOUS] = { "ambiguous", "timestamps cannot tell which thread or mapping ran",
			     "record with 'ptcov-perf record', keep tsc and mtc on, and add -T to --per-thread" },
	[LOSS_KERNEL] = { "kernel", "kernel or guest code was skipped",
			  "record with intel_pt//u to leave it out" },
	[LOSS_PERF_GAP] = { "perf_gap", "perf's decoder lost the trace",
			    "see the errors that it prints with --itrace=be" },
	[LOSS_ERRATUM] = { "erratum",
			   "a CPU erratum hides which way a branch went before a TSX abort",
			   "record on a CPU newer than Broadwell" },
	[LOSS_MISSING_PART] = { "missing_part",
				"a file of --switch-output is missing, or perf has overwritten it",
				"keep all of the files, and record with a larger size or without --switch-output" },
};

static const struct {
	enum watch_flag flag;
	const char *name, *text;
} watches[] = {
	{ WATCH_SNAPSHOT, "snapshot",
	  "Snapshot mode: only part of the run was seen, so a count of 0 proves nothing." },
	{ WATCH_SAMPLED, "sampled",
	  "Sampled trace: only part of the run was seen, so a count of 0 proves nothing." },
	{ WATCH_ATTACHED, "attached",
	  "Attached to processes or CPUs: earlier start-up was not seen, nor were other CPUs with -C." },
	{ WATCH_FILTERED, "filtered",
	  "An address filter was set: code outside it was not traced, and is never shown as missed." },
	{ WATCH_PAUSED, "paused",
	  "A tracestop filter, an aux-action or --control could stop the trace, so a count of 0 proves nothing." },
	{ WATCH_PARTS_MISSING, "parts_missing",
	  "The first files of --switch-output were not read, so the start of the run was not seen; "
	  "keep all of the files, and give their name without its time stamp." },
	{ WATCH_UNTRACED_CHILDREN, "untraced_children",
	  "The program started threads or children that were not traced; "
	  "record without --per-thread." },
	{ WATCH_UNTRACED_EXEC, "untraced_exec",
	  "A program such as sudo was started, and the kernel traced neither it nor what it ran; "
	  "record as the user that it changes to." },
	{ WATCH_OUTLIVED, "outlived",
	  "The program or its children were still running when the recording ended: "
	  "what they did later was not seen." },
	{ WATCH_SELECTED, "selected",
	  "Only the part selected with --pid, --tid, --comm, --cpu or --time was counted." },
	{ WATCH_INTERRUPTED, "interrupted",
	  "Decoding was interrupted: only the trace read until then was counted." },
	{ WATCH_UNKNOWN, "unknown",
	  "The perf plugin could not tell what was traced, so a count of 0 proves nothing; "
	  "give perf a file, not a pipe, and no kernel filter." },
	{ WATCH_EMULATED, "emulated", "The recording is emulated, not from Intel PT hardware." },
};

const char *loss_cause_name(enum loss_cause cause)
{
	return causes[cause].name;
}

const char *watch_flag_name(unsigned int flag)
{
	for (size_t i = 0; i < G_N_ELEMENTS(watches); i++)
		if (watches[i].flag == flag)
			return watches[i].name;
	return NULL;
}

static GString *size_text(uint64_t bytes)
{
	g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
	GString *text = g_string_new(size);

	/* GLib puts a no-break space before the unit. */
	g_string_replace(text, "\u00a0", " ", 0);
	return text;
}

static void describe_cause(const struct loss *loss, enum loss_cause cause, GString *out)
{
	uint64_t events = loss->by_cause[cause].events, bytes = loss->by_cause[cause].bytes;
	g_autoptr(GString) size = size_text(bytes);

	if (!events && !bytes)
		return;
	if (!bytes)
		g_string_assign(size, "size unknown");
	g_string_append_printf(out, "%s: %s (%" PRIu64 " %s%s, %s); %s.\n",
			       cause == LOSS_KERNEL ? "Not counted" : "Lost", causes[cause].cause,
			       events, cause == LOSS_SIDEBAND ? "record" : "time", plural(events),
			       size->str, causes[cause].remedy);
}

static void describe_missing(const GPtrArray *images, size_t limit, GString *out)
{
	for (size_t i = 0; i < MIN(images->len, limit); i++) {
		const struct missing_image *missing = images->pdata[i];

		if (g_str_has_prefix(missing->reason, missing->path))
			text_append_line(out, "Missing: %s", missing->reason);
		else
			text_append_line(out, "Missing: %s: %s", missing->path, missing->reason);
	}
	if (images->len > limit)
		g_string_append_printf(out,
				       "Missing: %zu more files; 'ptcov-perf info' lists all.\n",
				       images->len - limit);
}

static void describe_shards(const struct shard_set *set, GString *out)
{
	const char *separator = "";

	if (set->present_count == set->total)
		return;
	g_string_append(out, set->total - set->present_count > 1 ? "Missing: shards "
								 : "Missing: shard ");
	for (unsigned int first = 0, end; first < set->total; first = end + 1) {
		for (end = first; end < set->total && !shard_set_has(set, end);)
			end++;
		if (end == first)
			continue;
		g_string_append_printf(out, "%s%u", separator, first + 1);
		if (end > first + 1)
			g_string_append_printf(out, "-%u", end);
		separator = ", ";
	}
	g_string_append_printf(out, " of %u; the counts are partial until all shards are merged.\n",
			       set->total);
}

static void describe_limits(const struct ptcov_counts *counts, size_t missing_shown, GString *out)
{
	unsigned int unknown = counts->watch;

	for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
		describe_cause(&counts->loss, cause, out);
	describe_missing(counts->missing, missing_shown, out);
	FOR_EACH_POINTER(const struct shard_set, set, counts->shards)
		describe_shards(set, out);
	for (size_t i = 0; i < G_N_ELEMENTS(watches); i++) {
		if (counts->watch & watches[i].flag)
			g_string_append_printf(out, "%s\n", watches[i].text);
		unknown &= ~watches[i].flag;
	}
	if (unknown)
		g_string_append(out,
				"Part of the run was not watched; a newer ptcov-perf says why.\n");
}

void counts_describe_loss(const struct ptcov_counts *counts, GString *out)
{
	describe_limits(counts, ITEMS_SHOWN, out);
}

void counts_describe_trace(const struct ptcov_counts *counts, GString *out)
{
	g_autoptr(GString) size = size_text(counts->trace_bytes);
	uint64_t gaps = counts_unmeasured_losses(counts);
	double percent = counts_measured_loss_percent(counts);

	g_string_append(out, counts_missing_shards(counts)
				     ? "Trace loss in the shards that are here: "
				     : "Trace loss: ");
	/* Imported counts, or the plugin's from a pipe. */
	if (!counts->trace_bytes) {
		g_string_append(out, gaps || percent > 0 ? "some, of a trace of unknown size.\n"
							 : "none.\n");
		return;
	}
	if (gaps)
		g_string_append_printf(out, "%" PRIu64 " gap%s of unknown size%s", gaps,
				       plural(gaps), percent > 0 ? ", and " : "");
	if (percent <= 0)
		g_string_append(out, gaps ? ", in" : "none of");
	else if (percent < 0.01)
		g_string_append(out, "under 0.01% of");
	else
		g_string_append_printf(out, "%.2f%% of", percent);
	g_string_append_printf(out, " %s.\n", size->str);
}

static void describe_image(const struct counts_image *image, GString *out)
{
	g_autoptr(GArray) instructions = counts_instructions(image, NULL);
	g_autofree char *path = text_printable(image->path);
	g_autofree char *id = build_id_text(&image->id.value);

	g_string_append_printf(
		out, "  %s\n    %s %s, %" PRIu64 " instructions at %u addresses%s%s\n", path,
		image->id.is_digest ? "digest" : "build id", id, counts_executed(image),
		instructions->len, image->watched ? ", filtered" : "",
		image->is_unverified ? "\n    could not be verified as the file that ran" : "");
}

static void describe_labels(const struct ptcov_counts *counts, GString *out)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

	if (labels->len && !*(const char *)labels->pdata[0])
		g_ptr_array_remove_index(labels, 0);
	g_string_append_printf(out, "Labels: %u\n", labels->len);
	FOR_EACH_POINTER(const char, label, labels)
		text_append_line(out, "  %s", label);
}

void counts_describe(const struct ptcov_counts *counts, GString *out)
{
	AUTO(ptcov_coverage) imported = counts_imported(counts, NULL);

	g_string_append_printf(out, "Counts file\nImages: %u\n", counts->images->len);
	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		describe_image(image, out);
	if (imported->files->len)
		g_string_append_printf(out, "Imported source files: %u\n", imported->files->len);
	describe_labels(counts, out);
	counts_describe_trace(counts, out);
	describe_limits(counts, SIZE_MAX, out);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/decode.h"

#include "counts/describe.h"
#include "counts/gaps.h"
#include "decode/collect.h"
#include "decode/execs.h"
#include "slice/slicer.h"

#include <string.h>

#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 4)

struct job {
	const char *name;
	const struct decode_options *options;
	struct traced_system *system;
	struct workers *workers;
	struct slicer *slicer; /* NULL for a bare trace */

	GPtrArray *held;       /* slices that wait for all ptwrites to be known */
	uint64_t handed_bytes; /* for progress */
	uint64_t others_bytes; /* in the slices of other shards */
	uint64_t own_bytes;
	int64_t last_progress, reading;
};

static bool is_stopped(const struct job *job)
{
	return job->options->stop && *job->options->stop;
}

static bool is_own(const struct job *job, const struct slice *slice)
{
	const struct decode_options *options = job->options;

	return !options->shard_total ||
	       slice->index % options->shard_total == options->shard_index - 1;
}

static void report_progress(struct job *job)
{
	struct slicer_totals totals = { 0 };
	int64_t now = g_get_monotonic_time();

	if (!job->options->progress || now - job->last_progress < PROGRESS_INTERVAL)
		return;
	job->last_progress = now;
	if (job->slicer)
		slicer_totals(job->slicer, &totals);
	job->options->progress(job->handed_bytes, totals.expected_bytes,
			       job->options->progress_context);
}

static void decode_slice(struct job *job, struct slice *slice)
{
	bool own = is_own(job, slice);

	job->handed_bytes += slice->size;
	*(own ? &job->own_bytes : &job->others_bytes) += slice->size;
	if (own && labeller_selects_cpu(job->system->labeller, slice->cpu))
		workers_add(job->workers, slice, JOB_DECODE);
	else
		slice_free(slice);
	report_progress(job);
}

static void take_slice(struct job *job, struct slice *slice)
{
	if (job->options->split != SPLIT_PTWRITE) {
		decode_slice(job, slice);
		return;
	}
	if (!job->held) {
		job->held = g_ptr_array_new();
		labeller_open_ptwrites(job->system->labeller);
	}
	g_ptr_array_add(job->held, slice);
	workers_add(job->workers, slice, JOB_NOTE_PTWRITES);
}

static void release_held_slices(struct job *job)
{
	g_autoptr(GPtrArray) held = g_steal_pointer(&job->held);

	if (!held)
		return;
	workers_wait(job->workers);
	labeller_close_ptwrites(job->system->labeller);
	for (size_t i = 0; i < held->len; i++)
		decode_slice(job, held->pdata[i]);
}

static bool decode_batches(struct job *job, bool *cut_short, GError **error)
{
	for (;;) {
		int64_t start = g_get_monotonic_time();
		int status = slicer_read(job->slicer, error);
		struct slicer_totals totals;
		struct slice *slice;

		job->reading += g_get_monotonic_time() - start;
		if (status <= 0)
			return !status;
		workers_wait(job->workers);
		start = g_get_monotonic_time();
		slicer_advance(job->slicer);
		job->reading += g_get_monotonic_time() - start;

		/* A pipe ends by itself when stopped, and what was read of it is decoded. */
		slicer_totals(job->slicer, &totals);
		while (!(*cut_short = totals.expected_bytes && is_stopped(job)) &&
		       (slice = slicer_next_slice(job->slicer)))
			take_slice(job, slice);
		release_held_slices(job);
		if (*cut_short)
			return true;
	}
}

static bool fail_as_empty(const struct job *job, const struct ptcov_counts *counts, GError **error)
{
	g_autoptr(GString) loss = g_string_new(NULL);
	g_auto(GStrv) lines = NULL;
	g_autofree char *causes = NULL;

	if (counts->watch & WATCH_SELECTED && !counts_loss_percent(counts))
		return fail(error, ERROR_EMPTY,
			    "%s: nothing could be decoded: no code ran in the selected part; "
			    "'ptcov-perf info' lists the threads, CPUs and times",
			    job->name);
	counts_describe_loss(counts, loss);
	lines = g_strsplit(g_strstrip(loss->str), "\n", -1);
	for (char **line = lines; *line; line++)
		g_strstrip(*line);
	causes = g_strjoinv(" | ", lines);
	if (*causes)
		return fail(error, ERROR_EMPTY, "%s: nothing could be decoded: %s", job->name,
			    causes);
	return fail(
		error, ERROR_EMPTY, "%s: nothing could be decoded: %s", job->name,
		job->slicer
			? "the trace holds no user-space code; record with: perf record -e intel_pt//u COMMAND"
			: "the trace holds no control flow; turn on branch tracing (BranchEn)");
}

/* Shards merge only with shards of the same recording that were asked the same question. */
static uint64_t shard_identity(uint64_t recording, const struct decode_options *options)
{
	const struct decode_selection *selection = &options->selection;
	const char *words[] = { options->label,	  selection->pids, selection->tids,
				selection->comms, selection->cpus, selection->time };
	uint64_t identity = recording + options->split;

	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		identity = identity * 31 + g_str_hash(words[i] ?: "");
	return identity;
}

static bool has_test_names(const struct ptcov_counts *counts, const struct decode_options *options)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

	return labels->len && strcmp(labels->pdata[labels->len - 1], options->label ?: "") != 0;
}

/* The first shard answers for all that lies outside the slices. */
static struct ptcov_counts *finish(struct job *job, const struct slicer_totals *totals,
				   GError **error)
{
	const struct decode_options *options = job->options;
	const GPtrArray *workers = workers_finish(job->workers);
	bool selective = labeller_selects(job->system->labeller);
	AUTO(ptcov_counts) counts = counts_new();
	int64_t start = g_get_monotonic_time();
	bool counted;

	counts->watch = totals->watch | (selective ? WATCH_SELECTED : 0);
	counts->trace_bytes = job->own_bytes;
	if (options->shard_index <= 1) {
		counts->trace_bytes = totals->trace_bytes - job->others_bytes;
		counts->loss = totals->loss;
	}
	if (options->shard_total)
		counts_set_shard(counts, shard_identity(totals->identity, options),
				 options->shard_index, options->shard_total);
	counted = collect_counts(counts, job->system, workers,
				 job->slicer && !selective ? slicer_files(job->slicer) : NULL);

	if (job->slicer && !counts_have_gaps(counts) && execs_were_untraced(counts, job->system))
		counts->watch |= WATCH_UNTRACED_EXEC;

	if (options->stats) {
		collect_stats(options->stats, workers);
		options->stats->reading += (double)job->reading / G_USEC_PER_SEC;
		options->stats->collecting +=
			(double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
	}
	if (options->split == SPLIT_PTWRITE && !labeller_has_ptwrites(job->system->labeller))
		warning_emit(options->warnings,
			     "%s: holds no ptwrite to split by; have the program execute one, and "
			     "record with `-e intel_pt/ptw/u`",
			     job->name);
	if (options->split == SPLIT_TEST && options->shard_total <= 1 &&
	    !has_test_names(counts, options))
		warning_emit(
			options->warnings,
			"%s: names no test; record with 'ptcov-perf record -- ctest' or another "
			"runner that it knows, which must not be linked statically",
			job->name);
	/* One share of a recording may well be empty. */
	if (!counted && options->shard_total <= 1 && !fail_as_empty(job, counts, error))
		return NULL;
	return g_steal_pointer(&counts);
}

static bool check_shard(const struct decode_options *options, GError **error)
{
	if (options->shard_index > options->shard_total ||
	    !options->shard_index != !options->shard_total ||
	    options->shard_total > COUNTS_MAX_SHARDS)
		return fail(error, ERROR_USAGE,
			    "shard %u/%u: give I/N with I from 1 to N, and N at most %u",
			    options->shard_index, options->shard_total, COUNTS_MAX_SHARDS);
	return true;
}

struct ptcov_counts *decode_recording(const char *path, struct image_store *store,
				      const struct decode_options *options, GError **error)
{
	struct job job = {
		.name = strcmp(path, "-") ? path : "standard input",
		.options = options,
		.last_progress = g_get_monotonic_time(),
	};
	AUTO(slicer) slicer = NULL;
	AUTO(traced_system) system = NULL;
	AUTO(workers) workers = NULL;
	struct decode_options by_test = *options;
	struct slicer_totals totals;
	bool cut_short = false;

	if (!check_shard(options, error))
		return NULL;
	job.slicer = slicer = slicer_open(path, options->stop, options->warnings, error);
	if (!slicer)
		return NULL;
	if (options->shard_total)
		slicer_want_identity(slicer);
	by_test.split = SPLIT_TEST;
	if (!options->split && !options->label && slicer_names_tests(slicer))
		job.options = options = &by_test;
	job.reading = g_get_monotonic_time() - job.last_progress;
	job.system = system = traced_system_new(slicer_config(slicer), slicer_timeline(slicer),
						store, options, error);
	if (!system)
		return NULL;
	slicer_totals(slicer, &totals);
	job.workers = workers = workers_new(system, options, !totals.expected_bytes);
	if (!decode_batches(&job, &cut_short, error))
		return NULL;

	slicer_totals(slicer, &totals);
	if (cut_short)
		totals.watch |= WATCH_INTERRUPTED;
	return finish(&job, &totals, error);
}

struct ptcov_counts *decode_raw(const char *name, GBytes *trace, const struct raw_target *raw,
				const struct decode_options *options, GError **error)
{
	struct job job = { .name = name, .options = options };
	struct slicer_totals totals = { .trace_bytes = g_bytes_get_size(trace) };
	g_autoptr(GPtrArray) slices = NULL;
	AUTO(traced_system) system = NULL;
	AUTO(workers) workers = NULL;

	if (!check_shard(options, error))
		return NULL;
	job.system = system = traced_system_new_bare(raw, options, error);
	if (!system)
		return NULL;
	job.workers = workers = workers_new(system, options, false);
	if (options->shard_total)
		totals.identity = g_bytes_hash(trace);

	slices = slice_raw(trace, &totals.loss);
	g_ptr_array_set_free_func(slices, NULL);
	for (size_t i = 0; i < slices->len; i++)
		take_slice(&job, slices->pdata[i]);
	release_held_slices(&job);
	return finish(&job, &totals, error);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Whether a recording is whole and saw its program end, and what to trust if it breaks off. */
#include "slice/slicer_state.h"
#include "timeline/builder.h"

#include <inttypes.h>

/* Whether a task with no EXIT record is alive. One that is not traced never gets one. */
static bool sees_exits(const struct slicer *slicer)
{
	return metadata_of(slicer)->trace_event->enable_on_exec && !slicer->reader->lost_records;
}

static bool workload_is_alive(const struct slicer *slicer)
{
	return sees_exits(slicer) &&
	       timeline_workload_is_alive(slicer->timeline, misses_children(metadata_of(slicer)));
}

/* perf ends when its command does, or when it is told to, and waits for nobody else. */
static bool is_outlived(const struct slicer *slicer)
{
	if (misses_children(metadata_of(slicer)))
		return workload_is_alive(slicer);
	return sees_exits(slicer) && timeline_has_live_process(slicer->timeline);
}

/* The pipe format states no size, so only its contents show that it was cut between records. */
static const char *find_flaw(const struct slicer *slicer)
{
	const struct container *container = &slicer->reader->container;

	if (container->flaw || !container->pipe_format)
		return container->flaw;
	if (slicer->in_round)
		return "the recording ends before perf had emptied its buffers";
	if (workload_is_alive(slicer))
		return "the recording ends before the program did";
	return NULL;
}

/*
 * How much of a queue can be trusted when the recording breaks off. A buffer's side band is there
 * up to its last mark. But in an unfinished round, a task that comes from another CPU may have
 * changed its code there in records that are missing.
 */
static uint64_t trusted_end(const struct slicer *slicer, const struct queue *queue)
{
	uint64_t until = TIME_END;

	if (!queue->marks->len)
		return queue->released;
	if (slicer->in_round && queue->source.cpu >= 0)
		until = timeline_next_arrival(slicer->timeline, queue->source.cpu,
					      slicer->round_latest);
	return queue_written_by(queue, until);
}

static void finish_early(struct slicer *slicer, const char *flaw)
{
	const struct container *container = &slicer->reader->container;
	uint64_t unused = 0;

	slicer_release(slicer, 1, 0);
	for (guint i = 0; i < slicer->queues->len; i++) {
		struct queue *queue = slicer->queues->pdata[i];

		/* No record of a snapshot's buffer tells how far it was filled. */
		queue_finish(queue, overwrites(slicer) && !slicer->in_round
					    ? UINT64_MAX
					    : trusted_end(slicer, queue));
		unused += MIN(queue_end(queue) - MIN(queue->released, queue_end(queue)),
			      queue->bytes);
	}
	if (container->input.stopped) {
		slicer->watch |= WATCH_INTERRUPTED;
		loss_add(&slicer->loss, LOSS_CUT_FILE, unused > 0, unused);
		return;
	}
	/* Nearly all of a recording is trace, so all that is missing is taken for that. */
	slicer->unread_bytes = MIN(reader_unread(slicer->reader), INT64_MAX);
	loss_add(&slicer->loss, LOSS_CUT_FILE, 1, unused + slicer->unread_bytes);
	warning_emit(&slicer->warnings,
		     "%s: offset 0x%" PRIx64 ": truncated or damaged: %s; only what comes before "
		     "is used",
		     container->input.name, container->record_offset, flaw);
}

/* A recording that perf began before its command starts with the exec, and with no mappings. */
static bool lacks_first_part(const struct slicer *slicer)
{
	const struct metadata *metadata = metadata_of(slicer);

	return metadata->switches_output && metadata->trace_event->enable_on_exec &&
	       (slicer->reader->begins_with_mappings || !timeline_has_workload(slicer->timeline));
}

/*
 * perf names a file by the hundredth of a second, and may rename its empty closing file over the
 * one before. Only the exit of the command shows that this has not happened.
 */
static bool lacks_last_part(const struct slicer *slicer)
{
	return reader_ends_in_empty_part(slicer->reader) &&
	       (!timeline_has_workload(slicer->timeline) || !sees_exits(slicer) ||
		workload_is_alive(slicer));
}

void slicer_finish(struct slicer *slicer)
{
	const struct reader *reader = slicer->reader;
	const char *flaw = find_flaw(slicer);

	if (flaw || reader->container.input.stopped) {
		finish_early(slicer, flaw);
	} else {
		for (guint i = 0; i < slicer->queues->len; i++)
			queue_finish(slicer->queues->pdata[i], UINT64_MAX);
		if (lacks_last_part(slicer))
			loss_add(&slicer->loss, LOSS_MISSING_PART, 1, 0);
		else if (is_outlived(slicer))
			slicer->watch |= WATCH_OUTLIVED;
	}
	if (lacks_first_part(slicer))
		slicer->watch |= WATCH_PARTS_MISSING;

	if (reader->lacks_features) {
		loss_add(&slicer->loss, LOSS_CUT_FILE, !flaw, 0);
		warning_emit(
			&slicer->warnings,
			"%s: the sections after the trace are truncated or damaged, so build ids "
			"and the CPU's model may be unknown",
			reader->name);
	}
	if (reader->lacks_mappings)
		warning_emit(
			&slicer->warnings,
			"%s: perf ran out of time reading some process's mappings; record with a "
			"larger --proc-map-timeout",
			reader->name);
	loss_add(&slicer->loss, LOSS_SIDEBAND, reader->lost_records, 0);
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf empties one buffer after another, and ends each such round with a record. Whatever happened
 * before a round ended is therefore read by the end of the next. So side band can be put in order
 * one round after it was read, and trace can be decoded one round after that.
 */
#include "base/array.h"
#include "base/util.h"
#include "image/image.h"
#include "perfdata/test_marker.h"
#include "slice/slicer_state.h"
#include "slice/time_order.h"
#include "timeline/builder.h"

#include <inttypes.h>
#include <sys/utsname.h>

/* A batch ends with the first round that takes it past one of these. */
#define BATCH_PIPE_BYTES ((uint64_t)4 << 20)
#define BATCH_EVENTS (1U << 20)

/* So many events wait for their turn beyond what the rounds require, in case some come late. */
#define EVENTS_HELD (1U << 14)

#define ROUNDS_HELD 2
#define LONGEST_SORT_REACH 1024

/* How far a queue had come in some round. */
struct arrival {
	uint64_t round;
	struct queue *queue;
	uint64_t end;
};

static unsigned int filter_watch(const GArray *filters)
{
	unsigned int watch = 0;

	for (guint i = 0; filters && i < filters->len; i++)
		watch |= g_array_index(filters, struct address_filter, i).kind == FILTER_STOP
				 ? WATCH_PAUSED
				 : WATCH_FILTERED;
	return watch;
}

static unsigned int initial_watch(const struct metadata *metadata)
{
	return (metadata->snapshots ? WATCH_SNAPSHOT : 0) |
	       (metadata->sampled ? WATCH_SAMPLED : 0) |
	       (metadata->trace_event->enable_on_exec ? 0 : WATCH_ATTACHED) |
	       filter_watch(metadata->config.filters) | (metadata->pauses ? WATCH_PAUSED : 0) |
	       (metadata->emulated ? WATCH_EMULATED : 0);
}

/* Pipes and some files give the vdso no build id. On the kernel that was recorded, it is ours. */
static void identify_vdso(struct metadata *metadata)
{
	AUTO(image) vdso = NULL;
	struct utsname here;

	if (g_hash_table_contains(metadata->build_ids, "[vdso]") || uname(&here) ||
	    g_strcmp0(metadata->host, here.nodename) || g_strcmp0(metadata->kernel, here.release))
		return;
	vdso = image_open_vdso(NULL);
	if (vdso && !vdso->id.is_digest)
		g_hash_table_insert(metadata->build_ids, g_strdup("[vdso]"),
				    g_memdup2(&vdso->id.value, sizeof(vdso->id.value)));
}

static struct slicer *slicer_new(struct reader *reader, const struct warning_sink *warnings)
{
	const struct metadata *metadata = &reader->metadata;
	struct slicer *slicer = g_new0(struct slicer, 1);

	slicer->reader = reader;
	identify_vdso(&reader->metadata);
	if (warnings)
		slicer->warnings = *warnings;
	slicer->timeline = timeline_new(!metadata->per_cpu || metadata->switches);
	slicer->watch = initial_watch(metadata);
	slicer->events = g_array_new(FALSE, FALSE, sizeof(struct sideband));
	g_array_set_clear_func(slicer->events, (GDestroyNotify)sideband_clear);
	slicer->arrivals = g_array_new(FALSE, FALSE, sizeof(struct arrival));
	slicer->queues = g_ptr_array_new_with_free_func((GDestroyNotify)queue_free);
	slicer->queue_index = g_hash_table_new(NULL, NULL);
	return slicer;
}

struct slicer *slicer_open(const char *path, const volatile sig_atomic_t *stop,
			   const struct warning_sink *warnings, GError **error)
{
	AUTO(reader) reader = reader_open(path, stop, error);

	if (!reader)
		return NULL;
	if (!metadata_check_control_flow(&reader->metadata, error)) {
		g_prefix_error(error, "%s: ", reader->name);
		return NULL;
	}
	return slicer_new(g_steal_pointer(&reader), warnings);
}

struct slicer *slicer_inspect(const char *path, const struct warning_sink *warnings, GError **error)
{
	struct reader *reader = reader_open(path, NULL, error);
	struct slicer *slicer = reader ? slicer_new(reader, warnings) : NULL;

	if (slicer)
		slicer->inspecting = true;
	return slicer;
}

void slicer_close(struct slicer *slicer)
{
	g_hash_table_unref(slicer->queue_index);
	g_ptr_array_unref(slicer->queues);
	g_array_unref(slicer->arrivals);
	g_array_unref(slicer->events);
	evictor_clear(&slicer->evictor);
	timeline_free(slicer->timeline);
	reader_close(slicer->reader);
	g_free(slicer);
}

static struct queue *get_queue(struct slicer *slicer, struct trace_source source)
{
	void *key = GINT_TO_POINTER(metadata_of(slicer)->per_cpu ? source.cpu : source.tid);
	struct queue *queue = g_hash_table_lookup(slicer->queue_index, key);

	if (!queue) {
		/* Per CPU, the record names merely some thread that perf was given. */
		queue = queue_new(source.cpu < 0 ? source : (struct trace_source){ source.cpu, -1 },
				  &slicer->evictor);
		queue->restarts = !overwrites(slicer);
		g_hash_table_insert(slicer->queue_index, key, queue);
		g_ptr_array_add(slicer->queues, queue);
	}
	return queue;
}

static void add_chunk(struct slicer *slicer, struct item *item)
{
	struct queue *queue = get_queue(slicer, item->source);
	struct arrival arrival = { slicer->rounds, queue, 0 };

	if (overwrites(slicer))
		queue_add_snapshot(queue, &item->chunk, metadata_of(slicer)->sampled);
	else
		queue_add_chunk(queue, &item->chunk, &slicer->loss);
	arrival.end = queue_end(queue);
	if (item->has_time && overwrites(slicer))
		queue_add_mark(queue, arrival.end, item->time);
	if (queue->began_late)
		slicer->watch |=
			metadata_of(slicer)->switches_output ? WATCH_PARTS_MISSING : WATCH_ATTACHED;
	g_array_append_val(slicer->arrivals, arrival);
}

static void add_progress(struct slicer *slicer, const struct item *item)
{
	struct queue *queue;

	if (overwrites(slicer))
		return;
	queue = get_queue(slicer, item->source);
	if (item->has_time)
		queue_add_mark(queue, item->progress.offset, item->time);
	if (item->progress.gap)
		queue_add_gap(queue, item->progress.offset, &slicer->loss);
}

/* Every buffer may have lost both trace and switches. */
static void add_missing_part(struct slicer *slicer)
{
	loss_add(&slicer->loss, LOSS_MISSING_PART, 1, 0);
	FOR_EACH_POINTER(struct queue, queue, slicer->queues) {
		struct sideband lost = { slicer->latest, SIDEBAND_LOST, queue->source.cpu, -1, -1,
					 { 0 } };

		queue_add_gap(queue, queue_end(queue), &(struct loss){ 0 });
		g_array_append_val(slicer->events, lost);
	}
}

/*
 * Sorts the new events, and the older ones that they reach back into, without reordering equals.
 * After each round that is a few, and in the cache. Unless @must, it leaves a long reach for later.
 */
static void sort_events(struct slicer *slicer, bool must)
{
	struct sideband *events = (struct sideband *)slicer->events->data;
	size_t first = slicer->sorted_events, count = slicer->events->len;
	uint64_t earliest = TIME_END;

	if (slicer->sorts_late && !must)
		return;
	for (size_t i = first; i < count; i++)
		earliest = MIN(earliest, events[i].time);
	while (first && events[first - 1].time > earliest)
		first--;
	slicer->sorts_late = !must && slicer->sorted_events - first > LONGEST_SORT_REACH;
	if (slicer->sorts_late || first == count)
		return;
	sort_by_time(events + first, count - first);
	slicer->sorted_events = count;
}

/* The trace since the drop has gone to the last thread that was seen on its CPU. */
static void warn_if_late(struct slicer *slicer, const struct sideband *drop)
{
	const struct queue *queue =
		g_hash_table_lookup(slicer->queue_index, GINT_TO_POINTER(drop->cpu));

	if (drop->time >= slicer->applied || drop->cpu < 0 || !metadata_of(slicer)->switches ||
	    slicer->had_late_drop || (queue && queue->lacks_mark))
		return;
	slicer->had_late_drop = true;
	warning_emit(&slicer->warnings,
		     "%s: perf told of dropped records too late, so some trace of CPU %d may have "
		     "been counted for the wrong process; use a larger data buffer "
		     "(perf record -m 8M,64M)",
		     slicer->reader->name, drop->cpu);
}

static void add_item(struct slicer *slicer, struct item *item)
{
	slicer->latest = MAX(slicer->latest, item->time);
	switch (item->kind) {
	case ITEM_SIDEBAND:
		if (item->sideband.kind == SIDEBAND_FORK && misses_children(metadata_of(slicer)))
			slicer->watch |= WATCH_UNTRACED_CHILDREN;
		if (item->sideband.kind == SIDEBAND_LOST)
			warn_if_late(slicer, &item->sideband);
		g_array_append_val(slicer->events, item->sideband);
		slicer->in_round |= item->has_time;
		break;
	case ITEM_CHUNK:
		add_chunk(slicer, item);
		slicer->in_round |= !metadata_of(slicer)->snapshots;
		break;
	case ITEM_PROGRESS:
		add_progress(slicer, item);
		slicer->in_round = true;
		break;
	case ITEM_MISSING_PART:
		add_missing_part(slicer);
		break;
	case ITEM_ROUND:
		sort_events(slicer, false);
		slicer->rounds++;
		slicer->settled = slicer->round_latest;
		slicer->round_latest = slicer->latest;
		slicer->in_round = false;
		break;
	}
}

static uint64_t trace_bytes(const struct slicer *slicer)
{
	uint64_t bytes = 0;

	for (guint i = 0; i < slicer->queues->len; i++)
		bytes += ((const struct queue *)slicer->queues->pdata[i])->bytes;
	return bytes;
}

static bool check_has_trace(const struct slicer *slicer, GError **error)
{
	const struct container *container = &slicer->reader->container;

	if (slicer->inspecting || trace_bytes(slicer))
		return true;
	if (container->input.stopped)
		return fail(error, ERROR_EMPTY, "%s: interrupted before any trace came",
			    slicer->reader->name);
	if (container->continues_stream)
		return fail(
			error, ERROR_MALFORMED,
			"%s: with -z, a file of --switch-output cannot be read without all files before it; "
			"keep those, and give the name without its time stamp",
			container->input.name);
	if (container->flaw)
		return fail(error, ERROR_MALFORMED,
			    "%s: offset 0x%" PRIx64 ": truncated or damaged before any trace: %s; "
			    "copy it again, or record again and let perf finish",
			    container->input.name, container->record_offset, container->flaw);
	return fail(error, ERROR_EMPTY, "%s: Intel PT was set up, but there is no trace; %s",
		    slicer->reader->name,
		    metadata_of(slicer)->snapshots
			    ? "send perf SIGUSR2 to take a snapshot, or record with -Se"
			    : "see that the program ran under `perf record -e intel_pt//u`, and "
			      "inside any filter");
}

static void apply_events(struct slicer *slicer, uint64_t until)
{
	guint count = 0;

	sort_events(slicer, true);
	for (; count < slicer->events->len; count++) {
		const struct sideband *event =
			&g_array_index(slicer->events, struct sideband, count);

		if (event->time > until)
			break;
		timeline_add(slicer->timeline, event);
		slicer->applied = event->time;
	}
	g_array_remove_range(slicer->events, 0, count);
	slicer->sorted_events = slicer->events->len;
}

/* Until the first slice is out, nobody reads the timeline. Events in it need no more memory. */
static void apply_early_events(struct slicer *slicer)
{
	const GArray *events = slicer->events;
	uint64_t until;

	if (slicer->next_index || slicer->sorts_late || events->len < 3 * EVENTS_HELD)
		return;
	until = g_array_index(events, struct sideband, events->len - EVENTS_HELD).time;
	if (until <= slicer->settled && until <= reader_earliest_drop(slicer->reader))
		apply_events(slicer, until);
}

int slicer_read(struct slicer *slicer, GError **error)
{
	const struct byte_source *input = &slicer->reader->container.input;
	uint64_t byte_limit = input->map ? UINT64_MAX : input->offset + BATCH_PIPE_BYTES;
	size_t events = 0;
	struct item item;
	int status;

	if (slicer->read_all)
		return 0;
	while ((status = reader_next(slicer->reader, &item, error)) > 0) {
		add_item(slicer, &item);
		events += item.kind == ITEM_SIDEBAND;
		if (item.kind != ITEM_ROUND)
			continue;
		if (input->offset >= byte_limit || events >= BATCH_EVENTS)
			return 1;
		apply_early_events(slicer);
	}
	slicer->read_all = true;
	return !status && check_has_trace(slicer, error) ? 1 : -1;
}

void slicer_release(struct slicer *slicer, uint64_t age, size_t held_back)
{
	guint count = 0;

	for (; count < slicer->arrivals->len; count++) {
		const struct arrival *arrival =
			&g_array_index(slicer->arrivals, struct arrival, count);
		struct queue *queue = arrival->queue;

		if (arrival->round + age > slicer->rounds)
			break;
		queue->released =
			MAX(queue->released,
			    MIN(arrival->end - MIN(arrival->end, held_back), queue_end(queue)));
	}
	g_array_remove_range(slicer->arrivals, 0, count);
}

/*
 * The kernel tells of dropped records only with the CPU's next one, which may be batches away. But
 * all trace has a record of its own by the next round, so trace without one shows the drop in time.
 */
static void find_untold_drops(struct slicer *slicer)
{
	FOR_EACH(const struct arrival, arrival, slicer->arrivals) {
		struct queue *queue = arrival->queue;
		struct sideband lost = { 0, SIDEBAND_LOST, queue->source.cpu, -1, -1, { 0 } };

		if (arrival->round + ROUNDS_HELD > slicer->rounds || lost.cpu < 0 ||
		    !queue->marks->len || queue->lacks_mark || overwrites(slicer) ||
		    arrival->end <= queue_written_by(queue, UINT64_MAX) + PADDING_MAX)
			continue;
		lost.time = reader_last_record_time(slicer->reader, lost.cpu);
		queue->lacks_mark = lost.time >= slicer->applied;
		g_array_append_val(slicer->events, lost);
	}
}

void slicer_advance(struct slicer *slicer)
{
	if (!slicer->read_all)
		find_untold_drops(slicer);
	for (guint i = 0; i < slicer->queues->len; i++) {
		const struct queue *queue = slicer->queues->pdata[i];

		timeline_forget(slicer->timeline, queue->source.cpu, queue_earliest_time(queue));
	}
	apply_events(slicer, slicer->read_all ? TIME_END : slicer->settled);
	/* Only the next chunk shows how much of a chunk is padding. */
	slicer_release(slicer, ROUNDS_HELD + 1, PADDING_MAX);
	if (slicer->read_all)
		slicer_finish(slicer);
	slicer->next_queue = 0;
}

struct slice *slicer_next_slice(struct slicer *slicer)
{
	for (; slicer->next_queue < slicer->queues->len; slicer->next_queue++) {
		struct slice *slice =
			queue_next_slice(slicer->queues->pdata[slicer->next_queue], &slicer->loss);

		if (slice) {
			slice->index = slicer->next_index++;
			return slice;
		}
	}
	return NULL;
}

void slicer_want_identity(struct slicer *slicer)
{
	slicer->reader->wants_digest = true;
}

bool slicer_names_tests(const struct slicer *slicer)
{
	return strstr(metadata_of(slicer)->command ?: "", " " TEST_NAMES_VARIABLE "=");
}

const struct trace_config *slicer_config(const struct slicer *slicer)
{
	return &metadata_of(slicer)->config;
}

const struct timeline *slicer_timeline(const struct slicer *slicer)
{
	return slicer->timeline;
}

const struct reader *slicer_reader(const struct slicer *slicer)
{
	return slicer->reader;
}

const GPtrArray *slicer_files(const struct slicer *slicer)
{
	return timeline_files(slicer->timeline);
}

void slicer_totals(const struct slicer *slicer, struct slicer_totals *totals)
{
	*totals = (struct slicer_totals){
		.trace_bytes = trace_bytes(slicer) + slicer->unread_bytes,
		.expected_bytes = slicer->reader->size,
		.loss = slicer->loss,
		.watch = slicer->watch,
		.identity = slicer->reader->digest,
	};
	/*
	 * A snapshot counts from its first PSB on. What precedes that is unwatched, and not lost.
	 */
	if (overwrites(slicer) && slicer->next_index) {
		totals->trace_bytes -= totals->loss.by_cause[LOSS_NO_PSB].bytes;
		totals->loss.by_cause[LOSS_NO_PSB].bytes =
			totals->loss.by_cause[LOSS_NO_PSB].events = 0;
	}
	if (slicer->read_all && totals->expected_bytes)
		totals->expected_bytes = totals->trace_bytes - slicer->unread_bytes;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * perf empties one buffer after another, and ends each such round with a record. Whatever happened
 * before a round ended is therefore read by the end of the next. So side band can be put in order
 * one round after it was read, and trace can be decoded one round after that.
 */
#include "base/util.h"
#include "image/image.h"
#include "slice/inspect.h"
#include "slice/queue.h"
#include "timeline/builder.h"

#include <inttypes.h>
#include <sys/utsname.h>

/* A batch ends with the first round that takes it past one of these. */
#define BATCH_PIPE_BYTES ((uint64_t)4 << 20)
#define BATCH_EVENTS (1U << 20)

#define ROUNDS_HELD 2

/* How far a queue had come in some round. */
struct arrival {
	uint64_t round;
	struct queue *queue;
	uint64_t end;
};

struct feed {
	struct reader *reader;
	struct warning_sink warnings;
	bool inspecting;
	struct timeline *timeline;
	struct loss loss;
	unsigned int watch;

	GArray *events;	   /* struct sideband, not yet in the timeline */
	GArray *arrivals;  /* struct arrival, not yet released */
	GPtrArray *queues; /* in order of appearance */
	GHashTable *queue_index;
	struct evictor evictor;
	guint next_queue;
	uint64_t next_index;

	uint64_t rounds;
	uint64_t latest;       /* the highest time read */
	uint64_t round_latest; /* the same when the last round ended */
	uint64_t settled;      /* and when the one before it did: no earlier record is to come */
	bool in_round;	       /* a buffer's contents have come since a round last ended */
	bool read_all;
};

static struct metadata *metadata_of(const struct feed *feed)
{
	return &feed->reader->metadata;
}

static bool overwrites(const struct feed *feed)
{
	return metadata_of(feed)->snapshots || metadata_of(feed)->sampled;
}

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

static struct feed *feed_new(struct reader *reader, const struct warning_sink *warnings)
{
	const struct metadata *metadata = &reader->metadata;
	struct feed *feed = g_new0(struct feed, 1);

	feed->reader = reader;
	identify_vdso(&reader->metadata);
	if (warnings)
		feed->warnings = *warnings;
	feed->timeline = timeline_new(!metadata->per_cpu || metadata->switches, &feed->warnings);
	feed->watch = initial_watch(metadata);
	feed->events = g_array_new(FALSE, FALSE, sizeof(struct sideband));
	g_array_set_clear_func(feed->events, (GDestroyNotify)sideband_clear);
	feed->arrivals = g_array_new(FALSE, FALSE, sizeof(struct arrival));
	feed->queues = g_ptr_array_new_with_free_func((GDestroyNotify)queue_free);
	feed->queue_index = g_hash_table_new(NULL, NULL);
	return feed;
}

struct feed *feed_open(const char *path, const volatile sig_atomic_t *stop,
		       const struct warning_sink *warnings, GError **error)
{
	AUTO(reader) reader = reader_open(path, stop, error);

	if (!reader)
		return NULL;
	if (!metadata_check_control_flow(&reader->metadata, error)) {
		g_prefix_error(error, "%s: ", reader->name);
		return NULL;
	}
	return feed_new(g_steal_pointer(&reader), warnings);
}

struct feed *feed_inspect(const char *path, const struct warning_sink *warnings, GError **error)
{
	struct reader *reader = reader_open(path, NULL, error);
	struct feed *feed = reader ? feed_new(reader, warnings) : NULL;

	if (feed)
		feed->inspecting = true;
	return feed;
}

void feed_close(struct feed *feed)
{
	g_hash_table_unref(feed->queue_index);
	g_ptr_array_unref(feed->queues);
	g_array_unref(feed->arrivals);
	g_array_unref(feed->events);
	evictor_clear(&feed->evictor);
	timeline_free(feed->timeline);
	reader_close(feed->reader);
	g_free(feed);
}

static struct queue *get_queue(struct feed *feed, struct trace_source source)
{
	void *key = GINT_TO_POINTER(metadata_of(feed)->per_cpu ? source.cpu : source.tid);
	struct queue *queue = g_hash_table_lookup(feed->queue_index, key);

	if (!queue) {
		/* Per CPU, the record names merely some thread that perf was given. */
		queue = queue_new(source.cpu < 0 ? source : (struct trace_source){ source.cpu, -1 },
				  &feed->evictor);
		g_hash_table_insert(feed->queue_index, key, queue);
		g_ptr_array_add(feed->queues, queue);
	}
	return queue;
}

static void add_chunk(struct feed *feed, struct item *item)
{
	struct queue *queue = get_queue(feed, item->source);
	struct arrival arrival = { feed->rounds, queue, 0 };

	if (overwrites(feed))
		queue_add_snapshot(queue, &item->chunk, metadata_of(feed)->sampled);
	else
		queue_add_chunk(queue, &item->chunk, &feed->loss);
	arrival.end = queue_end(queue);
	if (item->has_time && overwrites(feed))
		queue_add_mark(queue, arrival.end, item->time);
	if (queue->began_late)
		feed->watch |= WATCH_ATTACHED;
	g_array_append_val(feed->arrivals, arrival);
}

static void add_progress(struct feed *feed, const struct item *item)
{
	struct queue *queue;

	if (overwrites(feed))
		return;
	queue = get_queue(feed, item->source);
	if (item->has_time)
		queue_add_mark(queue, item->progress.offset, item->time);
	if (item->progress.gap)
		queue_add_gap(queue, item->progress.offset, &feed->loss);
}

/* Events on CPUs trace every task, whatever their inherit bit says. */
static bool misses_children(const struct metadata *metadata)
{
	return !metadata->trace_event->inherit &&
	       (!metadata->per_cpu || metadata->trace_event->enable_on_exec ||
		metadata->switches == SWITCHES_TASK);
}

static void add_item(struct feed *feed, struct item *item)
{
	feed->latest = MAX(feed->latest, item->time);
	switch (item->kind) {
	case ITEM_SIDEBAND:
		if (item->sideband.kind == SIDEBAND_FORK && misses_children(metadata_of(feed)))
			feed->watch |= WATCH_UNTRACED_CHILDREN;
		g_array_append_val(feed->events, item->sideband);
		feed->in_round |= item->has_time;
		break;
	case ITEM_CHUNK:
		add_chunk(feed, item);
		feed->in_round |= !metadata_of(feed)->snapshots;
		break;
	case ITEM_PROGRESS:
		add_progress(feed, item);
		feed->in_round = true;
		break;
	case ITEM_ROUND:
		feed->rounds++;
		feed->settled = feed->round_latest;
		feed->round_latest = feed->latest;
		feed->in_round = false;
		break;
	}
}

static uint64_t trace_bytes(const struct feed *feed)
{
	uint64_t bytes = 0;

	for (guint i = 0; i < feed->queues->len; i++)
		bytes += ((const struct queue *)feed->queues->pdata[i])->bytes;
	return bytes;
}

static bool check_has_trace(const struct feed *feed, GError **error)
{
	const struct container *container = &feed->reader->container;

	if (feed->inspecting || trace_bytes(feed))
		return true;
	if (container->input.stopped)
		return fail(error, ERROR_EMPTY, "%s: interrupted before any trace came",
			    feed->reader->name);
	if (container->flaw)
		return fail(error, ERROR_MALFORMED,
			    "%s: offset 0x%" PRIx64 ": truncated or damaged before any trace: %s; "
			    "copy it again, or record again and let perf finish",
			    container->input.name, container->record_offset, container->flaw);
	return fail(error, ERROR_EMPTY, "%s: Intel PT was set up, but there is no trace; %s",
		    feed->reader->name,
		    metadata_of(feed)->snapshots
			    ? "send perf SIGUSR2 to take a snapshot, or record with -Se"
			    : "see that the program ran under `perf record -e intel_pt//u`, and "
			      "inside any filter");
}

int feed_read(struct feed *feed, GError **error)
{
	const struct intake *input = &feed->reader->container.input;
	uint64_t byte_limit = input->map ? UINT64_MAX : input->offset + BATCH_PIPE_BYTES;
	size_t event_limit = (size_t)feed->events->len + BATCH_EVENTS;
	struct item item;
	int status;

	if (feed->read_all)
		return 0;
	while ((status = reader_next(feed->reader, &item, error)) > 0) {
		add_item(feed, &item);
		if (item.kind == ITEM_ROUND &&
		    (input->offset >= byte_limit || feed->events->len >= event_limit))
			return 1;
	}
	feed->read_all = true;
	return !status && check_has_trace(feed, error) ? 1 : -1;
}

static int compare_times(const void *a, const void *b)
{
	return COMPARE(((const struct sideband *)a)->time, ((const struct sideband *)b)->time);
}

static void apply_events(struct feed *feed, uint64_t until)
{
	guint count = 0;

	/* This sort is stable. */
	g_array_sort(feed->events, compare_times);
	for (; count < feed->events->len; count++) {
		const struct sideband *event = &g_array_index(feed->events, struct sideband, count);

		if (event->time > until)
			break;
		timeline_add(feed->timeline, event);
	}
	g_array_remove_range(feed->events, 0, count);
}

/* Lets the queues hand out the trace that came at least @age ends of a round ago. */
static void release(struct feed *feed, uint64_t age, size_t held_back)
{
	guint count = 0;

	for (; count < feed->arrivals->len; count++) {
		const struct arrival *arrival =
			&g_array_index(feed->arrivals, struct arrival, count);
		struct queue *queue = arrival->queue;

		if (arrival->round + age > feed->rounds)
			break;
		queue->released =
			MAX(queue->released,
			    MIN(arrival->end - MIN(arrival->end, held_back), queue_end(queue)));
	}
	g_array_remove_range(feed->arrivals, 0, count);
}

/* Whether a task with no EXIT record is alive. One that is not traced never gets one. */
static bool sees_exits(const struct feed *feed)
{
	return metadata_of(feed)->trace_event->enable_on_exec && !feed->reader->lost_records;
}

static bool workload_is_alive(const struct feed *feed)
{
	return sees_exits(feed) &&
	       timeline_workload_is_alive(feed->timeline, misses_children(metadata_of(feed)));
}

/* perf ends when its command does, or when it is told to, and waits for nobody else. */
static bool is_outlived(const struct feed *feed)
{
	if (misses_children(metadata_of(feed)))
		return workload_is_alive(feed);
	return sees_exits(feed) && timeline_has_live_process(feed->timeline);
}

/* The pipe format states no size, so only its contents show that it was cut between records. */
static const char *find_flaw(const struct feed *feed)
{
	const struct container *container = &feed->reader->container;

	if (container->flaw || !container->pipe_format)
		return container->flaw;
	if (feed->in_round)
		return "the recording ends before perf had emptied its buffers";
	if (workload_is_alive(feed))
		return "the recording ends before the program did";
	return NULL;
}

/*
 * How much of a queue can be trusted when the recording breaks off. A buffer's side band is there
 * up to its last mark. But in an unfinished round, a task that comes from another CPU may have
 * changed its code there in records that are missing.
 */
static uint64_t trusted_end(const struct feed *feed, const struct queue *queue)
{
	uint64_t until = TIME_END;

	if (!queue->marks->len)
		return queue->released;
	if (feed->in_round && queue->source.cpu >= 0)
		until = timeline_next_arrival(feed->timeline, queue->source.cpu,
					      feed->round_latest);
	return queue_written_by(queue, until);
}

static void finish_early(struct feed *feed, const char *flaw)
{
	const struct container *container = &feed->reader->container;
	uint64_t unused = 0;

	release(feed, 1, 0);
	for (guint i = 0; i < feed->queues->len; i++) {
		struct queue *queue = feed->queues->pdata[i];

		/* No record of a snapshot's buffer tells how far it was filled. */
		queue_finish(queue, overwrites(feed) && !feed->in_round ? UINT64_MAX
									: trusted_end(feed, queue));
		unused += MIN(queue_end(queue) - MIN(queue->released, queue_end(queue)),
			      queue->bytes);
	}
	if (container->input.stopped) {
		feed->watch |= WATCH_INTERRUPTED;
		loss_add(&feed->loss, LOSS_CUT_FILE, unused > 0, unused);
		return;
	}
	loss_add(&feed->loss, LOSS_CUT_FILE, 1, unused);
	warning_emit(&feed->warnings,
		     "%s: offset 0x%" PRIx64 ": truncated or damaged: %s; only what comes before "
		     "is used",
		     container->input.name, container->record_offset, flaw);
}

static void finish(struct feed *feed)
{
	const struct reader *reader = feed->reader;
	const char *flaw = find_flaw(feed);

	if (flaw || reader->container.input.stopped) {
		finish_early(feed, flaw);
	} else {
		for (guint i = 0; i < feed->queues->len; i++)
			queue_finish(feed->queues->pdata[i], UINT64_MAX);
		feed->watch |= is_outlived(feed) ? WATCH_OUTLIVED : 0;
	}

	if (reader->lacks_features) {
		loss_add(&feed->loss, LOSS_CUT_FILE, !flaw, 0);
		warning_emit(
			&feed->warnings,
			"%s: the sections after the trace are truncated or damaged, so build ids "
			"and the CPU's model may be unknown",
			reader->name);
	}
	if (reader->lacks_mappings)
		warning_emit(
			&feed->warnings,
			"%s: perf ran out of time reading some process's mappings; record with a "
			"larger --proc-map-timeout",
			reader->name);
	loss_add(&feed->loss, LOSS_SIDEBAND, reader->lost_records, 0);
}

void feed_advance(struct feed *feed)
{
	for (guint i = 0; i < feed->queues->len; i++) {
		const struct queue *queue = feed->queues->pdata[i];

		timeline_forget(feed->timeline, queue->source.cpu, queue_earliest_time(queue));
	}
	apply_events(feed, feed->read_all ? TIME_END : feed->settled);
	/* Only the next chunk shows how much of a chunk is padding. */
	release(feed, ROUNDS_HELD + 1, PADDING_MAX);
	if (feed->read_all)
		finish(feed);
	feed->next_queue = 0;
}

struct slice *feed_next_slice(struct feed *feed)
{
	for (; feed->next_queue < feed->queues->len; feed->next_queue++) {
		struct slice *slice =
			queue_next_slice(feed->queues->pdata[feed->next_queue], &feed->loss);

		if (slice) {
			slice->index = feed->next_index++;
			return slice;
		}
	}
	return NULL;
}

const struct trace_config *feed_config(const struct feed *feed)
{
	return &metadata_of(feed)->config;
}

const struct timeline *feed_timeline(const struct feed *feed)
{
	return feed->timeline;
}

const struct reader *feed_reader(const struct feed *feed)
{
	return feed->reader;
}

const GPtrArray *feed_files(const struct feed *feed)
{
	return timeline_files(feed->timeline);
}

void feed_totals(const struct feed *feed, struct feed_totals *totals)
{
	*totals = (struct feed_totals){
		.trace_bytes = trace_bytes(feed),
		.expected_bytes = feed->reader->size,
		.loss = feed->loss,
		.watch = feed->watch,
		.identity = feed->reader->digest,
	};
	/* A window begins where it can be decoded: what precedes that is as unwatched as the rest.
	 */
	if (overwrites(feed) && feed->next_index) {
		totals->trace_bytes -= totals->loss.by_cause[LOSS_NO_PSB].bytes;
		totals->loss.by_cause[LOSS_NO_PSB].bytes =
			totals->loss.by_cause[LOSS_NO_PSB].events = 0;
	}
	if (feed->read_all && totals->expected_bytes)
		totals->expected_bytes = totals->trace_bytes;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The meaning of each type of perf record. item_parse(), at the end, lists the types. */
#include "perfdata/records.h"

#include "base/util.h"
#include "perfdata/tracepoint.h"

/* Far above any real offset, and low enough for sums of them not to wrap. */
#define TRACE_OFFSET_MAX ((uint64_t)1 << 60)

#define DELETED_SUFFIX " (deleted)"
#define MISC_DROPPED_BY_BPF (1 << 15) /* newer than some libperf headers */

void sideband_clear(struct sideband *event)
{
	if (event->kind == SIDEBAND_MAP)
		g_free(event->map);
	else if (event->kind == SIDEBAND_EXEC || event->kind == SIDEBAND_RENAME)
		g_free(event->comm);
}

static enum parse_result sideband_item(struct item *item, enum sideband_kind kind, int32_t pid,
				       int32_t tid)
{
	item->kind = ITEM_SIDEBAND;
	item->sideband = (struct sideband){ item->time, kind, item->source.cpu, pid, tid, { 0 } };
	return PARSE_ITEM;
}

static struct map_record *new_map(const struct perf_record_mmap2 *mmap, const char *path)
{
	bool deleted = g_str_has_suffix(path, DELETED_SUFFIX), vdso = !strcmp(path, "[vdso]");
	struct map_record *map;
	size_t length;

	/* The kernel gives both of its vdsos one name; perf's name for the other is this. */
	if (vdso && mmap->start <= UINT32_MAX)
		path = "[vdso32]";
	length = strlen(path) - (deleted ? strlen(DELETED_SUFFIX) : 0);
	map = g_malloc0(sizeof(*map) + length + 1);
	map->start = mmap->start;
	map->end = saturating_add(mmap->start, mmap->len);
	map->file_offset = vdso ? 0 : mmap->pgoff;
	map->deleted = deleted;
	memcpy(map->path, path, length);
	return map;
}

static void identify_map(const struct metadata *metadata, const struct perf_record_mmap2 *mmap,
			 const char *recorded_path, struct map_record *map)
{
	const struct build_id *listed =
		g_hash_table_lookup(metadata->build_ids, map->deleted ? recorded_path : map->path);

	if (!(mmap->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		map->inode = mmap->ino;
		map->generation = mmap->ino_generation;
	} else if (mmap->build_id_size) {
		map->own_build_id = true;
		map->build_id.size = MIN(mmap->build_id_size, BUILD_ID_MAX);
		memcpy(map->build_id.bytes, mmap->build_id, map->build_id.size);
	}
	if (listed && !map->own_build_id)
		map->build_id = *listed;
}

static enum parse_result parse_map(struct reader *reader, struct record *record,
				   const struct sample *sample, struct item *item)
{
	size_t size = record->header.type == PERF_RECORD_MMAP2
			      ? offsetof(struct perf_record_mmap2, filename)
			      : offsetof(struct perf_record_mmap, filename);
	struct perf_record_mmap2 mmap; /* begins like the older record */
	const char *path;

	memset(&mmap, 0, offsetof(struct perf_record_mmap2, filename));
	path = record_read(record, &mmap, size) ? cursor_string(&record->bytes) : NULL;
	if (!path)
		return PARSE_DAMAGED;
	if (mmap.header.misc & PERF_RECORD_MISC_PROC_MAP_PARSE_TIMEOUT)
		reader->lacks_mappings = true;
	if ((mmap.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    mmap.header.misc & PERF_RECORD_MISC_MMAP_DATA || !mmap.len || mmap.start == UINT64_MAX)
		return PARSE_IGNORED;
	reader->begins_with_mappings |= sample->synthetic;
	sideband_item(item, SIDEBAND_MAP, mmap.pid, mmap.tid);
	item->sideband.map = new_map(&mmap, path);
	identify_map(&reader->metadata, &mmap, path, item->sideband.map);
	/* On overlayfs, /proc and the kernel's records may give one file different inodes. */
	if (sample->synthetic)
		item->sideband.map->inode = item->sideband.map->generation = 0;
	return PARSE_ITEM;
}

static enum parse_result parse_comm(struct record *record, struct item *item)
{
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct perf_record_comm comm;
	const char *name;

	if (!record_read(record, &comm, offsetof(struct perf_record_comm, comm)))
		return PARSE_DAMAGED;
	name = cursor_string(&record->bytes);
	if (!name)
		return PARSE_DAMAGED;
	sideband_item(item, exec ? SIDEBAND_EXEC : SIDEBAND_RENAME, comm.pid, comm.tid);
	item->sideband.comm = g_strdup(name);
	return PARSE_ITEM;
}

static enum parse_result parse_task(struct record *record, const struct sample *sample,
				    struct item *item)
{
	bool found = sample->synthetic || record->header.misc & PERF_RECORD_MISC_FORK_EXEC;
	struct perf_record_fork task;

	if (!record_read(record, &task, sizeof(task)))
		return PARSE_DAMAGED;
	if (task.header.type == PERF_RECORD_EXIT)
		return sideband_item(item, SIDEBAND_EXIT, task.pid, task.tid);
	sideband_item(item, found ? SIDEBAND_FOUND : SIDEBAND_FORK, task.pid, task.tid);
	item->sideband.parent.pid = task.ppid;
	item->sideband.parent.tid = task.ptid;
	return PARSE_ITEM;
}

static enum parse_result parse_start(struct record *record, struct item *item)
{
	struct perf_record_itrace_start start;

	if (!record_read(record, &start, sizeof(start)))
		return PARSE_DAMAGED;
	return sideband_item(item, SIDEBAND_SWITCH_IN, start.pid, start.tid);
}

static struct record_buffer *buffer_of(struct reader *reader, const struct item *item)
{
	guint slot = item->source.cpu + 1;

	if (slot >= reader->buffers->len)
		g_array_set_size(reader->buffers, slot + 1);
	return &g_array_index(reader->buffers, struct record_buffer, slot);
}

static enum parse_result lost_item(struct reader *reader, uint64_t count, uint64_t since,
				   struct item *item)
{
	struct record_buffer *buffer = buffer_of(reader, item);

	buffer->dropped = saturating_add(buffer->dropped, count);
	reader->lost_records = saturating_add(reader->lost_records, count);
	item->time = since;
	return sideband_item(item, SIDEBAND_LOST, -1, -1);
}

static enum parse_result parse_lost(struct reader *reader, struct record *record, uint64_t since,
				    struct item *item)
{
	struct perf_record_lost lost;

	if (!record_read(record, &lost, sizeof(lost)))
		return PARSE_DAMAGED;
	return lost_item(reader, lost.lost, since, item);
}

static enum parse_result parse_progress(struct record *record, struct item *item)
{
	struct perf_record_aux aux;

	if (!record_read(record, &aux, sizeof(aux)))
		return PARSE_DAMAGED;
	/* In a buffer that is overwritten, offset and size are no range of bytes. */
	if (aux.flags & PERF_AUX_FLAG_OVERWRITE)
		return PARSE_IGNORED;
	if (aux.aux_offset > TRACE_OFFSET_MAX || aux.aux_size > TRACE_OFFSET_MAX)
		return PARSE_DAMAGED;
	item->kind = ITEM_PROGRESS;
	item->progress.offset = aux.aux_offset + aux.aux_size;
	item->progress.gap = aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL);
	return PARSE_ITEM;
}

static uint64_t tsc_at(const struct trace_config *config, uint64_t time)
{
	if (!config->timed)
		return 0;
	return ((unsigned __int128)(time - config->time_zero) << config->time_shift) /
	       config->time_mult;
}

static enum parse_result parse_sample(struct reader *reader, struct record *record,
				      const struct sample *sample, struct item *item)
{
	const struct metadata *metadata = &reader->metadata;
	int32_t tid;

	if (sample->aux.size) {
		item->kind = ITEM_CHUNK;
		item->chunk = (struct trace_chunk){
			.bytes = container_keep(&reader->container, record, sample->aux),
			.reference = sample->has_time ? tsc_at(&metadata->config, sample->time) : 0,
		};
		return PARSE_ITEM;
	}
	if (metadata->switches != SWITCHES_TRACEPOINT ||
	    sample->attr->type != PERF_TYPE_TRACEPOINT ||
	    sample->attr->config != sched_switch_id(metadata->sched_switch))
		return PARSE_IGNORED;
	if (!sched_switch_next(metadata->sched_switch, sample->raw, &tid))
		return PARSE_DAMAGED;
	return sideband_item(item, SIDEBAND_SWITCH_IN, -1, tid);
}

static enum parse_result parse_chunk(struct record *record, struct item *item)
{
	struct perf_record_auxtrace chunk;

	if (!record_read(record, &chunk, sizeof(chunk)) || chunk.offset > TRACE_OFFSET_MAX ||
	    (chunk.cpu >= CPUS_MAX && chunk.cpu != UINT32_MAX))
		return PARSE_DAMAGED;
	item->kind = ITEM_CHUNK;
	item->source = (struct trace_source){ chunk.cpu, chunk.tid };
	item->chunk = (struct trace_chunk){ record->payload, chunk.offset, chunk.reference };
	record->payload.owner = NULL;
	return PARSE_ITEM;
}

static bool find_source(const struct reader *reader, const struct sample *sample,
			struct trace_source *source)
{
	const struct event_id *id = sample->source;
	bool indexed = id && id->has_target;

	source->tid = indexed ? id->tid : sample->tid;
	source->cpu = indexed && sample->cpu < 0 ? id->cpu : sample->cpu;
	if (sample->synthetic || !reader->metadata.per_cpu)
		source->cpu = -1;
	return source->cpu >= -1 && source->cpu < CPUS_MAX;
}

/* Dates the item, and returns the time of the record before it in the same buffer. */
static uint64_t set_time(struct reader *reader, const struct sample *sample, struct item *item)
{
	uint64_t *last = &buffer_of(reader, item)->time, before = *last;

	if (sample->synthetic)
		return before;

	item->has_time = sample->has_time || !reader->metadata.config.has_times;
	if (item->has_time)
		*last = reader->metadata.config.has_times ? sample->time : reader->records;
	item->time = *last;
	return before;
}

/*
 * The kernel writes LOST only in front of the next record that fits, so a buffer that is full to
 * the end has none. From 6.1 on, perf ends with each event's own count, in a LOST_SAMPLES record
 * that names no task and no time. Others of that type are about samples alone.
 */
static enum parse_result parse_lost_tally(struct reader *reader, struct record *record,
					  struct item *item)
{
	struct perf_record_lost_samples lost;
	struct record_buffer *buffer;
	struct sample sample;

	if (!events_read_trailer(&reader->metadata.events, record->bytes, &sample) ||
	    !record_read(record, &lost, sizeof(lost)))
		return PARSE_DAMAGED;
	if (sample.time || sample.tid > 0 || lost.header.misc & MISC_DROPPED_BY_BPF)
		return PARSE_IGNORED;
	/* Only the event's id tells the CPU. */
	sample.cpu = -1;
	sample.synthetic = false;
	if (!find_source(reader, &sample, &item->source))
		return PARSE_DAMAGED;
	buffer = buffer_of(reader, item);
	buffer->tallied = saturating_add(buffer->tallied, lost.lost);
	if (buffer->tallied <= buffer->dropped)
		return PARSE_IGNORED;
	return lost_item(reader, buffer->tallied - buffer->dropped, buffer->time, item);
}

static enum parse_result parse_kernel_record(struct reader *reader, struct record *record,
					     struct item *item)
{
	const struct event_table *events = &reader->metadata.events;
	bool out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	struct sample sample;
	uint64_t before;

	if (!(record->header.type == PERF_RECORD_SAMPLE
		      ? events_read_sample(events, record->bytes, &sample)
		      : events_read_trailer(events, record->bytes, &sample)) ||
	    !find_source(reader, &sample, &item->source))
		return PARSE_DAMAGED;
	/* Each file of a series restates what the files before it have told in order. */
	if (sample.synthetic && reader->files > 1)
		return PARSE_IGNORED;
	before = set_time(reader, &sample, item);

	switch (record->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return parse_map(reader, record, &sample, item);
	case PERF_RECORD_COMM:
		return parse_comm(record, item);
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		return parse_task(record, &sample, item);
	case PERF_RECORD_ITRACE_START:
		return parse_start(record, item);
	case PERF_RECORD_LOST:
		return parse_lost(reader, record, before, item);
	case PERF_RECORD_AUX:
		return parse_progress(record, item);
	case PERF_RECORD_SAMPLE:
		return parse_sample(reader, record, &sample, item);
	default:
		return sideband_item(item, out ? SIDEBAND_SWITCH_OUT : SIDEBAND_SWITCH_IN,
				     sample.pid, sample.tid);
	}
}

enum parse_result item_parse(struct reader *reader, struct record *record, struct item *item)
{
	*item = (struct item){ 0 };
	switch (record->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
	case PERF_RECORD_ITRACE_START:
	case PERF_RECORD_LOST:
	case PERF_RECORD_AUX:
	case PERF_RECORD_SAMPLE:
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return parse_kernel_record(reader, record, item);
	case PERF_RECORD_LOST_SAMPLES:
		return parse_lost_tally(reader, record, item);
	case PERF_RECORD_AUXTRACE:
		return parse_chunk(record, item);
	case PERF_RECORD_FINISHED_ROUND:
		item->kind = ITEM_ROUND;
		return PARSE_ITEM;
	default:
		return metadata_read_record(&reader->metadata, record) ? PARSE_IGNORED
								       : PARSE_DAMAGED;
	}
}

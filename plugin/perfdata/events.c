// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/events.h"

#include <perf/event.h>

#define EVENTS_MAX 65536
#define BRANCH_COUNTERS (1U << 19) /* in branch_sample_type, from Linux 6.8 */

#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

void events_init(struct event_table *events)
{
	events->attrs = g_ptr_array_new_with_free_func(g_free);
	events->ids = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

void events_clear(struct event_table *events)
{
	g_ptr_array_unref(events->attrs);
	g_hash_table_unref(events->ids);
}

bool events_add(struct event_table *events, struct cursor attr, struct cursor ids)
{
	struct perf_event_attr *copy;
	struct event_id entry = { 0 };

	if (attr.size < PERF_ATTR_SIZE_VER0 || events->attrs->len == EVENTS_MAX)
		return false;
	entry.attr = copy = g_new0(struct perf_event_attr, 1);
	memcpy(copy, attr.data, MIN(attr.size, sizeof(*copy)));
	g_ptr_array_add(events->attrs, copy);
	while (cursor_u64(&ids, &entry.id)) {
		struct event_id *added = g_memdup2(&entry, sizeof(entry));

		g_hash_table_add(events->ids, added);
		events->by_low_bits[entry.id % G_N_ELEMENTS(events->by_low_bits)] = added;
	}
	return true;
}

bool events_read_index(struct event_table *events, struct cursor body)
{
	uint64_t count;

	if (!cursor_u64(&body, &count))
		return false;
	while (count--) {
		struct id_index_entry entry;
		struct event_id *id;

		if (!cursor_read(&body, &entry, sizeof(entry)))
			return false;
		id = g_hash_table_lookup(events->ids, &entry.id);
		if (id) {
			id->has_target = true;
			id->cpu = entry.cpu;
			id->tid = entry.tid;
		}
	}
	return true;
}

const struct perf_event_attr *events_find(const struct event_table *events, uint64_t type)
{
	for (guint i = 0; i < events->attrs->len; i++) {
		const struct perf_event_attr *attr = events->attrs->pdata[i];

		if (attr->type == type)
			return attr;
	}
	return NULL;
}

/* Finds the event by the identifier at @offset. Without identifiers, all share one layout. */
static inline bool identify(const struct event_table *events, struct cursor body, size_t offset,
			    struct sample *sample)
{
	uint64_t id;

	if (!events->attrs->len)
		return false;
	/* Member by member, since gcc clears the whole with a string instruction that is slow to
	 * start. */
	sample->attr = events->attrs->pdata[0];
	sample->source = NULL;
	sample->synthetic = sample->has_time = false;
	sample->time = 0;
	sample->pid = sample->tid = sample->cpu = -1;
	sample->raw = sample->aux = (struct cursor){ 0 };
	if (!(sample->attr->sample_type & PERF_SAMPLE_IDENTIFIER))
		return true;
	if (!cursor_seek(&body, offset) || !cursor_u64(&body, &id))
		return false;
	sample->synthetic = !id;
	sample->source = events->by_low_bits[id % G_N_ELEMENTS(events->by_low_bits)];
	if (!sample->source || sample->source->id != id)
		sample->source = g_hash_table_lookup(events->ids, &id);
	if (sample->source)
		sample->attr = sample->source->attr;
	return true;
}

static bool skip_words(struct cursor *body, uint64_t count)
{
	return count <= UINT16_MAX && cursor_skip(body, count * 8);
}

/* Skips one word for each bit of @fields. */
static bool skip_fields(struct cursor *body, uint64_t fields)
{
	return !fields || skip_words(body, __builtin_popcountll(fields));
}

/* Reads the fields from TID to CPU, of those in @type. */
static inline __attribute__((always_inline)) bool read_origin(struct cursor *body, uint64_t type,
							      struct sample *sample)
{
	sample->has_time = type & PERF_SAMPLE_TIME;
	return (!(type & PERF_SAMPLE_TID) ||
		(cursor_read(body, &sample->pid, 4) && cursor_read(body, &sample->tid, 4))) &&
	       (!sample->has_time || cursor_u64(body, &sample->time)) &&
	       skip_fields(body,
			   type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)) &&
	       (!(type & PERF_SAMPLE_CPU) ||
		(cursor_read(body, &sample->cpu, 4) && cursor_skip(body, 4)));
}

bool events_read_trailer(const struct event_table *events, struct cursor body,
			 struct sample *sample)
{
	uint64_t type;
	size_t size = 0;

	if (!identify(events, body, body.size - 8, sample))
		return false;
	type = sample->attr->sample_id_all ? sample->attr->sample_type & TRAILER_FIELDS : 0;
	for (uint64_t fields = type; fields; fields &= fields - 1)
		size += 8;
	if (size > cursor_left(&body) || !cursor_seek(&body, body.size - size) ||
	    !read_origin(&body, type, sample))
		return false;
	if (sample->has_time)
		sample->synthetic = !sample->time;
	return true;
}

static bool skip_counters(struct cursor *body, uint64_t format)
{
	uint64_t count = 1;
	int each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));

	return (!(format & PERF_FORMAT_GROUP) || cursor_u64(body, &count)) &&
	       skip_fields(body, format & (PERF_FORMAT_TOTAL_TIME_ENABLED |
					   PERF_FORMAT_TOTAL_TIME_RUNNING)) &&
	       count <= UINT16_MAX && skip_words(body, count * each);
}

static bool skip_callchain(struct cursor *body)
{
	uint64_t count;

	return cursor_u64(body, &count) && skip_words(body, count);
}

static bool skip_branches(struct cursor *body, uint64_t type)
{
	uint64_t count;

	return cursor_u64(body, &count) && skip_fields(body, type & PERF_SAMPLE_BRANCH_HW_INDEX) &&
	       count <= UINT16_MAX && skip_words(body, count * (type & BRANCH_COUNTERS ? 4 : 3));
}

static bool skip_registers(struct cursor *body, uint64_t mask)
{
	uint64_t abi;

	return cursor_u64(body, &abi) && (!abi || skip_fields(body, mask));
}

static bool skip_stack(struct cursor *body)
{
	uint64_t size;

	return cursor_u64(body, &size) &&
	       (!size || (cursor_skip(body, size) && skip_words(body, 1)));
}

static bool read_raw(struct cursor *body, struct sample *sample)
{
	const struct perf_event_attr *attr = sample->attr;
	uint64_t type = attr->sample_type;
	uint32_t size;

	return skip_fields(body, type & PERF_SAMPLE_PERIOD) &&
	       (!(type & PERF_SAMPLE_READ) || skip_counters(body, attr->read_format)) &&
	       (!(type & PERF_SAMPLE_CALLCHAIN) || skip_callchain(body)) &&
	       (!(type & PERF_SAMPLE_RAW) ||
		(cursor_u32(body, &size) && cursor_take(body, size, &sample->raw)));
}

static bool read_aux(struct cursor *body, struct sample *sample)
{
	const struct perf_event_attr *attr = sample->attr;
	uint64_t type = attr->sample_type, size;

	return (!(type & PERF_SAMPLE_BRANCH_STACK) ||
		skip_branches(body, attr->branch_sample_type)) &&
	       (!(type & PERF_SAMPLE_REGS_USER) || skip_registers(body, attr->sample_regs_user)) &&
	       (!(type & PERF_SAMPLE_STACK_USER) || skip_stack(body)) &&
	       skip_words(body, !!(type & PERF_SAMPLE_WEIGHT_TYPE)) &&
	       skip_fields(body, type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION)) &&
	       (!(type & PERF_SAMPLE_REGS_INTR) || skip_registers(body, attr->sample_regs_intr)) &&
	       skip_fields(body,
			   type & (PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
				   PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE)) &&
	       cursor_u64(body, &size) && cursor_take(body, size, &sample->aux);
}

bool events_read_sample(const struct event_table *events, struct cursor body, struct sample *sample)
{
	uint64_t type;

	if (!identify(events, body, body.offset, sample))
		return false;
	type = sample->attr->sample_type;
	return skip_fields(&body, type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)) &&
	       read_origin(&body, type, sample) && read_raw(&body, sample) &&
	       (!(type & PERF_SAMPLE_AUX) || read_aux(&body, sample));
}

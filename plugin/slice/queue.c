// SPDX-License-Identifier: GPL-2.0-only
#include "slice/queue.h"

#include "base/util.h"
#include "slice/overlap.h"

#define SLICE_TARGET ((uint64_t)256 << 10)

/* A stretch of the stream that has no gap. */
struct run {
	uint64_t end;
	bool open; /* more of it may come */
};

struct queue *queue_new(struct trace_source source, struct evictor *evictor)
{
	struct queue *queue = g_new0(struct queue, 1);

	queue->source = source;
	queue->marks = g_array_new(FALSE, FALSE, sizeof(struct time_mark));
	queue->gaps = g_sequence_new(g_free);
	queue->last_gap = UINT64_MAX;
	stream_init(&queue->stream, evictor);
	return queue;
}

void queue_free(struct queue *queue)
{
	stream_clear(&queue->stream);
	g_array_unref(queue->marks);
	g_sequence_free(queue->gaps);
	g_free(queue);
}

uint64_t queue_end(const struct queue *queue)
{
	const struct trace_chunk *last = stream_last(&queue->stream);

	return last ? chunk_end(last) : 0;
}

static int compare_offsets(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool insert_gap(struct queue *queue, uint64_t offset)
{
	if (offset == queue->last_gap ||
	    g_sequence_lookup(queue->gaps, &offset, compare_offsets, NULL))
		return false;
	g_sequence_insert_sorted(queue->gaps, g_memdup2(&offset, sizeof(offset)), compare_offsets,
				 NULL);
	queue->last_gap = offset;
	return true;
}

void queue_add_gap(struct queue *queue, uint64_t offset, struct loss *loss)
{
	loss_add(loss, LOSS_TRUNCATED, insert_gap(queue, offset), 0);
}

/* Drops the last chunk's padding, if it looks as if the chunk really ended at @end. */
static void trim_padding(struct queue *queue, uint64_t end)
{
	struct trace_chunk *last = stream_last(&queue->stream);

	if (!last || end <= last->offset || end > chunk_end(last) ||
	    chunk_end(last) - end > PADDING_MAX)
		return;
	queue->bytes -= chunk_end(last) - end;
	last->bytes.size = end - last->offset;
}

static void append(struct queue *queue, const struct trace_chunk *chunk)
{
	queue->bytes += chunk->bytes.size;
	stream_append(&queue->stream, chunk);
}

void queue_add_chunk(struct queue *queue, struct trace_chunk *chunk, struct loss *loss)
{
	uint64_t end;

	trim_padding(queue, chunk->offset);
	end = queue_end(queue);
	if (!end) {
		queue->began_late = chunk->offset;
	} else if (chunk->offset > end) {
		queue_add_gap(queue, end, loss);
	} else if (chunk->offset < end) {
		/* Only damage does this. The offsets that are taken must not count twice. */
		size_t repeated = MIN(chunk->bytes.size, end - chunk->offset);

		extent_drop_front(&chunk->bytes, repeated);
		chunk->offset = end;
		queue->restarts = false;
		queue_add_gap(queue, end, loss);
	}
	append(queue, chunk);
}

void queue_add_snapshot(struct queue *queue, struct trace_chunk *chunk, bool is_sample)
{
	uint64_t end = queue_end(queue), padding = queue->source_end - chunk->offset;

	queue->source_end = chunk_end(chunk);
	/* Until the buffer wraps, perf copies only what is new. */
	if (end && !is_sample && padding <= PADDING_MAX) {
		trim_padding(queue, end - padding);
	} else if (end && overlap_remove(&queue->stream, MAX(queue->run_start, queue->cut),
					 &chunk->bytes)) {
		queue->bytes -= end - queue_end(queue);
	} else if (end) {
		insert_gap(queue, end);
		queue->run_start = end;
	}
	chunk->offset = queue_end(queue);
	append(queue, chunk);
}

static struct time_mark *mark_at(const struct queue *queue, size_t index)
{
	return &g_array_index(queue->marks, struct time_mark, index);
}

void queue_add_mark(struct queue *queue, uint64_t offset, uint64_t time)
{
	const struct time_mark *last =
		queue->marks->len ? mark_at(queue, queue->marks->len - 1) : NULL;
	struct time_mark mark = { offset, time };

	if (!last || (mark.offset >= last->offset && time >= last->time))
		g_array_append_val(queue->marks, mark);
	queue->lacks_mark = false;
}

static size_t count_marks_before(const struct queue *queue, uint64_t offset)
{
	return PARTITION_POINT(i, queue->marks->len, (uint64_t)mark_at(queue, i)->offset < offset);
}

uint64_t queue_written_by(const struct queue *queue, uint64_t time)
{
	size_t count = queue->marks->len;

	while (count && mark_at(queue, count - 1)->time > time)
		count--;
	return count ? mark_at(queue, count - 1)->offset : 0;
}

uint64_t queue_earliest_time(const struct queue *queue)
{
	size_t before = count_marks_before(queue, queue->cut);

	return before ? mark_at(queue, before - 1)->time : 0;
}

void queue_finish(struct queue *queue, uint64_t limit)
{
	trim_padding(queue, queue_written_by(queue, UINT64_MAX));
	queue->released = MAX(MIN(queue_end(queue), limit), queue->released);
	queue->complete = true;
}

/* Moves @cut on to the next bytes, and returns the run that they begin. */
static struct run next_run(struct queue *queue)
{
	const struct trace_chunk *chunk = stream_chunk(&queue->stream, queue->cut);
	struct run run = { MIN(queue->released, queue_end(queue)), !queue->complete };

	if (chunk && chunk->offset > queue->cut)
		queue->cut = chunk->offset;
	while (!g_sequence_is_empty(queue->gaps)) {
		GSequenceIter *first = g_sequence_get_begin_iter(queue->gaps);
		uint64_t gap = *(const uint64_t *)g_sequence_get(first);

		if (gap > queue->cut)
			return gap <= run.end ? (struct run){ gap, false } : run;
		g_sequence_remove(first);
	}
	return run;
}

static void advance(struct queue *queue, uint64_t offset, bool at_psb)
{
	size_t passed = count_marks_before(queue, offset);

	queue->cut = offset;
	queue->at_psb = at_psb;
	queue->overlong = false;
	stream_drop(&queue->stream, offset);
	if (passed > queue->marks->len / 2 + 1)
		g_array_remove_range(queue->marks, 0, passed - 1);
}

/* Moves on to @offset, and tallies what cannot be decoded for want of a PSB. */
static void pass_over(struct queue *queue, uint64_t offset, bool at_psb, struct loss *loss)
{
	uint64_t lost = 0;

	/* In steps, since trace that spans chunks is copied. */
	for (uint64_t from = queue->cut, to; from < offset; from = to) {
		struct extent bytes;

		to = MIN(offset, from + SLICE_TARGET);
		if (lost) {
			stream_evict(&queue->stream, from, to);
			lost += to - from;
			continue;
		}
		bytes = stream_bytes(&queue->stream, from, to);
		lost = psb_lost_before(bytes.data, bytes.size);
		g_bytes_unref(bytes.owner);
	}
	loss_add(loss, LOSS_NO_PSB, lost > 0, lost);
	advance(queue, offset, at_psb);
}

/* Whether what a search found at @offset would be the same with more of the run. */
static bool is_settled(struct run run, uint64_t offset)
{
	return !run.open || offset + SLICE_LOOKAHEAD <= run.end;
}

/* Where the slice that begins at @cut ends: in place if it can be, else after one period. */
static uint64_t choose_end(const struct queue *queue, struct run run)
{
	const struct stream *stream = &queue->stream;
	uint64_t from = queue->cut + PSB_SIZE, target = queue->cut + SLICE_TARGET;
	uint64_t room = MIN(chunk_end(stream_chunk(stream, queue->cut)), run.end), end;
	bool ends_here = room == run.end && !run.open;

	if (!ends_here)
		room -= MIN(room, SLICE_LOOKAHEAD - PSB_SIZE);
	end = stream_first_psb(stream, target, room);
	if ((end < room || ends_here) && end - queue->cut <= PSB_PERIOD_MAX)
		return end;
	room = MIN(room, target + PSB_SIZE);
	end = stream_last_psb(stream, from, room);
	/* Its pattern may go on past @room. */
	return stream_first_psb(stream, end < room ? end : from, run.end);
}

static void copy_marks(const struct queue *queue, struct slice *slice)
{
	size_t first = count_marks_before(queue, queue->cut + 1);
	size_t end =
		MIN(count_marks_before(queue, queue->cut + slice->size) + 1, queue->marks->len);

	first -= first > 0;
	slice->mark_count = end - first;
	slice->marks = g_new(struct time_mark, slice->mark_count);
	for (size_t i = 0; i < slice->mark_count; i++) {
		slice->marks[i] = *mark_at(queue, first + i);
		slice->marks[i].offset -= queue->cut;
	}
}

static struct slice *cut_slice(struct queue *queue, uint64_t end, struct run run)
{
	size_t lookahead = MIN(SLICE_LOOKAHEAD, run.end - end);
	struct extent bytes = stream_bytes(&queue->stream, queue->cut, end + lookahead);
	struct slice *slice = g_new(struct slice, 1);

	*slice = (struct slice){
		.data = bytes.data,
		.size = end - queue->cut,
		.lookahead = lookahead,
		.lacks_psb = !queue->at_psb,
		.cpu = queue->source.cpu,
		.tid = queue->source.tid,
		.reference = stream_chunk(&queue->stream, queue->cut)->reference,
		.owner = bytes.owner,
	};
	copy_marks(queue, slice);
	advance(queue, end, end < run.end);
	return slice;
}

struct slice *queue_next_slice(struct queue *queue, struct loss *loss)
{
	for (struct run run = next_run(queue); queue->cut < run.end; run = next_run(queue)) {
		uint64_t end = queue->at_psb
				       ? choose_end(queue, run)
				       : stream_first_psb(&queue->stream, queue->cut, run.end);
		bool too_long = end - queue->cut > PSB_PERIOD_MAX;

		if (!is_settled(run, end)) {
			if (too_long) {
				pass_over(queue, end - SLICE_LOOKAHEAD, false, loss);
				queue->overlong = true;
			}
			return NULL;
		}
		if (!too_long &&
		    (queue->at_psb || (queue->restarts && end > queue->cut && !queue->overlong)))
			return cut_slice(queue, end, run);
		pass_over(queue, end, end < run.end, loss);
	}
	return NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Feeds queues a random stream in random pieces, and checks the slices against the stream. */
#include "base/append.h"
#include "slice/queue.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char psb[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82";

struct fixture {
	GRand *random;
	GString *trace;
	GArray *psbs;	 /* size_t; each is followed by its own offset */
	guint8 *covered; /* whether a slice has held the byte */
	guint8 *gaps;	 /* whether trace is missing before the byte */
	struct queue *queue;
	struct loss loss;
};

static size_t pick(struct fixture *f, size_t low, size_t high)
{
	return g_rand_int_range(f->random, low, high + 1);
}

static void set_up(struct fixture *f, uint32_t seed)
{
	size_t longest = seed % 3 ? 3000 : 60000, size = seed % 3 ? 30000 : 700000;

	*f = (struct fixture){ .random = g_rand_new_with_seed(seed),
			       .trace = g_string_new(NULL),
			       .psbs = g_array_new(FALSE, FALSE, sizeof(size_t)),
			       .queue = queue_new((struct trace_source){ 0 }, NULL) };
	while (f->trace->len < size) {
		size_t offset = f->trace->len;

		g_array_append_val(f->psbs, offset);
		append_bytes(f->trace, psb, PSB_SIZE);
		g_string_append_printf(f->trace, "%08zu", offset);
		for (size_t left = pick(f, 60, longest); left; left--)
			g_string_append_c(f->trace, left % 7 ? 0x40 + left % 61 : 0);
		/* A payload may end like the start of a PSB. */
		append_bytes(f->trace, psb, 2 * pick(f, 0, 3));
	}
	f->covered = g_malloc0(f->trace->len + 1);
	f->gaps = g_malloc0(f->trace->len + 1);
}

static void tear_down(struct fixture *f)
{
	g_rand_free(f->random);
	g_string_free(f->trace, TRUE);
	g_array_unref(f->psbs);
	g_free(f->covered);
	g_free(f->gaps);
	queue_free(f->queue);
}

static struct trace_chunk padded_chunk(const struct fixture *f, size_t from, size_t to)
{
	GString *bytes = g_string_new_len(f->trace->str + from, to - from);
	struct trace_chunk chunk = { .offset = from };

	append_padding(bytes, 8);
	chunk.bytes.owner = g_string_free_to_bytes(bytes);
	chunk.bytes.data = g_bytes_get_data(chunk.bytes.owner, &chunk.bytes.size);
	return chunk;
}

/* Returns where the slice lies in the stream. Compares all but its last @unsure bytes. */
static size_t check_bytes(struct fixture *f, const struct slice *slice, size_t unsure)
{
	size_t offset = strtoul((const char *)slice->data + PSB_SIZE, NULL, 10);
	size_t size = MIN(slice->size, slice->size + slice->lookahead - unsure);

	assert_memory_equal(slice->data, f->trace->str + offset,
			    slice->size + slice->lookahead - unsure);
	assert_null(memchr(f->covered + offset, 1, size));
	memset(f->covered + offset, 1, size);
	if (slice->lookahead)
		assert_memory_equal(slice->data + slice->size, psb, PSB_SIZE);
	return offset;
}

static void drain(struct fixture *f)
{
	for (struct slice *slice; (slice = queue_next_slice(f->queue, &f->loss));
	     slice_free(slice)) {
		size_t offset = check_bytes(f, slice, 0), end = offset + slice->size;

		assert_null(memchr(f->gaps + offset + 1, 1, slice->size + slice->lookahead - 1));
		if (slice->lookahead < SLICE_LOOKAHEAD)
			assert_true(f->gaps[end + slice->lookahead]);
		/* A mark's time is its offset in the stream. */
		for (size_t i = 0; i < slice->mark_count; i++)
			assert_int_equal(offset + slice->marks[i].offset, slice->marks[i].time);
		assert_true(slice->marks[0].offset <= 0);
	}
}

/* The end of a chunk. One that is followed by a gap does not lie in a PSB or its label. */
static size_t pick_end(struct fixture *f, size_t from, bool *gap)
{
	size_t to = from + pick(f, 1, pick(f, 0, 3) ? f->trace->len / 2 : 40);

	if (!pick(f, 0, 3))
		to = psb_find((void *)f->trace->str, f->trace->len, from + 5) - 4 + pick(f, 0, 24);
	to = CLAMP(to, from + 1, f->trace->len);
	*gap = f->trace->str[to - 1] >= 0x40 && !pick(f, 0, 3);
	return to;
}

static void check_chunks(uint32_t seed)
{
	struct fixture f;
	size_t next_psb = 0, lost = 0;
	bool gap, synchronised = false;

	set_up(&f, seed);
	f.gaps[f.trace->len] = 1;
	queue_add_mark(f.queue, 0, 0);
	for (size_t from = 0, to; from < f.trace->len; from = to) {
		struct trace_chunk chunk = padded_chunk(&f, from, to = pick_end(&f, from, &gap));

		queue_add_mark(f.queue, to, to);
		if (gap) {
			queue_add_gap(f.queue, to, &f.loss);
			f.gaps[to] = 1;
		}
		queue_add_chunk(f.queue, &chunk, &f.loss);
		/* As in a pipe. */
		if (seed % 2 && queue_end(f.queue) > PADDING_MAX) {
			f.queue->released =
				MAX(f.queue->released, queue_end(f.queue) - PADDING_MAX);
			drain(&f);
		}
	}
	queue_finish(f.queue, UINT64_MAX);
	drain(&f);

	for (size_t at = 0; at < f.trace->len; at++) {
		synchronised &= !f.gaps[at];
		if (next_psb < f.psbs->len && at == g_array_index(f.psbs, size_t, next_psb)) {
			synchronised = true;
			next_psb++;
		}
		assert_int_equal(f.covered[at], synchronised);
		/* A PAD just after a gap is no loss. */
		lost += !synchronised && (!f.gaps[at] || f.trace->str[at]);
	}
	assert_int_equal(f.queue->bytes, f.trace->len);
	assert_int_equal(f.loss.by_cause[LOSS_NO_PSB].bytes, lost);
	tear_down(&f);
}

static void check_snapshots(uint32_t seed)
{
	struct fixture f;
	size_t window, end = 0;
	g_autofree guint8 *seen = NULL;

	set_up(&f, seed);
	seen = g_malloc0(f.trace->len);
	window = f.trace->len / 4;
	while (end < f.trace->len) {
		struct trace_chunk chunk;
		size_t from, first;

		end += pick(&f, 0, window + window / 3);
		while (end < f.trace->len && (!end || f.trace->str[end - 1] < 0x40))
			end++;
		end = MIN(end, f.trace->len);
		from = end - MIN(end, window);
		chunk = padded_chunk(&f, from, end);
		queue_add_snapshot(f.queue, &chunk, true);
		first = psb_find((void *)f.trace->str, end, from);
		memset(seen + first, 1, end - first);
	}
	queue_finish(f.queue, UINT64_MAX);
	for (struct slice *slice; (slice = queue_next_slice(f.queue, &f.loss)); slice_free(slice))
		check_bytes(&f, slice, slice->lookahead < SLICE_LOOKAHEAD ? PADDING_MAX : 0);
	for (size_t at = 0; at + PADDING_MAX < f.trace->len; at++)
		if (seen[at] && !memchr(seen + at, 0, PADDING_MAX + 1))
			assert_true(f.covered[at]);
	tear_down(&f);
}

static void test_chunks_join_and_gaps_part(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 0; seed < 150; seed++)
		check_chunks(seed);
}

static void test_snapshots_count_once(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 0; seed < 100; seed++)
		check_snapshots(seed);
}

static void test_psb_is_found_at_any_alignment(G_GNUC_UNUSED void **state)
{
	for (size_t start = 0; start < 24; start++) {
		for (size_t pairs = 1; pairs < 14; pairs++) {
			size_t size = start + 2 * pairs;
			g_autofree uint8_t *data = g_malloc0(size);

			for (size_t i = 0; i < pairs; i++)
				memcpy(data + start + 2 * i, psb, 2);
			for (size_t from = 0; from <= size; from++)
				assert_int_equal(psb_find(data, size, from),
						 pairs >= 8 && from + PSB_SIZE <= size
							 ? size - PSB_SIZE
							 : size);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_psb_is_found_at_any_alignment),
		cmocka_unit_test(test_chunks_join_and_gaps_part),
		cmocka_unit_test(test_snapshots_count_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

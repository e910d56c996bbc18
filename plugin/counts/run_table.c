// SPDX-License-Identifier: GPL-2.0-only
#include "counts/run_table.h"

#include "base/append.h"
#include "base/array.h"
#include "base/util.h"

/*
 * A list is a series of steps through the table's runs, in the order in which the table got them.
 * A step is one number: its kind in the low bits, and its operand above them.
 */
enum step {
	STEP_SAME,	/* the next OPERAND runs, with the table's counts */
	STEP_JUMP,	/* go on at run number OPERAND */
	STEP_PLAIN,	/* the next run, OPERAND times, with no outcomes */
	STEP_TAKEN,	/* the same, and its branch was always taken */
	STEP_NOT_TAKEN, /* or never */
	STEP_BOTH,	/* or as often as the next number says, and otherwise not */
	STEP_ANY,	/* the next run, with the three counts that follow */
};

#define STEP_BITS 3
#define MAX_OPERAND (UINT64_MAX >> STEP_BITS)

struct shared_run {
	struct packed_run run;
	struct run_counts sum;
	struct shared_run *follower; /* what came next at the last search from here */
	uint32_t number;
	uint8_t sizes[];
};

struct run_table {
	GPtrArray *runs;   /* struct shared_run, by number */
	GHashTable *known; /* the same, as a set by address and sizes */
	GString *list;	   /* the one that is being made */
};

static unsigned int hash_run(const void *pointer)
{
	const struct packed_run *run = pointer;
	uint64_t hash = run->address;

	for (size_t i = 0; i < run->length; i++)
		hash = hash * 31 + run->sizes[i];
	return hash ^ hash >> 32;
}

static inline gboolean is_same_code(const void *left, const void *right)
{
	const struct packed_run *a = left, *b = right;
	uint8_t difference = 0;

	if (a->address != b->address || a->length != b->length)
		return false;
	/* Runs are too short to repay a call to memcmp(). */
	for (size_t i = 0; i < a->length; i++)
		difference |= a->sizes[i] ^ b->sizes[i];
	return !difference;
}

struct run_table *run_table_new(void)
{
	struct run_table *table = g_new(struct run_table, 1);

	*table = (struct run_table){ g_ptr_array_new_with_free_func(g_free),
				     g_hash_table_new(hash_run, is_same_code), g_string_new(NULL) };
	return table;
}

void run_table_free(struct run_table *table)
{
	g_hash_table_unref(table->known);
	g_ptr_array_unref(table->runs);
	g_string_free(table->list, TRUE);
	g_free(table);
}

/* Returns NULL if @run is new and malformed. */
static struct shared_run *find_or_add(struct run_table *table, const struct packed_run *run)
{
	struct shared_run *shared = g_hash_table_lookup(table->known, run);
	struct packed_run measured = *run;

	if (shared || !packed_measure_run(&measured))
		return shared;
	shared = g_malloc(sizeof(*shared) + run->length);
	*shared = (struct shared_run){ measured, .number = table->runs->len };
	shared->run.sizes = memcpy(shared->sizes, run->sizes, run->length);
	g_ptr_array_add(table->runs, shared);
	g_hash_table_add(table->known, shared);
	return shared;
}

/* Guesses first, since a hash look-up costs several times as much as the rest of a run's work. */
static inline struct shared_run *find_after(struct run_table *table, size_t next,
					    const struct packed_run *run)
{
	struct shared_run **runs = (void *)table->runs->pdata;
	struct shared_run *previous = next ? runs[next - 1] : NULL, *found;

	if (next < table->runs->len && is_same_code(&runs[next]->run, run))
		return runs[next];
	if (previous && previous->follower && is_same_code(&previous->follower->run, run))
		return previous->follower;
	found = find_or_add(table, run);
	if (previous)
		previous->follower = found;
	return found;
}

static inline void append_step(GString *list, enum step step, uint64_t operand)
{
	append_uleb(list, operand << STEP_BITS | step);
}

static inline void end_same(GString *list, size_t *same)
{
	if (*same)
		append_step(list, STEP_SAME, *same);
	*same = 0;
}

static inline void append_counts(GString *list, struct run_counts counts)
{
	bool adds_up =
		counts.taken <= counts.count && counts.not_taken == counts.count - counts.taken;

	if (counts.count > MAX_OPERAND || (!adds_up && (counts.taken || counts.not_taken))) {
		append_step(list, STEP_ANY, 0);
		append_uleb(list, counts.count);
		append_uleb(list, counts.taken);
		append_uleb(list, counts.not_taken);
	} else if (counts.taken && counts.not_taken) {
		append_step(list, STEP_BOTH, counts.count);
		append_uleb(list, counts.taken);
	} else if (counts.taken) {
		append_step(list, STEP_TAKEN, counts.count);
	} else {
		append_step(list, counts.not_taken ? STEP_NOT_TAKEN : STEP_PLAIN, counts.count);
	}
}

static inline bool is_same_counts(struct run_counts a, struct run_counts b)
{
	return a.count == b.count && a.taken == b.taken && a.not_taken == b.not_taken;
}

static inline void add_counts(struct run_counts *sum, struct run_counts counts)
{
	sum->count = saturating_add(sum->count, counts.count);
	sum->taken = saturating_add(sum->taken, counts.taken);
	sum->not_taken = saturating_add(sum->not_taken, counts.not_taken);
}

GBytes *run_table_add(struct run_table *table, GBytes *packed)
{
	GString *list = g_string_truncate(table->list, 0);
	struct cursor in = cursor_of(packed);
	size_t next = 0, same = 0;
	struct packed_run run = { 0 };

	while (cursor_left(&in)) {
		struct shared_run *shared;

		if (!packed_read_run(&in, &run) || (next && run.address <= run.last_address) ||
		    !run.counts.count)
			return NULL;
		shared = find_after(table, next, &run);
		if (!shared)
			return NULL;
		if (shared->number != next) {
			end_same(list, &same);
			append_step(list, STEP_JUMP, shared->number);
		}
		if (is_same_counts(shared->run.counts, run.counts)) {
			same++;
		} else {
			end_same(list, &same);
			append_counts(list, run.counts);
		}
		add_counts(&shared->sum, run.counts);
		run.last_address = shared->run.last_address;
		next = shared->number + 1;
	}
	end_same(list, &same);
	return g_bytes_new(list->str, list->len);
}

struct list_reader {
	struct cursor in;
	struct shared_run **runs;
	size_t next, same;
	struct run_counts counts; /* of the latest run */
};

static inline struct run_counts read_counts(struct cursor *in, enum step step, uint64_t operand)
{
	struct run_counts counts = { operand, step == STEP_TAKEN ? operand : 0, 0 };

	if (step == STEP_ANY)
		cursor_uleb(in, &counts.count);
	if (step == STEP_ANY || step == STEP_BOTH)
		cursor_uleb(in, &counts.taken);
	if (step == STEP_ANY)
		cursor_uleb(in, &counts.not_taken);
	else if (step != STEP_PLAIN)
		counts.not_taken = operand - counts.taken;
	return counts;
}

/* Returns the next run, whose counts are those of @reader, or NULL at the end. */
static inline const struct packed_run *read_run(struct list_reader *reader)
{
	const struct packed_run *run;
	uint64_t number;

	while (!reader->same) {
		enum step step;

		if (!cursor_uleb(&reader->in, &number))
			return NULL;
		step = number & ((1 << STEP_BITS) - 1);
		if (step == STEP_SAME) {
			reader->same = number >> STEP_BITS;
		} else if (step == STEP_JUMP) {
			reader->next = number >> STEP_BITS;
		} else {
			reader->counts = read_counts(&reader->in, step, number >> STEP_BITS);
			return &reader->runs[reader->next++]->run;
		}
	}
	run = &reader->runs[reader->next++]->run;
	reader->counts = run->counts;
	reader->same--;
	return run;
}

GBytes *run_table_packed(const struct run_table *table, GBytes *list)
{
	struct list_reader reader = { cursor_of(list), .runs = (void *)table->runs->pdata };
	struct packer *packer = packer_new();

	for (const struct packed_run *run; (run = read_run(&reader));)
		packer_add(packer,
			   &(struct instruction_run){ run->address, run->sizes, run->length,
						      reader.counts.count, reader.counts.taken,
						      reader.counts.not_taken });
	return packer_finish(packer);
}

void run_table_unpack(const struct run_table *table, GBytes *list, struct unpacked *unpacked)
{
	struct list_reader reader = { cursor_of(list), .runs = (void *)table->runs->pdata };

	for (const struct packed_run *shared; (shared = read_run(&reader));) {
		if (unpacked_wants(unpacked, shared)) {
			struct packed_run run = *shared;

			run.counts = reader.counts;
			unpacked_add_run(unpacked, &run);
		} else if (unpacked->next == unpacked->end) {
			return;
		}
	}
}

GBytes *run_table_sum(const struct run_table *table)
{
	g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));

	FOR_EACH_POINTER(const struct shared_run, shared, table->runs) {
		struct packed_run run = shared->run;

		run.counts = shared->sum;
		unpacked_add_run(&(struct unpacked){ .instructions = all }, &run);
	}
	/* Labels may cut the same code into different runs, so addresses can repeat. */
	g_array_sort(all, array_compare_addresses);
	return packed_from((void *)all->data, all->len);
}

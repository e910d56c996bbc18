// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/counters.h"

#include "decode/engine/pages.h"

#define FIRST_CAPACITY 64
/* A full list of at least this many is sorted, and grows only if that frees too little. */
#define FIRST_SORTED_CAPACITY 16384
#define DIGIT_BITS 11

/* The counters of one label. */
struct list {
	struct counter *items;
	size_t count, capacity;
	size_t sorted; /* so many at the front are in order, and no two have one location */
};

struct counters {
	GHashTable *by_label;
	const char *last_label;
	struct list *last;
};

static void free_list(void *pointer)
{
	struct list *list = pointer;

	pages_free(list->items, list->capacity * sizeof(*list->items));
	g_free(list);
}

struct counters *counters_new(void)
{
	struct counters *counters = g_new0(struct counters, 1);

	counters->by_label = g_hash_table_new_full(NULL, NULL, NULL, free_list);
	return counters;
}

void counters_free(struct counters *counters)
{
	g_hash_table_unref(counters->by_label);
	g_free(counters);
}

static void replace_items(struct list *list, struct counter *items, size_t capacity)
{
	pages_free(list->items, list->capacity * sizeof(*list->items));
	list->items = items;
	list->capacity = capacity;
}

static void add_counts(struct counter *sum, const struct counter *counter)
{
	sum->sizes |= counter->sizes;
	sum->count += counter->count;
	sum->taken += counter->taken;
	sum->not_taken += counter->not_taken;
}

/*
 * A radix sort of @keys by their upper halves. Returns the one of the arrays that has the result.
 */
static const uint64_t *sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
	for (int shift = 32; shift < 64; shift += DIGIT_BITS) {
		uint32_t starts[(1 << DIGIT_BITS) + 1] = { 0 };
		uint64_t *sorted = spare;

		for (size_t i = 0; i < count; i++)
			starts[(keys[i] >> shift) % (1 << DIGIT_BITS) + 1]++;
		for (size_t i = 1; i < G_N_ELEMENTS(starts); i++)
			starts[i] += starts[i - 1];
		for (size_t i = 0; i < count; i++)
			sorted[starts[(keys[i] >> shift) % (1 << DIGIT_BITS)]++] = keys[i];
		spare = keys;
		keys = sorted;
	}
	return keys;
}

/* Sorts the newer counters, merges them with the older ones and adds up those of one location. */
static void sort_list(struct list *list)
{
	const size_t newer = list->count - list->sorted, keys_size = 2 * newer * sizeof(uint64_t);
	const struct counter *older = list->items, *older_end = older + list->sorted;
	const uint64_t *key, *keys_end;
	struct counter *merged;
	uint64_t *keys;
	size_t count = 0;

	if (!newer)
		return;
	keys = pages_reserve(keys_size);
	for (size_t i = 0; i < newer; i++)
		keys[i] = (uint64_t)older_end[i].location << 32 | i;
	key = sort_keys(keys, keys + newer, newer);
	merged = pages_reserve(list->capacity * sizeof(*merged));
	for (keys_end = key + newer; key < keys_end || older < older_end;) {
		const struct counter *next =
			key == keys_end || (older < older_end && older->location < *key >> 32)
				? older++
				: &older_end[(uint32_t)*key++];

		if (count && merged[count - 1].location == next->location)
			add_counts(&merged[count - 1], next);
		else
			merged[count++] = *next;
	}
	pages_free(keys, keys_size);
	replace_items(list, merged, list->capacity);
	list->count = list->sorted = count;
}

static void make_room(struct list *list, size_t more)
{
	struct counter *items;
	size_t capacity;

	if (list->capacity >= FIRST_SORTED_CAPACITY)
		sort_list(list);
	if (list->count + more <= list->capacity / 2)
		return;
	capacity = MAX(MAX(2 * list->capacity, FIRST_CAPACITY), list->count + more);
	items = pages_reserve(capacity * sizeof(*items));
	if (list->count)
		memcpy(items, list->items, list->count * sizeof(*items));
	replace_items(list, items, capacity);
}

static inline struct list *list_with_room(struct counters *counters, const char *label,
					  size_t count)
{
	struct list *list = label == counters->last_label
				    ? counters->last
				    : g_hash_table_lookup(counters->by_label, label);

	if (!list) {
		list = g_new0(struct list, 1);
		g_hash_table_insert(counters->by_label, (void *)label, list);
	}
	counters->last_label = label;
	counters->last = list;
	if (count > list->capacity - list->count)
		make_room(list, count);
	return list;
}

void counters_reserve(struct counters *counters, const char *label, size_t count)
{
	if (label && count)
		list_with_room(counters, label, count);
}

void counters_add(struct counters *counters, const char *label, const struct counter *counter)
{
	struct list *list;

	if (!counters || !label)
		return;
	list = list_with_room(counters, label, 1);
	list->sorted += list->sorted == list->count &&
			(!list->count || list->items[list->count - 1].location < counter->location);
	list->items[list->count++] = *counter;
}

void counters_sort(struct counters *counters)
{
	GHashTableIter iterator;
	void *list;

	g_hash_table_iter_init(&iterator, counters->by_label);
	while (g_hash_table_iter_next(&iterator, NULL, &list))
		sort_list(list);
}

void counters_absorb(struct counters *counters, struct counters *other)
{
	GHashTableIter iterator;
	struct list *list;
	void *label;

	g_hash_table_iter_init(&iterator, other->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list)) {
		if (g_hash_table_contains(counters->by_label, label)) {
			struct list *sum = list_with_room(counters, label, list->count);

			memcpy(sum->items + sum->count, list->items,
			       list->count * sizeof(*list->items));
			sum->count += list->count;
			g_hash_table_iter_remove(&iterator);
		} else {
			g_hash_table_insert(counters->by_label, label, list);
			g_hash_table_iter_steal(&iterator);
		}
	}
	other->last_label = NULL;
}

/*
 * The counts that are on their way down straight-line code, by the location that they reach next.
 * There is nearly always one at most, but code may jump into the middle of an instruction. Each
 * comes from an instruction that began before all of them, so they lie within 15 bytes.
 */
struct carries {
	struct counter at[LONGEST_INSTRUCTION];
	unsigned int count; /* the nearest is last */
};

static void add_carry(struct carries *carries, const struct counter *carry)
{
	unsigned int place = carries->count;

	while (place && carries->at[place - 1].location < carry->location)
		place--;
	if (place && carries->at[place - 1].location == carry->location) {
		add_counts(&carries->at[place - 1], carry);
		return;
	}
	for (unsigned int i = carries->count++; i > place; i--)
		carries->at[i] = carries->at[i - 1];
	carries->at[place] = *carry;
}

static uint64_t next_carry(const struct carries *carries)
{
	return carries->count ? carries->at[carries->count - 1].location : UINT64_MAX;
}

/*
 * Finds the instructions of @counter that start within @limit bytes, and moves it on past them.
 * Returns whether the last of them is its branch.
 */
static bool take_line(struct counter *counter, const struct code_region *region, uint64_t limit,
		      struct straight_line *line)
{
	bool has_branch;

	if (counter->sizes) {
		line->count = line->size = 0;
		for (; counter->sizes && line->size < limit; counter->sizes >>= 4)
			line->size += line->sizes[line->count++] = counter->sizes & 15;
		has_branch = !counter->sizes;
	} else if (code_region_line(region, counter->location, limit, line)) {
		has_branch = line->last.kind != INSTRUCTION_PLAIN;
	} else {
		line->count = 0;
		return false;
	}
	counter->location += line->size;
	return has_branch;
}

static void expand_list(const struct list *list, const char *label, const struct code_space *space,
			run_receiver *receive, void *context)
{
	const struct counter *next = list->items, *const end = next + list->count;
	struct carries carries = { .count = 0 };

	while (next < end || carries.count) {
		struct counter sum = next < end && next->location <= next_carry(&carries)
					     ? *next++
					     : carries.at[--carries.count];
		const struct code_region *region = code_space_region(space, sum.location);
		struct instruction_run run;
		struct straight_line line;
		uint64_t limit;

		if (next_carry(&carries) == sum.location)
			add_counts(&sum, &carries.at[--carries.count]);
		limit = MIN(next < end ? next->location : UINT64_MAX, next_carry(&carries));
		if (!sum.count)
			continue;
		run = (struct instruction_run){ code_region_address(region, sum.location),
						line.sizes, .count = sum.count };
		if (take_line(&sum, region, limit - sum.location, &line)) {
			run.taken = sum.taken;
			run.not_taken = sum.not_taken;
		} else if (line.count) {
			add_carry(&carries, &sum);
		} else {
			continue;
		}
		run.length = line.count;
		receive(label, region, &run, context);
	}
}

void counters_expand(struct counters *counters, const struct code_space *space,
		     run_receiver *receive, void *context)
{
	GHashTableIter iterator;
	void *label, *list;

	g_hash_table_iter_init(&iterator, counters->by_label);
	while (g_hash_table_iter_next(&iterator, &label, &list)) {
		sort_list(list);
		expand_list(list, label, space, receive, context);
		g_hash_table_iter_remove(&iterator);
	}
	counters->last_label = NULL;
}

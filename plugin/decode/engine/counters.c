// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/counters.h"

#include "counts/counts.h"

#define FIRST_COMPACTION 16384
#define DIGIT_BITS 9 /* an even number of passes ends in the array that it began in */

struct label_entries {
	GArray *entries;
	size_t sorted; /* how many there were when it was last compacted */
};

struct counters {
	GHashTable *by_label;
	const char *last_label;
	struct label_entries *last;
};

static void free_label_entries(void *pointer)
{
	g_array_unref(((struct label_entries *)pointer)->entries);
	g_free(pointer);
}

struct counters *counters_new(void)
{
	struct counters *counters = g_new0(struct counters, 1);

	counters->by_label = g_hash_table_new_full(NULL, NULL, NULL, free_label_entries);
	return counters;
}

void counters_free(struct counters *counters)
{
	g_hash_table_unref(counters->by_label);
	g_free(counters);
}

static uint64_t order(const struct counter *entry)
{
	return (uint64_t)entry->location << 4 | entry->size;
}

static size_t digit(const struct counter *entry, int shift)
{
	return order(entry) >> shift & ((1 << DIGIT_BITS) - 1);
}

static void add_counts(struct counter *sum, const struct counter *entry)
{
	sum->count += entry->count;
	sum->taken += entry->taken;
	sum->not_taken += entry->not_taken;
}

/* A radix sort, since a large program has a million entries. */
static void sort_entries(struct counter *entries, size_t count)
{
	g_autofree struct counter *spare = g_new(struct counter, count);
	struct counter *from = entries, *to = spare;

	for (int shift = 0; shift < 36; shift += DIGIT_BITS) {
		size_t starts[(1 << DIGIT_BITS) + 1] = { 0 };
		struct counter *sorted = to;

		for (size_t i = 0; i < count; i++)
			starts[digit(&from[i], shift) + 1]++;
		for (size_t i = 1; i < G_N_ELEMENTS(starts); i++)
			starts[i] += starts[i - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[digit(&from[i], shift)]++] = from[i];
		to = from;
		from = sorted;
	}
}

/* Sorts the entries and adds up equal ones. */
static void compact(struct label_entries *list)
{
	struct counter *entries = (struct counter *)list->entries->data;
	size_t kept = 0;

	if (list->sorted == list->entries->len)
		return;
	sort_entries(entries, list->entries->len);
	for (size_t i = 0; i < list->entries->len; i++) {
		if (kept && order(&entries[kept - 1]) == order(&entries[i]))
			add_counts(&entries[kept - 1], &entries[i]);
		else
			entries[kept++] = entries[i];
	}
	g_array_set_size(list->entries, kept);
	list->sorted = kept;
}

static struct label_entries *entries_of(struct counters *counters, const char *label)
{
	if (label == counters->last_label)
		return counters->last;
	counters->last_label = label;
	counters->last = g_hash_table_lookup(counters->by_label, label);
	if (!counters->last) {
		counters->last = g_new0(struct label_entries, 1);
		counters->last->entries = g_array_new(FALSE, FALSE, sizeof(struct counter));
		g_hash_table_insert(counters->by_label, (void *)label, counters->last);
	}
	return counters->last;
}

void counters_add(struct counters *counters, const char *label, const struct counter *entry)
{
	struct label_entries *list;

	if (!counters || !label)
		return;
	list = entries_of(counters, label);
	g_array_append_vals(list->entries, entry, 1);
	if (list->entries->len >= MAX(FIRST_COMPACTION, 8 * list->sorted))
		compact(list);
}

static void empty(struct counters *counters)
{
	g_hash_table_remove_all(counters->by_label);
	counters->last_label = NULL;
}

void counters_settle(struct counters *counters)
{
	GHashTableIter iterator;
	void *list;

	g_hash_table_iter_init(&iterator, counters->by_label);
	while (g_hash_table_iter_next(&iterator, NULL, &list))
		compact(list);
}

static const struct counter *entry_at(const struct label_entries *list, size_t index)
{
	return &g_array_index(list->entries, struct counter, index);
}

static void merge(struct label_entries *list, struct label_entries *other)
{
	size_t length = list->entries->len, other_length = other->entries->len, i = 0, k = 0;
	GArray *merged =
		g_array_sized_new(FALSE, FALSE, sizeof(struct counter), length + other_length);

	while (i < length || k < other_length) {
		uint64_t own = i < length ? order(entry_at(list, i)) : UINT64_MAX;
		uint64_t others = k < other_length ? order(entry_at(other, k)) : UINT64_MAX;
		struct counter sum = own <= others ? *entry_at(list, i++) : *entry_at(other, k++);

		if (own == others)
			add_counts(&sum, entry_at(other, k++));
		g_array_append_val(merged, sum);
	}
	g_array_unref(list->entries);
	list->entries = merged;
	list->sorted = merged->len;
}

void counters_absorb(struct counters *counters, struct counters *other)
{
	GHashTableIter iterator;
	void *label, *list;

	counters_settle(counters);
	counters_settle(other);
	g_hash_table_iter_init(&iterator, other->by_label);
	while (g_hash_table_iter_next(&iterator, &label, &list)) {
		if (g_hash_table_contains(counters->by_label, label)) {
			merge(entries_of(counters, label), list);
		} else {
			g_hash_table_insert(counters->by_label, label, list);
			g_hash_table_iter_steal(&iterator);
		}
	}
	empty(other);
}

/*
 * The counts on their way down straight-line code, by the location that they reach next. There
 * can be several, as code may jump into the middle of an instruction, but all within 15 bytes.
 */
struct carries {
	struct counter at[16];
	uint32_t pending; /* bit n: something reaches the location n bytes on */
};

/* Turns what reaches @location into that instruction's counts, and passes it on. */
static struct counter run_carry(struct carries *carries, const struct code_region *region,
				location_t location)
{
	struct counter carry = carries->at[location % 16];
	uint8_t shape;

	carries->at[location % 16] = (struct counter){ 0 };
	if (!carry.count)
		return carry;
	shape = code_region_shape(region, location);
	carry.size = shape_size(shape);
	if (carry.size && shape_kind(shape) == INSTRUCTION_PLAIN) {
		add_counts(&carries->at[(location + carry.size) % 16], &carry);
		carries->pending |= 1u << carry.size;
		carry.taken = carry.not_taken = 0;
	}
	return carry;
}

/* Expands the entries from @entry on that lie in @region, and returns the first that does not. */
static const struct counter *expand_region(const struct counter *entry, const struct counter *end,
					   const struct code_region *region, GArray *out)
{
	struct carries carries = { 0 };
	location_t location = entry->location;

	for (;;) {
		struct counter sum;
		uint32_t step = UINT32_MAX;

		if (entry < end && entry->location == location && !entry->size)
			add_counts(&carries.at[location % 16], entry++);
		sum = run_carry(&carries, region, location);
		for (; entry < end && entry->location == location; entry++) {
			add_counts(&sum, entry);
			sum.size = entry->size;
		}
		if (sum.count) {
			struct instruction_count counted = {
				.address = code_region_address(region, location),
				.count = sum.count,
				.taken = sum.taken,
				.not_taken = sum.not_taken,
				.size = sum.size,
			};

			g_array_append_val(out, counted);
		}

		carries.pending &= ~1u;
		if (carries.pending)
			step = __builtin_ctz(carries.pending);
		if (entry < end && entry->location - region->base <= region->size)
			step = MIN(step, entry->location - location);
		if (step == UINT32_MAX)
			return entry;
		location += step;
		carries.pending = step < 16 ? carries.pending >> step : 0;
	}
}

void counters_expand(struct counters *counters, const struct code_space *space,
		     counters_receiver *receive, void *context)
{
	g_autoptr(GArray) out = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	struct label_entries *list;
	GHashTableIter iterator;
	void *label;

	g_hash_table_iter_init(&iterator, counters->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list)) {
		const struct counter *entry, *end;

		compact(list);
		entry = (const struct counter *)list->entries->data;
		for (end = entry + list->entries->len; entry < end;) {
			const struct code_region *region =
				code_space_region(space, entry->location);

			g_array_set_size(out, 0);
			entry = expand_region(entry, end, region, out);
			if (out->len)
				receive(label, region, out, context);
		}
	}
	empty(counters);
}

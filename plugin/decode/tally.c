// SPDX-License-Identifier: GPL-2.0-only
#include "decode/tally.h"

#include "base/number.h"
#include "counts/counts.h"

#define FIRST_COMPACTION 16384

struct label_entries {
	GArray *entries;
	size_t compact_at;
};

struct tally {
	GHashTable *by_label;
	const char *last_label;
	struct label_entries *last;
};

static void free_label_entries(void *pointer)
{
	g_array_unref(((struct label_entries *)pointer)->entries);
	g_free(pointer);
}

struct tally *tally_new(void)
{
	struct tally *tally = g_new0(struct tally, 1);

	tally->by_label = g_hash_table_new_full(NULL, NULL, NULL, free_label_entries);
	return tally;
}

void tally_free(struct tally *tally)
{
	g_hash_table_unref(tally->by_label);
	g_free(tally);
}

static int compare_entries(const void *left, const void *right)
{
	const struct tally_entry *a = left, *b = right;

	return COMPARE(a->location, b->location) ?: COMPARE(a->size, b->size);
}

static void add_counts(struct tally_entry *sum, const struct tally_entry *entry)
{
	sum->count += entry->count;
	sum->taken += entry->taken;
	sum->not_taken += entry->not_taken;
}

static void compact(struct label_entries *list)
{
	struct tally_entry *entries;
	size_t kept = 0;

	g_array_sort(list->entries, compare_entries);
	entries = (struct tally_entry *)list->entries->data;
	for (size_t i = 0; i < list->entries->len; i++) {
		if (kept && !compare_entries(&entries[kept - 1], &entries[i]))
			add_counts(&entries[kept - 1], &entries[i]);
		else
			entries[kept++] = entries[i];
	}
	g_array_set_size(list->entries, kept);
	list->compact_at = MAX(FIRST_COMPACTION, 8 * kept);
}

static struct label_entries *entries_of(struct tally *tally, const char *label)
{
	if (label == tally->last_label)
		return tally->last;
	tally->last_label = label;
	tally->last = g_hash_table_lookup(tally->by_label, label);
	if (!tally->last) {
		tally->last = g_new(struct label_entries, 1);
		tally->last->entries = g_array_new(FALSE, FALSE, sizeof(struct tally_entry));
		tally->last->compact_at = FIRST_COMPACTION;
		g_hash_table_insert(tally->by_label, (void *)label, tally->last);
	}
	return tally->last;
}

void tally_add(struct tally *tally, const char *label, const struct tally_entry *entry)
{
	struct label_entries *list;

	if (!label)
		return;
	list = entries_of(tally, label);
	g_array_append_vals(list->entries, entry, 1);
	if (list->entries->len >= list->compact_at)
		compact(list);
}

static void empty(struct tally *tally)
{
	g_hash_table_remove_all(tally->by_label);
	tally->last_label = NULL;
}

void tally_absorb(struct tally *tally, struct tally *other)
{
	struct label_entries *list;
	GHashTableIter iterator;
	void *label;

	g_hash_table_iter_init(&iterator, other->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list))
		g_array_append_vals(entries_of(tally, label)->entries, list->entries->data,
				    list->entries->len);
	empty(other);
}

/*
 * The counts on their way down straight-line code, by the location that they reach next. There
 * can be several, as code may jump into the middle of an instruction, but all within 15 bytes.
 */
struct carries {
	struct tally_entry at[16];
	uint32_t pending; /* bit n: something reaches the location n bytes on */
};

/* Turns what reaches @location into that instruction's counts, and passes it on. */
static struct tally_entry run_carry(struct carries *carries, const struct code_region *region,
				    location_t location)
{
	struct tally_entry carry = carries->at[location % 16];
	uint8_t shape;

	carries->at[location % 16] = (struct tally_entry){ 0 };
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
static const struct tally_entry *expand_region(const struct tally_entry *entry,
					       const struct tally_entry *end,
					       const struct code_region *region, GArray *out)
{
	struct carries carries = { 0 };
	location_t location = entry->location;

	for (;;) {
		struct tally_entry sum;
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

void tally_expand(struct tally *tally, const struct code_space *space, tally_receiver *receive,
		  void *context)
{
	g_autoptr(GArray) out = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	struct label_entries *list;
	GHashTableIter iterator;
	void *label;

	g_hash_table_iter_init(&iterator, tally->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list)) {
		const struct tally_entry *entry, *end;

		compact(list);
		entry = (const struct tally_entry *)list->entries->data;
		for (end = entry + list->entries->len; entry < end;) {
			const struct code_region *region =
				code_space_region(space, entry->location);

			g_array_set_size(out, 0);
			entry = expand_region(entry, end, region, out);
			if (out->len)
				receive(label, region, out, context);
		}
	}
	empty(tally);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/ledger.h"

#include "base/number.h"
#include "counts/counts.h"

#define FIRST_COMPACTION 16384

struct label_entries {
	GArray *entries;
	size_t compact_at;
};

struct ledger {
	GHashTable *by_label;
	const char *last_label;
	struct label_entries *last;
};

static void free_label_entries(void *pointer)
{
	g_array_unref(((struct label_entries *)pointer)->entries);
	g_free(pointer);
}

struct ledger *ledger_new(void)
{
	struct ledger *ledger = g_new0(struct ledger, 1);

	ledger->by_label = g_hash_table_new_full(NULL, NULL, NULL, free_label_entries);
	return ledger;
}

void ledger_free(struct ledger *ledger)
{
	g_hash_table_unref(ledger->by_label);
	g_free(ledger);
}

static int compare_entries(const void *left, const void *right)
{
	const struct ledger_entry *a = left, *b = right;

	return COMPARE(a->location, b->location) ?: COMPARE(a->size, b->size);
}

static void add_counts(struct ledger_entry *sum, const struct ledger_entry *entry)
{
	sum->count += entry->count;
	sum->taken += entry->taken;
	sum->not_taken += entry->not_taken;
}

static void compact(struct label_entries *list)
{
	struct ledger_entry *entries;
	size_t kept = 0;

	g_array_sort(list->entries, compare_entries);
	entries = (struct ledger_entry *)list->entries->data;
	for (size_t i = 0; i < list->entries->len; i++) {
		if (kept && !compare_entries(&entries[kept - 1], &entries[i]))
			add_counts(&entries[kept - 1], &entries[i]);
		else
			entries[kept++] = entries[i];
	}
	g_array_set_size(list->entries, kept);
	list->compact_at = MAX(FIRST_COMPACTION, 8 * kept);
}

static struct label_entries *entries_of(struct ledger *ledger, const char *label)
{
	if (label == ledger->last_label)
		return ledger->last;
	ledger->last_label = label;
	ledger->last = g_hash_table_lookup(ledger->by_label, label);
	if (!ledger->last) {
		ledger->last = g_new(struct label_entries, 1);
		ledger->last->entries = g_array_new(FALSE, FALSE, sizeof(struct ledger_entry));
		ledger->last->compact_at = FIRST_COMPACTION;
		g_hash_table_insert(ledger->by_label, (void *)label, ledger->last);
	}
	return ledger->last;
}

void ledger_add(struct ledger *ledger, const char *label, const struct ledger_entry *entry)
{
	struct label_entries *list;

	if (!ledger || !label)
		return;
	list = entries_of(ledger, label);
	g_array_append_vals(list->entries, entry, 1);
	if (list->entries->len >= list->compact_at)
		compact(list);
}

static void empty(struct ledger *ledger)
{
	g_hash_table_remove_all(ledger->by_label);
	ledger->last_label = NULL;
}

void ledger_absorb(struct ledger *ledger, struct ledger *other)
{
	struct label_entries *list;
	GHashTableIter iterator;
	void *label;

	g_hash_table_iter_init(&iterator, other->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list))
		g_array_append_vals(entries_of(ledger, label)->entries, list->entries->data,
				    list->entries->len);
	empty(other);
}

/*
 * The counts on their way down straight-line code, by the location that they reach next. There
 * can be several, as code may jump into the middle of an instruction, but all within 15 bytes.
 */
struct carries {
	struct ledger_entry at[16];
	uint32_t pending; /* bit n: something reaches the location n bytes on */
};

/* Turns what reaches @location into that instruction's counts, and passes it on. */
static struct ledger_entry run_carry(struct carries *carries, const struct code_region *region,
				     location_t location)
{
	struct ledger_entry carry = carries->at[location % 16];
	uint8_t shape;

	carries->at[location % 16] = (struct ledger_entry){ 0 };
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
static const struct ledger_entry *expand_region(const struct ledger_entry *entry,
						const struct ledger_entry *end,
						const struct code_region *region, GArray *out)
{
	struct carries carries = { 0 };
	location_t location = entry->location;

	for (;;) {
		struct ledger_entry sum;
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

void ledger_expand(struct ledger *ledger, const struct code_space *space, ledger_receiver *receive,
		   void *context)
{
	g_autoptr(GArray) out = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	struct label_entries *list;
	GHashTableIter iterator;
	void *label;

	g_hash_table_iter_init(&iterator, ledger->by_label);
	while (g_hash_table_iter_next(&iterator, &label, (void **)&list)) {
		const struct ledger_entry *entry, *end;

		compact(list);
		entry = (const struct ledger_entry *)list->entries->data;
		for (end = entry + list->entries->len; entry < end;) {
			const struct code_region *region =
				code_space_region(space, entry->location);

			g_array_set_size(out, 0);
			entry = expand_region(entry, end, region, out);
			if (out->len)
				receive(label, region, out, context);
		}
	}
	empty(ledger);
}

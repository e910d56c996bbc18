// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/edge_table.h"

#define FIRST_SLOTS 4096

/* There are at most half as many edges as slots, and the list has one entry to spare. */
static void resize(struct edge_table *table, size_t slot_count)
{
	g_autofree struct edge_slot *old = table->slots;
	size_t old_count = old ? table->slot_mask + 1 : 0;

	table->slots = g_new0(struct edge_slot, slot_count);
	table->slot_mask = slot_count - 1;
	for (size_t i = 0; i < old_count; i++)
		if (old[i].key)
			*edge_table_slot(table, old[i].key) = old[i];
	table->edges = g_renew(struct edge, table->edges, slot_count / 2);
	table->hashes = g_renew(uint32_t, table->hashes, slot_count / 2);
	table->counts = g_renew(uint64_t, table->counts, slot_count / 2);
	table->listed = g_renew(uint32_t, table->listed, slot_count / 2);
}

void edge_table_init(struct edge_table *table, const struct code_space *code,
		     const struct address_range *ranges, size_t range_count)
{
	*table = (struct edge_table){
		.code = code,

		.ranges = g_array_new(FALSE, FALSE, sizeof(*ranges)),
		.edge_count = 1,
	};
	g_array_append_vals(table->ranges, ranges, range_count);
	resize(table, FIRST_SLOTS);

	table->counts[0] = EDGE_LISTED; /* so that it never is */
}

void edge_table_clear(struct edge_table *table)
{

	g_array_unref(table->ranges);

	g_free(table->slots);
	g_free(table->edges);
	g_free(table->hashes);
	g_free(table->counts);
	g_free(table->listed);
}

static uint64_t address_of(const struct edge_table *table, location_t location)
{
	return code_region_address(code_space_region(table->code, location), location);
}

static bool is_wanted(const struct edge_table *table, location_t branch, enum instruction_kind kind)
{
	uint64_t address = address_of(table, branch);

	if (kind != INSTRUCTION_CONDITIONAL && kind != INSTRUCTION_INDIRECT_JUMP &&
	    kind != INSTRUCTION_INDIRECT_CALL)
		return false;
	for (size_t i = 0; i < table->ranges->len; i++) {
		const struct address_range *range =
			&g_array_index(table->ranges, struct address_range, i);

		if (address >= range->start && address < range->end)
			return true;
	}
	return !table->ranges->len;
}

static uint32_t add_edge(struct edge_table *table, location_t branch, location_t to)
{
	struct edge edge = { address_of(table, branch), address_of(table, to) };
	uint64_t mixed = edge.from * UINT64_C(0x9e3779b97f4a7c15);

	table->edges[table->edge_count] = edge;
	table->hashes[table->edge_count] =
		((mixed ^ mixed >> 32) + edge.to) * UINT64_C(0xd6e8feb86659fd93) >> 32;
	table->counts[table->edge_count] = 0;
	return table->edge_count++;
}

static uint32_t remember(struct edge_table *table, location_t from, location_t to, uint32_t edge)
{
	uint64_t key = (uint64_t)from << 32 | to;

	*edge_table_slot(table, key) = (struct edge_slot){ key, edge };
	if (++table->key_count > table->slot_mask / 4)
		resize(table, 2 * (table->slot_mask + 1));
	return edge;
}

uint32_t edge_table_insert(struct edge_table *table, location_t from, location_t to)
{
	struct instruction last;
	location_t branch =
		code_region_next_branch(code_space_region(table->code, from), from, &last);
	const struct edge_slot *known = edge_table_slot(table, (uint64_t)branch << 32 | to);

	if (branch == NOWHERE || to == NOWHERE || !is_wanted(table, branch, last.kind))
		return remember(table, from, to, 0);
	/* Several blocks can end in one branch. */
	return remember(table, from, to,
			known->key ? known->edge
				   : remember(table, branch, to, add_edge(table, branch, to)));
}

void edge_table_reset(struct edge_table *table)
{
	for (uint32_t i = 0; i < table->listed_count; i++)
		table->counts[table->listed[i]] = 0;
	table->listed_count = 0;
}

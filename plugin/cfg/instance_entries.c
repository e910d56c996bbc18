// SPDX-License-Identifier: GPL-2.0-only
/* Where control enters each instance. DWARF gives one address, but an optimiser makes copies. */
#include "base/util.h"
#include "cfg/body.h"

/* How many blocks one search may cross, which keeps the time linear. */
#define MAX_SEARCH 1024

/* An instance starts only among its presences with the fewest of these, the later being worse. */
enum weakness {
	WEAK_MOVABLE = 1 << 0,	 /* it may have been moved */
	WEAK_UNWINDING = 1 << 1, /* no known path leads to it, as after a landing pad */
	WEAKNESSES = 1 << 2,
};

/* An instance's first instruction in a block. */
struct presence {
	uint32_t instance;
	uint8_t weakness;
	uint32_t rank; /* of the block */
	uint32_t instruction;
};

static int compare_presences(const void *left, const void *right)
{
	const struct presence *a = left, *b = right;

	return COMPARE(a->instance, b->instance) ?: COMPARE(a->weakness, b->weakness) ?:
	       COMPARE(a->rank, b->rank) ?: COMPARE(a->instruction, b->instruction);
}

static uint8_t weakness_of(const struct body *body, const struct body_instruction *instruction)
{
	bool is_reached = body->entry == NO_INDEX || body_block(body, instruction->block)->rank >=
							     body_block_of(body, body->entry)->rank;

	return (instruction->operation.effect < EFFECT_STORE ? WEAK_MOVABLE : 0) |
	       (is_reached ? 0 : WEAK_UNWINDING);
}

static GArray *find_presences(const struct body *body)
{
	GArray *presences = g_array_new(FALSE, FALSE, sizeof(struct presence));
	/* For each instance and weakness, one more than the last block that it was seen in. */
	g_autofree uint32_t *seen = g_new0(uint32_t, WEAKNESSES * (size_t)body->entries->len);

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct presence presence = { instruction->instance, weakness_of(body, instruction),
					     body_block_of(body, i)->rank, i };

		if (instruction->decoded.is_padding)
			continue;
		while (presence.instance &&
		       seen[WEAKNESSES * presence.instance + presence.weakness] !=
			       instruction->block + 1) {
			seen[WEAKNESSES * presence.instance + presence.weakness] =
				instruction->block + 1;
			g_array_append_val(presences, presence);
			presence.instance =
				subprogram_instance(body->subprogram, presence.instance)->parent;
		}
	}
	g_array_sort(presences, compare_presences);
	return presences;
}

static void add_start(struct body *body, uint32_t instance, uint32_t instruction)
{
	if (!body_entries(body, instance)->count++)
		body_entries(body, instance)->first = body->starts->len;
	g_array_append_val(body->starts, instruction);
}

/* Makes a start of each presence from @first up to @end that no other of them leads to. */
static void add_earliest(struct body *body, const struct presence *first,
			 const struct presence *end)
{
	const struct presence *next = first;
	bool follows_one[MAX_SEARCH];

	for (uint32_t step = 0; next < end && next->rank - first->rank < MAX_SEARCH; step++) {
		uint32_t rank = first->rank + step;

		follows_one[step] = false;
		FOR_EACH_EDGE_INTO(edge, body,
				   body_block(body, g_array_index(body->order, uint32_t, rank))) {
			uint32_t from = body_block(body, edge->from)->rank;

			follows_one[step] |= from >= first->rank && from < rank &&
					     follows_one[from - first->rank];
		}
		if (next->rank != rank)
			continue;
		if (!follows_one[step])
			add_start(body, next->instance, next->instruction);
		follows_one[step] = true;
		next++;
	}
}

static void infer_starts(struct body *body)
{
	g_autoptr(GArray) array = find_presences(body);
	const struct presence *presences = (struct presence *)array->data;

	for (size_t first = 0, end = 0; first < array->len; first = end) {
		while (end < array->len && presences[end].instance == presences[first].instance &&
		       presences[end].weakness == presences[first].weakness)
			end++;
		if (!body_entries(body, presences[first].instance)->count)
			add_earliest(body, presences + first, presences + end);
	}
}

static int compare_declared(const void *left, const void *right)
{
	const struct instance *const *a = left, *const *b = right;

	return position_compare(&(*a)->declaration.position, &(*b)->declaration.position)
		       ?: COMPARE((*a)->entry_address, (*b)->entry_address);
}

/* The last of the @sorted instances that is declared at @position and enters by @address. */
static const struct instance *declared_at(GPtrArray *sorted, struct position position,
					  uint64_t address)
{
	struct instance key = { .declaration.position = position, .entry_address = address };
	const struct instance *wanted = &key;
	size_t low =
		PARTITION_POINT(i, sorted->len, compare_declared(&sorted->pdata[i], &wanted) <= 0);

	for (size_t i = low ? low - 1 : 0; i <= low && i < sorted->len; i++)
		if (same_position(&((struct instance *)sorted->pdata[i])->declaration.position,
				  &position))
			return sorted->pdata[i];
	return NULL;
}

static void add_declared_start(struct body *body, uint32_t instance)
{
	uint32_t entry =
		body_find(body, subprogram_instance(body->subprogram, instance)->entry_address);

	if (entry != NO_INDEX && !body_entries(body, instance)->count)
		add_start(body, instance, entry);
}

/* gcc marks each copy of an inlined function's entry with the position of its declaration. */
static void take_entry_marks(struct body *body)
{
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(struct presence));
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	FOR_EACH(struct instance, instance, body->subprogram->instances)
		if (instance->declaration.position.column)
			g_ptr_array_add(sorted, instance);
	g_ptr_array_sort(sorted, compare_declared);
	FOR_EACH(struct statement_mark, mark, body->marks) {
		uint64_t address = body_instruction(body, mark->instruction)->address;
		const struct instance *instance = declared_at(sorted, mark->position, address);
		struct presence start = { .instruction = mark->instruction };

		if (!instance)
			continue;
		mark->position = (struct position){ 0 };
		start.instance = instance - subprogram_instance(body->subprogram, 0);
		if (start.instance && instance->entry_address != address)
			g_array_append_val(copies, start);
	}
	g_array_sort(copies, compare_presences);
	FOR_EACH(struct presence, start, copies) {
		add_declared_start(body, start->instance);
		add_start(body, start->instance, start->instruction);
	}
}

void body_find_instance_entries(struct body *body)
{
	const struct subprogram *subprogram = body->subprogram;

	g_array_set_size(body->entries, subprogram->instances->len);
	if (subprogram->has_statement_marks)
		take_entry_marks(body);
	else if (subprogram->is_optimized && subprogram->instances->len > 1)
		infer_starts(body);
	for (uint32_t i = 0; i < subprogram->instances->len; i++)
		add_declared_start(body, i);
}

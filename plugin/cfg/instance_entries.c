// SPDX-License-Identifier: GPL-2.0-only
/* Where control enters each instance. */
#include "source/copies.h"

#include "base/array.h"
#include "base/util.h"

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
	uint32_t instruction;
};

static int compare_presences(const void *left, const void *right)
{
	const struct presence *a = left, *b = right;

	if (a->instance != b->instance)
		return COMPARE(a->instance, b->instance);
	return COMPARE(a->weakness, b->weakness) ?: COMPARE(a->instruction, b->instruction);
}

static uint8_t weakness_of(const struct body *body, const struct body_instruction *instruction)
{
	uint32_t entry = body_instance(body, 0)->entry;
	bool is_reached = entry == NO_INDEX || body_block(body, instruction->block)->rank >=
						       body_block_of(body, entry)->rank;

	return (instruction->effect < EFFECT_STORE ? WEAK_MOVABLE : 0) |
	       (is_reached ? 0 : WEAK_UNWINDING);
}

static GArray *find_presences(const struct body *body)
{
	GArray *presences = g_array_new(FALSE, FALSE, sizeof(struct presence));
	/* For each instance and weakness, one more than the last block that it was seen in. */
	g_autofree uint32_t *seen = g_new0(uint32_t, WEAKNESSES * (size_t)body->instances->len);

	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct presence presence = { instruction->instance, weakness_of(body, instruction),
					     i };

		if (instruction->decoded.is_padding)
			continue;
		while (presence.instance &&
		       seen[WEAKNESSES * presence.instance + presence.weakness] !=
			       instruction->block + 1) {
			seen[WEAKNESSES * presence.instance + presence.weakness] =
				instruction->block + 1;
			g_array_append_val(presences, presence);
			presence.instance = body_instance(body, presence.instance)->parent;
		}
	}
	g_array_sort(presences, compare_presences);
	return presences;
}

static void add_start(struct body *body, struct instance *instance, uint32_t instruction)
{
	if (!instance->start_count++)
		instance->first_start = body->starts->len;
	g_array_append_val(body->starts, instruction);
}

/* Without a marker, an inlined copy starts in each of its blocks that no other leads to. */
static void infer_starts(struct body *body)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	g_autoptr(GArray) array = find_presences(body);
	const struct presence *presences = (struct presence *)array->data;

	for (size_t first = 0, end = 0; first < array->len; first = end) {
		struct instance *instance = body_instance(body, presences[first].instance);

		g_array_set_size(runs, 0);
		for (; end < array->len && presences[end].instance == presences[first].instance;
		     end++)
			if (presences[end].weakness == presences[first].weakness)
				g_array_append_val(runs,
						   ((struct run){ presences[end].instruction,
								  presences[end].instruction }));
		copies_keep_earliest(body, runs);
		FOR_EACH(struct run, run, runs)
			add_start(body, instance, run->first);
	}
}

static int compare_declared(const void *left, const void *right)
{
	const struct instance *const *a = left, *const *b = right;

	return position_compare(&(*a)->declaration.position, &(*b)->declaration.position)
		       ?: COMPARE((*a)->entry, (*b)->entry);
}

/* The last of the @sorted instances that is declared at @row and enters there or before. */
static struct instance *declared_at(GPtrArray *sorted, const struct body_row *row)
{
	struct instance key = { .declaration.position = row->position, .entry = row->instruction },
			*wanted = &key;
	size_t low = 0, high = sorted->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_declared(&sorted->pdata[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low ? low - 1 : 0; i <= low && i < sorted->len; i++)
		if (same_position(&((struct instance *)sorted->pdata[i])->declaration.position,
				  &row->position))
			return sorted->pdata[i];
	return NULL;
}

/*
 * gcc marks each copy of an inlined function's entry with the position of its declaration, but
 * gives an instance only one entry address. These markers become starts, and leave the statements.
 */
static void take_entry_markers(struct body *body)
{
	g_autoptr(GArray) extra = g_array_new(FALSE, FALSE, sizeof(struct presence));
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	FOR_EACH(struct instance, instance, body->instances)
		if (instance->declaration.position.column)
			g_ptr_array_add(sorted, instance);
	g_ptr_array_sort(sorted, compare_declared);
	FOR_EACH(struct body_row, row, body->rows) {
		struct instance *instance = row->is_statement ? declared_at(sorted, row) : NULL;
		struct presence start = { .instruction = row->instruction };

		if (!instance)
			continue;
		row->is_statement = false;
		start.instance = instance - body_instance(body, 0);
		if (start.instance && instance->entry != row->instruction)
			g_array_append_val(extra, start);
	}
	g_array_sort(extra, compare_presences);
	FOR_EACH(struct presence, start, extra) {
		struct instance *instance = body_instance(body, start->instance);

		if (!instance->start_count && instance->entry != NO_INDEX)
			add_start(body, instance, instance->entry);
		add_start(body, instance, start->instruction);
	}
}

void body_find_starts(struct body *body)
{
	if (body->dialect == DIALECT_MARKERS)
		take_entry_markers(body);
	else if (body->dialect == DIALECT_SCHEDULED && body->instances->len > 1)
		infer_starts(body);
	FOR_EACH(struct instance, instance, body->instances)
		if (!instance->start_count && instance->entry != NO_INDEX)
			add_start(body, instance, instance->entry);
}

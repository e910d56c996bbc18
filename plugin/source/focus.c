// SPDX-License-Identifier: GPL-2.0-only
#include "source/focus.h"

#include "base/array.h"
#include "base/util.h"

bool focus_has_file(const struct focus *focus, const struct source_file *file)
{
	size_t before;

	if (!g_strcmp0(file->path, focus->resolved))
		return true;
	if (!g_str_has_suffix(file->path, focus->tail))
		return false;
	before = strlen(file->path) - strlen(focus->tail);
	return !before || file->path[before - 1] == '/';
}

bool focus_has(const struct focus *focus, const struct position *position)
{
	return focus && position->line == focus->line && position->file &&
	       focus_has_file(focus, position->file);
}

static const char *name_of(const struct focus *focus, const struct instance *instance,
			   GStringChunk *texts)
{
	g_autofree char *name = focus->spell(instance->declaration.name ?: "code without a name");

	return g_string_chunk_insert_const(texts, name);
}

static const char *describe_copy(const struct focus *focus, const struct body *body, uint32_t index,
				 GStringChunk *texts)
{
	const struct instance *instance = body_instance(body, index);
	g_autoptr(GString) text = g_string_new(name_of(focus, instance, texts));

	while (instance->parent != NO_INDEX) {
		const struct position *call = &instance->call;

		instance = body_instance(body, instance->parent);
		g_string_append_printf(text, ", inlined into %s", name_of(focus, instance, texts));
		if (call->file)
			g_string_append_printf(text, " at %s:%u", basename(call->file->path),
					       call->line);
	}
	return g_string_chunk_insert_const(texts, text->str);
}

static struct sighting *add(GArray *sightings, const struct body *body, enum sighting_kind kind,
			    struct position position, uint32_t index)
{
	const struct body_instruction *instruction = body_instruction(body, index);
	struct sighting sighting = {
		.address = instruction->address,
		.position = position,
		.kind = kind,
		.instance = instruction->instance,
		.is_generated = instruction->is_generated,
	};

	g_array_append_val(sightings, sighting);
	return &g_array_index(sightings, struct sighting, sightings->len - 1);
}

/* A marker may share its address with the first instruction of a call that it inlines. */
static uint32_t instance_around(const struct body *body, const struct body_row *row)
{
	uint32_t innermost = body_instruction(body, row->instruction)->instance;

	for (uint32_t i = innermost; i != NO_INDEX; i = body_instance(body, i)->parent) {
		const struct instance *instance = body_instance(body, i);
		const struct position *declared = &instance->declaration.position;

		if (declared->file == row->position.file && declared->line <= row->position.line &&
		    row->position.line <= instance->end_line)
			return i;
	}
	return innermost;
}

static void add_starts(GArray *sightings, const struct focus *focus, const struct body *body,
		       uint32_t index, GStringChunk *texts)
{
	const struct instance *instance = body_instance(body, index);
	const struct position *declared = &instance->declaration.position;

	for (uint32_t i = 0; i < instance->start_count && instance->is_call; i++) {
		uint32_t start = body_start(body, instance, i);
		struct sighting *call;

		if (focus_has(focus, declared))
			add(sightings, body, SIGHTING_ENTRY, *declared, start)->instance = index;
		if (!focus_has(focus, &instance->call))
			continue;
		call = add(sightings, body, SIGHTING_CALL, instance->call, start);
		call->instance = instance->parent;
		call->callee = name_of(focus, instance, texts);
	}
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	if (a->instance != b->instance)
		return COMPARE(a->instance, b->instance);
	return COMPARE(a->address, b->address) ?: COMPARE(a->kind, b->kind);
}

GArray *focus_sightings(const struct focus *focus, const struct body *body, GStringChunk *texts)
{
	g_autoptr(GArray) sightings = g_array_new(FALSE, FALSE, sizeof(struct sighting));

	FOR_EACH(struct body_row, row, body->rows)
		if (body->dialect == DIALECT_MARKERS && row->is_statement &&
		    focus_has(focus, &row->position))
			add(sightings, body, SIGHTING_STATEMENT, row->position, row->instruction)
				->instance = instance_around(body, row);
	for (uint32_t i = 0; i < body->instances->len; i++)
		add_starts(sightings, focus, body, i, texts);
	for (uint32_t i = 0; i < body->instructions->len; i++)
		if (focus_has(focus, &body_instruction(body, i)->position))
			add(sightings, body, SIGHTING_INSTRUCTION,
			    body_instruction(body, i)->position, i);
	g_array_sort(sightings, compare_sightings);
	FOR_EACH(struct sighting, sighting, sightings)
		sighting->copy = describe_copy(focus, body, sighting->instance, texts);
	return sightings->len ? g_steal_pointer(&sightings) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
/* What calls show: the entries of functions, inlined ones too, and calls that did not return. */
#include "source/gatherer.h"

static void add_site(struct gatherer *gatherer, struct site site, const void *unused)
{
	(void)unused;
	gatherer_add(gatherer, site);
}

static void add_inlined_call(struct gatherer *gatherer, uint32_t index)
{
	const struct instance *instance = subprogram_instance(gatherer->subprogram, index);
	struct place place = gatherer_place(gatherer, &instance->call, instance->parent);
	struct site site = { .copy = place.copy,
			     .group =
				     group_of(&instance->call, instance->declaration.position.line),
			     .kind = EVIDENCE_INLINED_CALL };
	uint32_t copy = copy_of_instance(gatherer, index);

	if (place.copy == NO_INDEX || !body_entries(&gatherer->body, index)->count ||
	    (copy != NO_INDEX && gatherer_copy(gatherer, copy)->caller != NO_INDEX) ||
	    body_block_of(&gatherer->body, body_start(&gatherer->body, index, 0))->is_cleanup)
		return;
	site.edge = place.run->edge;
	if (place.run->role == ROLE_MACRO || place.run->role == ROLE_MACRO_LOOP) {
		/* The callee may loop, so all that it shows is that the macro ran. */
		site.kind = EVIDENCE_MACRO_LOOP;
		site.flags = SITE_MAY_REPEAT | SITE_IS_LOOSE;
		site.instruction = body_start(&gatherer->body, index, 0);
		gatherer_add(gatherer, site);
	} else if (place.run->role == ROLE_CODE) {
		gatherer_list_entries(gatherer, index, site, add_site, NULL);
	}
}

/* Control leaves the function of the call, and each function that this one was inlined into. */
static void place_call(struct gatherer *gatherer, uint32_t index)
{
	const struct body_instruction *call = body_instruction(&gatherer->body, index);
	const struct position *position = &call->position;
	size_t first = gatherer->evidence->sites->len;

	for (uint32_t i = call->instance; i != NO_INDEX;) {
		const struct instance *instance = subprogram_instance(gatherer->subprogram, i);
		struct place place = gatherer_place(gatherer, position, i);
		uint32_t copy = copy_of_instance(gatherer, i);

		if (copy != NO_INDEX && (place.copy != copy || place.run->role == ROLE_NONE)) {
			g_array_set_size(gatherer->evidence->sites, first);
			return;
		}
		if (copy != NO_INDEX)
			gatherer_add(gatherer,
				     (struct site){ .copy = copy,
						    .edge = place.run->edge,
						    .group = place.run->role >= ROLE_MACRO
								     ? place.run->statement
								     : NO_CONDITION,
						    .instruction = index,
						    .kind = EVIDENCE_NO_RETURN });
		/* Copies that are solved together share one way out. */
		while (copy != NO_INDEX && gatherer_copy(gatherer, copy)->caller != NO_INDEX) {
			copy = gatherer_copy(gatherer, copy)->caller;
			instance = subprogram_instance(gatherer->subprogram, instance->parent);
		}
		position = &instance->call;
		i = instance->parent;
	}
	machine_code_place_call(
		&g_array_index(gatherer->evidence->code, struct machine_code, gatherer->code),
		index);
}

void gather_calls(struct gatherer *gatherer)
{
	g_autofree struct machine_flow *flow = machine_flow_new(
		&g_array_index(gatherer->evidence->code, struct machine_code, gatherer->code),
		gatherer->inputs->counts);

	for (uint32_t i = 0; i < gatherer->subprogram->instances->len; i++) {
		const struct instance *instance = subprogram_instance(gatherer->subprogram, i);
		struct site entry = { .copy = copy_of_instance(gatherer, i),
				      .edge = EDGE_ENTRY,
				      .kind = EVIDENCE_ENTRY };

		if (!instance->is_call)
			continue;
		if (entry.copy != NO_INDEX && !instance->declaration.is_artificial)
			gatherer_list_entries(gatherer, i, entry, add_site, NULL);
		if (i)
			add_inlined_call(gatherer, i);
	}
	for (uint32_t i = 0; flow && i < gatherer->body.instructions->len; i++)
		if ((flow->instructions[i].left || flow->instructions[i].came_back) &&
		    !body_instruction(&gatherer->body, i)->is_generated)
			place_call(gatherer, i);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/piece.h"

#include <stdlib.h>

void piece_clear(void *pointer)
{
	struct piece *piece = pointer;

	g_free(piece->probes);
	g_free(piece->terms);
	g_clear_pointer(&piece->sightings, g_array_unref);
}

void builder_init(struct piece_builder *builder, GStringChunk *names)
{
	*builder = (struct piece_builder){
		.probes = g_array_new(FALSE, FALSE, sizeof(struct probe)),
		.terms = g_array_new(FALSE, FALSE, sizeof(struct term)),
		.names = names,
	};
	body_init(&builder->body);
}

void builder_clear(struct piece_builder *builder)
{
	body_clear(&builder->body);
	g_array_unref(builder->probes);
	g_array_unref(builder->terms);
}

void builder_finish(struct piece_builder *builder, struct piece *piece)
{
	piece->probe_count = builder->probes->len;
	piece->probes = g_memdup2(builder->probes->data, piece->probe_count * sizeof(struct probe));
	piece->terms = g_memdup2(builder->terms->data, builder->terms->len * sizeof(struct term));
	g_array_set_size(builder->probes, 0);
	g_array_set_size(builder->terms, 0);
}

static struct probe *last_probe(const struct piece_builder *builder)
{
	return &g_array_index(builder->probes, struct probe, builder->probes->len - 1);
}

struct probe *builder_add_probe(struct piece_builder *builder, enum probe_kind kind,
				struct position position)
{
	struct probe probe = {
		.position = position,
		.first_term = builder->terms->len,
		.slot = NO_INDEX,
		.kind = kind,
	};

	if (kind != PROBE_BRANCH)
		probe.position.column = 0;
	g_array_append_val(builder->probes, probe);
	builder_end_group(builder);
	return last_probe(builder);
}

void builder_end_group(struct piece_builder *builder)
{
	builder->group_is_open = false;
}

static void add_term(struct piece_builder *builder, struct term term)
{
	g_array_append_val(builder->terms, term);
	last_probe(builder)->term_count++;
}

void builder_add_node(struct piece_builder *builder, struct run run)
{
	const struct body_instruction *last = body_instruction(&builder->body, run.last);
	struct term node = {
		.address = body_instruction(&builder->body, run.first)->address,
		.kind = builder->group_is_open ? TERM_NODE : TERM_GROUP,
	};

	node.size = last->address + last->decoded.size - node.address;
	add_term(builder, node);
	builder->group_is_open = true;
}

void builder_add_edge(struct piece_builder *builder, const struct edge *edge, uint32_t origin)
{
	const struct body_instruction *last =
		body_instruction(&builder->body, body_block(&builder->body, edge->from)->last);
	struct term term = { .address = last->address, .origin = origin, .kind = TERM_FLOW };

	if (last->decoded.kind == INSTRUCTION_CONDITIONAL)
		term.kind = edge->kind == EDGE_JUMP ? TERM_TAKEN : TERM_NOT_TAKEN;
	add_term(builder, term);
}

static int compare_with_run(const void *key, const void *element)
{
	const struct block *block = key;
	const struct run *run = element;

	return block->last < run->first ? -1 : block->first > run->last;
}

/* Falling through after a call, and a case, carry only what the jumps leave unexplained. */
static void add_edges_among(struct piece_builder *builder, const struct block *into,
			    const struct run *runs, size_t count)
{
	const struct body *body = &builder->body;
	static const uint32_t kinds[] = { EDGE_JUMP, EDGE_FALL, EDGE_CASE };

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		FOR_EACH_EDGE_INTO(edge, body, into) {
			const struct run *origin = bsearch(body_block(body, edge->from), runs,
							   count, sizeof(*runs), compare_with_run);

			if (origin && edge->kind == kinds[i])
				builder_add_edge(builder, edge, origin - runs);
		}
	}
}

void builder_add_graph(struct piece_builder *builder, const struct run *runs, size_t count)
{
	builder_end_group(builder);
	for (size_t i = 0; i < count; i++) {
		const struct block *block = body_block_of(&builder->body, runs[i].first);

		builder_add_node(builder, runs[i]);
		if (builder->body.dialect == DIALECT_PLAIN || runs[i].first == block->first)
			add_edges_among(builder, block, runs, count);
	}
	builder_end_group(builder);
}

/* A function may start with a loop of its own; Go's start again when their stack has grown. */
static bool restarts(const struct body *body, const struct edge *edge, const struct block *into,
		     uint32_t instance)
{
	const struct block *from = body_block(body, edge->from);

	if (!instance)
		return edge->kind == EDGE_JUMP;
	return body->dialect == DIALECT_SCHEDULED && edge->kind != EDGE_CASE &&
	       from->rank >= into->rank &&
	       body_is_within(body, body_instruction(body, from->last)->instance, instance);
}

void builder_add_entries(struct piece_builder *builder, uint32_t index)
{
	const struct body *body = &builder->body;
	const struct instance *instance = body_instance(body, index);

	for (uint32_t i = 0; i < instance->start_count; i++) {
		uint32_t start = body_start(body, instance, i);
		const struct block *block = body_block_of(body, start);

		builder_add_node(builder, (struct run){ start, start });
		FOR_EACH_EDGE_INTO(edge, body, block)
			if (restarts(body, edge, block, index))
				builder_add_edge(builder, edge, TERM_NO_ORIGIN);
	}
}

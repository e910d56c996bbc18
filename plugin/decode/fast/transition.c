// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/transition.h"

#include "decode/engine/engine.h"

#define MOST_BLOCKS 31

G_STATIC_ASSERT(sizeof(struct transition) == 16 && KEY_OUTCOMES < 15);

/* Whether the direct branches from @ref on soon end. The libipt engine decides on longer rows. */
static bool needs_packet_soon(struct graph *graph, block_ref_t ref)
{
	for (int i = 0; i < MOST_DIRECT_BRANCHES - 2 * MOST_BLOCKS; i++) {
		if (block_kind(ref) != INSTRUCTION_JUMP && block_kind(ref) != INSTRUCTION_CALL)
			return true;
		ref = graph_next(graph, ref, true);
	}
	return false;
}

bool transition_find(struct graph *graph, block_ref_t start, uint16_t outcomes,
		     struct transition *transition)
{
	const bool has_target = !(outcomes & KEY_NO_TARGET);
	const unsigned int length = 31 - __builtin_clz(outcomes & ~KEY_NO_TARGET);
	/* With outcomes beyond the key, or with no target, nothing after the last one is known. */
	const unsigned int limit = has_target && length < KEY_OUTCOMES ? UINT_MAX : length;
	block_ref_t ref = graph_resolve(graph, start), call = NOWHERE;
	bool calls = false, returns = false, takes_target = false;
	unsigned int spent = 0, blocks = 0;

	for (; spent != limit && blocks < MOST_BLOCKS; blocks++) {
		const enum instruction_kind kind = block_kind(ref);
		const bool outcome = outcomes >> spent & 1;

		if (G_LIKELY(kind == INSTRUCTION_CONDITIONAL)) {
			if (spent++ == length)
				return false;
			ref = graph_next(graph, ref, outcome);
			continue;
		}
		if (kind == INSTRUCTION_CALL || kind == INSTRUCTION_INDIRECT_CALL) {
			if (call)
				break;
			call = graph_next(graph, ref, false);
			calls = true;
			if (!call)
				return false;
		}
		if (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_CALL) {
			ref = graph_next(graph, ref, true);
		} else if (kind == INSTRUCTION_RETURN && spent < length) {
			if (!outcome)
				return false;
			spent++;
			returns = !call;
			if (returns)
				break;
			ref = call;
			call = NOWHERE;
		} else {
			if (!has_target || kind == BLOCK_INVALID)
				return false;
			takes_target = true;
			break;
		}
	}
	*transition = (struct transition){
		.start = start,
		.outcomes = outcomes,
		.state.spent = spent,
		.next = ref,
		.is_deferred = takes_target && spent < length,
		.calls = calls,
		.returns = returns,
		.takes_target = takes_target,
		.call = call,
		.blocks = blocks + (returns || takes_target),
	};
	/* Transitions that use no packet could lead to each other for ever. */
	return ref && (spent || takes_target || needs_packet_soon(graph, ref));
}

/* All ones if @condition holds. The kinds of blocks are too hard to predict for branches. */
static inline uint32_t mask_if(bool condition)
{
	return -(uint32_t)condition;
}

static inline __attribute__((always_inline)) void settle(struct tally *tally, struct graph *graph)
{
	struct tallied *end = tally->walks + tally->count;

	while (end > tally->walks) {
		struct tallied *kept = tally->walks;

		for (const struct tallied *walk = tally->walks; walk < end; walk++) {
			const struct tallied at = *walk;
			const struct block *block = graph_block(graph, at.ref);
			const enum instruction_kind kind = block_kind(at.ref);
			const bool is_conditional = kind == INSTRUCTION_CONDITIONAL;
			const uint32_t returns = mask_if(kind == INSTRUCTION_RETURN);
			const uint32_t calls = mask_if(kind == INSTRUCTION_CALL);
			const block_ref_t next = block->next[(at.outcomes & 1) | !is_conditional];

			graph_count(graph, at.ref, at.outcomes & is_conditional, at.times);
			/* A return has no target of its own. */
			kept->ref = next | (at.call & returns);
			__builtin_prefetch(graph_block(graph, kept->ref));
			__builtin_prefetch(graph_counts(graph, kept->ref), 1);
			kept->call = (block->next[0] & calls) | (at.call & ~calls);
			kept->times = at.times;
			kept->outcomes = at.outcomes >> (is_conditional | (returns & 1));
			kept->blocks = at.blocks - 1;
			kept += at.blocks > 1;
		}
		end = kept;
	}
}

void tally_settle(struct tally *tally)
{
	struct graph *graph = tally->graph;

	for (unsigned int i = 0; i < tally->count; i++)
		graph_prefetch_list(graph, tally->walks[i].ref);
	for (unsigned int i = 0; i < tally->count; i++) {
		tally->walks[i].ref = graph_resolve(graph, tally->walks[i].ref);
		__builtin_prefetch(graph_block(graph, tally->walks[i].ref));
		__builtin_prefetch(graph_counts(graph, tally->walks[i].ref), 1);
	}
	if (graph->counted)
		settle(tally, graph);
	else
		settle(tally, &(struct graph){ .blocks = graph->blocks, .counts = graph->counts });
	tally->count = 0;
}

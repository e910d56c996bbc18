// SPDX-License-Identifier: GPL-2.0-only
#include "decode/fast/memo.h"

#include "decode/engine/engine.h"
#include "decode/engine/pages.h"

#define FIRST_SLOTS (1u << 13)
#define SLOTS_IN_A_HUGE_PAGE (1u << 16)
#define MOST_SLOTS (1u << 19)

/* Direct branches in a row that one transition follows; the libipt engine decides beyond that. */
#define MOST_WALKED_DIRECT_BRANCHES 64

G_STATIC_ASSERT(sizeof(struct transition) == 32 && MOST_PUSHES == 3);

/*
 * Without a @transition to describe the way in, the key has to be one that has been walked before.
 */
static inline __attribute__((always_inline)) bool walk(struct graph *graph, uint64_t key,
						       int32_t times, struct transition *transition)
{
	uint32_t outcomes = key & ((1u << KEY_TAG_SHIFT) - 1), calls[MOST_PUSHES] = { 0 };
	unsigned int length = 31 - __builtin_clz(outcomes), spent = 0, direct = 0;
	bool has_target = (uint32_t)key >> KEY_TAG_SHIFT == EVENT_TARGET;
	/* With outcomes beyond the key, or with no target, nothing after the last one is known. */
	unsigned int limit = has_target && length < KEY_OUTCOMES ? UINT_MAX : length;
	uint32_t index = graph_resolve(graph, key >> 32);
	uint8_t takes_target = TAKES_NO_TARGET;
	int depth = 0, peak = 0;

	while (spent != limit) {
		struct block *block =
			transition ? graph_block(graph, index) : &graph->blocks[index];
		bool outcome = outcomes >> spent & 1;
		unsigned int kind = block->kind;

		if (G_LIKELY(kind == INSTRUCTION_CONDITIONAL)) {
			if (spent++ == length)
				return false;
			graph_count(graph, block, outcome, times);
			index = block_next(block, outcome);
			continue;
		}
		if (kind == BLOCK_INVALID)
			return false;
		if (kind == INSTRUCTION_CALL || kind == INSTRUCTION_INDIRECT_CALL) {
			if (depth == MOST_PUSHES)
				break;
			calls[depth++] = block_next(block, false);
			peak = MAX(peak, depth);
		}
		graph_count(graph, block, false, times);

		if (kind == INSTRUCTION_JUMP || kind == INSTRUCTION_CALL) {
			if (++direct > MOST_WALKED_DIRECT_BRANCHES)
				return false;
			index = block_next(block, true);
		} else if (kind == INSTRUCTION_RETURN && spent < length) {
			if (!outcome)
				return false;
			spent++;
			if (--depth < 0)
				break;
			index = calls[depth];
		} else {
			if (!has_target)
				return false;
			takes_target = spent < length ? TAKES_DEFERRED_TARGET : TAKES_TARGET;
			break;
		}
	}
	if (!transition)
		return true;

	*transition = (struct transition){
		.key = key,
		.calls = { calls[0], calls[1], calls[2] },
		.next = takes_target ? graph->locations[index] : index,
		.spent = spent,
		.depth = depth,
		.forgotten = peak - RETURN_STACK_DEPTH - 1,
		.takes_target = takes_target,
	};

	return index;
}

bool transition_walk(struct graph *graph, uint64_t key, int32_t times,
		     struct transition *transition)
{
	g_assert(transition);
	return walk(graph, key, times, transition);
}

static void allocate(struct memo *memo, size_t slot_count, bool listed)
{
	memo->slots = pages_grow(memo->slots, memo->slot_count * sizeof(*memo->slots),
				 slot_count * sizeof(*memo->slots));
	memo->slot_count = slot_count;
	memo->offset_mask = (slot_count - 1) * sizeof(*memo->slots);
	/* Room for every slot, and for as many again that were listed before an eviction. */
	if (listed)
		memo->with_hits = g_renew(struct transition *, memo->with_hits, 2 * slot_count + 2);
}

void memo_init(struct memo *memo, struct graph *graph, bool flushed_often)
{
	*memo = (struct memo){ .graph = graph };
	allocate(memo, FIRST_SLOTS, flushed_often);
}

void memo_clear(struct memo *memo)
{
	pages_free(memo->slots, memo->slot_count * sizeof(*memo->slots));
	g_free(memo->with_hits);
}

static void add_due(struct memo *memo, struct due_hits added)
{
	struct due_hits *oldest = &memo->due[memo->next_due++ % DUE_HITS];

	graph_prefetch_index(memo->graph, added.key >> 32);
	graph_prefetch_blocks(memo->graph,
			      memo->due[(memo->next_due + DUE_HITS / 2) % DUE_HITS].key >> 32);
	if (oldest->hits)
		walk(memo->graph, oldest->key, oldest->hits, NULL);
	*oldest = added;
}

static void count_hits(struct memo *memo, struct transition *transition)
{
	if (transition->hits)
		add_due(memo, (struct due_hits){ transition->key, transition->hits });
	memo->hits += transition->hits;
	transition->hits = 0;
}

void memo_settle(struct memo *memo)
{
	for (int i = 0; i < DUE_HITS; i++)
		add_due(memo, (struct due_hits){ 0 });
}

void memo_flush(struct memo *memo)
{
	for (size_t i = 0; !memo->with_hits && i < memo->slot_count; i++)
		count_hits(memo, &memo->slots[i]);
	while (memo->with_hits_count)
		count_hits(memo, memo->with_hits[--memo->with_hits_count]);
	memo_settle(memo);
}

void memo_shrink(struct memo *memo)
{
	memo_flush(memo);
	pages_free(g_steal_pointer(&memo->slots), memo->slot_count * sizeof(*memo->slots));
	memo->slot_count = memo->stored = 0;
	allocate(memo, FIRST_SLOTS, memo->with_hits);
}

/* Of the two in its cache line, the one with fewer hits gives way. */
static inline void place(struct memo *memo, const struct transition *transition)
{
	struct transition *slot = memo_home(memo, transition->key);
	const struct transition *other = memo_neighbour_if(slot, true);

	slot = memo_neighbour_if(slot, slot->key && (!other->key || other->hits < slot->hits));
	count_hits(memo, slot);
	*slot = *transition;
}

/* Each transition stays in its cache line, or moves to the same place in a new and empty one. */
static void grow(struct memo *memo)
{
	size_t old_count = memo->slot_count;

	if (memo->with_hits)
		memo_flush(memo);
	allocate(memo, MAX(old_count * 2, SLOTS_IN_A_HUGE_PAGE), memo->with_hits);
	for (size_t i = 0; i < old_count; i++) {
		const struct transition moved = memo->slots[i];
		size_t home = memo_home(memo, moved.key) - memo->slots;

		memo->slots[i] = (struct transition){ 0 };
		memo->slots[(home & -old_count) + i] = moved;
	}
}

static inline void store(struct memo *memo, const struct transition *transition)
{
	place(memo, transition);
	if (memo->with_hits_count > memo->slot_count)
		memo_flush(memo);
	if (++memo->stored >= memo->slot_count && memo->slot_count < MOST_SLOTS)
		grow(memo);
}

void memo_prefetch_after_targets(const struct memo *memo, const struct branch_event *targets,
				 unsigned int count, const uint8_t *outcomes)
{
	for (const struct branch_event *target = targets; target < targets + count; target++)
		__builtin_prefetch(memo_home(memo, transition_key(target->location, outcomes,
								  target->outcomes, target + 1)),
				   1);
}

const struct transition *memo_learn(struct memo *memo, uint64_t key, int32_t times)
{
	struct transition transition;

	memo->misses++;
	if (!walk(memo->graph, key, times, &transition))
		return NULL;
	memo->learnt = transition;
	/* One that spends nothing could lead to itself, and the hot loop would never end. */
	if (transition.spent || transition.takes_target)
		store(memo, &transition);
	return &memo->learnt;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast engine. Branch logs go in and counters come out, as with the libipt engine. But coverage
 * does not depend on order, so this counts how often a stretch of a log repeats, and works out only
 * once what the stretch did. It has three caches, each built on the one before:
 *
 *	graph.c	 blocks: straight-line code up to a branch
 *	memo.c	 transitions: where a few outcomes lead from a block
 *	chain.c	 chains: all the transitions over a few indirect branches
 *
 * This file chooses between the hot loops of hits.c and chain.c, and does what they leave to it:
 * misses, the ends of runs, and handing a log that does not fit the code to the libipt engine.
 */
#include "decode/engine/pages.h"
#include "decode/fast/chain.h"
#include "decode/fast/edge_paths.h"
#include "decode/fast/hits.h"
#include "decode/scan/scan.h"

#define LANES 8

/*
 * A log is poor if chains covered too little of it. The first few are put down to a cold cache.
 * After that, each poor log doubles the number of logs that go without chains.
 */
#define FREE_TRIES 2
#define MOST_POOR_LOGS (FREE_TRIES + 6)

/* After more transitions than this in a row that use no packet, the code may be an endless loop. */
#define MOST_STALLS 8

/*
 * No transition or block is counted twice between one outcome or event and the next, and a log has
 * fewer than this many. So flushing after this many keeps 32-bit counters whole.
 */
#define FLUSH_AFTER (1u << 30)

struct fast {
	struct engine engine;
	struct engine_results *results;
	struct engine *fallback;
	struct graph graph;
	struct memo memo;
	struct chain_cache chains;
	struct edge_paths paths; /* if the results are edges */
	bool uses_chains;
	unsigned int poor_logs;		  /* in a row */
	unsigned int logs_without_chains; /* still to come */
	const char *label;		  /* of what the memo and the graph hold */
	uint64_t unflushed;

	struct lane *lane_array;
	struct lane *lanes[LANES]; /* the busy ones first */
	unsigned int busy, lane_count;
	hit_loop *run_hits;
};

static void flush_chains(struct fast *fast)
{
	if (fast->results->edges)
		edge_paths_take_chains(&fast->paths, &fast->graph, &fast->chains);
	else
		chain_cache_flush(&fast->chains, &fast->memo);
}

static void flush(struct fast *fast)
{
	flush_chains(fast);
	if (fast->results->edges) {
		edge_paths_take_memo(&fast->paths, &fast->memo);
	} else {
		memo_flush(&fast->memo);
		graph_flush(&fast->graph, fast->results->counters, fast->label);
	}
}

enum progress {
	GOING,
	FINISHED,
	STUCK
};

/*
 * Goes on from the location of the next event, which is a EVENT_ENTER, a EVENT_TARGET or the end.
 */
static enum progress resume(struct fast *fast, struct lane *lane)
{
	const struct branch_event *event = lane->at.event;

	if (event->kind == EVENT_END)
		return FINISHED;
	if (event->kind == EVENT_ENTER) {
		lane->label = lane->log->labels->pdata[event->label];
		if (event->stack_loss != STACK_INTACT) {
			lane->stack_loss = event->stack_loss;
			lane_empty_stack(lane);
		}
	}
	if (lane->label != fast->label) {
		flush(fast);
		fast->label = lane->label;
	}
	lane->at.spent = event->outcomes;
	lane->at.event++;
	position_go_to(&lane->at, event->location);
	return GOING;
}

/* A branch has led to unknown code, or a return has found no call. */
static enum progress leave_known_code(struct fast *fast, struct lane *lane)
{
	uint64_t bytes;

	if (lane->at.event[-1].location == NOWHERE) {
		if (lane->at.spent != lane->at.event->outcomes)
			lane_empty_stack(lane);
		lane->at.event++;
		return resume(fast, lane);
	}
	if (lane->stack_loss == STACK_INTACT)
		return STUCK;
	lane->at.event = branch_log_skip(lane->log, lane->at.event, &lane->label, &bytes);
	if (lane->label)
		loss_add(&lane->loss, lane->stack_loss, 0, bytes);
	lane_empty_stack(lane);
	return resume(fast, lane);
}

static bool stalls_too_long(struct lane *lane)
{
	uint64_t at = (uint64_t)(lane->at.event - lane->log->events) << 32 | lane->at.spent;

	lane->stalls = at == lane->stalled_at ? lane->stalls + 1 : 1;
	lane->stalled_at = at;
	return lane->stalls > MOST_STALLS;
}

static inline __attribute__((always_inline)) enum progress
take_transition(struct fast *fast, struct lane *lane, struct chain_draft *draft)
{
	const struct transition *transition = memo_take(&fast->memo, lane->at.key, lane->times);

	if (!transition ||
	    (G_UNLIKELY(!(transition->spent | transition->takes_target)) && stalls_too_long(lane)))
		return STUCK;
	if (fast->results->edges && transition->takes_target)
		edge_table_add(fast->results->edges, transition->next, lane->at.event->location,
			       lane->times);
	if (draft)
		chain_draft_add(draft, transition);
	position_apply(&lane->at, transition);
	lane_keep_stack_low(lane);
	if (transition->takes_target == TAKES_DEFERRED_TARGET &&
	    !position_follows_deferral(&lane->at))
		return STUCK;
	return GOING;
}

/* One step of any kind, outside the hot loops. */
static enum progress step(struct fast *fast, struct lane *lane)
{
	if (lane->at.key >> 32 == NOWHERE)
		return leave_known_code(fast, lane);
	if (lane->at.spent != lane->at.event->outcomes || lane->at.event->kind == EVENT_TARGET)
		return take_transition(fast, lane, NULL);
	if (!lane_finish_run(lane, &fast->graph))
		return STUCK;
	return resume(fast, lane);
}

static void fall_back(struct fast *fast, struct branch_log *log)
{
	fast->results->fallback_bytes += log->trace_size;
	libipt_engine_decode(fast->fallback, log);
}

static void prefetch_all(struct fast *fast, struct lane *const *lanes, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		lane_prefetch(&fast->memo, lanes[i]);
}

/* Runs @count lanes until one of them has finished or is stuck, and stores its number in @turn. */
static enum progress run(struct fast *fast, struct lane *const *lanes, unsigned int count,
			 unsigned int *turn)
{
	prefetch_all(fast, lanes, count);
	for (*turn = 0;; *turn = *turn + 1 < count ? *turn + 1 : 0) {
		size_t slot_count = fast->memo.slot_count;
		enum progress progress;

		*turn = fast->run_hits(&fast->memo, lanes, count, *turn, fast->results->edges);
		for (unsigned int i = 0; i < count; i++)
			lane_keep_stack_low(lanes[i]);
		if (*turn == count)
			continue;
		progress = lanes[*turn]->home ? step(fast, lanes[*turn]) : STUCK;
		if (progress != GOING)
			return progress;
		if (fast->memo.slot_count != slot_count)
			prefetch_all(fast, lanes, count);
		lane_prefetch(&fast->memo, lanes[*turn]);
	}
}

/* Following the log again with a weight of -1 takes back all that a stuck lane has counted. */
static void take_back(struct fast *fast, struct lane *lane)
{
	unsigned int turn;

	lane_rewind(lane, -1);
	resume(fast, lane);
	run(fast, &lane, 1, &turn);
}

static void conclude(struct fast *fast, struct lane *lane, enum progress progress)
{
	if (progress == FINISHED) {
		loss_add_all(&fast->results->loss, &lane->loss);
		return;
	}
	/* A slot whose hits return to zero would be listed again and again. */
	if (fast->memo.with_hits)
		flush(fast);
	take_back(fast, lane);
	fall_back(fast, lane->log);
}

static void run_until_a_lane_is_free(struct fast *fast)
{
	unsigned int turn;
	enum progress progress = run(fast, fast->lanes, fast->busy, &turn);
	struct lane *lane = fast->lanes[turn];

	conclude(fast, lane, progress);
	fast->lanes[turn] = fast->lanes[--fast->busy];
	fast->lanes[fast->busy] = lane;
}

/* Goes through the chain with @key one transition at a time, and stores it if it can. */
static enum progress learn_chain(struct fast *fast, struct lane *lane, const struct chain_key *key)
{
	const struct branch_event *end = lane->at.event + chain_key_targets(key);
	struct chain *slot = chain_cache_slot(&fast->chains, key);
	struct chain_draft draft;

	memo_prefetch_after_targets(&fast->memo, lane->at.event, end - lane->at.event,
				    lane->at.outcomes);
	chain_draft_start(&draft, key, &lane->at);
	while (lane->at.event != end) {
		if (lane->at.key >> 32 == NOWHERE)
			return step(fast, lane);
		if (take_transition(fast, lane, &draft) == STUCK)
			return STUCK;
	}
	if (chain_draft_finish(&draft, &lane->at)) {
		if (fast->results->edges)
			edge_paths_forget_chain(&fast->paths, &fast->graph, slot,
						slot - fast->chains.slots);
		else
			chain_flush(slot, &fast->memo);
		*slot = draft.chain;
	}
	if (fast->chains.with_hits_count > fast->chains.slot_count)
		flush_chains(fast);
	return GOING;
}

/* Where no chain can start, this goes on by transitions, at most to the next target. */
static enum progress bridge(struct fast *fast, struct lane *lane)
{
	bool paused;

	lane->pause_at = lane->at.event + 1;
	lane_prefetch(&fast->memo, lane);
	paused = fast->run_hits(&fast->memo, &lane, 1, 0, fast->results->edges);
	lane_keep_stack_low(lane);
	if (paused)
		return GOING;
	return lane->home ? step(fast, lane) : STUCK;
}

static void run_by_chains(struct fast *fast, struct lane *lane)
{
	uint64_t targets_hit = fast->chains.targets_hit;
	enum progress progress = GOING;

	while (progress == GOING) {
		struct chain_key key;

		progress = chain_cache_follow(&fast->chains, lane, &key)
				   ? learn_chain(fast, lane, &key)
				   : bridge(fast, lane);
	}
	conclude(fast, lane, progress);

	/* Learning a chain costs about as much as three hits save. */
	if (fast->chains.targets_hit - targets_hit > lane->log->event_count * 3 / 4)
		fast->poor_logs = 0;
	else
		fast->poor_logs = MIN(fast->poor_logs + 1, MOST_POOR_LOGS);
	fast->logs_without_chains = ((1u << fast->poor_logs) - 1) >> FREE_TRIES;
}

static bool tries_chains(struct fast *fast, const struct branch_log *log)
{
	if (!fast->uses_chains || !log_suits_chains(log))
		return false;
	if (!fast->logs_without_chains)
		return true;
	fast->logs_without_chains--;
	return false;
}

static struct branch_log *vacant_log(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	return fast->lanes[fast->busy]->log;
}

static void drain(struct fast *fast)
{
	while (fast->busy)
		run_until_a_lane_is_free(fast);
	fast->unflushed = 0;
}

static void finish(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	drain(fast);
	/* No more logs are to come, so the counters can have the memory of the memo. */
	if (!fast->results->edges) {
		flush_chains(fast);
		memo_shrink(&fast->memo);
	}
	flush(fast);
	fast->results->memo_hits = fast->memo.hits;
	fast->results->memo_misses = fast->memo.misses;
	fast->fallback->finish(fast->fallback);
}

static void submit(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;
	struct lane *lane = fast->lanes[fast->busy];

	if (lane->log->needs_libipt) {
		fall_back(fast, lane->log);
		return;
	}
	lane_rewind(lane, 1);
	if (resume(fast, lane) == FINISHED)
		return;
	fast->unflushed += lane->log->outcome_count + lane->log->event_count;
	if (tries_chains(fast, lane->log))
		run_by_chains(fast, lane);
	else if (++fast->busy == fast->lane_count)
		run_until_a_lane_is_free(fast);
	if (fast->unflushed > FLUSH_AFTER) {
		drain(fast);
		flush(fast);
	}
}

static void free_engine(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	for (unsigned int i = 0; i < fast->lane_count; i++)
		branch_log_free(fast->lanes[i]->log);
	pages_free(fast->lane_array, fast->lane_count * sizeof(struct lane));
	if (fast->results->edges)
		edge_paths_clear(&fast->paths);
	chain_cache_clear(&fast->chains);
	memo_clear(&fast->memo);
	graph_clear(&fast->graph);
	fast->fallback->free(fast->fallback);
	g_free(fast);
}

struct engine *fast_engine_new(const struct code_space *code, struct engine_results *results,
			       bool labelled, enum decode_vectors vectors)
{
	struct fast *fast = g_new(struct fast, 1);

	*fast = (struct fast){
		.engine = { vacant_log, submit, finish, free_engine },
		.results = results,
		.fallback = libipt_engine_new(code, results),
		/* The memo counts for one label at a time. */
		.lane_count = labelled ? 1 : LANES,
		/* Between changes of label, few chains would be hit twice. */
		.uses_chains = !labelled || results->edges,
		.chains.slot_count = results->edges ? CHAIN_SLOTS_FOR_EDGES : CHAIN_SLOTS,
		.chains.use_avx2 = vectors != VECTORS_NONE && cpu_has_avx2_and_bmi2(),
		.run_hits = hit_loop_for(vectors),
	};
	if (results->edges)
		edge_paths_init(&fast->paths, results->edges);
	graph_init(&fast->graph, code);
	memo_init(&fast->memo, &fast->graph, labelled);
	fast->lane_array = pages_alloc(fast->lane_count * sizeof(struct lane));
	for (unsigned int i = 0; i < fast->lane_count; i++) {
		fast->lanes[i] = &fast->lane_array[i];
		fast->lanes[i]->log = branch_log_new();
	}
	return &fast->engine;
}

// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast engine. Branch logs go in and counters come out, as with the libipt engine. But coverage
 * does not depend on order, so this counts how often a stretch of a log repeats, and works out only
 * once what the stretch did. It has three caches, each built on the one before:
 *
 *	graph.c	 blocks: straight-line code up to a branch
 *	memo.c	 transitions (transition.c): where a few outcomes lead from a block
 *	chain.c	 chains: all the transitions over a few indirect branches
 *
 * This file chooses for each log between the hot loops of lanes.c and chain.c and its own, and does
 * what they leave to it: the ends of runs, and handing a log that does not fit the code to the
 * libipt engine.
 */
#include "decode/engine/pages.h"
#include "decode/engine/vector.h"
#include "decode/fast/edge_paths.h"
#include "decode/fast/lanes.h"
#include "decode/scan/scan.h"

/* A label that has lasted for so much trace is likely to go on. */
#define STEADY_TRACE ((size_t)64 << 10)

/* With fewer lanes than this, it is quicker to finish them one by one. */
#define FEWEST_LANES 12

/*
 * A log is poor if chains covered too little of it. The first few are put down to a cold cache.
 * After that, each poor log doubles the number of logs that go without chains.
 */
#define FREE_TRIES 2
#define MOST_POOR_LOGS (FREE_TRIES + 6)

/* The log of a longer PSB period takes too much memory for each lane to have one. */
#define LONGEST_PERIOD_IN_LANES ((size_t)1 << 20)

/*
 * No block is counted twice between one outcome or event and the next, and a log has fewer than
 * this many. So flushing after this many keeps 32-bit counters whole.
 */
#define FLUSH_AFTER (1u << 30)

struct fast {
	struct engine engine;
	struct engine_results *results;
	struct engine *fallback;
	struct graph graph;
	struct memo memo;
	struct edge_paths paths; /* if the results are edges */
	const char *label;	 /* of what the memo and the graph hold */
	bool labelled;
	size_t steady_trace; /* since the label last changed */
	uint64_t unflushed;
	bool has_avx2;

	struct chain_cache chains;
	unsigned int poor_logs;		  /* in a row */
	unsigned int logs_without_chains; /* still to come */

	struct lanes lanes;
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
	const enum event_kind kind = event_kind(lane->log, event);

	if (kind == EVENT_END)
		return FINISHED;
	if (kind == EVENT_ENTER) {
		lane->label = event_label(lane->log, event);
		if (event_details(lane->log, event)->stack_loss != STACK_INTACT) {
			lane->stack_loss = event_details(lane->log, event)->stack_loss;
			lane_empty_stack(lane);
		}
	}
	if (lane->label != fast->label) {
		flush(fast);
		fast->label = lane->label;
		fast->steady_trace = 0;
	}
	lane->at.spent = event->outcomes;
	lane->at.event++;
	lane->at.start = event->location;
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

static inline void count_indirect_edge(struct fast *fast, const struct transition *transition,
				       const struct branch_event *target, int32_t times)
{
	if (fast->results->edges && transition->takes_target)
		edge_table_add(fast->results->edges, graph_location(&fast->graph, transition->next),
			       target->location, times);
}

static inline __attribute__((always_inline)) enum progress
take_transition(struct fast *fast, struct lane *lane, struct chain_draft *draft)
{
	const uint16_t outcomes = lane_key_outcomes(lane);
	struct transition transition, *slot;

	if (lane->times < 0) {
		if (!transition_find(&fast->graph, lane->at.start, outcomes, &transition))
			return STUCK;
		tally_add(&fast->memo.tally, &transition, -1);
	} else {
		slot = memo_find(&fast->memo, lane->at.start, outcomes);
		if (!slot)
			return STUCK;
		transition = *slot;
		memo_take_hits(&fast->memo, slot, 1);
	}
	count_indirect_edge(fast, &transition, lane->at.event, lane->times);
	if (draft)
		chain_draft_add(draft, &transition);
	lane_keep_stack_low(lane);
	return position_apply(&lane->at, lane->stack, &transition) ? GOING : STUCK;
}

/* One step of any kind, outside the hot loops. */
static enum progress step(struct fast *fast, struct lane *lane)
{
	if (lane->at.start == NOWHERE)
		return leave_known_code(fast, lane);
	if (lane->at.spent != lane->at.event->outcomes || !lane->at.event->has_details)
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

static void conclude(struct fast *fast, struct lane *lane, enum progress progress)
{
	if (progress == FINISHED) {
		loss_add_all(&fast->results->loss, &lane->loss);
		return;
	}
	/* Following the log again with a weight of -1 takes back all that the lane has counted. */
	lane_rewind(lane, -1);
	for (progress = resume(fast, lane); progress == GOING;)
		progress = step(fast, lane);
	fall_back(fast, lane->log);
}

/*
 * The hot loop for one lane. It has nothing else to turn to, and gains from branches instead: where
 * the CPU predicts that a transition takes a target, it runs ahead without waiting for the memo.
 */
static inline __attribute__((always_inline)) enum progress
take_hits(struct fast *fast, struct lane *lane, const struct branch_event *end)
{
	const uint8_t *const log_outcomes = lane->log->outcomes;
	struct memo memo = { .slots = fast->memo.slots,
			     .hash_shift = fast->memo.hash_shift,
			     .with_hits = fast->memo.with_hits,
			     .with_hits_count = fast->memo.with_hits_count };
	struct position at = lane->at;
	bool fits = true;

	while (fits && at.event != end && at.top < STACK_CEILING) {
		struct transition found,
			*slot = memo_look_up(&memo, at.start,
					     key_outcomes(log_outcomes, at.spent, at.event));

		if (!slot)
			break;
		found = *slot;
		memo_take_hits(&memo, slot, 1);
		count_indirect_edge(fast, &found, at.event, 1);
		fits = position_apply(&at, lane->stack, &found);
	}
	lane->at = at;
	fast->memo.with_hits_count = memo.with_hits_count;
	return fits ? GOING : STUCK;
}

WITH_AVX2 static enum progress take_hits_with_bmi2(struct fast *fast, struct lane *lane,
						   const struct branch_event *end)
{
	return take_hits(fast, lane, end);
}

/* Goes on by transitions until the next event is @end, or is past it. */
static enum progress run_up_to(struct fast *fast, struct lane *lane, const struct branch_event *end)
{
	enum progress progress = GOING;

	while (progress == GOING && lane->at.event < end) {
		progress = fast->has_avx2 ? take_hits_with_bmi2(fast, lane, end)
					  : take_hits(fast, lane, end);
		if (progress == GOING && lane->at.event < end)
			progress = step(fast, lane);
	}
	return progress;
}

static void run_alone(struct fast *fast, struct lane *lane)
{
	conclude(fast, lane, run_up_to(fast, lane, lane->log->events + lane->log->event_count));
}

/* Goes through a @missing chain one transition at a time, and stores it if it can. */
static enum progress learn_chain(struct fast *fast, struct lane *lane,
				 const struct stretch *missing, const struct branch_event *end)
{
	struct chain *slot = missing->slot;
	struct chain_draft draft;

	memo_prefetch_after_targets(&fast->memo, lane->at.event - 1, end, lane->log->outcomes);
	chain_draft_start(&draft, &missing->key, lane);
	while (lane->at.event != end) {
		if (lane->at.start == NOWHERE)
			return step(fast, lane);
		if (take_transition(fast, lane, &draft) == STUCK)
			return STUCK;
	}
	if (chain_draft_finish(&draft, lane)) {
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

static void run_by_chains(struct fast *fast, struct lane *lane)
{
	uint64_t targets_hit = fast->chains.targets_hit;
	enum progress progress = GOING;

	chain_cache_start(&fast->chains);
	while (progress == GOING) {
		const struct stretch *missing;
		const struct branch_event *end = chain_cache_follow(&fast->chains, lane, &missing);

		progress = missing ? learn_chain(fast, lane, missing, end)
				   : run_up_to(fast, lane, end);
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
	if (!log_suits_chains(log))
		return false;
	if (!fast->logs_without_chains)
		return true;
	fast->logs_without_chains--;
	return false;
}

static void run_until_a_lane_is_free(struct fast *fast)
{
	for (;;) {
		const unsigned int number = lanes_run(&fast->lanes, &fast->memo);
		struct lane *lane = &fast->lanes.lane[number];
		enum progress progress = step(fast, lane);

		if (progress != GOING)
			return conclude(fast, lane, progress);
		lanes_enter(&fast->lanes, &fast->memo, number);
	}
}

static void run_in_lanes(struct fast *fast, unsigned int number)
{
	lanes_enter(&fast->lanes, &fast->memo, number);
	if (__builtin_popcount(fast->lanes.running) == LANES)
		run_until_a_lane_is_free(fast);
}

static unsigned int vacant_lane(const struct fast *fast)
{
	return __builtin_ctz(~fast->lanes.running);
}

static struct branch_log *vacant_log(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	return fast->lanes.lane[vacant_lane(fast)].log;
}

static void drain(struct fast *fast)
{
	while (__builtin_popcount(fast->lanes.running) >= FEWEST_LANES)
		run_until_a_lane_is_free(fast);
	while (fast->lanes.running) {
		unsigned int number = __builtin_ctz(fast->lanes.running);

		lanes_leave(&fast->lanes, number);
		run_alone(fast, &fast->lanes.lane[number]);
	}
}

static void finish(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	drain(fast);
	fast->unflushed = 0;
	/* No more logs are to come, so the counters can have the memory of the memo. */
	if (!fast->results->edges) {
		flush_chains(fast);
		memo_shrink(&fast->memo);
	}
	flush(fast);
	fast->results->memo_hits = fast->memo.hits - MIN(fast->memo.misses, fast->memo.hits);
	fast->results->memo_misses = fast->memo.misses;
	fast->fallback->finish(fast->fallback);
}

static bool keeps_label(const struct fast *fast, const struct branch_log *log)
{
	return log->labels->len == 1 && log->labels->pdata[0] == fast->label;
}

/* Chains and lanes count for one label at a time, and pay only if it lasts. */
static bool is_steady(const struct fast *fast, const struct branch_log *log)
{
	return !fast->labelled || fast->results->edges ||
	       (keeps_label(fast, log) && fast->steady_trace > STEADY_TRACE);
}

static void follow(struct fast *fast, unsigned int number)
{
	struct lane *lane = &fast->lanes.lane[number];
	const struct branch_log *log = lane->log;
	const bool uses_vectors = fast->has_avx2 && is_steady(fast, log);

	if (!keeps_label(fast, log))
		drain(fast);
	lane_rewind(lane, 1);
	resume(fast, lane);
	fast->unflushed += log->outcome_count + log->event_count;
	fast->steady_trace += log->trace_size;

	if (uses_vectors && tries_chains(fast, log))
		run_by_chains(fast, lane);
	else if (uses_vectors && !fast->results->edges &&
		 log->trace_size <= LONGEST_PERIOD_IN_LANES)
		run_in_lanes(fast, number);
	else
		run_alone(fast, lane);
}

static void submit(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;
	const unsigned int number = vacant_lane(fast);
	struct branch_log *log = fast->lanes.lane[number].log;

	if (log->needs_libipt)
		fall_back(fast, log);
	else if (event_kind(log, log->events) != EVENT_END)
		follow(fast, number);

	/* Only the first lane keeps the memory of a long log, and is the next to be vacant. */
	if (number && log->trace_size > LONGEST_PERIOD_IN_LANES) {
		drain(fast);
		branch_log_free(log);
		fast->lanes.lane[number].log = branch_log_new();
	}
	if (fast->unflushed > FLUSH_AFTER) {
		drain(fast);
		flush(fast);
		fast->unflushed = 0;
	}
}

static void free_engine(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	for (unsigned int i = 0; i < LANES; i++)
		branch_log_free(fast->lanes.lane[i].log);
	chain_cache_clear(&fast->chains);
	if (fast->results->edges)
		edge_paths_clear(&fast->paths);
	memo_clear(&fast->memo);
	graph_clear(&fast->graph);
	fast->fallback->free(fast->fallback);
	pages_free(fast, sizeof(*fast));
}

struct engine *fast_engine_new(const struct code_space *code, struct engine_results *results,
			       bool labelled, enum decode_vectors vectors)
{
	struct fast *fast = pages_alloc(sizeof(*fast));

	fast->engine = (struct engine){ vacant_log, submit, finish, free_engine };
	fast->results = results;
	fast->has_avx2 = vectors != VECTORS_NONE && cpu_has_avx2_and_bmi2();
	fast->fallback = libipt_engine_new(code, results);
	fast->labelled = labelled;
	fast->chains.slot_count = results->edges ? CHAIN_SLOTS_FOR_EDGES : CHAIN_SLOTS;
	if (results->edges)
		edge_paths_init(&fast->paths, results->edges);
	graph_init(&fast->graph, code, labelled);
	memo_init(&fast->memo, &fast->graph, labelled);
	lanes_init(&fast->lanes);
	for (unsigned int i = 0; i < LANES; i++)
		fast->lanes.lane[i].log = branch_log_new();
	return &fast->engine;
}

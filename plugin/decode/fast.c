// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast engine. It counts how often each transition is hit rather than what it does, and works
 * on several flows in turn so that their cache misses overlap. Documentation/decoder.md says why.
 */
#include "decode/lane.h"
#include "decode/scan.h"

#ifndef LANES
#define LANES 4
#endif

/* Transitions in a row that only go deeper into calls; the libipt engine decides beyond that. */
#define MOST_STALLS 8

/* A hit spends an outcome or an event, so flushing after this many keeps 32-bit counters whole. */
#define FLUSH_AFTER (1u << 29)

struct fast {
	struct engine engine;
	struct engine_results *results;
	struct engine *fallback;
	struct graph graph;
	struct memo memo;
	const char *label; /* of what the memo and the graph hold */
	uint64_t unflushed;

	struct lane *lanes[LANES]; /* the busy ones first */
	unsigned int busy, lane_count;
	unsigned int (*run_hits)(struct fast *fast, unsigned int first);
};

static void flush(struct fast *fast)
{
	memo_flush(&fast->memo);
	graph_flush(&fast->graph, fast->results->ledger, fast->label);
}

static inline bool needs_care(const struct lane *lane, const struct transition *transition)
{
	return lane->top > lane->stack + STACK_SLOTS ||
	       (transition->takes_target == TAKES_DEFERRED_TARGET &&
		!lane_deferral_is_possible(lane));
}

static inline void prefetch(const struct memo *memo, struct lane *lane)
{
	lane->pair = memo_pair(memo, lane->key);
	__builtin_prefetch(lane->pair, 1);
}

/* The hot loop. Returns the index of a lane that has missed or, if its pair is NULL, needs care. */
static inline __attribute__((always_inline)) unsigned int
run_hits(struct fast *fast, unsigned int turn, bool lists_hits)
{
	const struct memo memo = fast->memo;
	const unsigned int busy = fast->busy;
	uint64_t hits = 0;

	for (;; turn = turn + 1 < busy ? turn + 1 : 0) {
		struct lane *lane = fast->lanes[turn];
		struct transition *transition = lane->pair + (lane->pair[1].key == lane->key);

		if (G_UNLIKELY(transition->key != lane->key))
			break;
		if (lists_hits && !transition->hits) {
			uint32_t slot = transition - memo.slots;

			g_array_append_val(memo.with_hits, slot);
		}
		hits++;
		transition->hits += lane->times;
		lane_apply(lane, transition);
		if (G_UNLIKELY(needs_care(lane, transition))) {
			lane->pair = NULL;
			break;
		}
		prefetch(&memo, lane);
	}
	fast->results->memo_hits += hits;
	return turn;
}

static unsigned int run_hits_listed(struct fast *fast, unsigned int turn)
{
	return run_hits(fast, turn, true);
}

static unsigned int run_hits_portable(struct fast *fast, unsigned int turn)
{
	return run_hits(fast, turn, false);
}

__attribute__((target("bmi,bmi2"))) static unsigned int run_hits_bmi2(struct fast *fast,
								      unsigned int turn)
{
	return run_hits(fast, turn, false);
}

enum progress {
	GOING,
	FINISHED,
	STUCK
};

/* Goes on from the location of the next event, which is a FLOW_ENTER, a FLOW_TARGET or the end. */
static enum progress resume(struct fast *fast, struct lane *lane)
{
	const struct flow_event *event = lane->event;

	if (event->kind == FLOW_END)
		return FINISHED;
	if (event->kind == FLOW_ENTER) {
		lane->label = lane->flow->labels->pdata[event->label];
		if (event->doubt != NO_DOUBT) {
			lane->doubt = event->doubt;
			lane_empty_stack(lane);
		}
	}
	if (lane->label != fast->label) {
		flush(fast);
		fast->label = lane->label;
	}
	lane->spent = event->outcomes;
	lane->event++;
	lane_go_to(lane, event->location);
	return GOING;
}

/* A branch has led to unknown code, or a return has found no call. */
static enum progress leave_known_code(struct fast *fast, struct lane *lane)
{
	uint64_t bytes;

	if (lane->event[-1].location == NOWHERE) {
		if (lane->spent != lane->event->outcomes)
			lane_empty_stack(lane);
		lane->event++;
		return resume(fast, lane);
	}
	if (lane->doubt == NO_DOUBT)
		return STUCK;
	lane->event = flow_skip(lane->flow, lane->event, &lane->label, &bytes);
	if (lane->label)
		loss_add(&lane->loss, lane->doubt, 0, bytes);
	lane_empty_stack(lane);
	return resume(fast, lane);
}

static bool stalls_too_long(struct lane *lane)
{
	uint64_t at = (uint64_t)(lane->event - lane->flow->events) << 32 | lane->spent;

	lane->stalls = at == lane->stalled_at ? lane->stalls + 1 : 1;
	lane->stalled_at = at;
	return lane->stalls > MOST_STALLS;
}

static enum progress take_care(struct lane *lane, bool took_deferred_target)
{
	if (lane->top > lane->stack + STACK_SLOTS)
		lane_lower_stack(lane);
	return took_deferred_target && !lane_deferral_is_possible(lane) ? STUCK : GOING;
}

static enum progress walk(struct fast *fast, struct lane *lane)
{
	struct transition transition;

	fast->results->memo_misses++;
	if (!transition_walk(&fast->graph, lane->key, lane->times, &transition))
		return STUCK;
	if (!transition.spent && !transition.takes_target) {
		if (stalls_too_long(lane))
			return STUCK;
	} else if (memo_store(&fast->memo, &transition)) {
		for (unsigned int i = 0; i < fast->busy; i++)
			prefetch(&fast->memo, fast->lanes[i]);
	}
	lane_apply(lane, &transition);
	return take_care(lane, transition.takes_target);
}

static enum progress step_slowly(struct fast *fast, struct lane *lane)
{
	if (!lane->pair)
		return take_care(lane, lane->event[-1].outcomes > lane->spent);
	if (lane->key >> 32 == NOWHERE)
		return leave_known_code(fast, lane);
	if (lane->spent != lane->event->outcomes || lane->event->kind == FLOW_TARGET)
		return walk(fast, lane);
	if (!lane_finish_run(lane, &fast->graph, fast->results->ledger))
		return STUCK;
	return resume(fast, lane);
}

static void fall_back(struct fast *fast, struct flow *flow)
{
	fast->results->fallback_bytes += flow->trace_size;
	reference_engine_decode(fast->fallback, flow);
}

/* Counts are linear: going the same way again with -1 takes back all that a stuck lane added. */
static enum progress give_up(struct fast *fast, struct lane *lane)
{
	if (lane->times < 0) {
		fall_back(fast, lane->flow);
		lane->loss = (struct loss){ 0 };
		return FINISHED;
	}
	lane_rewind(lane, -1);
	return resume(fast, lane);
}

static void run_until_a_lane_is_free(struct fast *fast)
{
	unsigned int turn = 0;
	struct lane *lane;

	for (;;) {
		enum progress progress;

		turn = fast->run_hits(fast, turn);
		lane = fast->lanes[turn];
		progress = step_slowly(fast, lane);
		if (progress == STUCK)
			progress = give_up(fast, lane);
		if (progress == FINISHED)
			break;
		prefetch(&fast->memo, lane);
		turn = turn + 1 < fast->busy ? turn + 1 : 0;
	}
	loss_add_all(&fast->results->loss, &lane->loss);
	fast->lanes[turn] = fast->lanes[--fast->busy];
	fast->lanes[fast->busy] = lane;
}

static struct flow *vacant_flow(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	return fast->lanes[fast->busy]->flow;
}

static void finish(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	while (fast->busy)
		run_until_a_lane_is_free(fast);
	flush(fast);
	fast->unflushed = 0;
	fast->fallback->finish(fast->fallback);
}

static void submit(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;
	struct lane *lane = fast->lanes[fast->busy];

	if (lane->flow->needs_reference) {
		fall_back(fast, lane->flow);
		return;
	}
	lane_rewind(lane, 1);
	if (resume(fast, lane) == FINISHED)
		return;
	prefetch(&fast->memo, lane);
	fast->unflushed += lane->flow->outcome_count + lane->flow->event_count;
	if (++fast->busy == fast->lane_count)
		run_until_a_lane_is_free(fast);
	if (fast->unflushed > FLUSH_AFTER)
		finish(engine);
}

static void free_engine(struct engine *engine)
{
	struct fast *fast = (struct fast *)engine;

	for (unsigned int i = 0; i < fast->lane_count; i++) {
		flow_free(fast->lanes[i]->flow);
		g_free(fast->lanes[i]);
	}
	memo_clear(&fast->memo);
	graph_clear(&fast->graph);
	fast->fallback->free(fast->fallback);
	g_free(fast);
}

struct engine *fast_engine_new(const struct code_space *code, struct engine_results *results,
			       bool labelled)
{
	struct fast *fast = g_new(struct fast, 1);

	*fast = (struct fast){
		.engine = { vacant_flow, submit, finish, free_engine },
		.results = results,
		.fallback = reference_engine_new(code, results),
		/* The memo counts for one label at a time. */
		.lane_count = labelled ? 1 : LANES,
		.run_hits = labelled		      ? run_hits_listed
			    : cpu_has_avx2_and_bmi2() ? run_hits_bmi2
						      : run_hits_portable,
	};
	graph_init(&fast->graph, code);
	memo_init(&fast->memo, &fast->graph, labelled);
	for (unsigned int i = 0; i < fast->lane_count; i++) {
		fast->lanes[i] = g_new0(struct lane, 1);
		fast->lanes[i]->flow = flow_new();
	}
	return &fast->engine;
}

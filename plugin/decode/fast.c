// SPDX-License-Identifier: GPL-2.0-only
/*
 * The fast engine: everything but the hits, which are in hits.c. Documentation/decoder.md explains
 * its shape.
 */
#include "decode/edge_table.h"
#include "decode/hits.h"

#ifndef LANES
#define LANES 8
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
	hit_loop *run_hits;
};

static void flush(struct fast *fast)
{
	if (fast->results->edges) {
		edge_table_take(fast->results->edges, &fast->memo);
	} else {
		memo_flush(&fast->memo);
		graph_flush(&fast->graph, fast->results->ledger, fast->label);
	}
}

enum progress {
	GOING,
	FINISHED,
	STUCK
};

/* Goes on from the location of the next event, which is a FLOW_ENTER, a FLOW_TARGET or the end. */
static enum progress resume(struct fast *fast, struct lane *lane)
{
	const struct flow_event *event = lane->at.event;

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
	if (lane->doubt == NO_DOUBT)
		return STUCK;
	lane->at.event = flow_skip(lane->flow, lane->at.event, &lane->label, &bytes);
	if (lane->label)
		loss_add(&lane->loss, lane->doubt, 0, bytes);
	lane_empty_stack(lane);
	return resume(fast, lane);
}

static bool stalls_too_long(struct lane *lane)
{
	uint64_t at = (uint64_t)(lane->at.event - lane->flow->events) << 32 | lane->at.spent;

	lane->stalls = at == lane->stalled_at ? lane->stalls + 1 : 1;
	lane->stalled_at = at;
	return lane->stalls > MOST_STALLS;
}

static enum progress walk(struct fast *fast, struct lane *lane)
{
	struct transition transition;

	fast->results->memo_misses++;
	if (!transition_walk(&fast->graph, lane->at.key, lane->times, &transition))
		return STUCK;
	if (!transition.spent && !transition.takes_target) {
		if (stalls_too_long(lane))
			return STUCK;
	} else if (memo_store(&fast->memo, &transition)) {
		for (unsigned int i = 0; i < fast->busy; i++)
			lane_prefetch(&fast->memo, fast->lanes[i]);
	}
	if (fast->results->edges && transition.takes_target)
		edge_table_add(fast->results->edges, transition.stack[transition.depth],
			       lane->at.event->location, lane->times);
	position_apply(&lane->at, &transition);
	lane_keep_stack_low(lane);
	return transition.takes_target == TAKES_DEFERRED_TARGET &&
			       !position_follows_deferral(&lane->at)
		       ? STUCK
		       : GOING;
}

static enum progress step_slowly(struct fast *fast, struct lane *lane)
{
	if (!lane->home)
		return STUCK;
	if (lane->at.key >> 32 == NOWHERE)
		return leave_known_code(fast, lane);
	if (lane->at.spent != lane->at.event->outcomes || lane->at.event->kind == FLOW_TARGET)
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

/* Runs @count lanes until one of them has finished or is stuck, and stores its number in @turn. */
static enum progress run(struct fast *fast, struct lane *const *lanes, unsigned int count,
			 unsigned int *turn)
{
	for (*turn = 0;; *turn = *turn + 1 < count ? *turn + 1 : 0) {
		enum progress progress;

		*turn = fast->run_hits(&fast->memo, lanes, count, *turn, fast->results->edges);
		for (unsigned int i = 0; i < count; i++)
			lane_keep_stack_low(lanes[i]);
		if (*turn == count)
			continue;
		progress = step_slowly(fast, lanes[*turn]);
		if (progress != GOING)
			return progress;
		lane_prefetch(&fast->memo, lanes[*turn]);
	}
}

/* Counts are linear: going the same way again with -1 takes back all that a stuck lane added. */
static void take_back(struct fast *fast, struct lane *lane)
{
	unsigned int turn;

	lane_rewind(lane, -1);
	resume(fast, lane);
	lane_prefetch(&fast->memo, lane);
	run(fast, &lane, 1, &turn);
}

static void run_until_a_lane_is_free(struct fast *fast)
{
	unsigned int turn;
	enum progress progress = run(fast, fast->lanes, fast->busy, &turn);
	struct lane *lane = fast->lanes[turn];

	if (progress == FINISHED) {
		loss_add_all(&fast->results->loss, &lane->loss);
	} else {
		/* A slot whose hits return to zero would be listed again and again. */
		if (fast->memo.with_hits)
			flush(fast);
		take_back(fast, lane);
		fall_back(fast, lane->flow);
	}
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
	fast->results->memo_hits = fast->memo.hits;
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
	lane_prefetch(&fast->memo, lane);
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
			       bool labelled, enum decode_vectors vectors)
{
	struct fast *fast = g_new(struct fast, 1);

	*fast = (struct fast){
		.engine = { vacant_flow, submit, finish, free_engine },
		.results = results,
		.fallback = reference_engine_new(code, results),
		/* The memo counts for one label at a time. */
		.lane_count = labelled ? 1 : LANES,
		.run_hits = hit_loop_for(vectors),
	};
	graph_init(&fast->graph, code);
	memo_init(&fast->memo, &fast->graph, labelled);
	for (unsigned int i = 0; i < fast->lane_count; i++) {
		fast->lanes[i] = g_new0(struct lane, 1);
		fast->lanes[i]->flow = flow_new();
	}
	return &fast->engine;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/inference.h"

/* That a call did not return is as good as certain. */
static const struct weight no_return = { 60, 0, false };
/* An inlined copy may run more or less often than its call, if the optimiser moved the one. */
static const struct weight detour_skipped = { 0, 10, false };

/* One copy in the graph that is solved. */
struct member {
	const struct function_copy *copy;
	uint32_t index;
	struct site_span sites;
	uint32_t first_node, first_arc;
	uint32_t called_from, returns_to; /* the nodes that stand for its outside */
	uint32_t *ends;			  /* for each edge, the node at which its own arc ends */
	bool *has_vanished;		  /* see find_vanished_loops() */
};

struct inference {
	struct fit *fit;
	struct label_counts *counts;
	GArray *members;     /* struct member; callers come first */
	GArray *open_senses; /* struct open_sense */
	uint32_t outside;
	uint64_t ended, began, landings; /* as in struct machine_flow */
};

static const struct flow_graph *graph_of(const struct member *member)
{
	return member->copy->function->graph;
}

struct bounds *sums_of_function(GHashTable *sums, const struct source_function *function)
{
	struct bounds *edges = g_hash_table_lookup(sums, function);

	if (!edges) {
		edges = g_new0(struct bounds, function->graph->edges->len);
		g_hash_table_insert(sums, (void *)function, edges);
	}
	return edges;
}

static int compare_with_member(const void *key, const void *member)
{
	return COMPARE(*(const uint32_t *)key, ((const struct member *)member)->index);
}

/* The node at which the statement on @edge has made its calls, inlined ones too. */
static uint32_t node_after(const struct member *member, uint32_t edge)
{
	const struct flow_graph *graph = graph_of(member);

	return member->first_node + flow_edge(graph, flow_edge(graph, edge)->finish)->to;
}

static void add_member(struct inference *inference, struct site_span sites)
{
	const struct function_copy *copy = &g_array_index(inference->counts->evidence->copies,
							  struct function_copy, sites.first->copy);
	const struct flow_graph *graph = copy->function->graph;
	struct member member = { copy,
				 sites.first->copy,
				 sites,
				 fit_add_nodes(inference->fit, graph->node_count),
				 .called_from = inference->outside,
				 .returns_to = inference->outside };
	struct member *caller =
		copy->caller == NO_INDEX
			? NULL
			: bsearch(&copy->caller, inference->members->data, inference->members->len,
				  sizeof(member), compare_with_member);

	if (caller) {
		member.returns_to = caller->ends[copy->call_edge];
		member.called_from = caller->ends[copy->call_edge] =
			fit_add_nodes(inference->fit, 1);
	}
	member.ends = g_new(uint32_t, graph->edges->len);
	for (uint32_t i = 0; i < graph->edges->len; i++) {
		uint32_t to = flow_edge(graph, i)->to;

		member.ends[i] = to == NODE_OUTSIDE ? member.returns_to : member.first_node + to;
	}
	g_array_append_val(inference->members, member);
}

static void add_arcs(struct inference *inference, struct member *member)
{
	const struct flow_graph *graph = graph_of(member);
	struct fit *fit = inference->fit;

	for (uint32_t i = 0; i < graph->edges->len; i++) {
		const struct flow_edge *edge = flow_edge(graph, i);
		bool catches = edge->flags & EDGE_CATCHES;
		uint32_t from = catches		  ? inference->outside
				: i == EDGE_ENTRY ? member->called_from
						  : member->first_node + edge->from;
		uint32_t arc = fit_add_arc(fit, from, member->ends[i],
					   catches ? inference->landings : UNBOUNDED);

		if (i == EDGE_ENTRY)
			member->first_arc = arc;
	}
	if (member->copy->caller == NO_INDEX)
		return;
	fit_observe(fit, fit_add_arc(fit, member->called_from, member->returns_to, UNBOUNDED),
		    (struct bounds){ 0 }, detour_skipped);
	fit_observe(fit, fit_add_arc(fit, member->returns_to, member->called_from, UNBOUNDED),
		    (struct bounds){ 0 }, detour_skipped);
}

/* A call in a macro may come after any of that macro's conditions. Returns the node they lead to.
 */
static uint32_t node_of_macro_exits(struct inference *inference, const struct member *member,
				    const struct site *call)
{
	const struct flow_graph *graph = graph_of(member);
	uint32_t exit = fit_add_nodes(inference->fit, 1);

	fit_add_arc(inference->fit, node_after(member, call->edge), exit, UNBOUNDED);
	for (uint32_t i = call->group;
	     i < graph->conditions->len && flow_condition(graph, i)->statement == call->group;
	     i++) {
		uint32_t outcomes[] = { flow_condition(graph, i)->true_edge,
					flow_condition(graph, i)->false_edge };

		for (int k = 0; k < 2 && outcomes[k] != NO_EDGE; k++)
			fit_add_arc(inference->fit,
				    member->first_node + flow_edge(graph, outcomes[k])->to, exit,
				    UNBOUNDED);
	}
	return exit;
}

static void add_no_return(struct inference *inference, const struct member *member,
			  struct site_span sites)
{
	uint32_t node = node_after(member, sites.first->edge), outside = inference->outside;
	uint64_t left = 0, came_back = 0;
	struct fit *fit = inference->fit;

	for (const struct site *site = sites.first; site < sites.end; site++) {
		const struct machine_flow *flow = flow_of_site(inference->counts, site);

		left = saturating_add(left, flow ? flow->instructions[site->instruction].left : 0);
		came_back = saturating_add(
			came_back, flow ? flow->instructions[site->instruction].came_back : 0);
	}
	if (left)
		fit_observe(fit,
			    fit_add_arc(fit, node_of_macro_exits(inference, member, sites.first),
					outside, left),
			    (struct bounds){ left, left }, no_return);
	if (came_back)
		fit_observe(fit, fit_add_arc(fit, outside, node, came_back),
			    (struct bounds){ came_back, came_back }, no_return);
}

/* Moves @sites on to the next of one edge and one kind. Returns false at @end. */
static bool next_sites(struct site_span *sites, const struct site *end)
{
	sites->first = sites->end;
	while (sites->end < end && sites->end->edge == sites->first->edge &&
	       sites->end->kind == sites->first->kind)
		sites->end++;
	return sites->first < end;
}

/*
 * A loop that no jump goes round was replaced, as by memset(), or unrolled altogether. What remains
 * of it then says nothing of how often it went round. Returns a new array that tells, by their
 * statement, which conditions are those of such a loop.
 */
static bool *find_vanished_loops(const struct member *member)
{
	const struct flow_graph *graph = graph_of(member);
	bool *has_vanished = g_new0(bool, graph->conditions->len);

	if (member->copy->style == STYLE_UNOPTIMIZED)
		return has_vanished;
	FOR_EACH(const struct flow_condition, condition, graph->conditions)
		has_vanished[condition->statement] |= condition->steers_loop;
	for (const struct site *site = member->sites.first; site < member->sites.end; site++)
		if (site->kind == EVIDENCE_JUMP && !(site->flags & SITE_STEERS_NO_LOOP))
			has_vanished[flow_condition(graph, site->edge)->statement] = false;
	return has_vanished;
}

static bool steers_vanished_loop(const struct member *member,
				 const struct flow_condition *condition)
{
	return condition->steers_loop && member->has_vanished[condition->statement];
}

static void observe_member(struct inference *inference, const struct member *member)
{
	const struct flow_graph *graph = graph_of(member);
	g_autofree bool *is_seen = g_new0(bool, graph->edges->len);
	g_autofree uint64_t *floors = g_new0(uint64_t, graph->edges->len);
	enum code_style style = member->copy->style;

	FOR_EACH(const struct flow_condition, condition, graph->conditions)
		if (steers_vanished_loop(member, condition))
			floors[condition->operand] = UNBOUNDED;
	for (struct site_span sites = { member->sites.first, member->sites.first };
	     next_sites(&sites, member->sites.end);) {
		const struct site *first = sites.first;

		if (first->kind == EVIDENCE_JUMP)
			observe_jumps(
				inference->fit, member->first_arc,
				flow_condition(graph, first->edge), inference->counts, sites, style,
				steers_vanished_loop(member, flow_condition(graph, first->edge)),
				inference->open_senses);
		else if (first->kind == EVIDENCE_NO_RETURN)
			add_no_return(inference, member, sites);
		else if (first->kind == EVIDENCE_MAY_LEAVE)
			fit_add_arc(inference->fit, node_after(member, first->edge),
				    member->returns_to, UNBOUNDED);
		else if (first->kind != EVIDENCE_PRESENCE && first->kind != EVIDENCE_MERGED_ARM)
			is_seen[first->edge] |= observe_sites(
				inference->fit, member->first_arc + first->edge, inference->counts,
				sites, style, &floors[first->edge]);
	}
	for (uint32_t i = 0; i < graph->edges->len; i++)
		if (!is_seen[i] && member->ends[i] == member->first_node + flow_edge(graph, i)->to)
			observe_absence(inference->fit, member->first_arc + i,
					flow_edge(graph, i)->flags, style);
}

/*
 * Where the trace has a gap, executions end or begin in the middle of a function. It is not known
 * at which statement, so as many may leave or enter at every one. Whatever could be due to that
 * then stays open.
 */
static void allow_gaps(struct inference *inference)
{
	struct fit *fit = inference->fit;
	uint32_t sink = fit_add_nodes(fit, 1), source = fit_add_nodes(fit, 1);

	fit_add_arc(fit, sink, inference->outside, inference->ended);
	fit_add_arc(fit, inference->outside, source, inference->began);
	FOR_EACH(const struct member, member, inference->members) {
		for (uint32_t node = member->first_node + 1;
		     node < member->first_node + graph_of(member)->node_count; node++) {
			if (inference->ended)
				fit_add_arc(fit, node, sink, UNBOUNDED);
			if (inference->began)
				fit_add_arc(fit, source, node, UNBOUNDED);
		}
	}
}

/* Adds up what the machine code of the root copy shows as a whole. Returns whether any ran. */
static bool sum_machine_flows(struct inference *inference, struct site_span sites)
{
	uint32_t last = NO_INDEX;
	bool ran = false;

	for (const struct site *site = sites.first;
	     site < sites.end && site->kind == EVIDENCE_PRESENCE && site->copy == site->root;
	     site++) {
		const struct machine_flow *flow =
			site->code == last ? NULL : flow_of_site(inference->counts, site);

		last = site->code;
		if (!flow)
			continue;
		ran = true;
		inference->ended = saturating_add(inference->ended, flow->ended);
		inference->began = saturating_add(inference->began, flow->began);
		inference->landings = saturating_add(inference->landings, flow->landings);
	}
	return ran;
}

/*
 * Code that was only ever seen not to run is no hit, even if the fit needs it to be one. And the
 * fit may spend the gaps on contradictions that the optimiser caused, and then explain what the
 * gaps caused by a path that was never seen. So such a path must carry more than they could.
 */
static struct bounds guarded_count(const struct inference *inference, uint32_t arc)
{
	struct bounds count = fit_bounds(inference->fit, arc);
	enum fit_witness witness = fit_witness(inference->fit, arc);

	if (witness == WITNESS_EMPTY ||
	    (witness == WITNESS_NONE &&
	     count.least <= saturating_add(inference->ended, inference->began)))
		count.least = 0;
	return count;
}

/*
 * Where cases with different statements run the same code, the line table gives it to one of them,
 * or to none. Returns a new array of how many executions of each edge that leaves in doubt.
 */
static uint64_t *doubts_of_merged_arms(const struct inference *inference,
				       const struct member *member)
{
	const struct flow_graph *graph = graph_of(member);
	uint64_t *doubts = g_new0(uint64_t, graph->edges->len);

	for (struct site_span sites = { member->sites.first, member->sites.first };
	     next_sites(&sites, member->sites.end);) {
		const struct flow_condition *label;
		uint64_t count;

		if (sites.first->kind != EVIDENCE_MERGED_ARM)
			continue;
		label = flow_condition(graph, sites.first->edge);
		count = read_sites(inference->counts, sites).count.most;
		for (uint32_t i = label->true_edge; i < label->arm_end && doubts[i] < count; i++)
			doubts[i] = count;
	}
	return doubts;
}

/* A new array that tells which edges lie in a vanished loop, where one run may be several turns. */
static bool *find_unrolled_edges(const struct member *member)
{
	const struct flow_graph *graph = graph_of(member);
	bool *is_unrolled = g_new0(bool, graph->edges->len);

	FOR_EACH(const struct flow_condition, condition, graph->conditions)
		if (steers_vanished_loop(member, condition))
			memset(is_unrolled + condition->loop.first, true,
			       condition->loop.end - condition->loop.first);
	return is_unrolled;
}

static void add_results(struct inferred_counts *sums, const struct inference *inference,
			const struct member *member)
{
	struct bounds *edges = sums_of_function(sums->edges, member->copy->function);
	g_autofree uint64_t *doubts = doubts_of_merged_arms(inference, member);
	g_autofree bool *may_repeat = find_unrolled_edges(member);
	uint32_t record = member->copy->record;

	for (uint32_t i = 0; i < graph_of(member)->edges->len; i++) {
		struct bounds count = guarded_count(inference, member->first_arc + i);

		count.least -= MIN(count.least, doubts[i]);
		count.most = saturating_add(count.most, doubts[i]);
		if (count.most && may_repeat[i])
			count.most = UNBOUNDED;
		edges[i] = bounds_add(edges[i], count);
	}
	if (record != NO_INDEX && !member->copy->has_many_names)
		sums->entries[record] =
			bounds_add(sums->entries[record], fit_bounds(sums->fit, member->first_arc));
}

static void add_unknown(struct inferred_counts *sums, const struct source_function *function)
{
	struct bounds *edges = sums_of_function(sums->edges, function);

	for (uint32_t i = 0; i < function->graph->edges->len; i++)
		edges[i].most = UNBOUNDED;
}

void infer_counts(struct inferred_counts *sums, struct label_counts *counts, struct site_span sites)
{
	struct inference inference = { .fit = sums->fit, .counts = counts };
	g_autoptr(GArray) members = NULL, open_senses = NULL;

	if (sites.first->kind == EVIDENCE_HIDDEN && site_may_have_run(counts, sites.first))
		add_unknown(sums, g_array_index(counts->evidence->copies, struct function_copy,
						sites.first->copy)
					  .function);
	if (!sum_machine_flows(&inference, sites))
		return;
	inference.members = members = g_array_new(FALSE, FALSE, sizeof(struct member));
	inference.open_senses = open_senses = g_array_new(FALSE, FALSE, sizeof(struct open_sense));
	fit_reset(sums->fit);
	inference.outside = fit_add_nodes(sums->fit, 1);
	for (struct site_span own = { sites.first, sites.first }; own.first < sites.end;
	     own.first = own.end) {
		while (own.end < sites.end && own.end->copy == own.first->copy)
			own.end++;
		add_member(&inference, own);
	}
	FOR_EACH(struct member, member, members) {
		member->has_vanished = find_vanished_loops(member);
		add_arcs(&inference, member);
		observe_member(&inference, member);
	}
	if (inference.ended || inference.began)
		allow_gaps(&inference);
	fit_solve(sums->fit, margin_of_style(((struct member *)members->data)->copy->style));
	if (observe_senses_that_fit(sums->fit, open_senses))
		fit_solve(sums->fit,
			  margin_of_style(((struct member *)members->data)->copy->style));
	FOR_EACH(struct member, member, members) {
		add_results(sums, &inference, member);
		g_free(member->ends);
		g_free(member->has_vanished);
	}
}

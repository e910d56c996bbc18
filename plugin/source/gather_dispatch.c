// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compilers make jump tables, search trees, range tests and bit tests of a dispatch, in which no
 * jump stands for one condition. So each of its values is followed through the machine code. A way
 * that only the values of one outcome take counts that outcome, and any other bounds it.
 */
#include "cfg/value_path.h"
#include "source/jumps.h"
#include "syntax/dispatch.h"

/* One value on its way through the machine code. */
struct probe {
	const struct dispatch_value *source;
	struct value_path path;
	bool is_lost; /* a jump of the dispatch could not be followed */
};

/* The probes that take one way out of a jump. */
struct way_use {
	struct way_out way;
	uint32_t exit, destination; /* theirs, or NO_INDEX if they differ */
	bool is_reentered;	    /* also by probes that an earlier way has counted */
};

struct prober {
	struct gatherer *gatherer;
	const struct paired_jump *root; /* the first jump */
	const struct dispatch *dispatch;
	GArray *probes; /* struct probe, by value */
	GTree *uses;	/* struct way_use, by jump */
};

static const struct flow_condition *condition_of(const struct prober *prober, uint32_t index)
{
	return flow_condition(prober->dispatch->graph, index);
}

/* Whether the instruction @jump is a part of the dispatch, for all that its position says. */
static bool holds_jump(const struct prober *prober, uint32_t jump)
{
	struct place place = place_of_instruction(prober->gatherer, jump);

	if (place.copy != prober->root->copy)
		return !body_instruction(&prober->gatherer->body, jump)->position.line;
	if (dispatch_is_switch(prober->dispatch))
		return place.run->after != NO_CONDITION &&
		       condition_of(prober, place.run->after)->decision ==
			       condition_of(prober, prober->dispatch->default_case)->decision;
	FOR_EACH(const uint32_t, index, prober->dispatch->conditions)
		if (condition_of(prober, *index)->statement == place.run->statement)
			return true;
	return false;
}

static int compare_ways(const void *left, const void *right, void *unused)
{
	const struct way_out *a = left, *b = right;

	(void)unused;
	return COMPARE(a->jump, b->jump) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->block, b->block);
}

static struct way_use *use_of(const struct prober *prober, const struct way_out *way)
{
	return g_tree_lookup(prober->uses, way);
}

static void follow_probe(struct prober *prober, const struct subject *subject, struct probe *probe)
{
	struct value_path *path = &probe->path;
	uint32_t destination = probe->source->destination, length = 0;

	body_follow_value(&prober->gatherer->body, subject, probe->source->value, MAX_PATH_LENGTH,
			  path);
	for (; length < path->length && holds_jump(prober, path->ways[length].jump); length++) {
		struct way_use *use = use_of(prober, &path->ways[length]);

		if (!use) {
			use = g_new(struct way_use, 1);
			*use = (struct way_use){ path->ways[length], probe->source->exit,
						 destination, false };
			g_tree_insert(prober->uses, use, use);
		}
		use->exit = use->exit == probe->source->exit ? use->exit : NO_INDEX;
		use->destination = use->destination == destination ? destination : NO_INDEX;
	}
	probe->is_lost = !length || (length == path->length && path->undecided != NO_INDEX &&
				     holds_jump(prober, path->undecided));
	path->length = length;
}

/*
 * Finds the block in which the values without a case end up. With a subject that is off by one
 * there would be several. But any such value may be that of an unknown case.
 */
static bool find_default(const struct prober *prober, uint32_t *block)
{
	uint32_t strays = 0;

	/* The largest value comes first, since it is the least likely to have a case. */
	for (uint32_t i = prober->probes->len; i--;) {
		const struct probe *probe = &g_array_index(prober->probes, struct probe, i);
		uint32_t own;

		if (probe->source->condition != prober->dispatch->default_case &&
		    !probe->path.length)
			return false;
		if (probe->source->condition != prober->dispatch->default_case || probe->is_lost)
			continue;
		own = body_landing(&prober->gatherer->body,
				   probe->path.ways[probe->path.length - 1].block);
		*block = *block == NO_INDEX ? own : *block;
		strays += own != *block;
	}
	return strays <= prober->dispatch->unknown_cases->len;
}

/* If no value takes some way, the subject is wrong; only to the default gcc makes needless ones. */
static bool uses_all_ways(const struct prober *prober, uint32_t default_block)
{
	const struct body *body = &prober->gatherer->body;
	uint32_t jump = NO_INDEX, unused = 0;

	FOR_EACH_NODE(node, prober->uses) {
		const struct way_use *use = g_tree_node_value(node);
		const struct block *block = body_block_of(body, use->way.jump);

		for (uint32_t i = 0; i < block_way_count(block) && use->way.jump != jump; i++) {
			struct way_out way = { use->way.jump, i < WAY_KINDS ? i : WAY_CASE,
					       body_way(body, block, i) };

			unused += way.block != NO_INDEX && !use_of(prober, &way) &&
				  body_landing(body, way.block) != default_block;
		}
		jump = use->way.jump;
	}
	return unused <= prober->dispatch->unknown_cases->len;
}

/* Whether the jumps tell any two values apart. */
static bool divides(const struct prober *prober)
{
	FOR_EACH_NODE(node, prober->uses) {
		const struct way_use *use = g_tree_node_value(node);
		GTreeNode *next = g_tree_node_next(node);

		if (next &&
		    ((const struct way_use *)g_tree_node_value(next))->way.jump == use->way.jump)
			return true;
	}
	return false;
}

/* How many probes the jumps keep apart from all that the source sends elsewhere; 0 if no good. */
static uint32_t try_subject(struct prober *prober, const struct subject *subject)
{
	uint32_t default_block = NO_INDEX, separated = 0;

	g_tree_remove_all(prober->uses);
	FOR_EACH(struct probe, probe, prober->probes)
		follow_probe(prober, subject, probe);
	if (!divides(prober) || !find_default(prober, &default_block) ||
	    !uses_all_ways(prober, default_block))
		return 0;
	FOR_EACH(const struct probe, probe, prober->probes)
		separated +=
			probe->path.length &&
			use_of(prober, &probe->path.ways[probe->path.length - 1])->destination !=
				NO_INDEX;
	return dispatch_is_switch(prober->dispatch) || separated == prober->probes->len ? separated
											: 0;
}

/* Leaves the probes as the best of the root's subjects sends them. Returns false if none fits. */
static bool follow_best_subject(struct prober *prober)
{
	struct subject subjects[MAX_SUBJECTS];
	size_t count = body_find_subjects(&prober->gatherer->body, prober->root->instruction,
					  subjects),
	       best = 0;
	uint32_t best_score = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t score = try_subject(prober, &subjects[i]);

		best = score >= best_score ? i : best;
		best_score = MAX(best_score, score);
	}
	return best_score && (best + 1 == count || try_subject(prober, &subjects[best]));
}

/* Ends the path of @probe at the first way that only its own exit's values take. */
static void shorten_path(struct prober *prober, struct probe *probe)
{
	struct value_path *path = &probe->path;
	uint32_t length = 0;

	while (length < path->length && use_of(prober, &path->ways[length++])->exit == NO_INDEX)
		;
	for (uint32_t i = length; i < path->length; i++)
		use_of(prober, &path->ways[i])->is_reentered = true;
	path->length = length;
}

/* Whether any other table than that of @way leads to its block. */
static bool has_other_table(const struct body *body, const struct way_out *way)
{
	FOR_EACH_EDGE_INTO(edge, body, body_block(body, way->block))
		if (edge->kind == WAY_CASE && body_block(body, edge->from)->last != way->jump)
			return true;
	return false;
}

/* Whether a case of unknown value may take the way of @probe. */
static bool may_be_unknown_case(const struct prober *prober, const struct probe *probe)
{
	FOR_EACH(const uint32_t, index, prober->dispatch->unknown_cases)
		if (probe->source->condition == prober->dispatch->default_case ||
		    condition_of(prober, *index)->arm ==
			    condition_of(prober, probe->source->condition)->arm)
			return true;
	return false;
}

static void add_exit(struct prober *prober, const struct probe *probe)
{
	struct gatherer *gatherer = prober->gatherer;
	const struct way_out *way = &probe->path.ways[probe->path.length - 1];
	const struct way_use *use = use_of(prober, way);
	struct site site = { .copy = prober->root->copy,
			     .edge = probe->source->condition,
			     .instruction = way->jump,
			     .kind = EVIDENCE_JUMP,
			     .flags = way->kind == WAY_JUMP ? SITE_IF_TAKEN : SITE_IF_NOT_TAKEN };

	if (way->kind == WAY_CASE) {
		site.instruction = body_block(&gatherer->body, way->block)->first;
		site.flags = SITE_IF_SWITCHED_TO |
			     (has_other_table(&gatherer->body, way) ? SITE_IS_SHARED : 0);
	}
	site.flags |=
		probe->source->exit == condition_of(prober, probe->source->condition)->true_edge
			? SITE_ONLY_TRUE
			: SITE_ONLY_FALSE;
	if (use->exit == NO_INDEX || use->is_reentered || may_be_unknown_case(prober, probe))
		site.flags |= SITE_IS_SHARED;
	if (gatherer_is_first_in_block(gatherer, &site))
		gatherer_add(gatherer, site);
	site.kind = EVIDENCE_MERGED_ARM;
	if (dispatch_is_switch(prober->dispatch) && use->destination == NO_INDEX &&
	    !probe->is_lost && gatherer_is_first_in_block(gatherer, &site))
		gatherer_add(gatherer, site);
}

/* All that is known of this outcome is that it cannot happen more often than the dispatch runs. */
static void add_open_outcome(const struct prober *prober, uint32_t condition,
			     enum site_flag outcome)
{
	gatherer_add(prober->gatherer, (struct site){ .copy = prober->root->copy,
						      .edge = condition,
						      .instruction = prober->root->instruction,
						      .kind = EVIDENCE_JUMP,
						      .flags = outcome | SITE_IS_SHARED });
}

/* Keeps the rest of a switch that was not understood from being taken for a whole one. */
static void give_up_switch(const struct prober *prober, struct jump_pairs *pairs)
{
	const struct body *body = &prober->gatherer->body;
	g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	g_array_append_val(jumps, prober->root->instruction);
	pairs->in_dispatch[prober->root->instruction] = true;
	for (uint32_t i = 0; i < jumps->len; i++) {
		const struct block *block = body_block_of(body, g_array_index(jumps, uint32_t, i));

		for (uint32_t way = 0; way < WAY_KINDS; way++) {
			uint32_t last = block->next[way] == NO_INDEX
						? block->last
						: body_block(body, block->next[way])->last;

			if (!pairs->in_dispatch[last] && holds_jump(prober, last)) {
				pairs->in_dispatch[last] = true;
				g_array_append_val(jumps, last);
			}
		}
	}
	FOR_EACH(const uint32_t, index, prober->dispatch->conditions)
		add_open_outcome(prober, *index, SITE_ONLY_TRUE);
	add_open_outcome(prober, prober->dispatch->default_case, SITE_ONLY_TRUE);
}

static void add_evidence(struct prober *prober, struct jump_pairs *pairs)
{
	uint32_t first = g_array_index(prober->dispatch->conditions, uint32_t, 0),
		 copy = prober->root->copy;

	FOR_EACH(struct probe, probe, prober->probes)
		shorten_path(prober, probe);
	FOR_EACH(const struct probe, probe, prober->probes) {
		for (uint32_t i = 0; i < probe->path.length; i++) {
			pairs->conditions[probe->path.ways[i].jump] = first;
			pairs->in_dispatch[probe->path.ways[i].jump] = true;
		}
		if (probe->path.length)
			add_exit(prober, probe);
	}
	FOR_EACH(const uint32_t, index, prober->dispatch->conditions) {
		jump_pairs_note_tested(pairs, copy, *index);
		for (int i = 0; i < 2 && !dispatch_is_switch(prober->dispatch); i++)
			if (dispatch_has_condition(prober->dispatch,
						   condition_of(prober, *index)->next[i]))
				add_open_outcome(prober, *index,
						 i ? SITE_ONLY_FALSE : SITE_ONLY_TRUE);
	}
}

void gather_dispatch(struct gatherer *gatherer, const struct paired_jump *root,
		     struct jump_pairs *pairs)
{
	AUTO(dispatch) dispatch = NULL;
	struct prober prober;

	/*
	 * Unoptimised code keeps a jump for each condition of a row, and has no copies. There a
	 * second root is that of a nested switch, to which gcc may give no position of its own.
	 */
	if (gatherer->subprogram->is_optimized ||
	    (condition_is_case(condition_of_jump(gatherer, root)) &&
	     !g_hash_table_contains(pairs->tested, jump_pairs_key(root->copy, root->condition))))
		dispatch = dispatch_new(graph_of_jump(gatherer, root), root->condition);
	if (!dispatch)
		return;
	prober = (struct prober){ gatherer, root, dispatch,
				  g_array_sized_new(FALSE, FALSE, sizeof(struct probe),
						    dispatch->values->len),
				  g_tree_new_full(compare_ways, NULL, NULL, g_free) };
	FOR_EACH(const struct dispatch_value, value, dispatch->values)
		g_array_append_val(prober.probes, ((struct probe){ .source = value }));
	if (follow_best_subject(&prober))
		add_evidence(&prober, pairs);
	else if (dispatch_is_switch(dispatch))
		give_up_switch(&prober, pairs);
	g_array_unref(prober.probes);
	g_tree_unref(prober.uses);
}

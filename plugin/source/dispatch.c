// SPDX-License-Identifier: GPL-2.0-only
#include "source/dispatch.h"

#include "cfg/value_path.h"

/* A longer row is left to the ordinary pairing of jumps. */
#define MAX_ROW 64
#define MAX_CASES 1024
/* With more cases of unknown value, a wrong subject would go unnoticed. */
#define KNOWN_CASES_PER_UNKNOWN 4

/* A value, and where it leaves the dispatch. */
struct probe {
	int64_t value;
	uint32_t condition, exit; /* in the source; the exit is an edge */
	struct value_path path;
	bool is_lost; /* a jump of the dispatch could not be followed */
};

/* The probes that take one way out of a jump. */
struct way_use {
	struct way_out way;
	uint32_t exit, destination; /* theirs, or NO_INDEX if they differ */
	bool is_reentered;	    /* also by probes that an earlier way has counted */
};

struct dispatch {
	struct gatherer *gatherer;
	const struct paired_jump *root;
	const struct flow_graph *graph;
	GArray *members;       /* uint32_t: conditions, in order */
	GArray *unknown_cases; /* uint32_t: those whose constant is not known */
	uint32_t default_case; /* NO_CONDITION in a row */
	GArray *probes;	       /* struct probe, by value */
	GTree *uses;	       /* struct way_use, by jump */
};

static const struct flow_condition *condition_of(const struct dispatch *dispatch, uint32_t index)
{
	return flow_condition(dispatch->graph, index);
}

static bool is_switch(const struct dispatch *dispatch)
{
	return dispatch->default_case != NO_CONDITION;
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static bool list_cases(struct dispatch *dispatch)
{
	for (uint32_t i = condition_of(dispatch, dispatch->root->condition)->decision;
	     i != NO_CONDITION; i = condition_of(dispatch, i)->next[1]) {
		const struct comparison *comparison = &condition_of(dispatch, i)->comparison;

		if (dispatch->members->len + dispatch->unknown_cases->len == MAX_CASES)
			return false;
		if (!comparison->true_if)
			dispatch->default_case = i;
		else
			g_array_append_val(comparison->has_constant ? dispatch->members
								    : dispatch->unknown_cases,
					   i);
	}
	return dispatch->members->len > dispatch->unknown_cases->len * KNOWN_CASES_PER_UNKNOWN;
}

/* The jump may have the position of a later operand than the row's first. */
static bool list_row(struct dispatch *dispatch)
{
	GArray *members = dispatch->members;
	uint32_t first = dispatch->root->condition;

	while (first > condition_of(dispatch, first)->decision &&
	       dispatch->root->condition - first < MAX_ROW &&
	       (condition_of(dispatch, first - 1)->next[0] == first ||
		condition_of(dispatch, first - 1)->next[1] == first))
		first--;
	g_array_append_val(members, first);
	for (uint32_t i = 0; i < members->len && members->len <= MAX_ROW; i++) {
		const uint32_t *next =
			condition_of(dispatch, g_array_index(members, uint32_t, i))->next;

		for (int k = 0; k < 2; k++)
			if (next[k] != NO_CONDITION &&
			    !g_array_binary_search(members, &next[k], compare_numbers, NULL)) {
				g_array_append_val(members, next[k]);
				g_array_sort(members, compare_numbers);
			}
	}
	return members->len > 1 && members->len <= MAX_ROW;
}

static void add_probe(struct dispatch *dispatch, int64_t value, uint32_t condition)
{
	struct probe probe = { value, condition,
			       .exit = condition_of(dispatch, condition)->true_edge };

	for (uint32_t next = condition; next != NO_CONDITION && !is_switch(dispatch);) {
		const struct flow_condition *own = condition_of(dispatch, next);
		bool holds = comparison_holds(&own->comparison, value);

		probe.condition = next;
		probe.exit = holds ? own->true_edge : own->false_edge;
		next = own->next[!holds];
	}
	g_array_append_val(dispatch->probes, probe);
}

static int compare_probes(const void *left, const void *right)
{
	return COMPARE(((const struct probe *)left)->value, ((const struct probe *)right)->value);
}

static void list_probes(struct dispatch *dispatch)
{
	uint32_t first = g_array_index(dispatch->members, uint32_t, 0), kept = 0;
	GArray *probes = dispatch->probes;

	FOR_EACH(const uint32_t, index, dispatch->members)
		add_probe(dispatch, condition_of(dispatch, *index)->comparison.constant,
			  is_switch(dispatch) ? *index : first);
	FOR_EACH(const uint32_t, index, dispatch->members) {
		const struct comparison *comparison = &condition_of(dispatch, *index)->comparison;
		uint32_t other = is_switch(dispatch) ? dispatch->default_case : first;

		add_probe(dispatch, (int64_t)((uint64_t)comparison->constant + 1), other);
		if (comparison_may_be_below(comparison))
			add_probe(dispatch, (int64_t)((uint64_t)comparison->constant - 1), other);
	}
	/* The sort is stable, so a case comes before its neighbour's probe of the same value. */
	g_array_sort(probes, compare_probes);
	FOR_EACH(const struct probe, probe, probes)
		if (!kept || compare_probes(probe, &g_array_index(probes, struct probe, kept - 1)))
			g_array_index(probes, struct probe, kept++) = *probe;
	g_array_set_size(probes, kept);
}

static bool holds_jump(const struct dispatch *dispatch, uint32_t jump)
{
	struct place place = place_of_instruction(dispatch->gatherer, jump);

	if (place.copy != dispatch->root->copy)
		return !body_instruction(&dispatch->gatherer->body, jump)->position.line;
	if (is_switch(dispatch))
		return place.run->after != NO_CONDITION &&
		       condition_of(dispatch, place.run->after)->decision ==
			       condition_of(dispatch, dispatch->default_case)->decision;
	FOR_EACH(const uint32_t, index, dispatch->members)
		if (condition_of(dispatch, *index)->statement == place.run->statement)
			return true;
	return false;
}

static int compare_ways(const void *left, const void *right, void *unused)
{
	const struct way_out *a = left, *b = right;

	(void)unused;
	return COMPARE(a->jump, b->jump) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->block, b->block);
}

static struct way_use *use_of(const struct dispatch *dispatch, const struct way_out *way)
{
	return g_tree_lookup(dispatch->uses, way);
}

static void follow_probe(struct dispatch *dispatch, const struct subject *subject,
			 struct probe *probe)
{
	struct value_path *path = &probe->path;
	uint32_t destination = is_switch(dispatch) ? condition_of(dispatch, probe->condition)->arm
						   : flow_edge(dispatch->graph, probe->exit)->to,
		 length = 0;

	body_follow_value(&dispatch->gatherer->body, subject, probe->value, MAX_PATH_LENGTH, path);
	for (; length < path->length && holds_jump(dispatch, path->ways[length].jump); length++) {
		struct way_use *use = use_of(dispatch, &path->ways[length]);

		if (!use) {
			use = g_new(struct way_use, 1);
			*use = (struct way_use){ path->ways[length], probe->exit, destination,
						 false };
			g_tree_insert(dispatch->uses, use, use);
		}
		use->exit = use->exit == probe->exit ? use->exit : NO_INDEX;
		use->destination = use->destination == destination ? destination : NO_INDEX;
	}
	probe->is_lost = !length || (length == path->length && path->undecided != NO_INDEX &&
				     holds_jump(dispatch, path->undecided));
	path->length = length;
}

/* The block that control gets to by way of the block @index, if that only jumps on. */
static uint32_t landing_of(const struct body *body, uint32_t index)
{
	const struct block *block = index == NO_INDEX ? NULL : body_block(body, index);

	return block && body_instruction(body, block->first)->decoded.kind == INSTRUCTION_JUMP
		       ? block->next[WAY_JUMP]
		       : index;
}

/*
 * Finds the block in which the values without a case end up. With a subject that is off by one
 * there would be several. But any such value may be that of an unknown case.
 */
static bool find_default(const struct dispatch *dispatch, uint32_t *block)
{
	uint32_t strays = 0;

	/* The largest value comes first, since it is the least likely to have a case. */
	for (uint32_t i = dispatch->probes->len; i--;) {
		const struct probe *probe = &g_array_index(dispatch->probes, struct probe, i);
		uint32_t own;

		if (probe->condition != dispatch->default_case && !probe->path.length)
			return false;
		if (probe->condition != dispatch->default_case || probe->is_lost)
			continue;
		own = landing_of(&dispatch->gatherer->body,
				 probe->path.ways[probe->path.length - 1].block);
		*block = *block == NO_INDEX ? own : *block;
		strays += own != *block;
	}
	return strays <= dispatch->unknown_cases->len;
}

/* If no value takes some way, the subject is wrong; only to the default gcc makes needless ones. */
static bool uses_all_ways(const struct dispatch *dispatch, uint32_t default_block)
{
	const struct body *body = &dispatch->gatherer->body;
	uint32_t jump = NO_INDEX, unused = 0;

	FOR_EACH_NODE(node, dispatch->uses) {
		const struct way_use *use = g_tree_node_value(node);
		const struct block *block = body_block_of(body, use->way.jump);

		for (uint32_t i = 0; i < block_way_count(block) && use->way.jump != jump; i++) {
			struct way_out way = { use->way.jump, i < WAY_KINDS ? i : WAY_CASE,
					       body_way(body, block, i) };

			unused += way.block != NO_INDEX && !use_of(dispatch, &way) &&
				  landing_of(body, way.block) != default_block;
		}
		jump = use->way.jump;
	}
	return unused <= dispatch->unknown_cases->len;
}

/* Whether the jumps tell any two values apart. */
static bool divides(const struct dispatch *dispatch)
{
	FOR_EACH_NODE(node, dispatch->uses) {
		const struct way_use *use = g_tree_node_value(node);
		GTreeNode *next = g_tree_node_next(node);

		if (next &&
		    ((const struct way_use *)g_tree_node_value(next))->way.jump == use->way.jump)
			return true;
	}
	return false;
}

/* How many probes the jumps keep apart from all that the source sends elsewhere; 0 if no good. */
static uint32_t try_subject(struct dispatch *dispatch, const struct subject *subject)
{
	uint32_t default_block = NO_INDEX, separated = 0;

	g_tree_remove_all(dispatch->uses);
	FOR_EACH(struct probe, probe, dispatch->probes)
		follow_probe(dispatch, subject, probe);
	if (!divides(dispatch) || !find_default(dispatch, &default_block) ||
	    !uses_all_ways(dispatch, default_block))
		return 0;
	FOR_EACH(const struct probe, probe, dispatch->probes)
		separated +=
			probe->path.length &&
			use_of(dispatch, &probe->path.ways[probe->path.length - 1])->destination !=
				NO_INDEX;
	return is_switch(dispatch) || separated == dispatch->probes->len ? separated : 0;
}

/* Leaves the probes as the best of the root's subjects sends them. Returns false if none fits. */
static bool follow_best_subject(struct dispatch *dispatch)
{
	struct subject subjects[MAX_SUBJECTS];
	size_t count = body_find_subjects(&dispatch->gatherer->body, dispatch->root->instruction,
					  subjects),
	       best = 0;
	uint32_t best_score = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t score = try_subject(dispatch, &subjects[i]);

		best = score >= best_score ? i : best;
		best_score = MAX(best_score, score);
	}
	return best_score && (best + 1 == count || try_subject(dispatch, &subjects[best]));
}

/* Ends the path of @probe at the first way that only its own exit's values take. */
static void shorten_path(struct dispatch *dispatch, struct probe *probe)
{
	struct value_path *path = &probe->path;
	uint32_t length = 0;

	while (length < path->length && use_of(dispatch, &path->ways[length++])->exit == NO_INDEX)
		;
	for (uint32_t i = length; i < path->length; i++)
		use_of(dispatch, &path->ways[i])->is_reentered = true;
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
static bool may_be_unknown_case(const struct dispatch *dispatch, const struct probe *probe)
{
	FOR_EACH(const uint32_t, index, dispatch->unknown_cases)
		if (probe->condition == dispatch->default_case ||
		    condition_of(dispatch, *index)->arm ==
			    condition_of(dispatch, probe->condition)->arm)
			return true;
	return false;
}

static void add_exit(struct dispatch *dispatch, const struct probe *probe)
{
	struct gatherer *gatherer = dispatch->gatherer;
	const struct way_out *way = &probe->path.ways[probe->path.length - 1];
	const struct way_use *use = use_of(dispatch, way);
	struct site site = { .copy = dispatch->root->copy,
			     .edge = probe->condition,
			     .instruction = way->jump,
			     .kind = EVIDENCE_JUMP,
			     .flags = way->kind == WAY_JUMP ? SITE_IF_TAKEN : SITE_IF_NOT_TAKEN };

	if (way->kind == WAY_CASE) {
		site.instruction = body_block(&gatherer->body, way->block)->first;
		site.flags = SITE_IF_SWITCHED_TO |
			     (has_other_table(&gatherer->body, way) ? SITE_IS_SHARED : 0);
	}
	site.flags |= probe->exit == condition_of(dispatch, probe->condition)->true_edge
			      ? SITE_ONLY_TRUE
			      : SITE_ONLY_FALSE;
	if (use->exit == NO_INDEX || use->is_reentered || may_be_unknown_case(dispatch, probe))
		site.flags |= SITE_IS_SHARED;
	if (gatherer_is_first_in_block(gatherer, &site))
		gatherer_add(gatherer, site);
	site.kind = EVIDENCE_MERGED_ARM;
	if (is_switch(dispatch) && use->destination == NO_INDEX && !probe->is_lost &&
	    gatherer_is_first_in_block(gatherer, &site))
		gatherer_add(gatherer, site);
}

/* All that is known of this outcome is that it cannot happen more often than the dispatch runs. */
static void add_open_outcome(const struct dispatch *dispatch, uint32_t condition,
			     enum site_flag outcome)
{
	gatherer_add(dispatch->gatherer, (struct site){ .copy = dispatch->root->copy,
							.edge = condition,
							.instruction = dispatch->root->instruction,
							.kind = EVIDENCE_JUMP,
							.flags = outcome | SITE_IS_SHARED });
}

/* Keeps the rest of a switch that was not understood from being taken for a whole one. */
static void give_up_switch(const struct dispatch *dispatch, struct jump_pairs *pairs)
{
	const struct body *body = &dispatch->gatherer->body;
	g_autoptr(GArray) jumps = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	g_array_append_val(jumps, dispatch->root->instruction);
	pairs->in_dispatch[dispatch->root->instruction] = true;
	for (uint32_t i = 0; i < jumps->len; i++) {
		const struct block *block = body_block_of(body, g_array_index(jumps, uint32_t, i));

		for (uint32_t way = 0; way < WAY_KINDS; way++) {
			uint32_t last = block->next[way] == NO_INDEX
						? block->last
						: body_block(body, block->next[way])->last;

			if (!pairs->in_dispatch[last] && holds_jump(dispatch, last)) {
				pairs->in_dispatch[last] = true;
				g_array_append_val(jumps, last);
			}
		}
	}
	FOR_EACH(const uint32_t, index, dispatch->members)
		add_open_outcome(dispatch, *index, SITE_ONLY_TRUE);
	add_open_outcome(dispatch, dispatch->default_case, SITE_ONLY_TRUE);
}

static void add_evidence(struct dispatch *dispatch, struct jump_pairs *pairs)
{
	uint32_t first = g_array_index(dispatch->members, uint32_t, 0), copy = dispatch->root->copy;

	FOR_EACH(struct probe, probe, dispatch->probes)
		shorten_path(dispatch, probe);
	FOR_EACH(const struct probe, probe, dispatch->probes) {
		for (uint32_t i = 0; i < probe->path.length; i++) {
			pairs->conditions[probe->path.ways[i].jump] = first;
			pairs->in_dispatch[probe->path.ways[i].jump] = true;
		}
		if (probe->path.length)
			add_exit(dispatch, probe);
	}
	FOR_EACH(const uint32_t, index, dispatch->members) {
		jump_pairs_note_tested(pairs, copy, *index);
		for (int i = 0; i < 2 && !is_switch(dispatch); i++)
			if (condition_of(dispatch, *index)->next[i] != NO_CONDITION)
				add_open_outcome(dispatch, *index,
						 i ? SITE_ONLY_FALSE : SITE_ONLY_TRUE);
	}
}

void gather_dispatch(struct gatherer *gatherer, const struct paired_jump *root,
		     struct jump_pairs *pairs)
{
	const struct flow_graph *graph = gatherer_copy(gatherer, root->copy)->function->graph;
	const struct flow_condition *condition = flow_condition(graph, root->condition);
	g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) unknown_cases = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) probes = g_array_new(FALSE, FALSE, sizeof(struct probe));
	g_autoptr(GTree) uses = g_tree_new_full(compare_ways, NULL, NULL, g_free);
	struct dispatch dispatch = { gatherer,	    root,	  graph,  members,
				     unknown_cases, NO_CONDITION, probes, uses };
	if (condition_is_case(condition)
		    ? !list_cases(&dispatch)
		    : !gatherer->subprogram->is_optimized || !list_row(&dispatch))
		return;
	list_probes(&dispatch);
	if (follow_best_subject(&dispatch))
		add_evidence(&dispatch, pairs);
	else if (is_switch(&dispatch))
		give_up_switch(&dispatch, pairs);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/graph_coverage.h"

#include "source/exclusion_markers.h"

static struct bounds count_of(const struct bounds *edges, uint32_t edge)
{
	return edges ? edges[edge] : (struct bounds){ 0 };
}

static struct bounds bounds_max(struct bounds a, struct bounds b)
{
	return (struct bounds){ MAX(a.least, b.least), MAX(a.most, b.most) };
}

static bool is_excluded(const struct source_file *source, uint32_t line, enum line_mark mark)
{
	return marks_at(&(struct position){ (struct source_file *)source, line, 0 }) & mark;
}

/* How often a switch took any way but that of the case @own. @cases is the sum of all its cases. */
static struct bounds rest_of_switch(struct bounds total, struct bounds cases, struct bounds own)
{
	return (struct bounds){
		MAX(cases.least - own.least, total.least - MIN(total.least, own.most)),
		total.most == UNBOUNDED ? UNBOUNDED : total.most - MIN(total.most, own.least)
	};
}

/*
 * An unoptimised build has code for each condition, unless the compiler knew its value, or gcc made
 * arithmetic of it, or gave it the position of the call or the loop around it. An assertion without
 * code is taken to be turned off.
 */
static bool is_folded(const struct source_function *function, uint32_t index)
{
	const struct flow_condition *condition = flow_condition(function->graph, index);

	if (condition->operand_count)
		return is_folded(function, index - 1) &&
		       is_folded(function, index - condition->operand_count);
	if (!function->has_columns)
		return condition->is_constant;
	if (condition->is_assertion && !function->has_code[index])
		return true;
	/* The code of a condition that is a ?: may all be at the position of the one inside it. */
	if (index && condition[-1].operand >= condition->operand && condition[-1].picks_value)
		return condition->is_constant;
	return condition->is_constant ||
	       (!function->is_optimized && !function->has_code[index] && !condition->is_in_macro &&
		!condition->picks_value && !condition->steers_loop &&
		condition->false_edge != NO_EDGE);
}

/*
 * A new array that tells which edges lie in an arm of "if constexpr" that no build has compiled. An
 * optimiser may leave no row of an arm that it did compile, but seldom of one that calls or
 * assigns.
 */
static bool *find_discarded(const struct source_function *function)
{
	const struct flow_graph *graph = function->graph;
	bool *is_discarded = g_new0(bool, graph->edges->len);

	FOR_EACH(const struct edge_range, arm, graph->optional_arms) {
		bool has_row = false, needs_row = false;

		for (uint32_t i = arm->first; i < arm->end && !has_row; i++) {
			has_row = function->has_row[i];
			needs_row |= flow_edge(graph, i)->flags &
				     (function->is_optimized ? EDGE_HAS_CALL : EDGE_HAS_CODE);
		}
		if (!has_row && needs_row && function->has_columns)
			memset(is_discarded + arm->first, true, arm->end - arm->first);
	}
	return is_discarded;
}

static void add_branches(struct coverage_file *file, const struct source_function *function,
			 const struct bounds *edges, const bool *is_discarded)
{
	const struct flow_graph *graph = function->graph;
	g_autofree struct bounds *cases = g_new0(struct bounds, graph->conditions->len);

	FOR_EACH(const struct flow_condition, condition, graph->conditions)
		cases[condition->decision] = bounds_add(cases[condition->decision],
							count_of(edges, condition->true_edge));
	for (uint32_t i = 0; i < graph->conditions->len; i++) {
		const struct flow_condition *condition = flow_condition(graph, i);
		struct bounds yes = count_of(edges, condition->true_edge);
		struct bounds no = condition->false_edge == NO_EDGE
					   ? rest_of_switch(count_of(edges, condition->test),
							    cases[condition->decision], yes)
					   : count_of(edges, condition->false_edge);
		struct coverage_branch branch = {
			.line = condition->span.line,
			.column = condition->span.column,
			.end_line = condition->span.end_line,
			.end_column = condition->span.end_column,
			.ordinal = condition->ordinal,
			.true_count = yes.least,
			.false_count = no.least,
			.true_at_least = yes.most > yes.least,
			.false_at_least = no.most > no.least,
			.source_sense = true,
		};

		/* Optimised jumps cannot be paired by line alone well enough to rule an outcome
		 * out. */
		if (edges && function->is_optimized && !function->has_columns)
			branch.true_at_least = branch.false_at_least = true;
		if (!is_folded(function, i) && !is_discarded[condition->true_edge] &&
		    !is_excluded(function->file, branch.line, MARK_NO_BRANCHES))
			g_array_append_val(file->branches, branch);
	}
}

static void add_regions(struct coverage_file *file, const struct source_function *function,
			const struct bounds *edges, const bool *is_discarded)
{
	FOR_EACH(const struct flow_region, region, function->graph->regions) {
		struct bounds count = count_of(edges, region->edge);
		struct coverage_region added = { .span = region->span,
						 .count = count.least,
						 .at_least = count.most > count.least,
						 .is_body = region->is_body };

		if (!is_discarded[region->edge] &&
		    !is_excluded(function->file, added.span.line, MARK_NO_LINE))
			g_array_append_val(file->regions, added);
	}
}

/*
 * A statement that was typed in after the build has no row, just like one that was optimised away.
 * So in a file that may have been edited, such a statement is not taken to have run.
 */
static void doubt_rowless_statements(const struct source_function *function,
				     struct line_share *share, const struct line_share *end)
{
	FOR_EACH(const struct token_run, run, function->graph->runs) {
		if (run->role != ROLE_CODE || run->edge == NO_EDGE ||
		    function->has_row[run->edge] ||
		    !(flow_edge(function->graph, run->edge)->flags & EDGE_HAS_CODE))
			continue;
		while (share < end && share->line < run->line)
			share++;
		if (share < end && share->line == run->line)
			share->count.least = 0;
	}
}

void add_graph_coverage(struct coverage_file *file, GArray *shares,
			const struct source_function *function, const struct bounds *edges)
{
	g_autofree bool *is_discarded = find_discarded(function);
	struct line_share *last = NULL;
	size_t first = shares->len;

	add_regions(file, function, edges, is_discarded);
	add_branches(file, function, edges, is_discarded);
	FOR_EACH(const struct flow_line, line, function->graph->lines) {
		if (is_discarded[line->edge])
			continue;
		if (!last || last->line != line->line) {
			g_array_append_val(shares, ((struct line_share){ .line = line->line,
									 .function = function }));
			last = &g_array_index(shares, struct line_share, shares->len - 1);
		}
		last->count = bounds_max(last->count, count_of(edges, line->edge));
	}
	if (last && function->file->is_newer && !function->file->checksums->len &&
	    function->has_columns)
		doubt_rowless_statements(function, &g_array_index(shares, struct line_share, first),
					 last + 1);
}

/* Functions that share their body's position are builds of one function. */
static int compare_owners(const struct source_function *a, const struct source_function *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);
	return COMPARE(a->body_line, b->body_line) ?: COMPARE(a->body_column, b->body_column);
}

static int compare_shares(const void *left, const void *right)
{
	const struct line_share *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: compare_owners(a->function, b->function);
}

/* The builds of a function add up. Of several functions on one line the largest count holds. */
void add_line_shares(struct coverage_file *file, GArray *shares, struct source_file *source)
{
	const struct line_share *all;
	struct bounds line = { 0 }, sum = { 0 };

	g_array_sort(shares, compare_shares);
	all = (const void *)shares->data;
	for (size_t i = 0; i < shares->len; i++) {
		bool is_last = i + 1 == shares->len;

		sum = bounds_add(sum, all[i].count);
		if (!is_last && !compare_shares(&all[i], &all[i + 1]))
			continue;
		line = all[i].function ? bounds_max(line, sum) : bounds_add(line, sum);
		sum = (struct bounds){ 0 };
		if (!is_last && all[i].line == all[i + 1].line)
			continue;
		if (!is_excluded(source, all[i].line, MARK_NO_LINE))
			g_array_append_val(file->lines, ((struct coverage_line){
								.line = all[i].line,
								.at_least = line.most > line.least,
								.count = line.least }));
		line = (struct bounds){ 0 };
	}
}

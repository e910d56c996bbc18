// SPDX-License-Identifier: GPL-2.0-only
/* Optimised code: a line ran as often as the most telling of what is left of it shows. */
#include "source/evidence.h"

#include "base/array.h"
#include "base/util.h"
#include "source/copies.h"

/* How many blocks an instruction is followed back. */
#define MAX_SINKING 32

static int compare_lines(const void *left, const void *right)
{
	const struct position *a = left, *b = right;

	return same_line(a, b) ? 0 : position_compare(a, b);
}

/* @statements are sorted, and each begins with its position. */
static bool is_marked(GArray *statements, struct position position)
{
	return g_array_binary_search(statements, &position, compare_lines, NULL);
}

/* Markers tell no instance, so all else on a marked line is pooled with them. */
static void pool_marked_lines(GArray *all, GArray *statements)
{
	FOR_EACH(struct evidence, evidence, all)
		if (is_marked(statements, evidence->position))
			evidence->instance = 0;
	g_array_append_vals(all, statements->data, statements->len);
}

/*
 * A computation is put off until its result is needed, past tests that follow it in the source.
 * Returns an instruction at the place that it came from.
 */
static uint32_t undo_sinking(const struct body *body, uint32_t index)
{
	const struct body_instruction *instruction = body_instruction(body, index);
	uint32_t above = body_block_of(body, index)->dominator;

	for (int i = 0; i < MAX_SINKING && above != NO_INDEX; i++) {
		const struct block *block = body_block(body, above);
		const struct body_instruction *last = body_instruction(body, block->last);
		const struct position *test =
			body_position_within(body, block->last, instruction->instance);

		if (last->effect == EFFECT_BRANCH && last->position.file) {
			if (!test || test->file != instruction->position.file ||
			    test->line <= instruction->position.line)
				break;
			index = block->last;
		}
		above = block->dominator;
	}
	return index;
}

static void add_code(GArray *all, const struct body *body)
{
	for (uint32_t i = 0; i < body->instructions->len; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		struct evidence evidence = { instruction->position, instruction->instance,
					     EVIDENCE_CODE, .run = { i, i },
					     .effect = instruction->effect };

		if (instruction->is_generated || instruction->decoded.is_padding ||
		    !position_in_scope(&instruction->position))
			continue;
		if (body->dialect == DIALECT_SCHEDULED && instruction->effect == EFFECT_NONE)
			evidence.run.first = evidence.run.last = undo_sinking(body, i);
		evidence_add(all, evidence);
	}
}

/* As the calls that an implicit member makes, and those of destructors during unwinding. */
static bool is_generated_call(const struct body *body, const struct instance *callee)
{
	return body_instance(body, callee->parent)->declaration.is_implicit ||
	       (body_block_of(body, body_start(body, callee, 0))->is_cleanup &&
		!body_starts_in_cleanup(body, callee->parent));
}

static void add_calls(GArray *all, const struct body *body)
{
	for (uint32_t i = 1; i < body->instances->len; i++) {
		const struct instance *instance = body_instance(body, i);

		if (instance->is_call && instance->start_count &&
		    !is_generated_call(body, instance))
			evidence_add(all, (struct evidence){
						  instance->call, instance->parent, EVIDENCE_CALL,
						  .callee = instance->declaration.position.line,
						  .entered = i });
	}
}

static int compare_runs(const void *left, const void *right)
{
	return COMPARE(((const struct run *)left)->first, ((const struct run *)right)->first);
}

static void count_code(struct piece_builder *builder, struct evidence_span line, enum effect least,
		       GArray *runs)
{
	const struct body *body = &builder->body;
	size_t kept = 0;

	g_array_set_size(runs, 0);
	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++)
		if (evidence->kind == EVIDENCE_CODE && evidence->effect >= least)
			g_array_append_val(runs, evidence->run);
	g_array_sort(runs, compare_runs);
	FOR_EACH(struct run, run, runs) {
		struct run *last = &g_array_index(runs, struct run, kept ? kept - 1 : 0);

		if (kept && body_block_of(body, last->first) == body_block_of(body, run->first))
			last->last = run->last;
		else
			g_array_index(runs, struct run, kept++) = *run;
	}
	g_array_set_size(runs, kept);
	/* gcc merges the equal tails of statements, and leaves them the line of just one. */
	if (body->dialect == DIALECT_MARKERS)
		copies_keep_earliest(body, runs);
	builder_add_copies(builder, runs);
}

/*
 * Loop rotation, peeling and unrolling copy a condition. Each execution of one of its jumps is then
 * a test, unless it comes straight from another of them, as within a switch or a macro.
 */
static void count_tests(struct piece_builder *builder, struct evidence_span column, GArray *runs)
{
	const struct body *body = &builder->body;

	g_array_set_size(runs, 0);
	for (const struct evidence *evidence = column.first; evidence < column.end; evidence++) {
		struct run run = evidence->run;

		if (evidence->effect != EFFECT_BRANCH ||
		    body_instruction(body, run.last)->decoded.kind != INSTRUCTION_CONDITIONAL)
			continue;
		for (; run.first > body_block_of(body, run.last)->first; run.first--) {
			const struct body_instruction *before =
				body_instruction(body, run.first - 1);

			if (before->position.file &&
			    !same_line(&before->position, &evidence->position))
				break;
		}
		g_array_append_val(runs, run);
	}
	if (runs->len > 1)
		builder_add_graph(builder, (struct run *)runs->data, runs->len);
}

static enum effect strongest_effect(struct evidence_span line)
{
	enum effect strongest = EFFECT_NONE;

	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++)
		if (evidence->kind == EVIDENCE_CODE)
			strongest = MAX(strongest, evidence->effect);
	return strongest;
}

/* Where gcc has left a line's code but no marker, it has moved or merged that code. */
static bool is_remnant(const struct body *body, struct evidence_span line)
{
	return body->dialect == DIALECT_MARKERS && line.first->kind != EVIDENCE_STATEMENT &&
	       line.end[-1].kind != EVIDENCE_DECLARATION &&
	       !body_instance(body, line.first->instance)->lacks_markers;
}

/* Whether what is left of a line without a marker shows how often it ran. */
static bool is_telling(const struct body *body, struct evidence_span line)
{
	enum evidence_kind last_kind = line.end[-1].kind;

	if (last_kind == EVIDENCE_DECLARATION)
		return true;
	/* With no other copy and no tail call, every return from the function passes its own. */
	if (!line.first->instance && body->dialect == DIALECT_SCHEDULED &&
	    !body->has_other_copies && !body->has_tail_call)
		return true;
	/* A jump or a return is there only if the layout needs it: other paths may do without. */
	return last_kind == EVIDENCE_CALL || strongest_effect(line) != EFFECT_JUMP;
}

static uint64_t callee_of(const struct body *body, const struct evidence *evidence)
{
	const struct body_instruction *call = body_instruction(body, evidence->run.first);

	if (evidence->effect != EFFECT_CALL || call->decoded.kind != INSTRUCTION_CALL)
		return 0;
	return call->address + call->decoded.size + call->decoded.displacement;
}

/* Calls of one function from one position are copies, as in an unrolled loop. */
static void count_calls(struct piece_builder *builder, struct evidence_span column)
{
	uint64_t first = 0;

	for (const struct evidence *evidence = column.first; evidence < column.end; evidence++) {
		uint64_t callee = callee_of(&builder->body, evidence);

		first = first ?: callee;
		if (callee && callee == first)
			builder_add_node(builder, evidence->run);
	}
	builder_end_group(builder);
}

static void count_unmarked(struct piece_builder *builder, struct evidence_span line, GArray *runs)
{
	/* gcc, unlike LLVM, keeps the line of a computation that it runs in advance. */
	bool needs_effect =
		builder->body.dialect == DIALECT_MARKERS &&
		(line.end[-1].kind != EVIDENCE_CODE || strongest_effect(line) >= EFFECT_STORE);

	for (struct evidence_span column = { 0 }; evidence_next_column(line, &column);) {
		count_tests(builder, column, runs);
		count_calls(builder, column);
	}
	count_code(builder, line, needs_effect ? EFFECT_STORE : EFFECT_NONE, runs);
}

/* A copy of a condition may have lost its marker. */
static void count_jumps(struct piece_builder *builder, struct evidence_span line)
{
	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++) {
		if (evidence->effect == EFFECT_BRANCH) {
			builder_add_node(builder, evidence->run);
			builder_end_group(builder);
		}
	}
}

static void count_line(struct piece_builder *builder, struct evidence_span line, GArray *runs)
{
	if (line.first->kind == EVIDENCE_STATEMENT)
		line = evidence_drop_stray_markers(&builder->body, line);
	builder_add_probe(builder, PROBE_LINE, line.first->position)->opens_function =
		evidence_opens_function(&builder->body, line);
	if (line.first->kind == EVIDENCE_STATEMENT) {
		evidence_count_statements(builder, line);
		count_jumps(builder, line);
	} else {
		count_unmarked(builder, line, runs);
	}
	evidence_count_loop(builder, line);
	evidence_count_entries(builder, line);
}

/*
 * In a template, g++ marks only the entry and the conditions of loops. Such a function is told by
 * how few of its lines have a marker. @all is sorted.
 */
static void find_unmarked_instances(struct body *body, GArray *all, GArray *statements)
{
	g_autofree int *balance = g_new0(int, body->instances->len);

	for (struct evidence_span line = { 0 }; evidence_next_line(all, &line);)
		if (line.end[-1].kind != EVIDENCE_DECLARATION)
			balance[line.first->instance] +=
				is_marked(statements, line.first->position) ? 1 : -1;
	for (uint32_t i = 0; i < body->instances->len; i++)
		body_instance(body, i)->lacks_markers = balance[i] < 0;
}

void rule_optimized(struct piece_builder *builder)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	g_autoptr(GArray) all = evidence_new(), statements = evidence_new();
	const struct body *body = &builder->body;

	add_code(all, body);
	add_calls(all, body);
	evidence_add_declarations(all, body);
	if (body->dialect == DIALECT_MARKERS) {
		evidence_add_statements(statements, body);
		evidence_sort(statements);
		evidence_sort(all);
		if (body->producer != PRODUCER_GCC_C)
			find_unmarked_instances(&builder->body, all, statements);
		pool_marked_lines(all, statements);
	}
	evidence_sort(all);
	for (struct evidence_span line = { 0 }, before = { 0 }; evidence_next_line(all, &line);
	     before = line) {
		if (is_remnant(body, line))
			continue;
		if (line.first->kind == EVIDENCE_STATEMENT ? !evidence_is_adrift(body, line, before)
							   : is_telling(body, line))
			count_line(builder, line, runs);
		else /* The other copies alone could give a false 0. */
			builder_add_probe(builder, PROBE_LINE, line.first->position)->doubt =
				DOUBT_MOVED;
	}
}

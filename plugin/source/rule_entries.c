// SPDX-License-Identifier: GPL-2.0-only
/* Unoptimised code: a line ran as often as control entered it, plus the turns of loops in it. */
#include "source/evidence.h"

#include "base/array.h"

/* Line 0 belongs to a line only if that comes both before and after it. */
static void bridge_line_zero(struct body *body)
{
	struct body_instruction *before = NULL;

	FOR_EACH(struct body_instruction, instruction, body->instructions) {
		if (!instruction->position.file)
			continue;
		if (before && same_line(&before->position, &instruction->position))
			while (++before < instruction)
				before->position = instruction->position;
		before = instruction;
	}
}

static bool continues_run(const struct body_instruction *first,
			  const struct body_instruction *instruction)
{
	return instruction->block == first->block && instruction->instance == first->instance &&
	       same_line(&instruction->position, &first->position);
}

/* Inlined code also belongs to the lines that called it. */
static void add_run(GArray *all, const struct body *body, struct run run)
{
	const struct body_instruction *first = body_instruction(body, run.first);
	struct evidence evidence = { first->position, first->instance, EVIDENCE_CODE, .run = run };

	for (;;) {
		const struct instance *instance = body_instance(body, evidence.instance);

		evidence.position.column = 0;
		evidence_add(all, evidence);
		if (!evidence.instance)
			return;
		evidence.position = instance->call;
		evidence.instance = instance->parent;
	}
}

static void gather_runs(GArray *all, const struct body *body)
{
	for (struct run run = { 0 }; run.first < body->instructions->len; run.first = ++run.last) {
		const struct body_instruction *first = body_instruction(body, run.first);

		while (run.last + 1 < body->instructions->len &&
		       continues_run(first, body_instruction(body, run.last + 1)))
			run.last++;
		add_run(all, body, run);
	}
}

/* g++ puts the clean-up for exceptions and the return on a closing brace, which is no statement. */
static bool holds_only_cleanup(const struct body *body, struct evidence_span line)
{
	bool has_cleanup = false, returns = false;

	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++) {
		const struct block *block = body_block_of(body, evidence->run.first);

		if (evidence->kind != EVIDENCE_CODE)
			return false;
		has_cleanup |= block->is_cleanup;
		for (uint32_t i = evidence->run.first;
		     i <= evidence->run.last && !block->is_cleanup; i++) {
			enum instruction_kind kind = body_instruction(body, i)->decoded.kind;

			if (kind != INSTRUCTION_PLAIN && kind != INSTRUCTION_JUMP &&
			    kind != INSTRUCTION_RETURN)
				return false;
			returns |= kind == INSTRUCTION_RETURN;
		}
	}
	return has_cleanup && returns;
}

/* Within a block, a line that gives way to another and comes back has still run only once. */
static void add_line(struct piece_builder *builder, struct evidence_span line, GArray *runs)
{
	struct run *last = NULL;

	g_array_set_size(runs, 0);
	for (const struct evidence *evidence = line.first; evidence < line.end; evidence++) {
		if (evidence->kind != EVIDENCE_CODE ||
		    body_instruction(&builder->body, evidence->run.first)->is_generated)
			continue;
		if (last && body_block_of(&builder->body, last->last) ==
				    body_block_of(&builder->body, evidence->run.first)) {
			last->last = evidence->run.last;
			continue;
		}
		g_array_append_val(runs, evidence->run);
		last = &g_array_index(runs, struct run, runs->len - 1);
	}
	if (!runs->len && line.end[-1].kind == EVIDENCE_CODE)
		return;
	builder_add_probe(builder, PROBE_LINE, line.first->position);
	builder_add_graph(builder, (struct run *)runs->data, runs->len);
	if (builder->body.producer == PRODUCER_CLANG)
		FOR_EACH(struct run, run, runs)
			builder_add_turns(builder, run->last);
	evidence_count_entries(builder, line);
}

void rule_entries(struct piece_builder *builder)
{
	g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
	g_autoptr(GArray) all = evidence_new();

	bridge_line_zero(&builder->body);
	gather_runs(all, &builder->body);
	evidence_add_declarations(all, &builder->body);
	evidence_sort(all);
	for (struct evidence_span line = { 0 }; evidence_next_line(all, &line);)
		if (builder->body.producer != PRODUCER_GCC_CXX ||
		    !holds_only_cleanup(&builder->body, line))
			add_line(builder, line, runs);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/machine_flow.h"

#include "base/util.h"

struct machine_instruction {
	uint64_t address;
	uint32_t target;
	uint8_t kind;	    /* enum instruction_kind */
	bool falls_through; /* to the next of the array */
	bool is_entry : 1;
	bool is_landing_pad : 1;
	bool is_generated : 1;
	bool is_placed : 1;
};

static size_t first_at_or_after(struct count_span span, uint64_t address)
{
	return PARTITION_POINT(i, span.length, span.counts[i].address < address);
}

struct count_span count_span_between(struct count_span span, uint64_t start, uint64_t end)
{
	size_t first = first_at_or_after(span, start), last = first_at_or_after(span, end);

	if (first >= last)
		return (struct count_span){ 0 };
	return (struct count_span){ span.counts + first, last - first };
}

void machine_code_init(struct machine_code *code, const struct subprogram *subprogram)
{
	*code = (struct machine_code){ 0 };
	FOR_EACH(const struct instance_range, range, subprogram->ranges)
		code->range_count += !range->instance;
	code->ranges = g_new(struct address_range, code->range_count + 1);
	code->range_count = 0;
	FOR_EACH(const struct instance_range, range, subprogram->ranges)
		if (!range->instance)
			code->ranges[code->range_count++] =
				(struct address_range){ range->start, range->end };
	if (!code->range_count)
		code->ranges[code->range_count++] =
			(struct address_range){ subprogram->entry, subprogram->entry + 1 };
	qsort(code->ranges, code->range_count, sizeof(*code->ranges), array_compare_addresses);
}

void machine_code_add_instructions(struct machine_code *code, const struct body *body)
{
	code->instruction_count = body->instructions->len;
	code->instructions = g_new(struct machine_instruction, code->instruction_count);
	for (uint32_t i = 0; i < code->instruction_count; i++) {
		const struct body_instruction *instruction = body_instruction(body, i);
		const struct block *block = body_block_of(body, i);

		code->instructions[i] = (struct machine_instruction){
			.address = instruction->address,
			.target = instruction->target,
			.kind = instruction->decoded.kind,
			.falls_through = i < block->last || block->next[WAY_FALL] != NO_INDEX,
			.is_entry = i == body->entry,
			.is_landing_pad = i == block->first && block->is_landing_pad,
			.is_generated = instruction->is_generated,
		};
	}
}

void machine_code_init_entry(struct machine_code *code, uint64_t entry)
{
	struct machine_instruction instruction = { .address = entry,
						   .target = NO_INDEX,
						   .is_entry = true };
	struct address_range range = { entry, entry + 1 };

	*code = (struct machine_code){ g_memdup2(&range, sizeof(range)),
				       g_memdup2(&instruction, sizeof(instruction)), 1, 1, false };
}

void machine_code_clear(void *pointer)
{
	struct machine_code *code = pointer;

	g_free(code->ranges);
	g_free(code->instructions);
}

bool machine_code_ran(const struct machine_code *code, struct count_span span)
{
	for (uint32_t i = 0; i < code->range_count; i++)
		if (count_span_between(span, code->ranges[i].start, code->ranges[i].end).length)
			return true;
	return false;
}

void machine_code_place_call(struct machine_code *code, uint32_t index)
{
	code->instructions[index].is_placed = true;
}

static void add_to(uint64_t *sum, uint64_t amount)
{
	*sum = saturating_add(*sum, amount);
}

static uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* Returns how many indirect jumps ran, each of which may have led anywhere. */
static uint64_t read_counts(struct machine_flow *flow, const struct machine_code *code,
			    struct count_span span)
{
	uint64_t indirect = 0;
	size_t next = 0;

	for (uint32_t i = 0; i < code->instruction_count; i++) {
		const struct machine_instruction *instruction = &code->instructions[i];
		const struct instruction_count *count;

		if (next < span.length && span.counts[next].address < instruction->address)
			next = first_at_or_after(span, instruction->address);
		if (next == span.length || span.counts[next].address != instruction->address)
			continue;
		count = &span.counts[next++];
		flow->instructions[i].count = count->count;
		flow->instructions[i].taken = count->taken;
		flow->instructions[i].not_taken = count->not_taken;
		if (instruction->target != NO_INDEX)
			add_to(&flow->instructions[instruction->target].jumped_to,
			       instruction->kind == INSTRUCTION_CONDITIONAL ? count->taken
									    : count->count);
		if (instruction->kind == INSTRUCTION_INDIRECT_JUMP)
			add_to(&indirect, count->count);
		if (instruction->kind == INSTRUCTION_CONDITIONAL)
			add_to(&flow->ended,
			       excess(count->count,
				      saturating_add(count->taken, count->not_taken)));
	}
	return indirect;
}

static bool may_not_return(const struct machine_instruction *instruction)
{
	return instruction->kind == INSTRUCTION_CALL ||
	       instruction->kind == INSTRUCTION_INDIRECT_CALL ||
	       instruction->kind == INSTRUCTION_FAR;
}

/* Compares the count of the instruction @index with what the others lead to it. */
static void check_arrivals(struct machine_flow *flow, const struct machine_code *code,
			   uint32_t index, bool has_indirect_jumps)
{
	const struct machine_instruction *instruction = &code->instructions[index];
	struct instruction_flow *own = &flow->instructions[index];
	bool follows = index && instruction[-1].falls_through;
	uint64_t arrivals = own->jumped_to, fewer, more;

	if (follows)
		add_to(&arrivals, instruction[-1].kind == INSTRUCTION_CONDITIONAL
					  ? own[-1].not_taken
					  : own[-1].count);
	fewer = excess(arrivals, own->count);
	more = instruction->is_entry ? 0 : excess(own->count, arrivals);
	if (instruction->is_landing_pad) {
		add_to(&flow->landings, own->count);
		more = 0;
	}
	own->switched_to = more;
	if (follows && may_not_return(instruction - 1)) {
		own[-1].left = MIN(fewer, own[-1].count);
		/* A jump table may lead to the instruction after a call. */
		own[-1].came_back = has_indirect_jumps ? 0 : more;
		fewer -= own[-1].left;
		more -= own[-1].came_back;
	}
	if (may_not_return(instruction) && !instruction->falls_through)
		own->left = own->count;
	add_to(&flow->ended, fewer);
	add_to(&flow->began, more);
}

struct machine_flow *machine_flow_new(const struct machine_code *code, struct count_span span)
{
	struct machine_flow *flow;
	uint64_t indirect;

	if (!machine_code_ran(code, span))
		return NULL;
	flow = g_malloc0(sizeof(*flow) + code->instruction_count * sizeof(*flow->instructions));
	indirect = read_counts(flow, code, span);
	for (uint32_t i = 0; i < code->instruction_count; i++)
		check_arrivals(flow, code, i, indirect);
	for (uint32_t i = 0; i < code->instruction_count; i++) {
		struct instruction_flow *own = &flow->instructions[i];

		if (code->instructions[i].is_placed || code->instructions[i].is_generated)
			continue;
		add_to(&flow->ended, own->left);
		add_to(&flow->began, own->came_back);
	}
	flow->began = excess(flow->began, indirect);
	return flow;
}

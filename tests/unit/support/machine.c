// SPDX-License-Identifier: GPL-2.0-only
#include "machine.h"

#include "packet_writer.h"

#define COMPRESSIBLE_DEPTH 64

struct machine {
	const struct program *program;
	struct machine_run *run;
	GRand *random;
	struct packet_writer writer;

	size_t at;
	size_t way_not_gone;	   /* by the last conditional branch */
	GArray *calls;		   /* size_t: the ops to return to */
	unsigned int compressible; /* how many of the last calls the tracing unit remembers */
	GArray *unproven;	   /* size_t: ops that ran since the last packet */
	bool tracing, overflowing;
	size_t last_psb;

	bool compresses_returns;
	unsigned int filtered_every; /* every n-th function is outside the filter; 0 for none */
	unsigned int event_rarity, psb_period, bias, return_reluctance;
};

static unsigned int below(struct machine *machine, unsigned int limit)
{
	return g_rand_int_range(machine->random, 0, limit);
}

static uint64_t ip(const struct machine *machine)
{
	return program_ip(machine->program, machine->at);
}

static bool is_visible(const struct machine *machine, size_t op)
{
	return !machine->filtered_every ||
	       (program_op(machine->program, op)->function + 1) % machine->filtered_every;
}

static size_t any_function(struct machine *machine)
{
	const GArray *entries = machine->program->entries;

	return g_array_index(entries, size_t, below(machine, entries->len - 1));
}

static void prove(struct machine *machine)
{
	for (size_t i = 0; i < machine->unproven->len; i++)
		machine->run->proven[g_array_index(machine->unproven, size_t, i)].count++;
	g_array_set_size(machine->unproven, 0);
}

static void put_psb(struct machine *machine, bool with_address)
{
	writer_psb(&machine->writer, with_address ? ip(machine) : 0);
	machine->last_psb = machine->writer.bytes->len;
	machine->compressible = 0;
}

static void enable_if_visible(struct machine *machine)
{
	if (machine->tracing || machine->overflowing || !is_visible(machine, machine->at))
		return;
	if (!below(machine, 50))
		put_psb(machine, below(machine, 2)); /* with an address, this is erratum BDM70 */
	if (!below(machine, 4))
		writer_packet(&machine->writer, "\x99\x01", 2);
	writer_address(&machine->writer, OPCODE_PGE, ip(machine));
	machine->tracing = true;
}

static void disable(struct machine *machine, uint64_t target)
{
	writer_address(&machine->writer, OPCODE_PGD, target);
	prove(machine);
	machine->tracing = false;
	if (target || below(machine, 2))
		machine->compressible = 0;
}

static void interrupt(struct machine *machine)
{
	/* Under erratum BDM64, an abort there would leave the branch's outcome in doubt. */
	if (!below(machine, 4) &&
	    !(machine->run->cpu_model == MODEL_BROADWELL && machine->at == machine->way_not_gone))
		writer_packet(&machine->writer, "\x99\x22", 2); /* a transaction aborts */
	writer_address(&machine->writer, OPCODE_FUP, ip(machine));
	prove(machine);
	if (below(machine, 2))
		machine->at = any_function(machine);
	if (is_visible(machine, machine->at) && below(machine, 2))
		writer_address(&machine->writer, OPCODE_TIP, ip(machine));
	else
		disable(machine, 0);
}

static void end_overflow(struct machine *machine)
{
	writer_packet(&machine->writer, "\x02\xf3", 2);
	machine->writer.last_ip = 0;
	machine->run->overflows++;
	machine->overflowing = false;
	machine->compressible = 0;
	machine->tracing = is_visible(machine, machine->at) && below(machine, 2);
	if (machine->tracing)
		writer_address(&machine->writer, OPCODE_FUP, ip(machine));
	else if (!below(machine, 3)) /* erratum APL11 or APL12 */
		writer_address(&machine->writer, below(machine, 2) ? OPCODE_PGD : OPCODE_FUP,
			       is_visible(machine, machine->at) ? ip(machine) : 1);
}

static void between_instructions(struct machine *machine)
{
	if (machine->overflowing) {
		if (!below(machine, 20) && is_visible(machine, machine->at))
			end_overflow(machine);
	} else if (machine->writer.bytes->len - machine->last_psb > machine->psb_period) {
		put_psb(machine, machine->tracing);
		prove(machine);
	} else if (!below(machine, machine->event_rarity)) {
		unsigned int kind = below(machine, 20);

		if (!kind) {
			g_array_set_size(machine->unproven, 0);
			machine->overflowing = true;
			machine->tracing = false;
		} else if (kind < 8 && machine->tracing) {
			interrupt(machine);
		} else {
			writer_status(&machine->writer, machine->tracing ? ip(machine) : 0);
		}
	}
	enable_if_visible(machine);
}

static size_t pick_return(struct machine *machine, bool *compressed)
{
	GArray *calls = machine->calls;
	size_t to = any_function(machine);
	bool matches = calls->len && below(machine, 200); /* else it is a longjmp */

	if (matches) {
		to = g_array_index(calls, size_t, calls->len - 1);
		g_array_set_size(calls, calls->len - 1);
	}
	*compressed =
		matches && machine->tracing && machine->compresses_returns && machine->compressible;
	machine->compressible = *compressed ? machine->compressible - 1 : 0;
	return to;
}

static size_t pick_next(struct machine *machine, bool *outcome)
{
	const struct program_op *op = program_op(machine->program, machine->at);
	const size_t *entries = &g_array_index(machine->program->entries, size_t, op->function);

	switch (op->op) {
	case OP_CONDITIONAL:
		/* Each branch has a habit, so that paths repeat. */
		*outcome = (machine->at % 3 == 0) ^ !below(machine, machine->bias);
		machine->way_not_gone = *outcome ? machine->at + 1 : op->target;
		return *outcome ? op->target : machine->at + 1;
	case OP_JUMP:
	case OP_CALL:
		return op->target;
	case OP_INDIRECT_JUMP:
		/* Some runs recurse far deeper than the return stack reaches. */
		if (below(machine, 4) < machine->return_reluctance)
			return entries[0];
		return entries[0] + below(machine, entries[1] - entries[0]);
	case OP_INDIRECT_CALL:
		return any_function(machine);
	case OP_RETURN:
		return pick_return(machine, outcome);
	default:
		return machine->at + 1;
	}
}

static void count_outcome(struct op_count *count, bool taken)
{
	*(taken ? &count->taken : &count->not_taken) += 1;
}

static void trace_op(struct machine *machine, size_t next, bool outcome)
{
	enum op op = program_op(machine->program, machine->at)->op;
	uint64_t target = program_ip(machine->program, next);
	bool is_indirect = op == OP_INDIRECT_JUMP || op == OP_INDIRECT_CALL;

	g_array_append_val(machine->unproven, machine->at);
	if (op == OP_CONDITIONAL)
		count_outcome(&machine->run->proven[machine->at], outcome);
	if (op == OP_CONDITIONAL || (is_indirect && is_visible(machine, next))) {
		void *edge = machine_edge(machine->at, next);
		size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(machine->run->edges, edge));

		g_hash_table_insert(machine->run->edges, edge, GSIZE_TO_POINTER(count + 1));
	}

	if (op == OP_SYSCALL) {
		disable(machine, 0);
	} else if (!is_visible(machine, next)) {
		disable(machine, target);
	} else if (op == OP_CONDITIONAL || (op == OP_RETURN && outcome)) {
		writer_outcome(&machine->writer, outcome);
		prove(machine);
	} else if (is_indirect || op == OP_RETURN) {
		writer_target(&machine->writer, target, is_indirect);
		prove(machine);
	}
}

static void step(struct machine *machine)
{
	enum op op = program_op(machine->program, machine->at)->op;
	bool outcome = false;
	size_t next = pick_next(machine, &outcome), after = machine->at + 1;

	machine->run->ran[machine->at].count++;
	if (op == OP_CONDITIONAL)
		count_outcome(&machine->run->ran[machine->at], outcome);
	if (machine->tracing)
		trace_op(machine, next, outcome);
	if (op == OP_CALL || op == OP_INDIRECT_CALL) {
		g_array_append_val(machine->calls, after);
		machine->compressible =
			machine->tracing ? MIN(machine->compressible + 1, COMPRESSIBLE_DEPTH) : 0;
	}
	machine->at = next;
}

struct machine_run *machine_run(const struct program *program, GRand *random, size_t steps)
{
	struct machine_run *run = g_new0(struct machine_run, 1);
	struct machine machine = {
		.program = program,
		.run = run,
		.random = random,
		.calls = g_array_new(FALSE, FALSE, sizeof(size_t)),
		.unproven = g_array_new(FALSE, FALSE, sizeof(size_t)),
	};

	run->proven = g_new0(struct op_count, program->ops->len);
	run->ran = g_new0(struct op_count, program->ops->len);
	run->edges = g_hash_table_new(NULL, NULL);
	machine.compresses_returns = below(&machine, 5);
	machine.filtered_every = below(&machine, 4) ? 0 : 3 + below(&machine, 5);
	machine.event_rarity = 8 << below(&machine, 10);
	machine.psb_period = 64 << below(&machine, 9);
	machine.bias = 2 << below(&machine, 5);
	machine.return_reluctance = below(&machine, 4);
	writer_init(&machine.writer, random);
	run->cpu_model = below(&machine, 4) ? MODEL_SKYLAKE : MODEL_BROADWELL;
	if (machine.writer.defers_tips || !below(&machine, 4))
		run->cpu_model = MODEL_GOLDMONT;

	put_psb(&machine, false);
	while (steps--) {
		between_instructions(&machine);
		step(&machine);
	}
	run->trace = writer_finish(&machine.writer);
	g_array_unref(machine.calls);
	g_array_unref(machine.unproven);
	return run;
}

void machine_run_free(struct machine_run *run)
{
	g_bytes_unref(run->trace);
	g_hash_table_unref(run->edges);
	g_free(run->proven);
	g_free(run->ran);
	g_free(run);
}

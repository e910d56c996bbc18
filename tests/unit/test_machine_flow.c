// SPDX-License-Identifier: GPL-2.0-only
/* Where the counts of one small function do not add up, and what is made of that. */
#include "source/machine_flow.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

/* "if (...) f();". Each instruction is a block of its own, and its address is its index. */
enum {
	ENTRY,
	TEST,
	CALL,
	AFTER_CALL,
	RETURN,
	LANDING_PAD,
	INSTRUCTIONS
};

static const struct flow_case {
	const char *name;
	uint64_t counts[INSTRUCTIONS], taken, not_taken;
	bool is_placed;
	struct {
		uint64_t left, came_back, ended, began, landings;
	} expected;
} cases[] = {
	{ "all adds up", { 9, 9, 4, 4, 9 }, 5, 4, true, { 0 } },
	{ "a call does not return", { 9, 9, 4, 3, 8 }, 5, 4, true, { .left = 1 } },
	{ "a call returns twice", { 9, 9, 4, 6, 11 }, 5, 4, true, { .came_back = 2 } },
	{ "a call of no statement does not return",
	  { 9, 9, 4, 3, 8 },
	  5,
	  4,
	  false,
	  { .left = 1, .ended = 1 } },
	{ "an exception lands", { 9, 9, 4, 1, 6, 3 }, 5, 4, true, { .left = 3, .landings = 3 } },
	{ "the trace ends before the test", { 9, 8, 4, 4, 8 }, 4, 4, true, { .ended = 1 } },
	{ "the trace lacks an outcome", { 9, 9, 4, 4, 8 }, 4, 4, true, { .ended = 1 } },
	{ "the trace begins at the return", { 9, 9, 4, 4, 11 }, 5, 4, true, { .began = 2 } },
	{ "a gap inside the function", { 9, 8, 4, 4, 9 }, 4, 4, true, { .ended = 1, .began = 1 } },
	{ "a sum past 2^64",
	  { UINT64_MAX, UINT64_MAX, 4, 4, UINT64_MAX },
	  UINT64_MAX,
	  4,
	  true,
	  { 0 } },
};

static void make_code(struct machine_code *code)
{
	static const enum instruction_kind kinds[INSTRUCTIONS] = {
		[TEST] = INSTRUCTION_CONDITIONAL, [CALL] = INSTRUCTION_CALL
	};
	struct instance_range range = { 0, INSTRUCTIONS, 0 };
	g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(range));
	struct subprogram subprogram = { .ranges = g_array_append_val(ranges, range) };
	struct body body;

	body_init(&body, &(struct image_code){ .image = &(struct image){ 0 } });
	body.entry = ENTRY;
	for (uint32_t i = 0; i < INSTRUCTIONS; i++) {
		struct body_instruction instruction = { .address = i,
							.block = i,
							.target = i == TEST ? RETURN : NO_INDEX,
							.decoded.kind = kinds[i] };
		struct block block = { .first = i,
				       .last = i,
				       .next[WAY_FALL] = i < RETURN ? i + 1 : NO_INDEX,
				       .is_landing_pad = i == LANDING_PAD };

		g_array_append_val(body.instructions, instruction);
		g_array_append_val(body.blocks, block);
	}
	machine_code_init(code, &subprogram);
	machine_code_add_instructions(code, &body);
	body_clear(&body);
}

static void test_case(void **state)
{
	const struct flow_case *c = *state;
	struct instruction_count counts[INSTRUCTIONS];
	struct count_span span = { counts, 0 };
	g_autofree struct machine_flow *flow = NULL;
	struct machine_code code;

	make_code(&code);
	if (c->is_placed)
		machine_code_place_call(&code, CALL);
	assert_null(machine_flow_new(&code, span));
	for (uint32_t i = 0; i < INSTRUCTIONS; i++)
		if (c->counts[i])
			counts[span.length++] =
				(struct instruction_count){ i, c->counts[i],
							    i == TEST ? c->taken : 0,
							    i == TEST ? c->not_taken : 0, 1 };
	flow = machine_flow_new(&code, span);
	assert_int_equal(flow->instructions[CALL].left, c->expected.left);
	assert_int_equal(flow->instructions[CALL].came_back, c->expected.came_back);
	assert_int_equal(flow->instructions[RETURN].jumped_to, c->taken);
	assert_int_equal(flow->ended, c->expected.ended);
	assert_int_equal(flow->began, c->expected.began);
	assert_int_equal(flow->landings, c->expected.landings);
	machine_code_clear(&code);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = test_case,
						.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

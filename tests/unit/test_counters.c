// SPDX-License-Identifier: GPL-2.0-only
/* Counters against following each one down the code by itself. */
#include "decode/engine/counters.h"

#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define CODE_SIZE 2048

struct totals {
	uint64_t count[CODE_SIZE], taken[CODE_SIZE];
	uint64_t next_address;
};

static void receive(const char *label G_GNUC_UNUSED, const struct code_region *region G_GNUC_UNUSED,
		    const struct instruction_run *run, void *context)
{
	struct totals *totals = context;
	uint64_t address = run->address;

	assert_true(address >= totals->next_address);
	for (size_t i = 0; i < run->length; address += run->sizes[i++]) {
		totals->count[address] += run->count;
		totals->next_address = address + 1;
	}
	totals->taken[totals->next_address - 1] += run->taken;
}

static void follow(const uint8_t *code, size_t at, const struct counter *counter,
		   struct totals *totals)
{
	struct instruction instruction;

	for (; instruction_decode(code + at, CODE_SIZE - at, true, &instruction);
	     at += instruction.size) {
		totals->count[at] += counter->count;
		if (instruction.kind != INSTRUCTION_PLAIN) {
			totals->taken[at] += counter->taken;
			return;
		}
	}
}

/* In random bytes, entered anywhere, instructions overlap in every way. */
static void check_seed(unsigned int seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	g_autofree struct totals *expected = g_new0(struct totals, 1);
	g_autofree struct totals *found = g_new0(struct totals, 1);
	struct counters *threads[2] = { counters_new(), counters_new() };
	struct code_space *space = code_space_new();
	uint8_t code[CODE_SIZE];
	g_autoptr(GBytes) bytes = g_bytes_new_static(code, sizeof(code));
	AUTO(image) image = NULL;
	const char *label = "";
	location_t base;

	for (size_t i = 0; i < sizeof(code); i++)
		code[i] = seed % 2 && i < 600 ? 0x90 : g_rand_int(random);
	image = image_from_code("code", bytes, 0, true);
	base = code_space_add(space, image, NULL, NULL)->base;
	/* The largest lists are sorted several times as they fill. */
	for (size_t left = (size_t)1 << seed % 17; left; left--) {
		size_t at = g_rand_int_range(random, 0, CODE_SIZE);
		struct counter counter = { base + at, .count = 9,
					   .taken = g_rand_int_range(random, 0, 9) };
		struct straight_line line;

		/* Counters that know their sizes meet others that do not. */
		if (g_rand_boolean(random) &&
		    instruction_decode_line(code + at, CODE_SIZE - at, SIZE_MAX, true, &line))
			counter.sizes = line_sizes_of(&line);
		counters_add(threads[left % 2], label, &counter);
		follow(code, at, &counter, expected);
	}
	counters_sort(threads[1]);
	counters_absorb(threads[0], threads[1]);
	counters_expand(threads[0], space, receive, found);
	assert_memory_equal(found->count, expected->count, sizeof(found->count));
	assert_memory_equal(found->taken, expected->taken, sizeof(found->taken));
	counters_free(threads[0]);
	counters_free(threads[1]);
	code_space_free(space);
}

static void test_counters_add_up_where_code_overlaps(void **state G_GNUC_UNUSED)
{
	for (unsigned int seed = 0; seed < 34; seed++)
		check_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_counters_add_up_where_code_overlaps) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

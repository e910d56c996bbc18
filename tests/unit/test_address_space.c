// SPDX-License-Identifier: GPL-2.0-only
/* Holds address spaces to a model that keeps every address at every time. */
#include "timeline/address_space.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define ADDRESSES 48
#define STEPS 40
#define SPACES 4

static const struct mapped_file files[3];

struct cell {
	const struct mapped_file *file;
	uint64_t offset;
};

/* A step is 10 units of time. Mappings come at multiples of 10, and questions between them. */
struct model {
	struct address_space *space;
	unsigned int born;
	struct cell cells[STEPS][ADDRESSES];
};

static size_t history(const struct model *model, uint64_t address, unsigned int from,
		      unsigned int to, struct cell *out)
{
	size_t count = 0;

	for (unsigned int step = from; step <= to; step++) {
		struct cell cell = model->cells[step][address];

		if (cell.file && !(count && !memcmp(&cell, &out[count - 1], sizeof(cell))))
			out[count++] = cell;
	}
	return count;
}

static void map_at_random(struct space_pool *pool, struct model *model, unsigned int step,
			  GRand *random)
{
	struct mapping mapping = { .start = g_rand_int_range(random, 0, ADDRESSES - 8),
				   .mapped_at = 10 * step,
				   .file = &files[g_rand_int_range(random, 0, 3)] };

	mapping.end = mapping.start + g_rand_int_range(random, 1, 9);
	mapping.file_offset = mapping.start + 100 * g_rand_boolean(random);
	address_space_map(pool, model->space, &mapping);
	for (uint64_t address = mapping.start; address < mapping.end; address++)
		model->cells[step][address] =
			(struct cell){ mapping.file,
				       mapping.file_offset + address - mapping.start };
}

static void ask_at_random(const struct model *model, GRand *random)
{
	unsigned int from = g_rand_int_range(random, model->born, STEPS);
	unsigned int to = g_rand_int_range(random, from, STEPS);
	uint64_t asked = g_rand_int_range(random, 0, ADDRESSES);
	struct mapping found[STEPS];
	struct cell expected[STEPS];
	size_t count =
		address_space_find(model->space, asked, 10 * from + 1, 10 * to + 1, found, STEPS);

	assert_int_equal(count, history(model, asked, from, to, expected));
	if (!count)
		return;
	assert_in_range(asked, found->start, found->end - 1);
	for (uint64_t address = found->start; address < found->end; address++) {
		assert_int_equal(count, history(model, address, from, to, expected));
		for (size_t i = 0; i < count; i++) {
			assert_ptr_equal(found[i].file, expected[i].file);
			assert_int_equal(found[i].file_offset + address - found[i].start,
					 expected[i].offset);
		}
	}
}

static void run_seed(uint32_t seed)
{
	g_autofree struct model *models = g_new0(struct model, SPACES);
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct space_pool *pool = space_pool_new();
	unsigned int count = 1;

	models[0].space = address_space_new(pool, NULL);
	for (unsigned int step = 1; step < STEPS; step++) {
		struct model *chosen = &models[g_rand_int_range(random, 0, count)];

		for (unsigned int i = 0; i < count; i++)
			memcpy(models[i].cells[step], models[i].cells[step - 1],
			       sizeof(models[i].cells[step]));
		map_at_random(pool, chosen, step, random);
		if (count < SPACES && !g_rand_int_range(random, 0, 8)) {
			models[count] = *chosen;
			models[count].born = step;
			models[count++].space = address_space_new(pool, chosen->space);
		}
	}
	for (unsigned int i = 0; i < 300; i++)
		ask_at_random(&models[i % count], random);
	space_pool_free(pool);
}

static void test_agrees_with_model(G_GNUC_UNUSED void **state)
{
	for (uint32_t seed = 0; seed < 300; seed++)
		run_seed(seed);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_agrees_with_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Seeded properties of both engines. PTCOV_SEEDS=N tries more seeds; PTCOV_SEED=N just that one. */
#include "decode/edges/edges.h"
#include "support/engines.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

struct trial {
	unsigned int seed;
	GRand *random;
	struct program *program;
	struct machine_run *run;
};

static struct decoded *decode(const struct trial *trial, size_t image_count, GBytes *trace)
{
	struct decoded *decoded =
		decode_with_all_engines(trial->program, image_count, trace, trial->run->cpu_model);

	if (!decoded)
		print_error("seed %u: the engines differ\n", trial->seed);
	assert_non_null(decoded);
	return decoded;
}

static void check_counts(const struct trial *trial, const struct decoded *decoded, bool exactly)
{
	for (size_t i = 0; i < trial->program->ops->len; i++) {
		const struct op_count *got = &decoded->ops[i], *proven = &trial->run->proven[i];
		bool holds = exactly ? !memcmp(got, proven, sizeof(*got))
				     : got->count <= proven->count && got->taken <= proven->taken &&
					       got->not_taken <= proven->not_taken;

		if (!holds)
			print_error("seed %u: 0x%" PRIx64 " ran %" PRIu64 " times, not %" PRIu64
				    "\n",
				    trial->seed, program_ip(trial->program, i), proven->count,
				    got->count);
		assert_true(holds);
	}
	assert_int_equal(decoded->strays, 0);
}

static void check_lower_bound(const struct trial *trial, const struct decoded *decoded)
{
	check_counts(trial, decoded, false);
	if (decoded->loss.by_cause[LOSS_MISMATCH].events)
		print_error("seed %u: sound trace was taken for damaged\n", trial->seed);
	assert_int_equal(decoded->loss.by_cause[LOSS_MISMATCH].events, 0);
}

static void whole_trace_gives_what_it_proves(const struct trial *trial)
{
	AUTO(decoded) decoded = decode(trial, PROGRAM_IMAGES, trial->run->trace);
	struct loss expected = { .by_cause[LOSS_OVERFLOW].events = trial->run->overflows };

	check_counts(trial, decoded, true);
	assert_memory_equal(&decoded->loss, &expected, sizeof(expected));
	/* Agreement with libipt would mean little if libipt had done the work. */
	if (trial->run->cpu_model != MODEL_BROADWELL)
		assert_int_equal(decoded->fallback_bytes, 0);
}

static void cut_trace_never_gives_more(const struct trial *trial)
{
	size_t size = g_bytes_get_size(trial->run->trace);
	size_t end = g_rand_int_range(trial->random, 1, size + 1);
	size_t start = g_rand_boolean(trial->random) ? 0 : g_rand_int_range(trial->random, 0, end);
	g_autoptr(GBytes) part = g_bytes_new(
		(const char *)g_bytes_get_data(trial->run->trace, NULL) + start, end - start);
	AUTO(decoded) decoded = decode(trial, PROGRAM_IMAGES, part);

	check_lower_bound(trial, decoded);
}

static void missing_image_never_gives_more(const struct trial *trial)
{
	AUTO(decoded) decoded = decode(trial, PROGRAM_IMAGES - 1, trial->run->trace);

	check_lower_bound(trial, decoded);
}

static void engines_agree_on_damage(const struct trial *trial)
{
	size_t size;
	const void *whole = g_bytes_get_data(trial->run->trace, &size);
	uint8_t *bytes = g_memdup2(whole, size);
	g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);

	for (int i = g_rand_int_range(trial->random, 1, 40); i--;)
		bytes[g_rand_int_range(trial->random, 0, size)] ^=
			1 << g_rand_int_range(trial->random, 0, 8);
	decoded_free(decode(trial, PROGRAM_IMAGES, damaged));
}

static size_t op_at(const struct program *program, uint64_t ip)
{
	size_t op = 0;

	while (op < program->ops->len && program_ip(program, op) != ip)
		op++;
	return op;
}

static void check_edges(const struct trial *trial, struct edge_decoder *decoder, unsigned int runs)
{
	const struct edge_count *edges;
	uint8_t map[1 << 16] = { 0 };
	size_t count, cells = 0;

	edges = edge_decoder_edges(decoder, &count);
	assert_int_equal(count, g_hash_table_size(trial->run->edges));
	for (size_t i = 0; i < count; i++) {
		void *edge = machine_edge(op_at(trial->program, edges[i].from),
					  op_at(trial->program, edges[i].to));

		assert_int_equal(edges[i].count, runs * GPOINTER_TO_SIZE(g_hash_table_lookup(
								trial->run->edges, edge)));
	}
	edge_decoder_fill_map(decoder, map, sizeof(map));
	for (size_t i = 0; i < sizeof(map); i++)
		cells += map[i] > 0;
	assert_in_range(cells, count * 9 / 10, count);
}

static void edges_add_up_until_a_reset(const struct trial *trial)
{
	const struct raw_target target = { 6, trial->run->cpu_model, 0, trial->program->images,
					   PROGRAM_IMAGES };
	struct edge_decoder *decoder = edge_decoder_new(&target, NULL, 0, NULL);
	struct loss loss = { 0 };
	size_t size;
	const uint8_t *trace = g_bytes_get_data(trial->run->trace, &size);

	for (unsigned int runs = 1; runs <= 2; runs++) {
		edge_decoder_run(decoder, trace, size, &loss);
		check_edges(trial, decoder, runs);
	}
	edge_decoder_reset(decoder);
	edge_decoder_run(decoder, trace, size, &loss);
	check_edges(trial, decoder, 1);
	assert_int_equal(loss.by_cause[LOSS_OVERFLOW].events, 3 * trial->run->overflows);
	edge_decoder_free(decoder);
}

static void for_each_seed(void **state)
{
	void (*property)(const struct trial *trial) = *state;
	const char *only = getenv("PTCOV_SEED");
	unsigned int first = only ? strtoul(only, NULL, 10) : 0;
	unsigned int count = only ? 1 : strtoul(getenv("PTCOV_SEEDS") ?: "100", NULL, 10);

	for (unsigned int seed = first; seed < first + count; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		AUTO(program) program = program_new(random);
		/* A few are long enough for several slices and for the memo to grow. */
		AUTO(machine_run) run =
			machine_run(program, random, seed % 100 == 99 ? 1000000 : 20000);

		property(&(struct trial){ seed, random, program, run });
	}
}

#define PROPERTY(function)                                                                         \
	{                                                                                          \
#function, for_each_seed, NULL, NULL, function                                     \
	}

int main(void)
{
	const struct CMUnitTest tests[] = {
		PROPERTY(whole_trace_gives_what_it_proves), PROPERTY(cut_trace_never_gives_more),
		PROPERTY(missing_image_never_gives_more),   PROPERTY(engines_agree_on_damage),
		PROPERTY(edges_add_up_until_a_reset),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

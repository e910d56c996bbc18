// SPDX-License-Identifier: GPL-2.0-only
#include "engines.h"

#include <inttypes.h>
#include <string.h>

void decoded_free(struct decoded *decoded)
{
	g_free(decoded->ops);
	g_free(decoded);
}

static void add_image_counts(struct decoded *decoded, const struct program *program,
			     const struct counts_image *image)
{
	g_autoptr(GArray) instructions = counts_instructions(image, NULL);
	size_t op = 0;

	while (strcmp(program->images[program_op(program, op)->image].image->path, image->path) !=
	       0)
		op++;
	for (size_t i = 0, first = op; i < instructions->len; i++) {
		const struct instruction_count *counted =
			&g_array_index(instructions, struct instruction_count, i);

		while (op + 1 < program->ops->len &&
		       program_op(program, op + 1)->image == program_op(program, first)->image &&
		       program_op(program, op)->address < counted->address)
			op++;
		if (program_op(program, op)->address == counted->address &&
		    program_op(program, op)->size == counted->size)
			decoded->ops[op] = (struct op_count){ counted->count, counted->taken,
							      counted->not_taken };
		else
			decoded->strays += counted->count;
	}
}

/* Without @counts, nothing could be decoded. */
static struct decoded *by_op(const struct program *program, const struct ptcov_counts *counts)
{
	struct decoded *decoded = g_new0(struct decoded, 1);

	decoded->ops = g_new0(struct op_count, program->ops->len);
	for (size_t i = 0; counts && i < counts->images->len; i++)
		add_image_counts(decoded, program, counts->images->pdata[i]);
	if (counts)
		decoded->loss = counts->loss;
	return decoded;
}

static void print_difference(const struct program *program, const struct decoded *a,
			     const struct decoded *b)
{
	for (size_t i = 0, shown = 0; i < program->ops->len && shown < 10; i++)
		if (memcmp(&a->ops[i], &b->ops[i], sizeof(*a->ops)) != 0 && ++shown)
			g_printerr("0x%" PRIx64 ": libipt %" PRIu64 ", fast %" PRIu64 "\n",
				   program_ip(program, i), a->ops[i].count, b->ops[i].count);
	for (int cause = 0; cause < LOSS_CAUSES; cause++)
		g_printerr("loss %d: libipt %" PRIu64 "/%" PRIu64 ", fast %" PRIu64 "/%" PRIu64
			   "\n",
			   cause, a->loss.by_cause[cause].events, a->loss.by_cause[cause].bytes,
			   b->loss.by_cause[cause].events, b->loss.by_cause[cause].bytes);
}

static bool are_equal(struct ptcov_counts *a, struct ptcov_counts *b)
{
	g_autoptr(GString) first = NULL;
	g_autoptr(GString) second = NULL;

	if (!a || !b)
		return a == b;
	a->watch = b->watch = 0;
	first = counts_serialize(a, NULL);
	second = counts_serialize(b, NULL);
	return g_string_equal(first, second);
}

struct decoded *decode_with_all_engines(const struct program *program, size_t image_count,
					GBytes *trace, uint8_t cpu_model)
{
	const struct raw_target target = { 6, cpu_model, 0, program->images, image_count };
	const struct decode_options reference = { .engine = ENGINE_LIBIPT, .jobs = 1 };
	struct decode_stats stats = { 0 };
	const struct decode_options fast[] = {
		{ .jobs = 1, .stats = &stats },
		{ .jobs = 3, .vectors = VECTORS_NONE },
		{ .jobs = 2, .vectors = VECTORS_AVX2 },
		{ .jobs = 1, .selection.tids = "0" },
	};
	AUTO(ptcov_counts) expected = decode_raw("trace", trace, &target, &reference, NULL);
	AUTO(decoded) result = by_op(program, expected);

	for (size_t i = 0; i < G_N_ELEMENTS(fast); i++) {
		AUTO(ptcov_counts) counts = decode_raw("trace", trace, &target, &fast[i], NULL);

		if (!are_equal(expected, counts)) {
			AUTO(decoded) other = by_op(program, counts);

			g_printerr("variant %zu of the fast engine differs\n", i);
			print_difference(program, result, other);
			return NULL;
		}
	}
	result->fallback_bytes = stats.fallback_bytes;
	return g_steal_pointer(&result);
}

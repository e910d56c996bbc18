// SPDX-License-Identifier: GPL-2.0-only
#include "program.h"

#define FIRST_ADDRESS 0xfe00 /* code crosses a 64 KiB boundary, where IP compression changes */

struct encoding {
	enum op op;
	uint8_t size;
	uint8_t displacement_size; /* at the end */
	const char *bytes;
};

static const struct encoding encodings[] = {
	{ OP_PLAIN, 1, 0, "\x90" },
	{ OP_PLAIN, 3, 0, "\x48\x89\xc3" },
	{ OP_PLAIN, 2, 0, "\xf3\xa4" },			/* rep movsb */
	{ OP_PLAIN, 4, 0, "\xf3\x0f\x1e\xfa" },		/* endbr64 */
	{ OP_PLAIN, 5, 0, "\xe8\x00\x00\x00\x00" },	/* call to the next instruction */
	{ OP_PLAIN, 6, 0, "\xc7\xf8\x00\x00\x00\x00" }, /* xbegin */
	{ OP_PLAIN, 6, 0, "\x62\xf1\x7c\x48\x58\xc1" }, /* AVX-512 */
	{ OP_PLAIN, 10, 0, "\x48\xb8\xc3\xe8\xff\x74\x0f\x05\xc3\xeb" }, /* branches as data */
	{ OP_CONDITIONAL, 6, 4, "\x0f\x84" },
	{ OP_CONDITIONAL, 7, 4, "\x3e\x0f\x8f" },
	{ OP_CONDITIONAL, 6, 4, "\x0f\x82" },
	{ OP_CONDITIONAL, 2, 1, "\x75" },
	{ OP_CONDITIONAL, 2, 1, "\xe2" }, /* loop */
	{ OP_CONDITIONAL, 2, 1, "\xe3" }, /* jrcxz */
	{ OP_JUMP, 5, 4, "\xe9" },
	{ OP_CALL, 5, 4, "\xe8" },
	{ OP_CALL, 6, 4, "\xf2\xe8" },
	{ OP_INDIRECT_JUMP, 3, 0, "\x3e\xff\xe0" },
	{ OP_INDIRECT_CALL, 3, 0, "\x41\xff\xd3" },
	{ OP_SYSCALL, 2, 0, "\x0f\x05" },
	{ OP_RETURN, 3, 0, "\xc2\x08\x00" },
	{ OP_RETURN, 1, 0, "\xc3" },
};

static size_t entry(const struct program *program, size_t function)
{
	return g_array_index(program->entries, size_t, function);
}

static const struct encoding *pick_encoding(GRand *random, bool is_last, bool may_call)
{
	for (;;) {
		const struct encoding *encoding =
			&encodings[g_rand_int_range(random, 0, G_N_ELEMENTS(encodings))];

		if (is_last ? encoding->op == OP_RETURN : encoding->op != OP_CALL || may_call)
			return encoding;
	}
}

/* Direct jumps and calls only go forward: a loop of them would leave no trace to decode. */
static size_t pick_target(const struct program *program, GRand *random, size_t index,
			  const struct encoding *encoding)
{
	size_t function = program_op(program, index)->function;
	size_t first = entry(program, function), end = entry(program, function + 1);

	if (encoding->op == OP_CALL)
		return entry(program,
			     g_rand_int_range(random, function + 1, program->entries->len - 1));
	if (encoding->op == OP_JUMP)
		return g_rand_int_range(random, index + 1, end);
	if (encoding->displacement_size == 1)
		return g_rand_int_range(random, MAX(first + 8, index) - 8, MIN(end, index + 8));
	return g_rand_int_range(random, first, end);
}

static GBytes *assemble(struct program *program, GRand *random, size_t first, GPtrArray *chosen)
{
	GByteArray *code = g_byte_array_new();

	for (size_t i = 0; i < chosen->len; i++) {
		struct program_op *op = &g_array_index(program->ops, struct program_op, first + i);
		const struct encoding *encoding = chosen->pdata[i];
		int32_t displacement = 0;

		if (encoding->displacement_size) {
			op->target = pick_target(program, random, first + i, encoding);
			displacement =
				program_op(program, op->target)->address - op->address - op->size;
		}
		g_byte_array_append(code, (const uint8_t *)encoding->bytes,
				    op->size - encoding->displacement_size);
		g_byte_array_append(code, (const uint8_t *)&displacement,
				    encoding->displacement_size);
	}
	return g_byte_array_free_to_bytes(code);
}

static void add_image(struct program *program, GRand *random, unsigned int image)
{
	/* More than the scanner keeps hot, and in both halves of the address space. */
	static const uint64_t biases[PROGRAM_IMAGES] = { 0x400000,	     0x7f12ffff0000,
							 0xffffffff81000000, 0xffff800000400000,
							 0x555500400000,     0x7f1300200000 };
	g_autoptr(GPtrArray) chosen = g_ptr_array_new();
	g_autofree char *name = g_strdup_printf("image%u", image);
	g_autoptr(GBytes) code = NULL;
	size_t first = program->ops->len;
	uint64_t address = FIRST_ADDRESS;

	for (int functions = g_rand_int_range(random, 2, 14); functions--;) {
		size_t end;

		for (int ops = g_rand_int_range(random, 1, 40); ops--;) {
			const struct encoding *encoding = pick_encoding(random, !ops, functions);
			struct program_op op = { encoding->op, encoding->size,
						 image,	       program->entries->len - 1,
						 address,      0 };

			g_array_append_val(program->ops, op);
			g_ptr_array_add(chosen, (void *)encoding);
			address += op.size;
		}
		end = program->ops->len;
		g_array_append_val(program->entries, end);
	}
	code = assemble(program, random, first, chosen);
	program->images[image] = (struct placed_image){
		image_from_code(name, code, FIRST_ADDRESS, true),
		biases[image],
	};
}

struct program *program_new(GRand *random)
{
	struct program *program = g_new0(struct program, 1);

	program->ops = g_array_new(FALSE, FALSE, sizeof(struct program_op));
	program->entries = g_array_new(FALSE, TRUE, sizeof(size_t));
	g_array_set_size(program->entries, 1);
	for (unsigned int image = 0; image < PROGRAM_IMAGES; image++)
		add_image(program, random, image);
	return program;
}

void program_free(struct program *program)
{
	for (unsigned int image = 0; image < PROGRAM_IMAGES; image++)
		image_free((struct image *)program->images[image].image);
	g_array_unref(program->ops);
	g_array_unref(program->entries);
	g_free(program);
}

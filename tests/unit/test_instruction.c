// SPDX-License-Identifier: GPL-2.0-only
/* The length decoder against Zydis and libipt, and on what is newer than both. */
#include "x86/instruction.h"

#include <Zydis/Zydis.h>
#include <glib.h>
#include <intel-pt.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

#define SAMPLES 400000

struct sample {
	uint8_t bytes[64];
	bool is_64_bit;
};

/* Random bytes, often behind prefixes and escapes, so that every map is met. */
static struct sample make_sample(GRand *random)
{
	static const char *const heads[] = { "",	 "",	     "\x0f",	 "\x0f",
					     "\x0f\x38", "\x0f\x3a", "\x0f\x01", "\xc5",
					     "\xc4",	 "\xc4\xe1", "\xc4\xe2", "\xc4\xe3",
					     "\x62",	 "\x62\xf1", "\x62\xf2", "\x62\xf3",
					     "\x62\xf5", "\x8f\xe8", "\x8f\xe9", "\x8f\xea" };
	static const char prefixes[] = "\x66\x66\x67\xf2\xf3\xf0\x2e\x64\x41\x48\x48";
	const char *head = heads[g_rand_int_range(random, 0, G_N_ELEMENTS(heads))];
	struct sample sample = { .is_64_bit = g_rand_int_range(random, 0, 3) };
	size_t at = 0;

	for (size_t i = 0; i < 20; i++)
		sample.bytes[i] = g_rand_int(random);
	while (at < 12 && !g_rand_int_range(random, 0, 3))
		sample.bytes[at++] = prefixes[g_rand_int_range(random, 0, sizeof(prefixes) - 1)];
	memcpy(sample.bytes + at, head, strlen(head)); /* NOLINT: no string */
	return sample;
}

static void expect(const struct sample *sample, bool holds, const char *what)
{
	if (holds)
		return;
	for (size_t i = 0; i < LONGEST_INSTRUCTION; i++)
		print_error("%02x ", sample->bytes[i]);
	fail_msg("in %d-bit code: %s", sample->is_64_bit ? 64 : 32, what);
}

static void test_whatever_zydis_knows_has_its_length(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	size_t known = 0;

	for (size_t i = 0; i < SAMPLES; i++) {
		struct sample sample = make_sample(random);
		ZydisDecodedInstruction theirs;
		struct instruction ours, cut;
		ZydisDecoder decoder;

		ZydisDecoderInit(&decoder,
				 sample.is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64
						  : ZYDIS_MACHINE_MODE_LEGACY_32,
				 sample.is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
		/* Xeon Phi's first generation had vector instructions of its own. */
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, sample.bytes,
							      sizeof(sample.bytes), &theirs)) ||
		    g_str_has_prefix(ZydisISAExtGetString(theirs.meta.isa_ext), "KNC"))
			continue;
		known++;
		expect(&sample,
		       instruction_decode(sample.bytes, theirs.length, sample.is_64_bit, &ours),
		       "refused");
		expect(&sample, ours.size == theirs.length, "another length");
		expect(&sample,
		       !instruction_decode(sample.bytes, ours.size - 1, sample.is_64_bit, &cut),
		       "read past the end");
		if (ours.kind != INSTRUCTION_PLAIN && theirs.raw.imm[0].is_relative)
			expect(&sample, ours.displacement == theirs.raw.imm[0].value.s,
			       "another target");
		if (ours.is_padding)
			expect(&sample,
			       theirs.mnemonic == ZYDIS_MNEMONIC_NOP ||
				       theirs.mnemonic == ZYDIS_MNEMONIC_INT3,
			       "no padding");
	}
	assert_true(known > SAMPLES / 5);
}

static int read_sample(uint8_t *buffer, size_t size, const struct pt_asid *asid G_GNUC_UNUSED,
		       uint64_t ip G_GNUC_UNUSED, void *sample)
{
	memcpy(buffer, ((struct sample *)sample)->bytes, size);
	return size;
}

static struct pt_insn ask_libipt(struct sample *sample)
{
	/* PSB, MODE.Exec, FUP, PSBEND, TIP.PGD */
	uint8_t trace[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
			  "\x99\x02\x3d\x00\x10\x02\x23\x01";
	struct pt_config config = { sizeof(config), trace, trace + sizeof(trace) - 1,
				    .cpu = { 0 } };
	struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
	struct pt_insn insn = { 0 };
	struct pt_event event;
	int status;

	trace[17] -= sample->is_64_bit;
	pt_image_set_callback(pt_insn_get_image(decoder), read_sample, sample);
	for (status = pt_insn_sync_forward(decoder); status > 0 && status & pts_event_pending;)
		status = pt_insn_event(decoder, &event, sizeof(event));
	pt_insn_next(decoder, &insn, sizeof(insn));
	pt_insn_free_decoder(decoder);
	return insn;
}

static bool is_of_class(const struct instruction *ours, enum pt_insn_class theirs)
{
	switch (ours->kind) {
	case INSTRUCTION_PLAIN:
		return theirs == ptic_other || theirs == ptic_ptwrite;
	case INSTRUCTION_CONDITIONAL:
		return theirs == ptic_cond_jump;
	case INSTRUCTION_JUMP:
		return theirs ==
		       (ours->displacement || theirs != ptic_call ? ptic_jump : ptic_call);
	case INSTRUCTION_INDIRECT_JUMP:
		return theirs == ptic_jump;
	case INSTRUCTION_CALL:
	case INSTRUCTION_INDIRECT_CALL:
		return theirs == ptic_call;
	case INSTRUCTION_RETURN:
		return theirs == ptic_return;
	default:
		return theirs == ptic_far_call || theirs == ptic_far_jump ||
		       theirs == ptic_far_return;
	}
}

/* The engines agree on damaged trace only if they read any bytes alike, valid or not. */
static void test_libipt_agrees_on_all_but_the_unusual(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (size_t i = 0; i < SAMPLES; i++) {
		struct sample sample = make_sample(random);
		struct instruction ours;
		struct pt_insn theirs;

		if (!instruction_decode(sample.bytes, sizeof(sample.bytes), sample.is_64_bit,
					&ours) ||
		    ours.is_unusual)
			continue;
		theirs = ask_libipt(&sample);
		expect(&sample, theirs.size == ours.size, "another length");
		expect(&sample, is_of_class(&ours, theirs.iclass), "another kind");
	}
}

static void test_a_line_is_its_instructions(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (size_t i = 0; i < SAMPLES; i++) {
		struct sample sample = make_sample(random);
		struct instruction one = { 0 };
		struct straight_line line;
		size_t at = 0, count = 0;

		instruction_decode_line(sample.bytes, sizeof(sample.bytes), 12, sample.is_64_bit,
					&line);
		for (; at < 12 && one.kind == INSTRUCTION_PLAIN; at += one.size) {
			if (!instruction_decode(sample.bytes + at, sizeof(sample.bytes) - at,
						sample.is_64_bit, &one))
				break;
			expect(&sample, line.sizes[count++] == one.size, "another length");
		}
		expect(&sample, line.count == count && line.size == at, "another end");
		expect(&sample,
		       line.last.kind == one.kind && line.last.displacement == one.displacement,
		       "another branch");
	}
}

#define BYTES(text) text, sizeof(text) - 1

/* As assembled by GNU as. */
static const struct new_instruction {
	const char *name, *bytes;
	size_t size;
	enum instruction_kind kind;
} new_instructions[] = {
	{ "{vex} vpmadd52luq %ymm1,%ymm2,%ymm3", BYTES("\xc4\xe2\xed\xb4\xd9"), INSTRUCTION_PLAIN },
	{ "vpdpbssd 0x100(%rax,%rbx,4),%ymm2,%ymm3",
	  BYTES("\xc4\xe2\x6f\x50\x9c\x98\x00\x01\x00\x00"), INSTRUCTION_PLAIN },
	{ "vpdpwsud %xmm1,%xmm2,%xmm3", BYTES("\xc4\xe2\x6a\xd2\xd9"), INSTRUCTION_PLAIN },
	{ "vbcstnesh2ps 8(%rip),%ymm1", BYTES("\xc4\xe2\x7d\xb1\x0d\x08\x00\x00\x00"),
	  INSTRUCTION_PLAIN },
	{ "vsha512rnds2 %xmm1,%ymm2,%ymm3", BYTES("\xc4\xe2\x6f\xcb\xd9"), INSTRUCTION_PLAIN },
	{ "vsm3rnds2 $7,(%rsp),%xmm2,%xmm3", BYTES("\xc4\xe3\x69\xde\x1c\x24\x07"),
	  INSTRUCTION_PLAIN },
	{ "vsm4key4 %ymm1,%ymm2,%ymm3", BYTES("\xc4\xe2\x6e\xda\xd9"), INSTRUCTION_PLAIN },
	{ "cmpbexadd %eax,%ecx,(%rdx)", BYTES("\xc4\xe2\x79\xe6\x0a"), INSTRUCTION_PLAIN },
	{ "tdpfp16ps %tmm1,%tmm2,%tmm3", BYTES("\xc4\xe2\x73\x5c\xda"), INSTRUCTION_PLAIN },
	{ "tdpbf8ps %tmm1,%tmm2,%tmm3", BYTES("\xc4\xe5\x70\xfd\xda"), INSTRUCTION_PLAIN },
	{ "urdmsr $0x1234,%rax", BYTES("\xc4\xe7\x7b\xf8\xc0\x34\x12\x00\x00"), INSTRUCTION_PLAIN },
	{ "vminmaxps $3,64(%rax),%zmm1,%zmm2", BYTES("\x62\xf3\x75\x48\x52\x50\x01\x03"),
	  INSTRUCTION_PLAIN },
	{ "vaddbf16 %zmm1,%zmm2,%zmm3", BYTES("\x62\xf5\x6d\x48\x58\xd9"), INSTRUCTION_PLAIN },
	{ "vcvttps2dqs %zmm1,%zmm2", BYTES("\x62\xf5\x7c\x48\x6d\xd1"), INSTRUCTION_PLAIN },
	{ "vcmpbf16 $1,%zmm1,%zmm2,%k1", BYTES("\x62\xf3\x6f\x48\xc2\xc9\x01"), INSTRUCTION_PLAIN },
	{ "vmovrsb (%rax),%zmm1", BYTES("\x62\xf5\x7f\x48\x6f\x08"), INSTRUCTION_PLAIN },
	{ "mov %r16,0x12345(%r17,%r18,2)", BYTES("\xd5\x78\x89\x84\x51\x45\x23\x01\x00"),
	  INSTRUCTION_PLAIN },
	{ "movabs $0x1122334455667788,%r20", BYTES("\xd5\x18\xbc\x88\x77\x66\x55\x44\x33\x22\x11"),
	  INSTRUCTION_PLAIN },
	{ "add $0x1234,%r16w", BYTES("\x66\xd5\x10\x81\xc0\x34\x12"), INSTRUCTION_PLAIN },
	{ "test $0x12345678,%r21d", BYTES("\xd5\x10\xf7\xc5\x78\x56\x34\x12"), INSTRUCTION_PLAIN },
	{ "imul %r16,%r17", BYTES("\xd5\xd8\xaf\xc8"), INSTRUCTION_PLAIN },
	{ "add $0x12345678,%rax,%rbx", BYTES("\x62\xf4\xe4\x18\x81\xc0\x78\x56\x34\x12"),
	  INSTRUCTION_PLAIN },
	{ "add $0x1234,%ax,%bx", BYTES("\x62\xf4\x65\x18\x81\xc0\x34\x12"), INSTRUCTION_PLAIN },
	{ "{nf} imul $5,%rax,%rbx", BYTES("\x62\xf4\xfc\x0c\x6b\xd8\x05"), INSTRUCTION_PLAIN },
	{ "shld $3,%rax,%rbx,%rcx", BYTES("\x62\xf4\xf4\x18\x24\xc3\x03"), INSTRUCTION_PLAIN },
	{ "ccmpe {dfv=zf} $1,(%rax)", BYTES("\x62\xf4\x14\x04\x83\x38\x01"), INSTRUCTION_PLAIN },
	{ "ctestne {dfv=cf} $0x1234,%ebx", BYTES("\x62\xf4\x0c\x05\xf7\xc3\x34\x12\x00\x00"),
	  INSTRUCTION_PLAIN },
	{ "not %rax,%rbx", BYTES("\x62\xf4\xe4\x18\xf7\xd0"), INSTRUCTION_PLAIN },
	{ "push2 %rax,%rbx", BYTES("\x62\xf4\x64\x18\xff\xf0"), INSTRUCTION_PLAIN },
	{ "cfcmovb (%rax),%rbx", BYTES("\x62\xf4\xfc\x08\x42\x18"), INSTRUCTION_PLAIN },
	{ "uwrmsr %r16,$0x1234", BYTES("\x62\xff\x7e\x08\xf8\xc0\x34\x12\x00\x00"),
	  INSTRUCTION_PLAIN },
	{ "jmp *%r16", BYTES("\xd5\x10\xff\xe0"), INSTRUCTION_INDIRECT_JUMP },
	{ "call *8(%r17)", BYTES("\xd5\x10\xff\x51\x08"), INSTRUCTION_INDIRECT_CALL },
	{ "jmpabs $0x1122334455667788", BYTES("\xd5\x00\xa1\x88\x77\x66\x55\x44\x33\x22\x11"),
	  INSTRUCTION_INDIRECT_JUMP },
	{ "uiret", BYTES("\xf3\x0f\x01\xec"), INSTRUCTION_FAR },
};

static void test_instructions_that_zydis_4_0_lacks(void **state G_GNUC_UNUSED)
{
	for (size_t i = 0; i < G_N_ELEMENTS(new_instructions); i++) {
		const struct new_instruction *new = &new_instructions[i];
		struct sample sample = { .is_64_bit = true };
		struct instruction ours;

		memcpy(sample.bytes, new->bytes, new->size);
		expect(&sample,
		       instruction_decode(sample.bytes, sizeof(sample.bytes), true, &ours) &&
			       ours.size == new->size &&ours.kind == new->kind &&ours.is_unusual,
		       new->name);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_whatever_zydis_knows_has_its_length),
		cmocka_unit_test(test_libipt_agrees_on_all_but_the_unusual),
		cmocka_unit_test(test_a_line_is_its_instructions),
		cmocka_unit_test(test_instructions_that_zydis_4_0_lacks),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

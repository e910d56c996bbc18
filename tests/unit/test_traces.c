// SPDX-License-Identifier: GPL-2.0-only
/* Traces small enough that their counts can be read off, decoded by both engines. */
#include "base/array.h"
#include "decode/decode.h"
#include "decode/edges/edges.h"

#include <setjmp.h>

#include <cmocka.h>

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

#define PSB "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
#define START PSB "\x02\x23\x99\x01"
#define ENABLE(at) "\x31" at "\x10"
#define TIP(at) "\x2d" at "\x10"
#define FUP(at) "\x3d" at "\x10"
#define DISABLE "\x01"
#define OVF "\x02\xf3"
#define T "\x06"
#define N "\x04"
#define SIX_T "\xfe"
#define PADS "\0\0\0\0\0\0\0\0\0\0"
#define ABORT "\x99\x22"

#define BROADWELL 0x3d
#define SKYLAKE 0x5e

/*
 * 0: nop; 1: jnz 0; 3: jmp *%rax; 5: syscall; 7: jmp 7; 9: ret; a: REX2 nop; d: syscall;
 * f: int $0x80; 11: int3; 12: syscall; 14: vmlaunch; 17: vmresume;
 * 1a: jmp *%r16; 1e: add $0x12345678,%rax,%rbx; 28: jmpabs
 */
static const char code[] = "\x90\x75\xfd\xff\xe0\x0f\x05\xeb\xfe\xc3\xd5\x00\x90\x0f\x05"
			   "\xcd\x80\xcc\x0f\x05\x0f\x01\xc2\x0f\x01\xc3"
			   "\xd5\x10\xff\xe0\x62\xf4\xe4\x18\x81\xc0\x78\x56\x34\x12"
			   "\xd5\x00\xa1\x05\x10\0\0\0\0\0\0";

static const struct trace_case {
	const char *name;
	const uint8_t *trace;
	size_t size;
	uint64_t counts[sizeof(code)];
	enum loss_cause cause; /* LOSS_CAUSES for none */
} cases[] = {
	{ "a TIP.PGD without an address ends the next indirect branch",
	  BYTES(START ENABLE("\x00") T N DISABLE),
	  { 2, 2, 0, 1 },
	  LOSS_CAUSES },
	{ "the instruction at an interrupt has not run",
	  BYTES(START ENABLE("\x00") T FUP("\x01") DISABLE),
	  { 2, 1 },
	  LOSS_CAUSES },
	{ "an int instruction has run if tracing resumes after it",
	  BYTES(START ENABLE("\x0f") FUP("\x0f") DISABLE ENABLE("\x11") FUP("\x11")
			DISABLE ENABLE("\x12") DISABLE),
	  { [0xf] = 1, [0x11] = 1, [0x12] = 1 },
	  LOSS_CAUSES },
	{ "an interrupt before an int instruction does not count it twice",
	  BYTES(START ENABLE("\x0f") FUP("\x0f") DISABLE ENABLE("\x0f") FUP("\x0f")
			DISABLE ENABLE("\x11") FUP("\x11") DISABLE),
	  { [0xf] = 1 },
	  LOSS_CAUSES },
	{ "another thread's return does not credit an interrupted syscall",
	  BYTES(START ENABLE("\x0d") FUP("\x0d") DISABLE ENABLE("\x0f") DISABLE),
	  { [0xf] = 1 },
	  LOSS_CAUSES },
	{ "a VM entry that turns tracing off has run, in spite of its FUP",
	  BYTES(START ENABLE("\x14") FUP("\x14") DISABLE ENABLE("\x17") FUP("\x17") DISABLE),
	  { [0x14] = 1, [0x17] = 1 },
	  LOSS_CAUSES },
	{ "an interrupt that is traced comes before a VM entry",
	  BYTES(START ENABLE("\x14") FUP("\x14") TIP("\x12") DISABLE),
	  { [0x12] = 1 },
	  LOSS_CAUSES },
	{ "nothing counts after the last packet",
	  BYTES(START ENABLE("\x00") T),
	  { 1, 1 },
	  LOSS_CAUSES },
	{ "nothing counts across an overflow",
	  BYTES(START ENABLE("\x00") T OVF FUP("\x05") DISABLE),
	  { 1, 1, [5] = 1 },
	  LOSS_OVERFLOW },
	{ "a TIP resumes after an overflow that lost its FUP",
	  BYTES(START OVF T TIP("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_OVERFLOW },
	{ "a stretch that does not fit the code is dropped whole",
	  BYTES(START ENABLE("\x00") SIX_T TIP("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_MISMATCH },
	{ "an endless direct jump ends",
	  BYTES(START ENABLE("\x07") TIP("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_MISMATCH },
	{ "a compressed return needs its call",
	  BYTES(START ENABLE("\x09") T TIP("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_MISMATCH },
	{ "APX is followed, although libipt 2.0 misreads it",
	  BYTES(START ENABLE("\x0a") DISABLE ENABLE("\x1a") TIP("\x1e") TIP("\x05") DISABLE),
	  { [5] = 1, [0xa] = 1, [0xd] = 1, [0x1a] = 1, [0x1e] = 1, [0x28] = 1 },
	  LOSS_CAUSES },
	{ "32-bit mode is not decoded against 64-bit code",
	  BYTES(START "\x99\x02" ENABLE("\x0d") DISABLE "\x99\x01" ENABLE("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_MISMATCH },
	{ "unknown code is passed over",
	  BYTES(START ENABLE("\x03") TIP("\x80") SIX_T TIP("\x05") DISABLE),
	  { [3] = 1, [5] = 1 },
	  LOSS_UNMAPPED },
	{ "padding before the first PSB is no loss",
	  BYTES(PADS PADS PADS PADS PADS START ENABLE("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_CAUSES },
	{ "outcomes before the first PSB are",
	  BYTES(PADS T START ENABLE("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_NO_PSB },
	{ "a bad packet costs the rest of its period",
	  BYTES(START ENABLE("\x00") T "\x02\xff" N START ENABLE("\x05") DISABLE),
	  { [5] = 1 },
	  LOSS_BAD_PACKET },
};

/* Decodes with @text at 0x1000, and checks the count of each of its bytes. */
static void check(const char *text, size_t size, GBytes *trace, const uint64_t *expected,
		  enum loss_cause cause)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, size);
	AUTO(image) image = image_from_code("code", bytes, 0x1000, true);
	const struct raw_target target = { 6, cause == LOSS_ERRATUM ? BROADWELL : SKYLAKE, 0,
					   &(struct placed_image){ image, 0 }, 1 };

	for (enum decode_engine engine = ENGINE_FAST; engine <= ENGINE_LIBIPT; engine++) {
		struct decode_stats stats = { 0 };
		AUTO(ptcov_counts) counts = decode_raw(
			"trace", trace, &target,
			&(struct decode_options){ .engine = engine, .stats = &stats }, NULL);
		g_autofree uint64_t *found = g_new0(uint64_t, size);
		g_autoptr(GArray) instructions = NULL;

		assert_non_null(counts);
		instructions = counts_instructions(counts->images->pdata[0], NULL);
		for (size_t i = 0; i < instructions->len; i++) {
			const struct instruction_count *ran =
				&g_array_index(instructions, struct instruction_count, i);

			found[ran->address - 0x1000] = ran->count;
		}
		assert_true(cause == LOSS_MISMATCH || cause == LOSS_ERRATUM ||
			    !stats.fallback_bytes);
		assert_memory_equal(found, expected, size * sizeof(*found));
		for (enum loss_cause other = 0; other < LOSS_CAUSES; other++)
			assert_int_equal(counts->loss.by_cause[other].events, other == cause);
	}
}

static void test_case(void **state)
{
	const struct trace_case *c = *state;
	g_autoptr(GBytes) trace = g_bytes_new(c->trace, c->size);

	check(code, sizeof(code) - 1, trace, c->counts, c->cause);
}

/* Whatever the depth, the 64 innermost returns are compressed, and the rest take a TIP. */
static void test_deep_recursion(void **state G_GNUC_UNUSED)
{
	/* 0: jz 7; 2: call 0; 7: ret; 8: syscall */
	static const char recursive[] = "\x74\x05\xe8\xf9\xff\xff\xff\xc3\x0f\x05";

	for (uint64_t depth = 1; depth < 2000; depth += 1 + depth / 16) {
		const uint64_t expected[sizeof(recursive)] = {
			[0] = depth + 1, [2] = depth, [7] = depth + 1, [8] = 1
		};
		GByteArray *packets =
			g_byte_array_append(g_byte_array_new(), BYTES(START ENABLE("\x00")));
		g_autoptr(GBytes) trace = NULL;

		for (uint64_t i = 0; i < depth; i++)
			g_byte_array_append(packets, BYTES(N));
		for (uint64_t i = 0; i <= MIN(depth, 64); i++)
			g_byte_array_append(packets, BYTES(T));
		for (uint64_t i = 64; i < depth; i++)
			g_byte_array_append(packets, BYTES(TIP("\x07")));
		trace = g_byte_array_free_to_bytes(
			g_byte_array_append(packets, BYTES(TIP("\x08") DISABLE)));
		check(recursive, sizeof(recursive) - 1, trace, expected, LOSS_CAUSES);
	}
}

/* The branch may have been taken and misreported, so the nop is not proven. */
static void test_abort_where_both_ways_meet(void **state G_GNUC_UNUSED)
{
	/* 0: jz 3; 2: nop; 3: syscall */
	static const char skipping[] = "\x74\x01\x90\x0f\x05";
	const uint64_t expected[sizeof(skipping)] = { 1 };
	g_autoptr(GBytes) trace =
		g_bytes_new(BYTES(START ENABLE("\x00") N ABORT FUP("\x03") DISABLE));

	check(skipping, sizeof(skipping) - 1, trace, expected, LOSS_ERRATUM);
}

/* A counts file packs at most 255 instructions into a run. */
static void test_long_straight_line(void **state G_GNUC_UNUSED)
{
	char text[1202];
	uint64_t expected[sizeof(text)] = { 0 };
	g_autoptr(GBytes) trace = g_bytes_new(BYTES(START ENABLE("\x00") DISABLE));

	/* One- and two-byte nops, and a syscall. */
	for (size_t at = 0; at < sizeof(text); at++) {
		text[at] = (char)(at < 1200 ? "\x90\x66\x90"[at % 3] : "\x0f\x05"[at - 1200]);
		expected[at] = at % 3 != 2 && at <= 1200;
	}
	check(text, sizeof(text), trace, expected, LOSS_CAUSES);
}

/* Long runs of targets repeat here, and only the return stack tells their callers apart. */
static void test_callers_with_equal_traces(void **state G_GNUC_UNUSED)
{
	/* 0: call e; 5: jmp *%rax; 7: call e; c: jmp *%rax; e: jmp *%rax; 10: ret; 11: syscall */
	static const char callers[] =
		"\xe8\x09\0\0\0\xff\xe0\xe8\x02\0\0\0\xff\xe0\xff\xe0\xc3\x0f\x05";
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	GByteArray *packets = g_byte_array_append(g_byte_array_new(), BYTES(START ENABLE("\x0c")));
	uint64_t expected[sizeof(callers)] = { [0xc] = 1, [0x11] = 1 };
	g_autoptr(GBytes) trace = NULL;

	for (int call = 0; call < 2000; call++) {
		unsigned int caller = g_rand_boolean(random) ? 0 : 7;

		g_byte_array_append(packets, (const uint8_t[]){ 0x2d, caller, 0x10 }, 3);
		for (int turn = 0; turn < 9; turn++)
			g_byte_array_append(packets, BYTES(TIP("\x0e")));
		g_byte_array_append(packets, BYTES(TIP("\x10") T));
		expected[caller]++;
		expected[caller + 5]++;
		expected[0xe] += 10;
		expected[0x10]++;
	}
	trace = g_byte_array_free_to_bytes(
		g_byte_array_append(packets, BYTES(TIP("\x11") DISABLE)));
	check(callers, sizeof(callers) - 1, trace, expected, LOSS_CAUSES);
}

/* Eight indirect calls at a time fill the return stack, and all 64 entries must be right. */
static void test_deep_indirect_calls(void **state G_GNUC_UNUSED)
{
	/* 0: call *%rax; 2: ret; 3: call *%rax; 5: ret; 6: syscall */
	static const char calls[] = "\xff\xd0\xc3\xff\xd0\xc3\x0f\x05";
	const uint64_t expected[sizeof(calls)] = {
		[0] = 300, [2] = 33, [3] = 300, [5] = 32, [6] = 1
	};
	GByteArray *packets = g_byte_array_append(g_byte_array_new(), BYTES(START ENABLE("\x00")));
	g_autoptr(GBytes) trace = NULL;

	for (int i = 0; i < 299; i++)
		g_byte_array_append(packets, BYTES(TIP("\x03") TIP("\x00")));
	g_byte_array_append(packets, BYTES(TIP("\x03") TIP("\x02")));
	for (int i = 0; i < 64; i++)
		g_byte_array_append(packets, BYTES(T));
	trace = g_byte_array_free_to_bytes(
		g_byte_array_append(packets, BYTES(TIP("\x06") DISABLE)));
	check(calls, sizeof(calls) - 1, trace, expected, LOSS_CAUSES);
}

/* Decodes @trace, and lists the addresses that ran once in each of the @images in turn. */
static char *addresses_run(GBytes *trace, const struct raw_target *target,
			   enum decode_engine engine)
{
	AUTO(ptcov_counts) counts = decode_raw("trace", trace, target,
					       &(struct decode_options){ .engine = engine }, NULL);
	GString *text = g_string_new(NULL);

	assert_non_null(counts);
	assert_int_equal(counts->loss.by_cause[LOSS_MISMATCH].events, 0);
	for (size_t i = 0; i < target->image_count; i++) {
		FOR_EACH_POINTER(const struct counts_image, image, counts->images) {
			g_autoptr(GArray) instructions = counts_instructions(image, NULL);

			if (image_id_compare(&image->id, &target->images[i].image->id))
				continue;
			FOR_EACH(const struct instruction_count, ran, instructions)
				g_string_append_printf(text, "%s:%x ", image->path,
						       (int)ran->address);
		}
	}
	return g_string_free(text, FALSE);
}

static struct image *code_at(const char *name, const uint8_t *text, size_t size, uint64_t address)
{
	g_autoptr(GBytes) bytes = g_bytes_new(text, size);

	return image_from_code(name, bytes, address, true);
}

/* The unknown code's return may have been deferred behind an outcome of the code at 0x1000. */
static void test_deferred_tip_from_unknown_code(void **state G_GNUC_UNUSED)
{
	/* 0: jz 5; 2: nop; 3: syscall; 5: jz 8; 7: nop; 8: syscall */
	AUTO(image) image = code_at("a", BYTES("\x74\x03\x90\x0f\x05\x74\x01\x90\x0f\x05"), 0x1000);
	g_autoptr(GBytes) short_tnt = g_bytes_new(
		BYTES(START ENABLE("\x80") "\x82" TIP("\x00") N DISABLE ENABLE("\x08") DISABLE));
	g_autoptr(GBytes) tnt_of_44 = g_bytes_new(BYTES(START ENABLE(
		"\x80") "\x02\xa3\x01\0\0\0\0\x10" TIP("\x00") N DISABLE ENABLE("\x08") DISABLE));
	const uint8_t models[] = { BROADWELL, 0x4f, 0x55, 0x97, 0 };

	for (size_t i = 0; i < 2 * sizeof(models); i++) {
		const struct raw_target target = { 6, models[i / 2], 0,
						   &(struct placed_image){ image, 0 }, 1 };
		g_autofree char *ran =
			addresses_run(i % 2 ? short_tnt : tnt_of_44, &target, ENGINE_FAST);

		assert_string_equal(ran, "a:1008 ");
	}
}

static void test_control_flows_between_pieces(void **state G_GNUC_UNUSED)
{
	/* A call to b, whose mov runs on into c; c returns to the syscall. */
	AUTO(image) a = code_at("a", BYTES("\xe8\xfb\xff\xff\x3f\x0f\x05"), 0x1000);
	AUTO(image) b = code_at("b", BYTES("\x90\xb8\x01"), 0x40001000);
	AUTO(image) c = code_at("c", BYTES("\0\0\0\x90\xc3"), 3);
	const struct placed_image images[] = { { a, 0 }, { c, 0x40001000 }, { b, 0 } };
	const struct raw_target target = { .images = images, .image_count = 3 };
	g_autoptr(GBytes) trace = g_bytes_new(BYTES(START ENABLE("\x00") T DISABLE));

	for (enum decode_engine engine = ENGINE_FAST; engine <= ENGINE_LIBIPT; engine++) {
		g_autofree char *ran = addresses_run(trace, &target, engine);

		assert_string_equal(ran, "a:1000 a:1005 c:6 c:7 b:40001000 b:40001001 ");
	}
}

/* Where memcpy() is a macro, it would take BYTES() for one argument. */
static void put(uint8_t *to, const uint8_t *bytes, size_t size)
{
	memcpy(to, bytes, size);
}

/* No CPU leaves more than 128 MiB between two PSBs, and a few times that would wrap the counts. */
static void test_edges_of_an_overlong_period_are_lost(void **state G_GNUC_UNUSED)
{
	const size_t gap = ((size_t)128 << 20) + 1;
	AUTO(image) image = code_at("a", BYTES(code), 0x1000);
	const struct raw_target target = { 6, SKYLAKE, 0, &(struct placed_image){ image, 0 }, 1 };
	struct edge_decoder *decoder = edge_decoder_new(&target, NULL, 0, NULL);
	g_autofree uint8_t *trace = g_malloc0(gap + 64);
	const struct edge_count *edges;
	struct loss loss = { 0 };
	size_t count;

	put(trace, BYTES(START ENABLE("\x00") SIX_T N DISABLE));
	put(trace + gap, BYTES(START ENABLE("\x00") T T));
	edge_decoder_run(decoder, trace, gap + 64, &loss);
	edges = edge_decoder_edges(decoder, &count);
	assert_int_equal(count, 1);
	assert_int_equal(edges[0].count, 2);
	assert_int_equal(loss.by_cause[LOSS_NO_PSB].events, 1);
	edge_decoder_free(decoder);
}

int main(void)
{
	enum {
		GENERATED = 8
	};
	struct CMUnitTest tests[GENERATED + G_N_ELEMENTS(cases)] = {
		cmocka_unit_test(test_deep_recursion),
		cmocka_unit_test(test_long_straight_line),
		cmocka_unit_test(test_deferred_tip_from_unknown_code),
		cmocka_unit_test(test_control_flows_between_pieces),
		cmocka_unit_test(test_callers_with_equal_traces),
		cmocka_unit_test(test_deep_indirect_calls),
		cmocka_unit_test(test_abort_where_both_ways_meet),
		cmocka_unit_test(test_edges_of_an_overlong_period_are_lost),
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[GENERATED + i] = (struct CMUnitTest){
			.name = cases[i].name,
			.test_func = test_case,
			.initial_state = (void *)&cases[i],
		};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

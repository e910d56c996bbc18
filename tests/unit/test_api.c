// SPDX-License-Identifier: GPL-2.0-only
/* The public API, through ptcov.h alone. */
#include <ptcov.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define UNUSED __attribute__((unused))
#define BASE 0x1000

/* 0: nop; 1: jnz 0; 3: jmp *%rax; 5: jmp *%rax */
static const uint8_t code[] = { 0x90, 0x75, 0xfd, 0xff, 0xe0, 0xff, 0xe0 };

/* PSB, PSBEND, MODE.Exec, TIP.PGE to 0, TNT of taken, taken, not taken, TIP to 5, TIP.PGD */
static const uint8_t trace[] = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82"
			       "\x02\x23\x99\x01\x51\x00\x10\x00\x00\x1c\x2d\x05\x10\x21\x00\xf0";

static struct ptcov_target *target_new(void)
{
	struct ptcov_target *target = ptcov_target_new();

	assert_int_equal(ptcov_target_add_code(target, "loop", code, sizeof(code), BASE, 64, NULL),
			 0);
	return target;
}

static void expect_error(struct ptcov_error *error, enum ptcov_error_code kind, const char *words)
{
	assert_int_equal(ptcov_error_kind(error), kind);
	assert_non_null(strstr(ptcov_error_message(error), words));
	ptcov_error_free(error);
}

static void test_errors_have_a_kind_and_a_printable_message(void **state UNUSED)
{
	struct ptcov_session *session = ptcov_session_new();
	struct ptcov_error *error;

	assert_null(ptcov_decode(session, "/nonexistent/\033[2J", &error));
	expect_error(error, PTCOV_ERROR_NOT_FOUND, "/nonexistent/\\x1b[2J: ");
	assert_int_equal(ptcov_session_set(session, "colour", "red", &error), -1);
	expect_error(error, PTCOV_ERROR_USAGE, "colour");
	assert_null(ptcov_counts_load("/proc/self/exe", NULL));
	ptcov_session_free(session);
}

static void test_freeing_accepts_null(void **state UNUSED)
{
	ptcov_error_free(NULL);
	ptcov_session_free(NULL);
	ptcov_counts_free(NULL);
	ptcov_coverage_free(NULL);
	ptcov_target_free(NULL);
	ptcov_edge_decoder_free(NULL);
}

static void test_code_may_touch_but_not_overlap(void **state UNUSED)
{
	struct ptcov_target *target = target_new();
	struct ptcov_error *error;

	assert_int_equal(ptcov_target_add_code(target, "b", code, 2, BASE - 1, 64, &error), -1);
	expect_error(error, PTCOV_ERROR_USAGE, "overlaps loop");
	assert_int_equal(ptcov_target_add_code(target, "b", code, 0, 0, 64, NULL), -1);
	assert_int_equal(ptcov_target_add_code(target, "b", code, 1, 0, 16, NULL), -1);
	assert_int_equal(ptcov_target_add_code(target, "b", code, 2, BASE - 2, 64, NULL), 0);
	ptcov_target_free(target);
}

static int note_instruction(const struct ptcov_instruction *instruction, void *by_offset)
{
	((struct ptcov_instruction *)by_offset)[instruction->address - BASE] = *instruction;
	return instruction->address == BASE + 3 ? 42 : 0;
}

static void *decode_in_own_session(void *target)
{
	struct ptcov_session *session = ptcov_session_new();
	struct ptcov_counts *counts =
		ptcov_decode_raw(session, target, "trace", trace, sizeof(trace), NULL);

	ptcov_session_free(session);
	return counts;
}

static void test_sessions_run_side_by_side_and_their_counts_merge(void **state UNUSED)
{
	struct ptcov_instruction ran[sizeof(code)] = { 0 };
	struct ptcov_target *target = target_new();
	struct ptcov_counts *counts;
	pthread_t thread;
	void *other;

	pthread_create(&thread, NULL, decode_in_own_session, target);
	counts = decode_in_own_session(target);
	pthread_join(thread, &other);
	ptcov_target_free(target);

	assert_int_equal(ptcov_counts_merge(counts, other, NULL), 0);
	assert_int_equal(ptcov_counts_walk(counts, note_instruction, ran), 42);
	assert_string_equal(ran[0].image, "loop");
	assert_int_equal(ran[0].count, 6);
	assert_int_equal(ran[1].size, 2);
	assert_int_equal(ran[1].taken, 4);
	assert_int_equal(ran[1].not_taken, 2);
	assert_int_equal(ran[5].count, 0);
	assert_true(ptcov_counts_loss_percent(counts) == 0);
	ptcov_counts_free(counts);
	ptcov_counts_free(other);
}

static void test_loss_is_logged_only_if_there_is_some(void **state UNUSED)
{
	struct ptcov_session *session = ptcov_session_new();
	struct ptcov_target *target = target_new();
	struct ptcov_counts *whole = decode_in_own_session(target), *cut;
	uint8_t late[sizeof(trace) + 1] = { 0x06 };

	memcpy(late + 1, trace, sizeof(trace));
	cut = ptcov_decode_raw(session, target, "late", late, sizeof(late), NULL);
	assert_int_equal(ptcov_log_loss(session, whole), 0);
	assert_int_equal(ptcov_log_loss(session, cut), 2); /* the total, and its one cause */
	ptcov_counts_free(whole);
	ptcov_counts_free(cut);
	ptcov_target_free(target);
	ptcov_session_free(session);
}

static uint64_t edge_count(struct ptcov_edge_decoder *decoder, uint64_t from, uint64_t to)
{
	size_t count;
	const struct ptcov_edge *edges = ptcov_edge_decoder_edges(decoder, &count);

	while (count--)
		if (edges[count].from == BASE + from && edges[count].to == BASE + to)
			return edges[count].count;
	return 0;
}

static void test_edges_add_up_until_a_reset_and_the_map_saturates(void **state UNUSED)
{
	struct ptcov_target *target = target_new();
	struct ptcov_edge_decoder *decoder = ptcov_edge_decoder_new(target, NULL, 0, NULL);
	uint8_t map[2] = { 0 };

	for (int i = 0; i < 200; i++)
		assert_int_equal(ptcov_edge_decoder_run(decoder, trace, sizeof(trace)), 0);
	assert_int_equal(edge_count(decoder, 1, 0), 400);
	assert_int_equal(edge_count(decoder, 1, 3), 200);
	assert_int_equal(edge_count(decoder, 3, 5), 200);
	assert_int_equal(ptcov_edge_decoder_fill_map(decoder, map, 1, NULL), 0);
	assert_memory_equal(map, "\xff", 2);
	assert_int_equal(ptcov_edge_decoder_fill_map(decoder, map, 0, NULL), -1);
	assert_int_equal(ptcov_edge_decoder_fill_map(decoder, map, 3, NULL), -1);

	ptcov_edge_decoder_reset(decoder);
	assert_int_not_equal(ptcov_edge_decoder_run(decoder, trace + 1, sizeof(trace) - 1), 0);
	assert_int_equal(edge_count(decoder, 1, 0), 0);
	ptcov_edge_decoder_free(decoder);
	ptcov_target_free(target);
}

static void test_ranges_select_edges_by_their_start(void **state UNUSED)
{
	struct ptcov_target *target = target_new();
	struct ptcov_range range = { BASE + 3, BASE + 4 }, empty = { BASE, BASE };
	struct ptcov_edge_decoder *decoder = ptcov_edge_decoder_new(target, &range, 1, NULL);

	ptcov_edge_decoder_run(decoder, trace, sizeof(trace));
	assert_int_equal(edge_count(decoder, 1, 3), 0);
	assert_int_equal(edge_count(decoder, 3, 5), 1);
	assert_null(ptcov_edge_decoder_new(target, &empty, 1, NULL));
	ptcov_edge_decoder_free(decoder);
	ptcov_target_free(target);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_errors_have_a_kind_and_a_printable_message),
		cmocka_unit_test(test_freeing_accepts_null),
		cmocka_unit_test(test_code_may_touch_but_not_overlap),
		cmocka_unit_test(test_sessions_run_side_by_side_and_their_counts_merge),
		cmocka_unit_test(test_loss_is_logged_only_if_there_is_some),
		cmocka_unit_test(test_edges_add_up_until_a_reset_and_the_map_saturates),
		cmocka_unit_test(test_ranges_select_edges_by_their_start),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

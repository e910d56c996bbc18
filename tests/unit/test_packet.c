// SPDX-License-Identifier: GPL-2.0-only
/* Packets against libipt's packet decoder, and the search for PSBs against a plain one. */
#include "pt/psb.h"

#include <glib.h>
#include <intel-pt.h>
#include <setjmp.h>
#include <string.h>

#include <cmocka.h>

static void check_against_libipt(uint8_t *bytes, size_t size, size_t *agreed)
{
	struct pt_config config = { sizeof(config), bytes, bytes + size, .cpu = { 0 } };
	struct pt_packet_decoder *decoder = pt_pkt_alloc_decoder(&config);
	struct packet ours = packet_next(&(struct packet_reader){ .data = bytes, .size = size });
	struct pt_packet theirs;
	int status;

	pt_pkt_sync_set(decoder, 0);
	status = pt_pkt_next(decoder, &theirs, sizeof(theirs));
	pt_pkt_free_decoder(decoder);
	/* libipt lacks the newer packets, and takes a long TNT without a stop bit. */
	if (status < 0 || (theirs.type == ppt_tnt_64 && !ours.size))
		return;
	assert_int_equal(ours.size, theirs.size);
	if (theirs.type == ppt_tnt_8 || theirs.type == ppt_tnt_64) {
		assert_int_equal(ours.detail, theirs.payload.tnt.bit_size);
		for (unsigned int i = 0; i < ours.detail; i++)
			assert_int_equal(ours.payload >> i & 1,
					 theirs.payload.tnt.payload >> (ours.detail - 1 - i) & 1);
	} else if (ours.type >= PACKET_TIP && ours.type <= PACKET_FUP) {
		assert_int_equal(ours.detail, theirs.payload.ip.ipc);
		assert_int_equal(ours.payload, theirs.payload.ip.ip);
	}
	++*agreed;
}

static void test_every_header_reads_as_in_libipt(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	size_t agreed = 0;

	for (unsigned int header = 0; header <= UINT16_MAX; header++) {
		uint8_t bytes[16] = { header >> 8, header };

		for (size_t i = 2; i < 8; i++)
			bytes[i] = g_rand_int(random);
		check_against_libipt(bytes, sizeof(bytes), &agreed);
	}
	assert_true(agreed > UINT16_MAX / 2);
}

static void test_a_psb_is_found_at_any_offset(void **state G_GNUC_UNUSED)
{
	for (size_t pairs_before = 0; pairs_before < 4; pairs_before++) {
		for (size_t offset = 2 * pairs_before; offset < 200; offset++) {
			uint8_t bytes[256];

			memset(bytes, 0x06, sizeof(bytes));
			for (size_t at = offset - 2 * pairs_before; at < offset + PSB_SIZE;
			     at += 2) {
				bytes[at] = 0x02;
				bytes[at + 1] = 0x82;
			}
			assert_int_equal(psb_find(bytes, sizeof(bytes), 0), offset);
			assert_int_equal(psb_find(bytes, offset + PSB_SIZE, 0), offset);
			assert_int_equal(psb_find(bytes, sizeof(bytes), offset + 1), sizeof(bytes));
		}
	}
}

static void test_only_control_flow_is_lost_before_a_psb(void **state G_GNUC_UNUSED)
{
	assert_int_equal(psb_lost_before((const uint8_t *)"\0\0\x59\x06\0\x03", 6), 0);
	assert_int_equal(psb_lost_before((const uint8_t *)"\0\0\x59\x06\x06\0", 6), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_header_reads_as_in_libipt),
		cmocka_unit_test(test_a_psb_is_found_at_any_offset),
		cmocka_unit_test(test_only_control_flow_is_lost_before_a_psb),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

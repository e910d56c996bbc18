// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/read.h"
#include "llvm/profile/sum.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever we read and add up, we must be able to write and to read back unchanged. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size), written = NULL;
	AUTO(profile) profile = profile_parse("fuzz", bytes, NULL, NULL);
	AUTO(profile_sum) sum = profile_sum_new(NULL);
	AUTO(profile) again = NULL;
	g_autoptr(GBytes) rewritten = NULL;
	const struct profile *total;

	if (!profile)
		return 0;
	profile_sum_add(sum, profile, 1, "fuzz", NULL);
	profile_sum_add(sum, profile, 3, "fuzz", NULL);
	total = profile_sum_finish(sum);
	g_string_free(profile_write_text(total), TRUE);
	written = g_string_free_to_bytes(profile_write_indexed(total));
	again = profile_parse("written", written, NULL, NULL);
	g_assert(again);
	profile_sort(again);
	rewritten = g_string_free_to_bytes(profile_write_indexed(again));
	g_assert(g_bytes_equal(written, rewritten));
	return 0;
}

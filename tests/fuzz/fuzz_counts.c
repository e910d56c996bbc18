// SPDX-License-Identifier: GPL-2.0-only
#include "counts/describe.h"
#include "counts/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No mutation passes the file's checksum, so the input is also read as a bare body. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(ptcov_counts) counts =
		counts_parse("fuzz", bytes, NULL) ?: counts_read_body(data, size, NULL);
	AUTO(ptcov_counts) again = NULL;
	g_autoptr(GString) body = NULL, same_body = NULL;

	if (!counts)
		return 0;
	body = counts_write_body(counts);
	again = counts_read_body(body->str, body->len, NULL);
	g_assert(again);
	same_body = counts_write_body(again);
	g_assert(g_string_equal(body, same_body));
	counts_merge(counts, again, NULL);
	counts_describe(counts, body);
	return 0;
}

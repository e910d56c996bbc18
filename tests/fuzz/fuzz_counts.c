// SPDX-License-Identifier: GPL-2.0-only
#include "counts/describe.h"
#include "counts/format.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct ptcov_counts *read_body(const uint8_t *data, size_t size)
{
	AUTO(ptcov_counts) counts = counts_new();
	AUTO(body_reader) reader = body_reader_new(counts, size);
	struct cursor body = { data, size, 0 };

	return body_reader_read(reader, &body, NULL) ? g_steal_pointer(&counts) : NULL;
}

/* No mutation passes the file's checksum, so the input is also read as a bare body. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(ptcov_counts) counts = counts_parse("fuzz", bytes, NULL) ?: read_body(data, size);
	g_autoptr(GBytes) file = NULL, same_file = NULL;
	g_autoptr(GString) description = g_string_new(NULL);
	AUTO(ptcov_counts) again = NULL;

	if (!counts)
		return 0;
	file = g_string_free_to_bytes(counts_serialize(counts, NULL));
	again = counts_parse("again", file, NULL);
	g_assert(again);
	same_file = g_string_free_to_bytes(counts_serialize(again, NULL));
	g_assert(g_bytes_equal(file, same_file));
	counts_merge(counts, again, NULL);
	counts_describe(counts, description);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/pages.h"

#include <glib.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

/* From the heap to huge pages, within one of them, and on to several more than once. */
static void growing_keeps_the_old_and_clears_the_new(void **state G_GNUC_UNUSED)
{
	uint32_t *words = NULL;
	size_t count = 0, wrong = 0;

	for (size_t more = 1 << 10; more <= 1 << 22; count = more, more *= 2) {
		words = pages_grow(words, count * sizeof(*words), more * sizeof(*words));
		assert_int_equal((uintptr_t)words % 64, 0);
		for (size_t i = 0; i < more; i++) {
			wrong += words[i] != (i < count ? i + 1 : 0);
			words[i] = i + 1;
		}
	}
	assert_int_equal(wrong, 0);
	pages_free(words, count * sizeof(*words));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		growing_keeps_the_old_and_clears_the_new) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

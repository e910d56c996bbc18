// SPDX-License-Identifier: GPL-2.0-only
#include "base/util.h"
#include "slice/time_order.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MOST_EVENTS 200

static int compare_times(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	return COMPARE(((const struct sideband *)a)->time, ((const struct sideband *)b)->time);
}

/* GLib's sort is stable too. Few distinct times make many ties, and the tid tells those apart. */
static void agrees_with_a_stable_sort(void **state G_GNUC_UNUSED)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int count = 0; count <= MOST_EVENTS; count++) {
		struct sideband events[MOST_EVENTS], expected[MOST_EVENTS];

		for (int i = 0; i < count; i++)
			events[i] = expected[i] = (struct sideband){
				.time = g_rand_int_range(random, 0, 20),
				.tid = i,
			};
		g_qsort_with_data(expected, count, sizeof(*expected), compare_times, NULL);
		sort_by_time(events, count);
		for (int i = 0; i < count; i++)
			assert_int_equal(events[i].tid, expected[i].tid);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_a_stable_sort) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

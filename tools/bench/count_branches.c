// SPDX-License-Identifier: GPL-2.0-only
/* A dlfilter that only counts, so that `perf script` is timed decoding rather than printing. */
#include <glib.h>
#include <stdio.h>

#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>
#pragma GCC visibility pop

static unsigned long long branches;

int filter_event_early(void *data G_GNUC_UNUSED,
		       const struct perf_dlfilter_sample *sample G_GNUC_UNUSED,
		       void *ctx G_GNUC_UNUSED)
{
	branches++;
	return 1;
}

int stop(void *data G_GNUC_UNUSED, void *ctx G_GNUC_UNUSED)
{
	printf("%llu\n", branches);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* A dlfilter that only counts, so that `perf script` is timed decoding rather than printing. */
#include <stddef.h>
#include <stdio.h>

#include <perf/perf_dlfilter.h>

#pragma GCC visibility push(default)
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *context);
int stop(void *data, void *context);
#pragma GCC visibility pop

static unsigned long long branches;

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *context)
{
	(void)data, (void)sample, (void)context;
	branches++;
	return 1;
}

int stop(void *data, void *context)
{
	(void)data, (void)context;
	printf("%llu\n", branches);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "slice/time_order.h"

#include <glib.h>
#include <string.h>

/* The end of the events from @first on that are in order. */
static struct sideband *end_of_order(struct sideband *first, const struct sideband *end)
{
	struct sideband *next = first + (first < end);

	while (next < end && next[-1].time <= next->time)
		next++;
	return next;
}

static void merge(struct sideband *to, const struct sideband *right, const struct sideband *end,
		  struct sideband *spare)
{
	const struct sideband *left = spare, *const left_end = spare + (right - to);

	memcpy(spare, to, (right - to) * sizeof(*to));
	while (left < left_end)
		*to++ = right < end && right->time < left->time ? *right++ : *left++;
}

void sort_by_time(struct sideband *events, size_t count)
{
	g_autofree struct sideband *spare = g_new(struct sideband, count);
	struct sideband *const end = events + count;

	while (end_of_order(events, end) < end) {
		for (struct sideband *first = events, *last; first < end; first = last) {
			struct sideband *middle = end_of_order(first, end);

			last = end_of_order(middle, end);
			merge(first, middle, last, spare);
		}
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/track.h"

static size_t length(const struct track *track)
{
	return track->timeslices ? track->timeslices->len : 0;
}

static struct timeslice *timeslice_at(const struct track *track, size_t index)
{
	return &g_array_index(track->timeslices, struct timeslice, index);
}

void track_clear(struct track *track)
{
	g_clear_pointer(&track->timeslices, g_array_unref);
}

void track_open(struct track *track, struct timeslice timeslice, uint64_t time)
{
	timeslice.from = time;
	timeslice.to = TIME_END;
	if (!track->timeslices)
		track->timeslices = g_array_new(FALSE, FALSE, sizeof(timeslice));
	g_array_append_val(track->timeslices, timeslice);
}

void track_close(struct track *track, uint64_t time)
{
	for (size_t i = length(track); i && timeslice_at(track, i - 1)->to == TIME_END; i--) {
		timeslice_at(track, i - 1)->to = time;
		/* Time 0 is the state before the recording, which perf tells piece by piece. */
		if (!time)
			g_array_set_size(track->timeslices, i - 1);
	}
}

/*
 * Searches from @low to @high. With @by_end, finds the first timeslice that ends at or after @time,
 * and otherwise the first that begins after it.
 */
static inline size_t search(const struct timeslice *timeslices, size_t low, size_t high,
			    bool by_end, uint64_t time)
{
	/* The answer is mostly near @low, so the steps start short and double until one passes it.
	 */
	for (size_t step = 1; low < high; step = MIN(2 * step, high)) {
		size_t probe = low + MIN(step - 1, (high - low) / 2);

		if (by_end ? timeslices[probe].to < time : timeslices[probe].from <= time)
			low = probe + 1;
		else
			high = probe;
	}
	return low;
}

void track_forget(struct track *track, uint64_t time)
{
	size_t count =
		length(track) ? search(timeslice_at(track, 0), 0, length(track), true, time) : 0;

	if (count > length(track) / 2)
		g_array_remove_range(track->timeslices, 0, count);
}

const struct timeslice *timeslices_narrow(const struct timeslice *timeslices, size_t *count,
					  uint64_t from, uint64_t to)
{
	size_t first = search(timeslices, 0, *count, true, from);

	*count = search(timeslices, first, *count, false, to) - first;
	return *count ? &timeslices[first] : NULL;
}

const struct timeslice *track_find(const struct track *track, uint64_t from, uint64_t to,
				   size_t *count)
{
	*count = length(track);
	return *count ? timeslices_narrow(timeslice_at(track, 0), count, from, to) : NULL;
}

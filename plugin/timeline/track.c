// SPDX-License-Identifier: GPL-2.0-only
#include "timeline/track.h"

static size_t length(const struct track *track)
{
	return track->stints ? track->stints->len : 0;
}

static struct stint *stint_at(const struct track *track, size_t index)
{
	return &g_array_index(track->stints, struct stint, index);
}

void track_clear(struct track *track)
{
	g_clear_pointer(&track->stints, g_array_unref);
}

void track_open(struct track *track, struct stint stint, uint64_t time)
{
	stint.from = time;
	stint.to = TIME_END;
	if (!track->stints)
		track->stints = g_array_new(FALSE, FALSE, sizeof(stint));
	g_array_append_val(track->stints, stint);
}

void track_close(struct track *track, uint64_t time)
{
	for (size_t i = length(track); i && stint_at(track, i - 1)->to == TIME_END; i--) {
		stint_at(track, i - 1)->to = time;
		/* Time 0 is the state before the recording, which perf tells piece by piece. */
		if (!time)
			g_array_set_size(track->stints, i - 1);
	}
}

/* The first stint from @low to @high that ends at or after @time if @by_end, else begins after it.
 */
static size_t search(const struct track *track, size_t low, size_t high, bool by_end, uint64_t time)
{
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct stint *stint = stint_at(track, middle);

		if (by_end ? stint->to < time : stint->from <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void track_forget(struct track *track, uint64_t time)
{
	size_t count = search(track, 0, length(track), true, time);

	if (count > length(track) / 2)
		g_array_remove_range(track->stints, 0, count);
}

const struct stint *track_find(const struct track *track, uint64_t from, uint64_t to, size_t *count)
{
	size_t first = search(track, 0, length(track), true, from), reach = 2;

	/* Most answers are a stint or two. */
	while (first + reach < length(track) && stint_at(track, first + reach)->from <= to)
		reach *= 2;
	*count = search(track, first, MIN(first + reach, length(track)), false, to) - first;
	return *count ? stint_at(track, first) : NULL;
}

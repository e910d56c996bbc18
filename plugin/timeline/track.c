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

/* The number of leading stints that end before @time if @by_end, or else begin by it. */
static size_t count_leading(const struct track *track, bool by_end, uint64_t time)
{
	size_t low = 0, high = length(track);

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
	size_t count = count_leading(track, true, time);

	if (count > length(track) / 2)
		g_array_remove_range(track->stints, 0, count);
}

const struct stint *track_find(const struct track *track, uint64_t from, uint64_t to, size_t *count)
{
	size_t first = count_leading(track, true, from), end = count_leading(track, false, to);

	*count = end > first ? end - first : 0;
	return *count ? stint_at(track, first) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "dlfilter/recording.h"

#include "base/file.h"
#include "decode/collect.h"
#include "info/survey.h"

#define DESCRIPTORS "/proc/self/fd"

/* Descriptors are listed in order, and any that perf inherited are below the one that it opened. */
char *recording_find(void)
{
	g_autoptr(GDir) folder = g_dir_open(DESCRIPTORS, 0, NULL);
	char *found = NULL;

	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *path = g_build_filename(DESCRIPTORS, name, NULL);
		g_autoptr(GBytes) bytes = file_map(path, NULL);

		if (bytes && container_recognise(bytes)) {
			g_free(found);
			found = g_steal_pointer(&path);
		}
	}
	return found;
}

struct ptcov_counts *recording_survey(const char *path, struct image_store *store)
{
	AUTO(feed) feed = path ? feed_inspect(path, NULL, NULL) : NULL;
	struct ptcov_counts *counts = feed ? survey_feed(feed, NULL, NULL) : NULL;
	g_autoptr(GPtrArray) no_workers = g_ptr_array_new();
	const struct decode_options options = { 0 };
	AUTO(target) target = NULL;

	if (!counts)
		return counts_new();
	/* Programs that were not traced must not show as not run. */
	if (feed_reader(feed)->metadata.trace_event->exclude_user)
		return counts;
	target = target_new(feed_config(feed), feed_timeline(feed), store, &options, NULL);
	collect_counts(counts, target, no_workers, feed_files(feed));
	return counts;
}

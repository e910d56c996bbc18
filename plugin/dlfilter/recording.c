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
	AUTO(slicer) slicer = path ? slicer_inspect(path, NULL, NULL) : NULL;
	struct ptcov_counts *counts = slicer ? survey_slicer(slicer, NULL, NULL) : NULL;
	g_autoptr(GPtrArray) no_workers = g_ptr_array_new();
	const struct decode_options options = { 0 };
	AUTO(traced_system) system = NULL;

	if (!counts)
		return counts_new();
	/* The counts cannot say which parts of the kernel a filter let through. */
	if (counts->watch & WATCH_FILTERED && slicer_config(slicer)->traces_kernel)
		counts->watch |= WATCH_UNKNOWN;
	/* Programs that were not traced must not show as not run. */
	if (slicer_reader(slicer)->metadata.trace_event->exclude_user)
		return counts;
	system = traced_system_new(slicer_config(slicer), slicer_timeline(slicer), store, &options,
				   NULL);
	collect_counts(counts, system, no_workers, slicer_files(slicer));
	return counts;
}

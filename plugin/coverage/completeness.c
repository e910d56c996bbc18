// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/completeness.h"

#include "base/array.h"
#include "base/text.h"

#define PATHS_NAMED 10

void completeness_init(struct completeness *completeness)
{
	*completeness = (struct completeness){
		.left_out_binaries = g_ptr_array_new_with_free_func(g_free),
		.changed_sources = g_ptr_array_new_with_free_func(g_free),
		.missing_sources = g_ptr_array_new_with_free_func(g_free),
		.unbuilt_sources = g_ptr_array_new_with_free_func(g_free),
		.patch_mismatches = g_ptr_array_new_with_free_func(g_free),
		.newer_sources = g_ptr_array_new_with_free_func(g_free),
	};
}

void completeness_clear(struct completeness *completeness)
{
	g_ptr_array_unref(completeness->left_out_binaries);
	g_ptr_array_unref(completeness->changed_sources);
	g_ptr_array_unref(completeness->missing_sources);
	g_ptr_array_unref(completeness->unbuilt_sources);
	g_ptr_array_unref(completeness->patch_mismatches);
	g_ptr_array_unref(completeness->newer_sources);
}

static void add_message(GPtrArray *messages, const GPtrArray *paths, const char *text)
{
	g_autofree char *names = text_list(paths, PATHS_NAMED);

	if (paths->len)
		g_ptr_array_add(messages, g_strdup_printf("%s: %s", names, text));
}

GPtrArray *completeness_messages(const struct completeness *completeness,
				 enum completeness_topic topic)
{
	GPtrArray *messages = g_ptr_array_new_with_free_func(g_free);

	if (topic != COMPLETENESS_UNWARNED) {
		add_message(messages, completeness->left_out_binaries,
			    "not counted, for want of the binary or its debug information; "
			    "supply that, or name the binary with --exclude");
		add_message(messages, completeness->changed_sources,
			    "not the source that was built; build and record again, or find the "
			    "right source with --path-map");
		add_message(
			messages, completeness->missing_sources,
			"source not found, so its branches and some untested lines are not counted; "
			"find it with --path-map, or name it with --exclude");
	}
	add_message(messages, completeness->unbuilt_sources,
		    "changed by the patch but not counted, as no binary in the report has code "
		    "from there; add a binary that no test ran with --object, or name the source "
		    "with --exclude");
	add_message(messages, completeness->patch_mismatches,
		    "the source differs from what the patch adds, so the wrong lines may be "
		    "counted; make the diff from the tree that was built, and run there");
	if (topic == COMPLETENESS_ALL)
		add_message(messages, completeness->newer_sources,
			    "newer than the binary; if it was edited since the build, the counts "
			    "stand beside the wrong lines, so build and record again");
	if (topic != COMPLETENESS_GATE && completeness->patch_is_blank)
		g_ptr_array_add(messages, g_strdup("the diff is empty; check that the command "
						   "which made it did not fail"));
	return messages;
}

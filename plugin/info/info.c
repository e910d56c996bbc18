// SPDX-License-Identifier: GPL-2.0-only
#include "info/info.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "counts/describe.h"
#include "info/survey.h"
#include "llvm/profile/describe.h"
#include "llvm/profile/read.h"

static void describe_file(const struct mapped_file *file, struct image_store *store, GString *out)
{
	g_autofree char *id = build_id_text(&file->build_id);
	g_autoptr(GError) error = NULL;
	const struct image *image;

	text_append_line(out, "  %s%s", file->path, file->deleted ? " (deleted)" : "");
	if (file->anonymous) {
		g_string_append(out, "    anonymous memory\n");
		return;
	}
	image = image_store_find(store, file->path, &(struct image_id){ .value = file->build_id },
				 &error);
	text_append_line(out, "    build id %s", *id ? id : "not recorded");
	text_append_line(out, "    %s %s",
			 image ? "found at" : "missing:", image ? image->path : error->message);
}

static void describe_loss(const struct slicer *slicer, const struct ptcov_counts *counts,
			  GString *out)
{
	g_autoptr(GError) useless = NULL;

	counts_describe_trace(counts, out);
	counts_describe_loss(counts, out);
	if (!metadata_check_control_flow(&slicer_reader(slicer)->metadata, &useless))
		g_string_append_printf(out, "No coverage: %s.\n", useless->message);
}

static bool describe_recording(const char *path, const struct info_options *options, GString *out,
			       GError **error)
{
	AUTO(slicer) slicer = slicer_inspect(path, options->warnings, error);
	AUTO(block_survey) blocks = block_survey_new(slicer, options->all_blocks);
	AUTO(ptcov_counts) survey = slicer ? survey_slicer(slicer, blocks, error) : NULL;

	if (!survey)
		return false;
	describe_setup(slicer_reader(slicer), out);
	describe_tasks(slicer, out);
	g_string_append_printf(out, "Images: %u\n", slicer_files(slicer)->len);
	FOR_EACH_POINTER(const struct mapped_file, file, slicer_files(slicer))
		describe_file(file, options->store, out);
	block_survey_describe(blocks, out);
	describe_loss(slicer, survey, out);
	return true;
}

static bool describe_counts(const char *path, GString *out, GError **error)
{
	AUTO(ptcov_counts) counts = counts_load(path, error);

	if (counts)
		counts_describe(counts, out);
	return counts;
}

bool info_describe(const char *path, const struct info_options *options, GString *out,
		   GError **error)
{
	/* What is not a plain file can only be a recording. */
	g_autoptr(GBytes) bytes = strcmp(path, "-") != 0 ? file_map(path, NULL) : NULL;

	if (!bytes || !g_bytes_get_size(bytes) || container_recognise(bytes) ||
	    switch_output_was_killed(path))
		return describe_recording(path, options, out, error);
	if (counts_recognise(bytes))
		return describe_counts(path, out, error);
	if (profile_recognise(bytes))
		return profile_describe(path, out, error);
	return fail(error, ERROR_MALFORMED,
		    "%s: not a perf.data file, a counts file or an LLVM profile; check the path",
		    path);
}

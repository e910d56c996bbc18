// SPDX-License-Identifier: GPL-2.0-only
#include "api/summary.h"

#include "api/prefix.h"
#include "base/array.h"
#include "base/output.h"
#include "llvm/llvm.h"

static bool write_files(const struct ptcov_counts *counts, const char *prefix, unsigned int outputs,
			const struct llvm_files *llvm, GError **error)
{
	g_autoptr(GString) saved =
		outputs & PTCOV_OUTPUT_COUNTS ? counts_serialize(counts, error) : NULL;
	const GString *contents[PREFIX_FILES] = { saved, llvm->mapping, llvm->profile };
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	struct output_file files[PREFIX_FILES];

	if ((outputs & PTCOV_OUTPUT_COUNTS) && !saved)
		return false;
	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		if (!prefix_check(prefix, outputs, image->path, error))
			return false;
	for (size_t i = 0; i < PREFIX_FILES; i++) {
		char *path;

		if (!contents[i])
			continue;
		path = output_path(prefix, prefix_suffixes[i].suffix);
		files[paths->len] = (struct output_file){ path, contents[i] };
		g_ptr_array_add(paths, path);
	}
	return !paths->len || file_replace_all(files, paths->len, error);
}

/* Fills @llvm and returns the coverage in it, or fails and leaves it empty. */
static struct ptcov_coverage *build_llvm(struct ptcov_session *session,
					 const struct ptcov_counts *counts, struct llvm_files *llvm,
					 GError **error)
{
	const struct llvm_trace trace = { counts, session_store(session), &session->warnings };
	AUTO(ptcov_coverage) coverage = session_coverage(session, counts, error) ?: coverage_new();

	llvm_files_build(llvm, coverage, &trace);
	if (*error && !llvm->instrumented) {
		llvm_files_clear(llvm);
		return NULL;
	}
	/* A binary that has a mapping of its own needs no debug information. */
	if (*error) {
		warning_emit(&session->warnings, "%s", (*error)->message);
		g_clear_error(error);
	}
	return g_steal_pointer(&coverage);
}

static bool has_earlier_outputs(const char *prefix)
{
	for (size_t i = 0; i < PREFIX_FILES; i++) {
		g_autofree char *path = output_path(prefix, prefix_suffixes[i].suffix);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return true;
	}
	return false;
}

/* Counts that cannot be mapped are worth keeping, but not in place of a set that could be. */
static void write_aside(struct ptcov_session *session, const struct ptcov_counts *counts,
			const char *prefix, GError **error)
{
	g_autofree char *path = output_path(prefix, ".counts.new");
	g_autoptr(GString) saved = counts_serialize(counts, error);

	if (saved && file_replace(path, saved, error))
		session_log(session, PTCOV_LOG_SUMMARY,
			    "Wrote %s, and left the earlier files as they were.", path);
}

bool session_write(struct ptcov_session *session, const struct ptcov_counts *counts,
		   const char *prefix, unsigned int outputs, struct ptcov_coverage **coverage,
		   GError **error)
{
	AUTO(ptcov_coverage) mapped = NULL;
	g_autoptr(GError) unmapped = NULL;
	struct llvm_files llvm = { 0 };
	GError *cause = NULL;
	int64_t start;

	if (outputs & PTCOV_OUTPUT_LLVM)
		mapped = build_llvm(session, counts, &llvm, &unmapped);
	summarise_counts(session, counts);
	if (mapped && mapped->files->len)
		summarise_coverage(session, mapped);
	summarise_loss(session, counts);
	start = g_get_monotonic_time();
	if (unmapped && (outputs & PTCOV_OUTPUT_COUNTS) && has_earlier_outputs(prefix)) {
		write_aside(session, counts, prefix, &cause);
	} else if (write_files(counts, prefix, outputs, &llvm, &cause)) {
		session_log(session, PTCOV_LOG_STATS, "writing: %.3f s", seconds_since(start));
		summarise_files(session, prefix, outputs & PTCOV_OUTPUT_COUNTS, mapped,
				llvm.instrumented);
	}
	llvm_files_clear(&llvm);

	if (coverage)
		*coverage = cause ? NULL : g_steal_pointer(&mapped);
	if (!cause && !unmapped)
		return true;
	g_propagate_error(error, cause ?: g_steal_pointer(&unmapped));
	return false;
}

int ptcov_write(struct ptcov_session *session, const struct ptcov_counts *counts,
		const char *prefix, unsigned int outputs, struct ptcov_coverage **coverage,
		struct ptcov_error **error)
{
	GError *cause = NULL;

	session_write(session, counts, prefix, outputs, coverage, &cause);
	return api_result(cause, error);
}

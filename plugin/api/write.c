// SPDX-License-Identifier: GPL-2.0-only
#include "api/summary.h"

#include "base/array.h"
#include "base/spare.h"
#include "llvm/llvm.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

char *output_path(const char *prefix, const char *suffix)
{
	int length =
		strlen(prefix) - (g_str_has_suffix(prefix, ".profdata") ? strlen(".profdata") : 0);
	bool is_folder = !length || prefix[length - 1] == '/';

	return g_strdup_printf("%.*s%s%s", length, prefix, is_folder ? "ptcov" : "", suffix);
}

bool output_check(const char *prefix, GError **error)
{
	g_autofree char *path = output_path(prefix, ".counts");
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *inside = g_build_filename(folder, ".", NULL);

	return !faccessat(AT_FDCWD, inside, W_OK, AT_EACCESS) ||
	       fail(error, ERROR_IO, "%s: cannot write: %s; choose a writable place with -o", path,
		    g_strerror(errno));
}

static const struct {
	const char *suffix;
	enum ptcov_output kind;
} output_files[] = {
	{ ".counts", PTCOV_OUTPUT_COUNTS },
	{ ".covmap", PTCOV_OUTPUT_LLVM },
	{ ".profdata", PTCOV_OUTPUT_LLVM },
};

bool outputs_spare(const char *prefix, unsigned int outputs, const char *input, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(output_files); i++) {
		g_autofree char *path = outputs & output_files[i].kind
						? output_path(prefix, output_files[i].suffix)
						: NULL;

		if (!spare_input(input, path, error))
			return false;
	}
	return true;
}

static bool write_files(const struct ptcov_counts *counts, const char *prefix, unsigned int outputs,
			const struct llvm_files *llvm, GError **error)
{
	g_autoptr(GString) saved = outputs & PTCOV_OUTPUT_COUNTS ? counts_serialize(counts) : NULL;
	const GString *contents[G_N_ELEMENTS(output_files)] = { saved, llvm->mapping,
								llvm->profile };
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	struct output_file files[G_N_ELEMENTS(output_files)];

	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		if (!outputs_spare(prefix, outputs, image->path, error))
			return false;
	for (size_t i = 0; i < G_N_ELEMENTS(output_files); i++) {
		char *path;

		if (!contents[i])
			continue;
		path = output_path(prefix, output_files[i].suffix);
		files[paths->len] = (struct output_file){ path, contents[i] };
		g_ptr_array_add(paths, path);
	}
	return !paths->len || file_replace_all(files, paths->len, error);
}

/* Fills @llvm and returns the coverage in it, or fails and leaves it empty. */
static struct ptcov_coverage *build_llvm(struct ptcov_session *session,
					 const struct ptcov_counts *counts, struct llvm_files *llvm,
					 struct ptcov_error **error)
{
	const struct llvm_trace trace = { counts, session_store(session), &session->warnings };
	AUTO(ptcov_coverage) coverage =
		ptcov_coverage_new(session, counts, error) ?: coverage_new();

	llvm_files_build(llvm, coverage, &trace);
	if (*error && !llvm->instrumented) {
		llvm_files_clear(llvm);
		return NULL;
	}
	/* A binary that has a mapping of its own needs no debug information. */
	if (*error) {
		warning_emit(&session->warnings, "%s", ptcov_error_message(*error));
		g_clear_pointer(error, ptcov_error_free);
	}
	return g_steal_pointer(&coverage);
}

static bool has_earlier_outputs(const char *prefix)
{
	for (size_t i = 0; i < G_N_ELEMENTS(output_files); i++) {
		g_autofree char *path = output_path(prefix, output_files[i].suffix);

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
	g_autoptr(GString) saved = counts_serialize(counts);

	if (file_replace(path, saved, error))
		session_log(session, PTCOV_LOG_SUMMARY,
			    "Wrote %s, and left the earlier files as they were.", path);
}

int ptcov_write(struct ptcov_session *session, const struct ptcov_counts *counts,
		const char *prefix, unsigned int outputs, struct ptcov_coverage **coverage,
		struct ptcov_error **error)
{
	AUTO(ptcov_coverage) mapped = NULL;
	AUTO(ptcov_error) unmapped = NULL;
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
	if (cause || !unmapped)
		return api_result(cause, error);
	if (error)
		*error = g_steal_pointer(&unmapped);
	return -1;
}

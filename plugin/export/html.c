// SPDX-License-Identifier: GPL-2.0-only
#include "export/html.h"

#include "base/array.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "counts/describe.h"
#include "llvm/llvm.h"

#include <errno.h>
#include <unistd.h>

#define OLDEST_LLVM 13
#define NEWEST_LLVM 40

static char *find_llvm_cov(GError **error)
{
	const char *chosen = g_getenv("LLVM_COV");
	char *program = g_find_program_in_path(chosen ?: "llvm-cov");

	for (int version = NEWEST_LLVM; !program && !chosen && version >= OLDEST_LLVM; version--) {
		g_autofree char *name = g_strdup_printf("llvm-cov-%d", version);

		program = g_find_program_in_path(name);
	}
	if (!program)
		fail(error, ERROR_NOT_FOUND,
		     "%s: not found, and --html needs it; install the llvm package, or set LLVM_COV",
		     chosen ?: "llvm-cov");
	return program;
}

static bool make_parent(const char *path, GError **error)
{
	g_autofree char *parent = g_path_get_dirname(path);

	return !g_mkdir_with_parents(parent, 0777) ||
	       fail(error, ERROR_IO, "%s: cannot make the folder: %s; choose a writable place",
		    parent, g_strerror(errno));
}

/* llvm-cov puts paths into links as they are, so it is given only paths that are safe there. */
static char *link_safe_path(const char *path, const struct ptcov_coverage *taken)
{
	g_autofree char *absolute = g_canonicalize_filename(path, "/");
	g_autofree char *printable = text_printable(absolute);
	GString *safe = g_string_new(g_strdelimit(printable, "\"'<>&#?%\\:,", '_'));

	while (coverage_find(taken, safe->str))
		g_string_append_c(safe, '_');
	return g_string_free(safe, FALSE);
}

/* A source that cannot be read gets an empty page, and keeps its row in the index. */
static bool mirror_source(const char *path, const char *link, GError **error)
{
	g_autofree char *target = g_canonicalize_filename(path, NULL);
	g_autoptr(GString) empty = g_string_new(NULL);

	if (!make_parent(link, error))
		return false;
	return (g_file_test(target, G_FILE_TEST_IS_REGULAR) && !access(target, R_OK) &&
		!symlink(target, link)) ||
	       file_replace(link, empty, error);
}

/* Puts llvm-cov's two files, and the sources under their safe paths, into @scratch. */
static bool prepare(const char *scratch, const struct ptcov_coverage *coverage, GError **error)
{
	g_autofree char *mapping = g_build_filename(scratch, "covmap", NULL);
	g_autofree char *profile = g_build_filename(scratch, "profdata", NULL);
	AUTO(ptcov_coverage) shown = coverage_new();
	struct llvm_files files;
	bool ok;

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		g_autofree char *path = link_safe_path(file->path, shown);
		g_autofree char *link = g_build_filename(scratch, "sources", path, NULL);

		coverage_file_append(coverage_file(shown, path), file);
		if (!mirror_source(file->path, link, error))
			return false;
	}
	coverage_settle(shown);
	llvm_files_build(&files, shown, NULL);
	ok = file_replace(mapping, files.mapping, error) &&
	     file_replace(profile, files.profile, error);
	llvm_files_clear(&files);
	return ok;
}

static bool run_llvm_cov(char *program, const char *scratch, GError **error)
{
	char *argv[] = { program,
			 "show",
			 "covmap",
			 "-instr-profile=profdata",
			 "-path-equivalence=/,sources/",
			 "-format=html",
			 "-output-dir=html",
			 "-show-branches=count",
			 "-show-instantiations=false",
			 "-show-region-summary=false",
			 NULL };
	g_autofree char *messages = NULL;
	int status;

	if (!g_spawn_sync(scratch, argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
			  &messages, &status, error))
		return false;
	return !status || fail(error, ERROR_IO, "%s failed: %s; choose another with LLVM_COV",
			       program, g_strchomp(messages));
}

static GString *loss_note(const struct ptcov_counts *counts)
{
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *escaped = NULL;
	GString *note = g_string_new(NULL);

	counts_describe_trace(counts, text);
	counts_describe_loss(counts, text);
	escaped = g_markup_escape_text(g_strchomp(text->str), -1);
	g_string_printf(note, "<h4>%s</h4>", escaped);
	g_string_replace(note, "\n", "<br>", 0);
	return note;
}

/* The note takes the place of the time of day, which would make each report differ. */
static bool publish_file(const char *from, const char *to, const GString *note, GError **error)
{
	g_autoptr(GBytes) bytes = file_map(from, error);
	g_autoptr(GString) page = NULL;
	const char *start, *end;

	if (!bytes)
		return false;
	page = g_string_new_len(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
	start = strstr(page->str, "<h4>Created: ");
	end = start ? strstr(start, "</h4>") : NULL;
	if (end) {
		size_t offset = start - page->str;

		g_string_erase(page, offset, end + strlen("</h4>") - start);
		g_string_insert(page, offset, note->str);
	}
	return make_parent(to, error) && file_replace(to, page, error);
}

static bool publish(const char *from, const char *to, const GString *note, GError **error)
{
	g_autoptr(GDir) folder = g_dir_open(from, 0, NULL);

	if (!folder)
		return publish_file(from, to, note, error);
	for (const char *name; (name = g_dir_read_name(folder));) {
		g_autofree char *inner_from = g_build_filename(from, name, NULL);
		g_autofree char *inner_to = g_build_filename(to, name, NULL);

		if (!publish(inner_from, inner_to, note, error))
			return false;
	}
	return true;
}

bool export_html(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		 const char *scratch, const char *folder, GError **error)
{
	g_autofree char *program = find_llvm_cov(error);
	g_autofree char *pages = g_build_filename(scratch, "html", NULL);
	g_autoptr(GString) note = loss_note(counts);

	return program && prepare(scratch, coverage, error) &&
	       run_llvm_cov(program, scratch, error) && publish(pages, folder, note, error);
}

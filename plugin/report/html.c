// SPDX-License-Identifier: GPL-2.0-only
#include "report/html.h"

#include "base/output.h"
#include "base/text.h"
#include "report/html_listing.h"
#include "report/notes.h"
#include "report/paths.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

/* The colours are translucent, so that they suit a dark background as well as a light one. */
static const char style[] =
	":root{color-scheme:light dark}\n"
	"body{font:14px/1.4 system-ui,sans-serif;margin:1.5em}\n"
	"h1{font-size:1.3em;overflow-wrap:anywhere}\n"
	"table{border-collapse:collapse;margin:1em 0}\n"
	"th{background:#8882}\n"
	"th,td{padding:0 .7em;text-align:right;vertical-align:top}\n"
	".totals th,.totals td{padding:.25em .7em;border:1px solid #8884;white-space:nowrap}\n"
	".totals :first-child,.listing :is(td,th):last-child{text-align:left}\n"
	".total{font-weight:bold}\n"
	".good{background:#2a43}.fair{background:#ec04}.poor{background:#e333}\n"
	".notes{padding-left:1.3em}\n"
	".legend span{padding:.1em .5em;margin-right:.5em;white-space:nowrap}\n"
	".listing{font:13px/1.35 ui-monospace,monospace;width:100%}\n"
	".listing td{white-space:pre;border-right:1px solid #8884}\n"
	".listing td:last-child{width:100%;border:0}\n"
	".listing a{color:#888;text-decoration:none}\n"
	".listing :target{outline:1px solid #48f}\n"
	".ran{color:#28c}\n"
	".missed{background:#f335}\n"
	".unobserved{background:repeating-linear-gradient(135deg,#f905 0 4px,#f902 4px 8px)}\n"
	".unknown{background:#88f3;text-decoration:underline dotted}\n"
	".unlinked{color:#888;font-style:italic}\n"
	".branches div{margin-left:2em;padding-left:.7em;border-left:3px solid #8886}\n";

struct site {
	const struct ptcov_coverage *coverage;
	const char *folder;
	GString *evidence; /* the notes that every page repeats */
	GHashTable *pages; /* the names that are taken */
};

static void append_path(const char *path, GString *out)
{
	g_autofree char *printable = text_printable(path);

	html_append_text(printable, -1, out);
}

static GString *begin_page(const char *title)
{
	GString *out = g_string_new("<!doctype html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
				    "<meta name='viewport' content='width=device-width'>\n<title>");

	append_path(title, out);
	g_string_append_printf(out, "</title>\n<style>\n%s</style>\n<h1>", style);
	append_path(title, out);
	g_string_append(out, "</h1>\n");
	return out;
}

static void begin_totals(GString *out)
{
	g_string_append(
		out, "<table class='totals'>\n<tr><th>File</th><th>Lines</th><th>Unknown</th>"
		     "<th>Functions</th><th>Unknown</th><th>Branches</th><th>Unknown</th></tr>\n");
}

/* Ends a row of the totals, whose first cell is open. */
static void end_totals_row(const struct summary *summary, GString *out)
{
	static const char *const classes[] = { [GRADE_NONE] = "",
					       [GRADE_POOR] = "poor",
					       [GRADE_FAIR] = "fair",
					       [GRADE_GOOD] = "good" };

	for (size_t kind = 0; kind < ITEM_KINDS; kind++) {
		struct ratio ratio = summary->of[kind];
		g_autofree char *percent = ratio_percent_text(ratio);

		g_string_append_printf(
			out, "</td><td class='%s'>%s (%" PRIu64 "/%" PRIu64 ")</td><td>%" PRIu64,
			classes[ratio_grade(ratio)], percent, ratio.covered, ratio.total,
			ratio.unknown);
	}
	g_string_append(out, "</td></tr>\n");
}

static void append_notes(const struct site *site, const struct summary *summary, const char *first,
			 GString *out)
{
	g_autoptr(GString) notes = g_string_new(first);

	notes_on_functions(summary, notes);
	g_string_append(notes, site->evidence->str);
	g_string_append(out, "<ul class='notes'>\n");
	for (char *rest = notes->str; rest && *rest;) {
		g_string_append(out, "<li>");
		html_append_text(strsep(&rest, "\n"), -1, out);
		g_string_append(out, "</li>\n");
	}
	g_string_append(out, "</ul>\n");
}

static void append_legend(const struct coverage_file *file, bool is_partial, GString *out)
{
	const char *missed = is_partial ? "not observed" : "did not run";

	g_string_append_printf(out,
			       "<p class='legend'><span class='%s'>%s</span>"
			       "<span class='unknown'>? cannot tell</span>"
			       "<span class='ran'>&ge; ran at least so often</span>%s",
			       html_class_of(STATE_MISSED, is_partial), missed,
			       file->unlinked->len ? "<span class='unlinked'>in no binary</span>"
						   : "");
	FOR_EACH(const struct coverage_line, line, file->lines) {
		if (state_of(line->count, line->at_least) == STATE_MISSED) {
			g_string_append_printf(
				out, "<a href='#L%u'>Go to the first line %s</a>", line->line,
				is_partial ? "that was not observed" : "that did not run");
			break;
		}
	}
	g_string_append(out, "</p>\n");
}

/* A page shows the whole text of its @source, so it must not have more readers than that. */
static void restrict_readers(FILE *page, const char *source)
{
	struct stat own, shown;

	if (stat(source, &shown) || shown.st_mode & S_IROTH || fstat(fileno(page), &own) ||
	    !S_ISREG(own.st_mode))
		return;
	fchmod(fileno(page), own.st_mode & (shown.st_mode & S_IRGRP && shown.st_gid == own.st_gid
						    ? S_IRWXU | S_IRWXG
						    : S_IRWXU));
}

/* @source is NULL for the index. */
static bool write_page(const struct site *site, const char *name, const GString *page,
		       const char *source, GError **error)
{
	AUTO(output_stream) out = NULL;
	g_autofree char *path = g_build_filename(site->folder, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);

	if (g_mkdir_with_parents(parent, 0777))
		return fail(error, ERROR_IO,
			    "%s: cannot make the folder: %s; choose a writable place", parent,
			    g_strerror(errno));
	out = output_stream_open(path, error);
	if (!out)
		return false;
	if (source)
		restrict_readers(out->file, source);
	fwrite(page->str, 1, page->len, out->file);
	return output_stream_commit(out, error);
}

/* A name below coverage/ that no other page has. A ".." in @path cannot lead out of there. */
static const char *name_page(const struct site *site, const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, "/");
	g_autofree char *printable = text_printable(absolute + strspn(absolute, "/"));
	char *name = g_strdup_printf("coverage/%s.html", printable);

	for (unsigned int copy = 2; g_hash_table_contains(site->pages, name); copy++) {
		g_free(name);
		name = g_strdup_printf("coverage/%s.%u.html", printable, copy);
	}
	g_hash_table_add(site->pages, name);
	return name;
}

static bool write_file_page(const struct site *site, const struct coverage_file *file,
			    const char *name, GError **error)
{
	AUTO(source_text) text = source_text_read(file->path);
	g_autoptr(GString) out = begin_page(file->path);
	bool is_partial = completeness_is_partial(&site->coverage->completeness);
	struct summary summary = summary_of_file(file);

	g_string_append(out, "<p><a href='");
	for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
		g_string_append(out, "../");
	g_string_append(out, "index.html'>All files</a></p>\n");
	begin_totals(out);
	g_string_append(out, "<tr><td>");
	append_path(basename(file->path), out);
	end_totals_row(&summary, out);
	g_string_append(out, "</table>\n");
	append_notes(site, &summary,
		     text ? ""
			  : "The source was not found; say where it is with --path-map OLD=NEW.\n",
		     out);
	append_legend(file, is_partial, out);
	html_append_listing(file, text, is_partial, out);
	return write_page(site, name, out, file->path, error);
}

static bool check_sources(const struct ptcov_coverage *coverage, GError **error)
{
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		AUTO(source_text) text = source_text_read(file->path);

		if (text)
			return true;
	}
	if (!coverage->files->len)
		return fail(error, ERROR_EMPTY,
			    "--html has no source lines to show; build with -g");
	return fail(error, ERROR_NOT_FOUND,
		    "%s: not found, nor is any other source file, so --html has nothing to show; "
		    "say where they are with --path-map OLD=NEW",
		    ((struct coverage_file *)coverage->files->pdata[0])->path);
}

bool report_html(const struct ptcov_coverage *coverage, const struct ptcov_counts *counts,
		 const char *folder, GError **error)
{
	g_autoptr(GHashTable) pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) evidence = g_string_new(NULL), index = begin_page("Coverage");
	const struct site site = { coverage, folder, evidence, pages };
	struct summary total = summary_of_coverage(coverage);
	size_t common = paths_common_length(coverage);

	if (!check_sources(coverage, error))
		return false;
	notes_on_evidence(coverage, counts, evidence);
	append_notes(&site, &total, "", index);
	begin_totals(index);
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		const char *name = name_page(&site, file->path);
		g_autofree char *link = g_uri_escape_string(name, "/", FALSE);
		struct summary summary = summary_of_file(file);

		if (!write_file_page(&site, file, name, error))
			return false;
		g_string_append_printf(index, "<tr><td><a href='%s'>", link);
		append_path(file->path + common, index);
		g_string_append(index, "</a>");
		end_totals_row(&summary, index);
	}
	g_string_append(index, "<tr class='total'><td>Total");
	end_totals_row(&total, index);
	g_string_append(index, "</table>\n");
	return write_page(&site, "index.html", index, NULL, error);
}

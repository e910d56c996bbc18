// SPDX-License-Identifier: GPL-2.0-only
/* What each report and export says of one hand-made coverage that has all three states. */
#include "export/formats.h"
#include "report/diff.h"
#include "report/html_listing.h"
#include "report/lists.h"
#include "report/table.h"
#include "report/thresholds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include <cmocka.h>

static const char source[] = "int f(int n) {\n"		   /* 1 */
			     "  if (n < 0) return -1;\n"   /* 2: the return did not run */
			     "  if (n > 9)\n"		   /* 3: unknown whether it was true */
			     "    n = 9;\n"		   /* 4 */
			     "  return n;\n"		   /* 5 */
			     "}\n"			   /* 6 */
			     "int g(void) {\n"		   /* 7: never called */
			     "  return 0;\n"		   /* 8 */
			     "}\n"			   /* 9 */
			     "int h(void) { return 1; }\n" /* 10: unknown, by line only */
			     "static int unused(void) { return 2; }\n";

static const struct coverage_line lines[] = {
	{ 1, false, 3 }, { 2, false, 3 }, { 3, false, 3 }, { 4, true, 0 },  { 5, true, 2 },
	{ 6, false, 3 }, { 7, false, 0 }, { 8, false, 0 }, { 9, false, 0 }, { 10, true, 0 },
};

static const struct coverage_region regions[] = {
	{ { 1, 14, 6, 2 }, 3, .is_body = true }, { { 2, 13, 2, 14 }, 0, .is_gap = true },
	{ { 2, 14, 2, 23 }, .count = 0 },	 { { 4, 5, 4, 10 }, 0, .at_least = true },
	{ { 7, 13, 9, 2 }, 0, .is_body = true }, { { 8, 3, 8, 11 }, .count = 0 },
};

static const struct coverage_branch branches[] = {
	{ 2, 7, 2, 12, 0, 0, 3, false, false, true },
	{ 3, 7, 3, 12, 0, 0, 2, true, true, true },
};

static char *path;

static struct ptcov_coverage *sample_coverage(void)
{
	struct ptcov_coverage *coverage = coverage_new();
	struct coverage_file *file = coverage_file(coverage, path);
	const struct coverage_function functions[] = {
		{ g_strdup("f"), 1, 6, 3, false, false },
		{ g_strdup("g"), 7, 9, 0, false, false },
		{ g_strdup("h"), 10, 10, 0, true, true },
	};
	const struct coverage_unlinked unlinked = { g_strdup("unused"), 11, 11 };

	g_array_append_vals(file->lines, lines, G_N_ELEMENTS(lines));
	g_array_append_vals(file->regions, regions, G_N_ELEMENTS(regions));
	g_array_append_vals(file->branches, branches, G_N_ELEMENTS(branches));
	g_array_append_vals(file->functions, functions, G_N_ELEMENTS(functions));
	g_array_append_val(file->unlinked, unlinked);
	coverage_settle(coverage);
	return coverage;
}

/* Each of these appends one view of the coverage. @word is the case's argument. */

static void table(struct view *view, const char *word, GString *out)
{
	report_table(view, word ? REPORT_MARKDOWN : REPORT_PLAIN, out);
}

static void list(struct view *view, const char *word, GString *out)
{
	report_list(report_list_find(word, NULL), view->total, out);
}

static void listing(struct view *view, const char *word G_GNUC_UNUSED, GString *out)
{
	AUTO(source_text) text = source_text_read(path);

	html_append_listing(view->total->files->pdata[0], text,
			    completeness_is_partial(&view->total->completeness), out);
}

static void export(struct view *view, const char *word, GString *out)
{
	g_autofree char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!strcmp(word, "json")) {
		export_json(view, stream);
	} else {
		coverage_drop_unknown(view->total);
		(!strcmp(word, "lcov") ? export_lcov : export_cobertura)(view, stream);
	}
	fclose(stream);
	g_string_append(out, text);
}

/* @word is the percentage of lines, and then any of "known" and "left out". */
static void gate(struct view *view, const char *word, GString *out)
{
	struct thresholds thresholds = { { g_ascii_strtod(word, NULL), -1, -1 },
					 .ignore_unknown = strstr(word, "known") };
	g_autoptr(GPtrArray) failures = NULL;

	if (strstr(word, "left out"))
		g_ptr_array_add(view->total->completeness.left_out_binaries, g_strdup("/lib.so"));
	failures = thresholds_check(&thresholds, view->total);
	FOR_EACH_POINTER(const char, failure, failures)
		g_string_append_printf(out, "%s\n", failure);
	g_string_append_printf(out, "%u failures", failures->len);
}

/* Compares a run in which everything ran once with the sample. */
static void diff(struct view *view, const char *word G_GNUC_UNUSED, GString *out)
{
	AUTO(ptcov_coverage) everything = sample_coverage();
	const struct view other = { .counts = view->counts, .total = everything };
	struct coverage_file *file = everything->files->pdata[0];

	FOR_EACH(struct coverage_line, line, file->lines)
		*line = (struct coverage_line){ line->line, .count = 1 };
	FOR_EACH(struct coverage_branch, branch, file->branches)
		branch->true_count = 1;
	report_diff((struct diff_side[]){ { "all", &other }, { "sample", view } }, out);
}

/* In the output, the source's path is replaced by FILE. A text after '!' must be absent. */
static const struct view_case {
	const char *name;
	void (*render)(struct view *view, const char *word, GString *out);
	const char *word;
	bool has_gaps;
	const char *expected[6];
} cases[] = {
	{ "the table gives the unknown beside each share",
	  table,
	  NULL,
	  false,
	  { "5/10  50.0%       2   1/3  33.3%       1   2/4  50.0%       1   7-9\n", "Missed lines",
	    "by line only: 1 of 3 functions", "in no total: 1 function;", "!not observed" } },
	{ "so does Markdown",
	  table,
	  "markdown",
	  false,
	  { "| 5/10 50.0% | 2 | 1/3 33.3% | 1 | 2/4 50.0% | 1 | 7-9 |\n" } },
	{ "with gaps, the table calls nothing missed",
	  table,
	  NULL,
	  true,
	  { "Lines not observed", "may still have run", "!Missed" } },
	{ "functions never called",
	  list,
	  "functions",
	  false,
	  { "FILE:7: g was never called (3 lines)\n", "!h was" } },
	{ "with gaps, no function is said to be never called",
	  list,
	  "functions",
	  true,
	  { "g was not observed to be called" } },
	{ "the outermost regions, the largest first",
	  list,
	  "regions",
	  false,
	  { "FILE:7:13: 3 lines not run, up to line 9\nFILE:2:14: part of a line not run, up to 2:23\n",
	    "!FILE:8", "!FILE:4", "!FILE:2:13" } },
	{ "conditions that surely went one way",
	  list,
	  "branches",
	  false,
	  { "FILE:2:7: never true: n < 0\n", "!FILE:3" } },
	{ "what is unknown",
	  list,
	  "unknown",
	  false,
	  { "FILE:4: 1 line unknown", "FILE:10: unknown whether h was called",
	    "FILE:3:7: unknown whether the condition was ever true\n", "!FILE:5" } },
	{ "what is in no binary",
	  list,
	  "unlinked",
	  false,
	  { "FILE:11: unused is in no binary\n" } },
	{ "a page marks the regions inside a line",
	  listing,
	  NULL,
	  false,
	  { "  if (n &lt; 0) <span class='missed'>return -1</span>;",
	    "<td class='unknown'>?</td><td>    <span class='unknown'>n = 9</span>;", "&ge;2</td>",
	    "(2:7): [True: <span class='missed'>0</span>, False: <span class='ran'>3</span>]",
	    "<span class='unknown'>int h(void) { return 1; }</span>",
	    "<td class='unlinked'>static" } },
	{ "with gaps, a page shows no zero",
	  listing,
	  NULL,
	  true,
	  { "<span class='unobserved'>return -1</span>", ">not observed</td>", "!missed",
	    "!>0<" } },
	{ "lcov leaves out what is unknown",
	  export,
	  "lcov",
	  false,
	  { "DA:3,3\nDA:5,2\n", "DA:9,0\nLF:8\nLH:5\n",
	    "BRDA:2,0,1,3\nBRDA:3,0,1,2\nBRF:3\nBRH:2\n", "FNF:2\n", "!,h\n" } },
	{ "so does Cobertura",
	  export,
	  "cobertura",
	  false,
	  { "lines-covered=\"5\" lines-valid=\"8\" branches-covered=\"2\" branches-valid=\"3\"",
	    "number=\"3\" hits=\"3\" branch=\"true\" condition-coverage=\"100% (1/1)\"",
	    "!number=\"4\"", "!name=\"h\"" } },
	{ "JSON marks it",
	  export,
	  "json",
	  true,
	  { "\"lines\":{\"covered\":5,\"unknown\":2,\"total\":10}", "\"partial\":true",
	    "{\"line\":4,\"count\":0,\"at_least\":true}", "\"from_line_table\":1,\"unlinked\":1",
	    "{\"line\":2,\"column\":14,\"end_line\":2,\"end_column\":23,\"count\":0}",
	    "\"true\":0,\"false\":2,\"true_at_least\":true" } },
	{ "a gate counts the unknown as not covered",
	  gate,
	  "60",
	  false,
	  { "50.0% of lines ran (5 of 10, with 2 unknown)", "1 failures" } },
	{ "unless it is told to ignore it", gate, "62.5 known", false, { "0 failures" } },
	{ "which leaves what was missed", gate, "63 known", false, { "(5 of 8)" } },
	{ "gaps do not fail a gate that is met", gate, "50", true, { "0 failures" } },
	{ "a binary that was left out fails any gate",
	  gate,
	  "0 left out",
	  false,
	  { "no threshold can be met: /lib.so" } },
	{ "diff tells a miss from the unknown",
	  diff,
	  NULL,
	  false,
	  { "FILE:2:7: branch true, 1 time\n", "FILE:4: line, 1 time (unknown in the other)\n",
	    "FILE:8: line, 1 time\n" } },
	{ "and from what was not observed",
	  diff,
	  NULL,
	  true,
	  { "FILE:8: line, 1 time (not observed in the other)\n" } },
};

static void test_view(void **state)
{
	const struct view_case *c = *state;
	AUTO(ptcov_counts) counts = counts_new();
	AUTO(ptcov_coverage) coverage = sample_coverage();
	struct view view = { .counts = counts, .total = coverage };
	g_autoptr(GString) out = g_string_new(NULL);

	coverage->completeness.has_gaps = c->has_gaps;
	c->render(&view, c->word, out);
	g_string_replace(out, path, "FILE", 0);
	for (size_t i = 0; i < G_N_ELEMENTS(c->expected) && c->expected[i]; i++) {
		bool is_unwanted = *c->expected[i] == '!';

		if (!strstr(out->str, c->expected[i] + is_unwanted) != is_unwanted)
			fail_msg("expected %s in\n%s", c->expected[i], out->str);
	}
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];
	int failures;

	close(g_file_open_tmp("ptcov-XXXXXX.c", &path, NULL));
	g_file_set_contents(path, source, -1, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){
			.name = cases[i].name,
			.test_func = test_view,
			.initial_state = (void *)&cases[i],
		};
	failures = cmocka_run_group_tests(tests, NULL, NULL);
	unlink(path);
	g_free(path);
	return failures;
}

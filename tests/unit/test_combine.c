// SPDX-License-Identifier: GPL-2.0-only
/* How imported functions, branches and regions join traced ones. */
#include "base/array.h"
#include "coverage/combine.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>

#include <cmocka.h>

/*
 * A function is NAME@LINE-END=COUNT, and ends in '!' if it has only lines. A branch is
 * LINE:COLUMN=TRUE/FALSE, and ends in '?' if its sense is not known. A line is LINE=COUNT, and a
 * region [LINE:COLUMN-LINE:COLUMN]=COUNT. A '+' after counts makes them lower bounds.
 */
static const struct combine_case {
	const char *name, *traced, *imported, *expected;
} cases[] = {
	{ "one name is one function", "f@3-9=1", "f@4-9=2", "f@3-9=3" },
	{ "two imports of one name are one function", "", "f@3-3=1 f@4-9=2", "f@3-9=3" },
	{ "a function that was only imported is kept", "f@3-9=1", "g@12-14=0",
	  "f@3-9=1 g@12-14=0" },
	{ "another symbol in the same place is the same function", "old@3-9=1",
	  "new@4-9=2 closure@6-6=5", "old@3-9=3 closure@6-6=5" },
	{ "a nested function does not stand in for a named one", "f@3-9=1", "lambda@4-4=5 f@5-9=2",
	  "f@3-9=3 lambda@4-4=5" },
	{ "template instances stay apart", "a@3-9=1 b@3-9=2", "b@4-9=4 c@4-9=8",
	  "a@3-9=1 b@3-9=6 c@4-9=8" },
	{ "source branches add up in order", "5:7=1/0 5:20=2/2", "5:6=0/4 5:15=1/1",
	  "5:7=1/4 5:20=3/3" },
	{ "an unknown sense is never paired", "5:7=1/0?", "5:6=0/4", "5:6=0/4+" },
	{ "the account with more outcomes taken stands", "5:7=1/1?", "5:6=0/4 5:15=0/0",
	  "5:7=1/1+?" },
	{ "other lines keep their branches", "5:7=1/1?", "6:6=0/4", "5:7=1/1? 6:6=0/4" },
	{ "a tracefile does not double LLVM's branches", "", "5:0=3/3? 5:6=0/4", "5:0=3/3+?" },
	{ "conditions line up by their place", "5:7=1/0 5:20=2/0", "5:20=0/4 5:30=1/0",
	  "5:7=1/0+ 5:20=2/4 5:30=1/0+" },
	{ "a line that ran elsewhere leaves its branches open", "5=1 5:7=1/0", "5=2",
	  "5=3 5:7=1/0+" },
	{ "so does a line that was traced without them", "5=1", "5=2 5:7=2/0", "5=3 5:7=2/0+" },
	{ "regions add up though their ends differ", "1=1 [1:5-3:2]=1 [2:9-2:20]=0",
	  "1=2 [1:5-3:2]=2 [2:9-2:21]=2", "1=3 [1:5-3:2]=3 [2:9-2:20]=2" },
	{ "a region without a counterpart is unknown", "1=1 [1:5-3:2]=1 [2:9-2:20]=0",
	  "1=2 [1:5-3:2]=2", "1=3 [1:5-3:2]=3 [2:9-2:20]=0+" },
	{ "the regions of a function that was only imported are kept", "1=1 [1:5-3:2]=1",
	  "7=2 [7:5-9:2]=2", "1=1 7=2 [1:5-3:2]=1 [7:5-9:2]=2" },
	{ "regions go where a tracefile contradicts them",
	  "2=0 8=0 f@1-3=0 g@7-9=0 [1:5-3:2]=0 [2:3-2:9]=0 [7:5-9:2]=0", "2=4 8=0",
	  "2=4 8=0 f@1-3=0! g@7-9=0 [7:5-9:2]=0" },
};

static void parse_word(struct coverage_file *file, const char *word)
{
	struct coverage_branch branch = { .source_sense = !g_str_has_suffix(word, "?") };
	struct coverage_function function = { 0 };
	struct coverage_region region = { 0 };
	struct coverage_line line = { 0 };
	char name[16];

	if (sscanf(word, "%15[a-z]@%u-%u=%" SCNu64, name, &function.line, &function.end_line,
		   &function.count) == 4) {
		function.name = g_strdup(name);
		g_array_append_val(file->functions, function);
		return;
	}
	if (sscanf(word, "[%u:%u-%u:%u]=%" SCNu64, &region.span.line, &region.span.column,
		   &region.span.end_line, &region.span.end_column, &region.count) == 5) {
		g_array_append_val(file->regions, region);
		return;
	}
	if (sscanf(word, "%u=%" SCNu64, &line.line, &line.count) == 2) {
		g_array_append_val(file->lines, line);
		return;
	}
	assert_int_equal(sscanf(word, "%u:%u=%" SCNu64 "/%" SCNu64, &branch.line, &branch.column,
				&branch.true_count, &branch.false_count),
			 4);
	branch.end_line = branch.source_sense ? branch.line : 0;
	g_array_append_val(file->branches, branch);
}

static struct ptcov_coverage *parse(const char *text)
{
	struct ptcov_coverage *coverage = coverage_new();
	g_auto(GStrv) words = g_strsplit(text, " ", -1);

	for (char **word = words; *word; word++)
		parse_word(coverage_file(coverage, "/a.c"), *word);
	coverage_settle(coverage);
	return coverage;
}

static void test_combine(void **state)
{
	const struct combine_case *c = *state;
	AUTO(ptcov_coverage) coverage = parse(c->traced);
	AUTO(ptcov_coverage) imported = parse(c->imported);
	g_autoptr(GString) text = g_string_new(NULL);
	const struct coverage_file *file;

	coverage_add_imported(coverage, imported);
	file = coverage_file(coverage, "/a.c");
	FOR_EACH(struct coverage_line, line, file->lines)
		g_string_append_printf(text, "%u=%" PRIu64 " ", line->line, line->count);
	FOR_EACH(struct coverage_function, function, file->functions)
		g_string_append_printf(text, "%s@%u-%u=%" PRIu64 "%s ", function->name,
				       function->line, function->end_line, function->count,
				       function->from_line_table ? "!" : "");
	FOR_EACH(struct coverage_branch, branch, file->branches)
		g_string_append_printf(text, "%u:%u=%" PRIu64 "/%" PRIu64 "%s%s ", branch->line,
				       branch->column, branch->true_count, branch->false_count,
				       branch->false_at_least ? "+" : "",
				       branch->source_sense ? "" : "?");
	FOR_EACH(struct coverage_region, region, file->regions)
		g_string_append_printf(text, "[%u:%u-%u:%u]=%" PRIu64 "%s ", region->span.line,
				       region->span.column, region->span.end_line,
				       region->span.end_column, region->count,
				       region->at_least ? "+" : "");
	assert_string_equal(g_strchomp(text->str), c->expected);
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases)];

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){
			.name = cases[i].name,
			.test_func = test_combine,
			.initial_state = (void *)&cases[i],
		};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

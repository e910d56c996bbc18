// SPDX-License-Identifier: GPL-2.0-only
#include "report/patch.h"

#include "base/array.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define NAMES "--- a/x.c\n+++ b/x.c\n"
#define ONE_LINE "@@ -1 +1 @@\n-a\n+b\n"

static const struct patch_case {
	const char *name, *text;
	const char
		*expected; /* "-PATH LINE+LENGTH...;+PATH...;?HUNKLESS;", or a part of the error */
} cases[] = {
	{ "context", NAMES "@@ -4,3 +4,4 @@ f()\n a\n-b\n+c\n+d\n e\n", "-x.c 5+1;+x.c 5+2;" },
	{ "insertion", NAMES "@@ -4,0 +5,2 @@\n+a\n+b\n", "-x.c 5+0;+x.c 5+2;" },
	{ "deletion", NAMES "@@ -1,2 +0,0 @@\n-a\n-b\n", "-x.c 1+2;+x.c 1+0;" },
	{ "new file", "--- /dev/null\n+++ b/n.c\n@@ -0,0 +1 @@\n+a\n", "+n.c 1+1;" },
	{ "no prefix", "--- b/x.c\n+++ b/x.c\n" ONE_LINE, "-b/x.c 1+1;+b/x.c 1+1;" },
	{ "two trees", "--- old/x.c\t2020\n+++ new/x.c\t2021\n" ONE_LINE, "-x.c 1+1;+x.c 1+1;" },
	{ "rename", "--- a/x.c\n+++ b/d/y z.c\t\n" ONE_LINE, "-x.c 1+1;+d/y z.c 1+1;" },
	{ "backslashes", "--- a\\d\\x.c\n+++ b\\d\\x.c\n" ONE_LINE, "-d/x.c 1+1;+d/x.c 1+1;" },
	{ "quoted name", "--- /dev/null\n+++ \"b/\\303\\251\\\".c\"\n" ONE_LINE, "+é\".c 1+1;" },
	{ "lines like names", NAMES "@@ -1 +1 @@\n--- a/y\n+++ b/y\n", "-x.c 1+1;+x.c 1+1;" },
	{ "stripped context", NAMES "@@ -1,2 +1,2 @@\n\n-a\n+b\n", "-x.c 2+1;+x.c 2+1;" },
	{ "no final newline", NAMES "@@ -1 +1 @@\n-a\n\\ No newline\n+b", "-x.c 1+1;+x.c 1+1;" },
	{ "mail", "Subject: x\n---\n x.c | 2\n" NAMES ONE_LINE "-- \n2.39\n",
	  "-x.c 1+1;+x.c 1+1;" },
	{ "mode only", "diff --git a/x b/x\nold mode 100644\nnew mode 100755\n", "?x;" },
	{ "git's header", "diff --git a/x.c b/x.c\n" NAMES ONE_LINE, "-x.c 1+1;+x.c 1+1;" },
	{ "rename alone", "diff --git a/x y b/z\nrename from x y\nrename to z\n", "?x y;?z;" },
	{ "rename with hunks",
	  "diff --git a/w.c b/x.c\nrename from w.c\nrename to x.c\n--- a/w.c\n+++ b/x.c\n" ONE_LINE,
	  "-w.c 1+1;+x.c 1+1;?w.c;" },
	{ "binary before hunks", "Binary files a/i and b/i differ\n" NAMES ONE_LINE,
	  "-x.c 1+1;+x.c 1+1;?i;" },
	{ "in one tree", "Only in new/src: n.c\n", "?new/src/n.c;" },
	{ "lone CR", "--- a/x.c\r+++ b/x.c\r@@ -1 +1 @@\r-a\r+b\r", "-x.c 1+1;+x.c 1+1;" },
	{ "empty", "", "" },
	{ "short hunk", NAMES "@@ -1,2 +1,2 @@\n a\n", "line 5: the hunk is not as long" },
	{ "long hunk", NAMES ONE_LINE "+c\n", "line 6: the hunk is longer" },
	{ "backwards", NAMES "@@ -9 +9 @@\n-a\n+b\n" ONE_LINE, "out of order" },
	{ "merge", NAMES "@@@ -1 -1 +1 @@@\n", "a merge's" },
	{ "series", NAMES ONE_LINE NAMES ONE_LINE, "a second time" },
	{ "no names", ONE_LINE, "without the names" },
	{ "coloured", "\033[1m--- a/x.c\033[m\n\033[1m+++ b/x.c\033[m\n", "not a unified diff" },
};

static void test_parse(void **state)
{
	const struct patch_case *c = *state;
	g_autoptr(GBytes) bytes = g_bytes_new(c->text, strlen(c->text));
	g_autoptr(GString) found = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	AUTO(patch) patch = patch_parse("p", bytes, &error);

	if (*c->expected && !g_str_has_suffix(c->expected, ";")) {
		assert_null(patch);
		assert_non_null(strstr(error->message, c->expected));
		return;
	}
	assert_non_null(patch);
	for (size_t side = 0; side < PATCH_SIDES; side++) {
		FOR_EACH_POINTER(const struct patch_file, file, patch->files[side]) {
			g_string_append_printf(found, "%c%s", "-+"[side], file -> path);
			FOR_EACH(const struct patch_change, change, file->changes)
				g_string_append_printf(found, " %u+%u", change->line,
						       change->length);
			g_string_append_c(found, ';');
		}
	}
	FOR_EACH_POINTER(const char, path, patch->hunkless)
		g_string_append_printf(found, "?%s;", path);
	assert_string_equal(found->str, c->expected);
}

static void test_apply(void **state G_GNUC_UNUSED)
{
	static const char diff[] = NAMES "@@ -1,0 +2 @@\n+new\n@@ -3,2 +4 @@\n c\n-d\n";
	static const char *const texts[] = { "a\nb\nc\nd\ne", "a\nnew\nb\nc\ne" };
	g_autoptr(GBytes) bytes = g_bytes_new(diff, strlen(diff));
	g_autoptr(GBytes) stranger = g_bytes_new("a\nb\nc\n", strlen("a\nb\nc\n"));
	AUTO(patch) patch = patch_parse("p", bytes, NULL);

	for (size_t side = 0; side < PATCH_SIDES; side++) {
		g_autoptr(GBytes) text = g_bytes_new(texts[side], strlen(texts[side]));
		g_autoptr(GString) other = patch_file_apply(patch->files[side]->pdata[0], text);

		assert_string_equal(other->str, texts[!side]);
		assert_null(patch_file_apply(patch->files[side]->pdata[0], stranger));
	}
}

int main(void)
{
	struct CMUnitTest tests[G_N_ELEMENTS(cases) + 1] = { [G_N_ELEMENTS(cases)] =
								     cmocka_unit_test(test_apply) };

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		tests[i] = (struct CMUnitTest){ .name = cases[i].name,
						.test_func = test_parse,
						.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/runner.h"

#include "perfdata/test_marker.h"
#include "recorder/installed.h"
#include "recorder/test_list.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENV_PROGRAM "/usr/bin/env"

/* Whether one of the arguments is a goal or a subcommand that @pattern matches. */
static bool has_word(char **command, const char *pattern)
{
	for (char **word = command + 1; *word; word++)
		if (g_regex_match_simple(pattern, *word, G_REGEX_RAW, 0))
			return true;
	return false;
}

static bool runs_tests(char **command)
{
	static const struct {
		const char *program, *word;
	} runners[] = {
		{ "^ctest3?$", NULL },
		{ "^meson(\\.py)?$", "^test$" },
		{ "^cargo$", "^(t|test|nextest)$" },
		{ "^(g?make|ninja(-build)?|cmake)$",
		  "^(\\w[\\w-]*[-_])?(re)?(check|test)[\\w-]*$" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(runners); i++)
		if (g_regex_match_simple(runners[i].program, basename(command[0]), G_REGEX_RAW, 0))
			return !runners[i].word || has_word(command, runners[i].word);
	return false;
}

/* The directory that the runner is told to work in, or else the current one. */
static char *build_directory(char **command)
{
	static const char *const options[] = { "-C", "--directory=", "--build" };
	const char *directory = ".";

	for (char **word = command + 1; *word; word++)
		for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
			if (g_str_has_prefix(*word, options[i]))
				directory = (*word)[strlen(options[i])] ? *word + strlen(options[i])
									: word[1] ?: ".";
	return realpath(directory, NULL) ?: g_get_current_dir();
}

static bool has_file(const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Asks the runner for its tests. make and ninja may stand in front of ctest or meson. */
static bool list_tests(struct test_list *list, char **command, GError **error)
{
	g_autofree char *directory = build_directory(command);
	const char *program = basename(command[0]);

	if (g_str_has_prefix(program, "ctest"))
		return test_list_ask_ctest(list, (const char *const *)command, error);
	if (has_file(directory, "CTestTestfile.cmake"))
		return test_list_ask_ctest(
			list, (const char *[]){ "ctest", "--test-dir", directory, NULL }, error);
	if (g_str_has_prefix(program, "meson") || has_file(directory, "meson-info"))
		return test_list_read_meson(list, directory, error);
	if (strcmp(program, "cargo") != 0)
		test_list_take_all_below(list, directory);
	return true;
}

/* The path by which our descendants can open @fd for as long as we run. */
static char *shared_path(int fd)
{
	return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

static char *share_table(struct test_list *list, GError **error)
{
	g_autoptr(GByteArray) table = test_list_to_table(list);
	int fd = memfd_create("ptcov-tests", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, table->data, table->len) == (ssize_t)table->len)
		return shared_path(fd);
	fail(error, ERROR_IO, "cannot pass on the list of tests: %s; add --no-name-tests",
	     g_strerror(errno));
	return NULL;
}

static char *preload_setting(GError **error)
{
	g_autofree char *library = installed_file(TEST_NAMES_LIBRARY, error);
	const char *others = g_getenv("LD_PRELOAD") ?: "";
	g_autofree char *alias = NULL;

	if (!library)
		return NULL;
	/* LD_PRELOAD has no quoting. */
	if (strpbrk(library, " :"))
		alias = shared_path(open(library, O_RDONLY | O_CLOEXEC));
	return g_strconcat("LD_PRELOAD=", others, *others ? ":" : "", alias ?: library, NULL);
}

bool runner_name_tests(struct record_request *request, const struct warning_sink *warnings,
		       GError **error)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *table = NULL, *setting = NULL, *preload = NULL;
	AUTO(test_list) list = test_list_new();
	g_autoptr(GError) unlisted = NULL;

	if (!request->program || request->pids || request->no_name_tests ||
	    !(request->name_tests || runs_tests(request->command)))
		return true;
	if (!list_tests(list, request->command, &unlisted)) {
		warning_emit(warnings, "the tests will have no names: %s", unlisted->message);
		return true;
	}
	table = share_table(list, error);
	preload = table ? preload_setting(error) : NULL;
	if (!preload)
		return false;

	/* Through env, the library stays out of perf, and the recording's command line shows it. */
	setting = g_strconcat(TEST_NAMES_VARIABLE "=", table, NULL);
	g_strv_builder_add_many(words, ENV_PROGRAM, preload, setting, NULL);
	g_strv_builder_addv(words, (const char **)request->command);
	request->command = g_strv_builder_end(words);
	g_free(request->program);
	request->program = g_strdup(ENV_PROGRAM);
	return true;
}

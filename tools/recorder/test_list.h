/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_TEST_LIST_H
#define PTCOV_RECORDER_TEST_LIST_H

#include "base/error.h"
#include "base/util.h"

/* The names and commands of a suite's tests, from the runner's own list. */
struct test_list;

struct test_list *test_list_new(void);
void test_list_free(struct test_list *list);
DEFINE_AUTO(test_list, test_list_free)

/* Adds the tests that the ctest command line @command would run. */
bool test_list_ask_ctest(struct test_list *list, const char *const *command, GError **error);

/* Adds the tests of a Meson build directory. */
bool test_list_read_meson(struct test_list *list, const char *directory, GError **error);

/* For a runner that has no list: any program below @directory is a test. */
void test_list_take_all_below(struct test_list *list, const char *directory);

/* The content of the file that test-names/table.h describes. */
GByteArray *test_list_to_table(struct test_list *list);

#endif /* PTCOV_RECORDER_TEST_LIST_H */

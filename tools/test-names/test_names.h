/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TEST_NAMES_TEST_NAMES_H
#define PTCOV_TEST_NAMES_TEST_NAMES_H

/*
 * The library that "record" preloads into a test runner. It sees each command that the runner
 * starts, and where that is a test, writes the test's name into the recording (see
 * perfdata/test_marker.h) and takes itself out of the test's environment. So the test runs as it
 * would without us, even if it is static or has a sanitizer.
 *
 * exec.c intercepts the calls, recognize.c decides what is a test, and libtest.c names the threads
 * of a Rust test program. Most of this runs between vfork and exec, so it allocates nothing.
 */

#include "perfdata/test_marker.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

/* The function that ours of the same name stands in front of. */
#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* Names what the calling thread does from now on; "" means no test. */
void mark_test(const char *name);

/* Copies the LD_PRELOAD @list without this library. @out has room for all of @list. */
void remove_own_preload(const char *list, char *out);

/* Whether this command is a test. If so, fills @name, which has TEST_NAME_MAX bytes. */
bool recognize_test(const char *path, char *const *argv, char *const *environment, char *name);

/* Whether @path ends as cargo ends the names of test programs, in a dash and a hash. */
bool is_cargo_test_program(const char *path);

#endif /* PTCOV_TEST_NAMES_TEST_NAMES_H */

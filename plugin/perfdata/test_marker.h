/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_TEST_MARKER_H
#define PTCOV_PERFDATA_TEST_MARKER_H

/*
 * How the name of a test gets into a recording. perf records no arguments, and only 15 bytes of a
 * thread's name. But it records the whole path of each executable mapping, so a thread maps a memfd
 * that is named after the test, much as a JIT compiler maps its jitdump file.
 *
 * The name then holds for that thread, across exec, and for the threads and processes that it
 * starts. An empty name ends it.
 */

#define TEST_MARKER "ptcov-test="
/* A memfd's name has at most 249 bytes, so a longer test name goes on in markers of this kind. */
#define TEST_MARKER_MORE "ptcov-test+"
#define TEST_MARKER_PART 230
#define TEST_NAME_MAX 4096

/*
 * "record" sets this variable for a test runner, in perf's command line, and preloads the library.
 */
#define TEST_NAMES_VARIABLE "PTCOV_TESTS"
#define TEST_NAMES_LIBRARY "ptcov-test-names.so"

#endif /* PTCOV_PERFDATA_TEST_MARKER_H */

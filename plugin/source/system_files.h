/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SYSTEM_FILES_H
#define PTCOV_SOURCE_SYSTEM_FILES_H

#include <stdbool.h>

/*
 * Tells the files of the system, of toolchains and of package managers from the user's own. A
 * project may call its folders anything, so a name alone never decides. A file that the evidence
 * leaves open is the user's: a stranger in a report is seen, and a missing file is not.
 */

/* @recorded is the normalised path that the compiler saw, and @located is where the file is now. */
bool is_system_source(const char *recorded, const char *located);

/* Whether the binary at @path is a toolchain's run-time library, or lies where packages go. */
bool is_system_image(const char *path);

/* Whether an image only helps to run tests: Rust's toolchain, or the library that names them. */
bool is_test_tool(const char *path);

#endif /* PTCOV_SOURCE_SYSTEM_FILES_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_CHANGES_H
#define PTCOV_SOURCE_CHANGES_H

/* Whether a source file is still the one that was compiled. */

#include "source/file_use.h"

/*
 * Returns words for what shows that @text is not what @file was, or NULL. @rows are its
 * struct file_row. @syntax is NULL for a language that is not parsed.
 */
const char *find_sign_of_change(const struct source_file *file, GBytes *text, const GArray *rows,
				const struct syntax_file *syntax);

/* Whether the text has a #line directive, which makes the compiler's line numbers its own. */
bool renumbers_lines(const struct syntax_file *syntax);

#endif /* PTCOV_SOURCE_CHANGES_H */

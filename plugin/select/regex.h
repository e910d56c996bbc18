/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_REGEX_H
#define PTCOV_SELECT_REGEX_H

#include "base/error.h"

/*
 * Appends a line with a regular expression for "ctest -R" that matches @labels and no other name.
 * If the empty label is among them, or ctest could not take so many, it matches every name.
 */
void labels_to_regex(const GPtrArray *labels, const struct warning_sink *warnings, GString *out);

#endif /* PTCOV_SELECT_REGEX_H */

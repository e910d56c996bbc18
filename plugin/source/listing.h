/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_LISTING_H
#define PTCOV_SOURCE_LISTING_H

#include "source/binary.h"

/* Appends a line of printable text to @out. */
G_GNUC_PRINTF(2, 3) void append_printable_line(GString *out, const char *format, ...);

/* Appends the machine code that @line left in @binary, copy by copy, with its counts under @label.
 */
void list_code_of_line(GString *out, const struct binary *binary, struct image_store *store,
		       const struct position *line, const char *label);

#endif /* PTCOV_SOURCE_LISTING_H */

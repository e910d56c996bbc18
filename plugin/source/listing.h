/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_LISTING_H
#define PTCOV_SOURCE_LISTING_H

#include "source/binary.h"

/* Appends the machine code of each copy of @line in @binary, with its counts under @label. */
void list_code_of_line(GString *out, const struct binary *binary, struct image_store *store,
		       const struct position *line, const char *label);

#endif /* PTCOV_SOURCE_LISTING_H */

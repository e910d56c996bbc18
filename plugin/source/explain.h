/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_EXPLAIN_H
#define PTCOV_SOURCE_EXPLAIN_H

#include "source/source.h"

struct line_question {
	const char *file; /* a path, or its last components */
	uint32_t line;
	const char *label; /* NULL for all */
};

/* Printable text that gives a verdict on the line, and the machine code behind it. */
GString *source_explain(const struct ptcov_counts *counts, struct image_store *store,
			const struct source_options *options, const struct line_question *question,
			GError **error);

#endif /* PTCOV_SOURCE_EXPLAIN_H */

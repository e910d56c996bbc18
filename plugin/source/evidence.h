/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_EVIDENCE_H
#define PTCOV_SOURCE_EVIDENCE_H

#include "source/piece.h"

/* Some code that speaks for a source position. The rules sort these, and take them by line. */
struct evidence {
	struct position position;
	uint32_t instance;
	uint32_t kind; /* the rule's own */
	struct run run;
};

struct evidence_span {
	const struct evidence *first, *end;
};

static inline GArray *evidence_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct evidence));
}

/* Leaves out what is not in scope. */
void evidence_add(GArray *all, struct evidence evidence);

/* By line, instance, kind, column and address. */
void evidence_sort(GArray *all);

/* Moves @line, at first empty, on to the next line of an instance. Fails at the end. */
bool evidence_next_line(GArray *all, struct evidence_span *line);

/* Likewise, to the next stretch of @line that has one kind and one column. */
bool evidence_next_column(struct evidence_span line, struct evidence_span *column);

#endif /* PTCOV_SOURCE_EVIDENCE_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FORMULA_H
#define PTCOV_SOURCE_FORMULA_H

#include "counts/counts.h"

/*
 * A formula turns instruction counts into one source count. It is derived from the binary alone,
 * once, and then evaluated for any run.
 *
 * Its value is that of its largest group. A group is a graph whose nodes are runs of straight
 * code. Its value is how often control entered the graph, which is the sum of the nodes less the
 * sum of the edges, plus the turns of the loops inside it. A group without edges is a plain sum.
 */
enum term_kind {
	TERM_GROUP,	/* a node that opens a group */
	TERM_NODE,	/* a further node */
	TERM_FLOW,	/* an edge into the last node: each execution of an instruction */
	TERM_TAKEN,	/* likewise, but each time that it jumped */
	TERM_NOT_TAKEN, /* likewise, but each time that it did not */
};

#define TERM_NO_ORIGIN UINT32_MAX

struct term {
	uint64_t address;
	union {
		uint32_t size;	 /* of a node */
		uint32_t origin; /* of an edge: its node's place in the group, or TERM_NO_ORIGIN */
	};
	enum term_kind kind;
};

static inline bool term_is_node(const struct term *term)
{
	return term->kind <= TERM_NODE;
}

/* Instruction counts in address order. */
struct count_span {
	const struct instruction_count *counts;
	size_t length;
};

/* The part of @span from @start up to @end. */
struct count_span count_span_between(struct count_span span, uint64_t start, uint64_t end);

/* The counts of the instruction at @address: all zero if it did not run. */
struct instruction_count count_span_at(struct count_span span, uint64_t address);

uint64_t formula_evaluate(const struct term *terms, size_t count, struct count_span span);

#endif /* PTCOV_SOURCE_FORMULA_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_EVIDENCE_H
#define PTCOV_SOURCE_EVIDENCE_H

#include "source/piece.h"

/* A line's evidence is sorted in this order, which the rules rely on. */
enum evidence_kind {
	EVIDENCE_STATEMENT, /* a marker */
	EVIDENCE_CODE,
	EVIDENCE_CALL,	      /* the entry of a copy that was inlined at this position */
	EVIDENCE_DECLARATION, /* the entry of the function that is declared there */
};

/* Some code that speaks for a source position. The rules sort these, and take them by line. */
struct evidence {
	struct position position;
	uint32_t instance;
	enum evidence_kind kind;
	struct run run;
	enum effect effect; /* of code */
	bool before_join;   /* a marker that only the path from the block before passes */
	bool is_repeated;   /* a marker that the next one repeats, as at the start of a macro */
	bool ends_arm;	    /* a marker that a shallower one follows at once */
	bool starts_arm;    /* a marker that follows a shallower one at once */
	uint32_t callee;    /* of a call: the line that declares its function */
	uint32_t entered;   /* the instance, for the last two kinds */
};

struct evidence_span {
	const struct evidence *first, *end;
};

static inline GArray *evidence_new(void)
{
	return g_array_new(FALSE, FALSE, sizeof(struct evidence));
}

static inline uint32_t evidence_instruction(const struct body *body,
					    const struct evidence *evidence)
{
	return evidence->kind >= EVIDENCE_CALL
		       ? body_start(body, body_instance(body, evidence->entered), 0)
		       : evidence->run.first;
}

/* Leaves out what is not in scope. */
void evidence_add(GArray *all, struct evidence evidence);

/* In statements.c: the markers, all as instance 0. */
void evidence_add_statements(GArray *all, const struct body *body);

/* In drift.c: whether a marker of @line, the next after @before, may lie on another line's path. */
bool evidence_is_adrift(const struct body *body, struct evidence_span line,
			struct evidence_span before);

/* What is left of @line without its markers, if they are astray in a template; else all of it. */
struct evidence_span evidence_drop_stray_markers(const struct body *body,
						 struct evidence_span line);

/* Notes which blocks have code of @line, and which instances a call. */
void evidence_note_code(const struct body *body, struct evidence_span line);

/* Whether the block of @evidence was noted for @line. */
static inline bool evidence_is_beside(const struct body *body, const struct evidence *evidence,
				      struct evidence_span line)
{
	return body_block_of(body, evidence->run.first)->has_code_of == line.first;
}

/* Adds a group for each column of @line that has markers. */
void evidence_count_statements(struct piece_builder *builder, struct evidence_span line);

/* In loops.c: adds groups for the tests of the loop that @line heads, if any. */
void evidence_count_loop(struct piece_builder *builder, struct evidence_span line);

/* In opening.c: whether each call of the out-of-line function must get to @line. */
bool evidence_opens_function(const struct body *body, struct evidence_span line);

/* As in gcov, the line that names a function runs when the function does. */
void evidence_add_declarations(GArray *all, const struct body *body);

/* Adds a group for each column and callee of the evidence in @line that is an instance's entry. */
void evidence_count_entries(struct piece_builder *builder, struct evidence_span line);

/* By line, instance, kind, column, callee and address. */
void evidence_sort(GArray *all);

/* Moves @line, at first empty, on to the next line of an instance. Fails at the end. */
bool evidence_next_line(GArray *all, struct evidence_span *line);

/* Likewise, to the next stretch of @line that has one kind, column and callee. */
bool evidence_next_column(struct evidence_span line, struct evidence_span *column);

#endif /* PTCOV_SOURCE_EVIDENCE_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_SUBPROGRAM_H
#define PTCOV_DWARF_SUBPROGRAM_H

/*
 * This folder reads debug information. In goes an image's DWARF, one compilation unit at a time
 * (unit.h). Out comes a struct subprogram for each function that has machine code: where that
 * code lies, which functions were inlined into it, and its rows of the line table. The caller owns
 * the subprograms; the source files that they point to belong to a struct source_files.
 */

#include "base/array.h"
#include "dwarf/source_files.h"

#define NO_INDEX UINT32_MAX

enum producer {
	PRODUCER_GCC,
	PRODUCER_CLANG,
	PRODUCER_ASSEMBLER,
	PRODUCER_OTHER,
};

/* A function of the source. */
struct declaration {
	const char *name;	/* the linkage name if there is one; may be NULL */
	const char *plain_name; /* as the source spells it, with template arguments; never NULL */
	struct position position;
	bool has_linkage_name;
	bool is_artificial; /* the compiler made it up, though it may hold the user's statements */
	bool is_implicit;   /* it holds none: an implicit member, a static initialiser, a wrapper */
};

/* The out-of-line function, which is instance 0, or a function that was inlined into it. */
struct instance {
	struct declaration declaration;
	struct position call;
	uint64_t entry_address;
	uint32_t parent;
	bool is_call; /* otherwise the rest of a function that was split, or resumed */
};

struct instance_range {
	uint64_t start, end;
	uint32_t instance;
};

struct code_row {
	uint64_t address;
	struct position position;
	uint32_t instance; /* the innermost at this address */
	bool is_statement;
};

/* The machine code of one out-of-line function, with all its parts. */
struct subprogram {
	uint64_t entry;
	uint64_t start, end; /* these span all its parts */
	uint32_t unit;	     /* its place in the debug information */
	struct position declared;
	const char *name;   /* as declared; never NULL */
	const char *symbol; /* if that is mangled and the name is not; else NULL */

	enum producer producer;
	bool is_c; /* its unit's language is C */
	bool is_optimized;
	bool has_statement_marks; /* a row shows where each statement begins, as gcc's do */
	bool is_folded;		  /* its code also stands for a function with other source */
	bool is_wrapper;	  /* see wrappers.h */
	bool has_twin;		  /* gcc folded it, so even its inlined copies may be another's */
	bool lacks_instances;	  /* only a missing .dwo file tells what was inlined where */
	bool is_only_caller;	  /* none of its code is reported, but its calls matter */

	/* These are NULL if none of its code is in scope. */
	GArray *instances; /* struct instance; parents come first */
	GArray *ranges;	   /* struct instance_range; inner instances come later */
	GArray *rows;	   /* struct code_row, by address */
};

/* Frees the three arrays. */
void subprogram_clear(void *pointer);

static inline struct instance *subprogram_instance(const struct subprogram *subprogram,
						   uint32_t index)
{
	return &g_array_index(subprogram->instances, struct instance, index);
}

/* Whether @instance is @outer or was inlined into it. */
static inline bool instance_is_within(const struct subprogram *subprogram, uint32_t instance,
				      uint32_t outer)
{
	while (instance > outer)
		instance = subprogram_instance(subprogram, instance)->parent;
	return instance == outer;
}

/* Whether passing its entry is a call of a function that the user wrote, and that is in scope. */
static inline bool instance_is_reported(const struct instance *instance)
{
	return instance->is_call && instance->declaration.name &&
	       !instance->declaration.is_artificial &&
	       position_in_scope(&instance->declaration.position);
}

struct unit_lines;

/*
 * Fills in the rows, and the extent, from the instances and their ranges. If nothing turns out to
 * be in scope, it frees the arrays instead.
 */
void subprogram_read_rows(struct subprogram *subprogram, struct unit_lines *lines);

#endif /* PTCOV_DWARF_SUBPROGRAM_H */

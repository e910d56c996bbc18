/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_EVIDENCE_H
#define PTCOV_SOURCE_EVIDENCE_H

/*
 * What a binary's instructions say about the source. It is gathered once; inference.c then reads
 * it with the counts of any label. Code that ran under no label needs none, as all of it is 0.
 */

#include "source/functions.h"
#include "source/machine_flow.h"

/* Which compiler's habits decide how far each kind of evidence is trusted. */
enum code_style {
	STYLE_UNOPTIMIZED,
	STYLE_MARKED, /* optimised by gcc, which marks where statements begin */
	STYLE_GCC,    /* the same without marks, as g++ 12 leaves templates */
	STYLE_LLVM,   /* optimised by LLVM, or by an unknown compiler */
	STYLES
};

/*
 * One flow through a function's graph that is solved as a whole. Usually that is one instance. But
 * gcc's marks belong to no instance, so there all the instances in a binary are summed into one.
 */
struct function_copy {
	const struct source_function *function;
	/* An inlined copy is solved with its caller, as a detour on the edge that calls it. */
	uint32_t caller, call_edge;
	uint32_t root;	     /* the outermost caller, or itself */
	uint32_t record;     /* the function whose entries it counts, or NO_INDEX */
	bool has_many_names; /* it is a sum of several functions, which so count their own */
	enum code_style style;
};

enum evidence_kind {
	EVIDENCE_PRESENCE, /* the copy has code in this subprogram */
	EVIDENCE_HIDDEN,   /* likewise, but the code was folded or not traced, and shows nothing */
	EVIDENCE_ENTRY,
	EVIDENCE_MARK,
	EVIDENCE_CALL,
	EVIDENCE_INLINED_CALL,
	EVIDENCE_STORE,
	EVIDENCE_COMPUTATION, /* any other instruction */
	EVIDENCE_MACRO,	      /* an instruction somewhere in a macro that makes choices */
	EVIDENCE_MACRO_LOOP,
	EVIDENCE_JUMP,	     /* of a condition, which takes the place of the edge */
	EVIDENCE_MERGED_ARM, /* a way to several arms; its case takes the place of the edge */
	/* A call that did not return, or returned twice. In a macro, its group is the statement. */
	EVIDENCE_NO_RETURN,
	EVIDENCE_MAY_LEAVE, /* a jump in a macro whose definition was not found */
	EVIDENCE_KINDS
};

/* How a site's count is read. */
enum site_flag {
	SITE_MAY_REPEAT = 1 << 0, /* it may be another part of one execution, and no copy */
	SITE_AT_JOIN = 1 << 1,	  /* a mark that may be only for the path that falls through */
	SITE_LOOPS_BACK = 1 << 2, /* a jump to an entry, which is so not entered anew */
	SITE_IS_LOOSE = 1 << 3,	  /* it may run less often than its statement, or in vain */
	/* These give the sense of a jump, as where it leads shows, and as its mnemonic suggests. */
	SITE_TAKEN_IS_TRUE = 1 << 4,
	SITE_TAKEN_IS_FALSE = 1 << 5,
	SITE_TAKEN_SEEMS_TRUE = 1 << 6,
	SITE_TAKEN_SEEMS_FALSE = 1 << 7,
	SITE_IS_SHARED = 1 << 8, /* other statements may run it too */
	/* These count only one way out of a conditional jump, or into a jump table's target. */
	SITE_IF_TAKEN = 1 << 9,
	SITE_IF_NOT_TAKEN = 1 << 10,
	SITE_IF_SWITCHED_TO = 1 << 11,
	/* A jump in a dispatch counts one outcome of its condition, and not both. */
	SITE_ONLY_TRUE = 1 << 12,
	SITE_ONLY_FALSE = 1 << 13,
	SITE_STEERS_NO_LOOP = 1 << 14, /* a jump that neither begins nor ends a turn of one */
};

/* One instruction, as evidence for one edge. */
struct site {
	uint32_t root, copy;
	uint32_t edge;
	/* Sites of one group are copies of each other, and add up. Of groups the largest counts. */
	uint32_t group;
	uint32_t code, instruction;
	uint8_t kind;	/* enum evidence_kind */
	uint16_t flags; /* enum site_flag */
};

/* A function as the report lists it. */
struct function_record {
	const struct source_function *function; /* NULL if its text was not found */
	struct position position;
	uint32_t end_line;
	const char *name;
	const char *symbol; /* the mangled name, if DWARF has none and a symbol does */
	bool has_linkage_name;
	bool from_line_table;
};

/* A line, or a function's entries, whose count is read off instructions without any inference. */
struct direct_count {
	struct position position; /* of the line; its column is not used */
	uint32_t record;	  /* or NO_INDEX for a line */
	/*
	 * Its edge is the instance. Of a line that ran under no label, the code is NO_INDEX. Of
	 * entries, the copy is the one that counts them better if it can, or NO_INDEX.
	 */
	struct site site;
};

struct evidence {
	GArray *code;	 /* struct machine_code */
	GArray *copies;	 /* struct function_copy */
	GArray *sites;	 /* struct site, in the order of its members, but by kind before group */
	GArray *records; /* struct function_record */
	GArray *direct;	 /* struct direct_count, by file, line, record, code and instance */
};

void evidence_init(struct evidence *evidence);
void evidence_clear(struct evidence *evidence);

/* What evidence is gathered from. */
struct evidence_inputs {
	GArray *subprograms; /* struct subprogram, by entry */
	const struct linked_functions *functions;
	const struct image_code *image_code;
	struct count_span counts; /* of all labels */
	GArray *watched;	  /* struct address_range; NULL if there was no address filter */
};

/* Returns a subprogram that was folded with another function, if one in scope was; or NULL. */
const struct subprogram *evidence_gather(struct evidence *evidence,
					 const struct evidence_inputs *inputs);

/* Whether the address filters @watched, which may be NULL, let all of some code through. */
bool ranges_watch(GArray *watched, struct address_range code);

#endif /* PTCOV_SOURCE_EVIDENCE_H */

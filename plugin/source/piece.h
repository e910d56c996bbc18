/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_PIECE_H
#define PTCOV_SOURCE_PIECE_H

#include "source/focus.h"
#include "source/formula.h"

enum probe_kind {
	PROBE_LINE,
	PROBE_FUNCTION,
	PROBE_BRANCH
};

/* Why a probe's count must not be shown. Unless it is a duplicate, its place is left blank. */
enum doubt {
	DOUBT_NONE,
	DOUBT_DUPLICATE, /* another probe describes the same code, and counts in its stead */
	DOUBT_MOVED,	 /* what is left of the line does not show whether it ran */
	DOUBT_FOLDED,	 /* the code also stands for another function */
	DOUBT_UNLISTED,	 /* the code may have copies that only a missing .dwo file lists */
	DOUBT_UNWATCHED, /* an address filter hid some of the code */
};

/* What one copy of some code adds to a line, a function or a branch. */
struct probe {
	struct position position; /* only branches have a column */
	union {
		bool opens_function; /* each call of the piece's function gets to this line */
		struct {
			const char *name;
			uint32_t end_line;
			bool has_linkage_name;
			bool is_out_of_line;
		} function;
		struct {
			uint32_t ordinal;
			bool source_sense;
			bool true_if_taken;
		} branch;
	};
	uint32_t first_term, term_count; /* a branch has one node: its instruction */
	uint32_t slot;			 /* where it is added up, or NO_INDEX */
	uint8_t kind;			 /* enum probe_kind */
	uint8_t doubt;			 /* enum doubt */
};

/* All that is kept of a struct body. */
struct piece {
	uint64_t entry;
	uint64_t start, end; /* these span all its parts */
	uint32_t unit;	     /* its place in the debug information */
	struct position declared;
	const char *name;   /* as declared */
	const char *symbol; /* if that is mangled and the name is not; else NULL */
	bool is_folded;
	bool is_optimized;
	struct probe *probes;
	uint32_t probe_count;
	struct term *terms;
	GArray *sightings; /* struct sighting, for the line that is being explained; or NULL */
};

void piece_clear(void *pointer);

static inline const struct term *probe_terms(const struct piece *piece, const struct probe *probe)
{
	return piece->terms ? piece->terms + probe->first_term : NULL;
}

/* In doubt.c: for the @pieces of a unit whose .dwo file is missing. */
void pieces_doubt_copies(struct piece *pieces, size_t count);

/* Instructions from @first to @last, within one block. */
struct run {
	uint32_t first, last;
};

/* Gathers the probes of one body at a time. */
struct piece_builder {
	struct body body;
	GArray *probes;
	GArray *terms;
	GStringChunk *names; /* borrowed; outlives the pieces */
	bool group_is_open;
};

void builder_init(struct piece_builder *builder, GStringChunk *names);
void builder_clear(struct piece_builder *builder);

/* Moves the probes into @piece. */
void builder_finish(struct piece_builder *builder, struct piece *piece);

/* The terms that follow are this probe's. The pointer is good until the next call. */
struct probe *builder_add_probe(struct piece_builder *builder, enum probe_kind kind,
				struct position position);

/* Makes the next node open a new group. */
void builder_end_group(struct piece_builder *builder);
void builder_add_node(struct piece_builder *builder, struct run run);
/* An edge into the last node. */
void builder_add_edge(struct piece_builder *builder, const struct edge *edge, uint32_t origin);

/*
 * Adds a whole group: @runs, which are sorted and each in a block of its own, and the edges among
 * those blocks. In optimised code, only the edges into runs that start their block.
 */
void builder_add_graph(struct piece_builder *builder, const struct run *runs, size_t count);

/* Adds to the group how often the instance @index was entered. */
void builder_add_entries(struct piece_builder *builder, uint32_t index);

/* In loops.c: if the instruction @index jumps back to later lines, adds a group for that loop. */
void builder_add_turns(struct piece_builder *builder, uint32_t index);

/* The rules, each in a file of its own. They add the probes of builder->body. */
void rule_entries(struct piece_builder *builder);
void rule_optimized(struct piece_builder *builder);
void rule_functions(struct piece_builder *builder);
void rule_branches(struct piece_builder *builder);

#endif /* PTCOV_SOURCE_PIECE_H */

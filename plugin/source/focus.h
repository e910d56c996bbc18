/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FOCUS_H
#define PTCOV_SOURCE_FOCUS_H

#include "cfg/body.h"

/* The line that is being explained. Detail is kept for it alone. */
struct focus {
	const char *tail;     /* the last components of its file's path */
	const char *resolved; /* or the whole path; may be NULL */
	uint32_t line;
	/* Demangles. It is passed in so that the library needs no demangler. */
	char *(*spell)(const char *linkage_name);
};

enum sighting_kind {
	SIGHTING_STATEMENT, /* the compiler marked the start of a statement here */
	SIGHTING_ENTRY,	    /* the function that the line declares starts here */
	SIGHTING_CALL,	    /* a call on the line was inlined, and starts here */
	SIGHTING_INSTRUCTION,
};

/* One place in the machine code that the line left. */
struct sighting {
	uint64_t address;
	struct position position;
	enum sighting_kind kind;
	uint32_t instance;
	bool is_generated;
	const char *copy;   /* which copy of which function this is */
	const char *callee; /* of SIGHTING_CALL */
};

bool focus_has_file(const struct focus *focus, const struct source_file *file);
bool focus_has(const struct focus *focus, const struct position *position);

/* A new array of struct sighting by instance and address, or NULL. Its texts go into @texts. */
GArray *focus_sightings(const struct focus *focus, const struct body *body, GStringChunk *texts);

#endif /* PTCOV_SOURCE_FOCUS_H */

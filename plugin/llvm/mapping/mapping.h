/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_MAPPING_H
#define PTCOV_LLVM_MAPPING_MAPPING_H

#include "base/input.h"
#include "base/util.h"
#include "llvm/mapping/format.h"
#include "llvm/profile/names.h"

/*
 * LLVM's coverage mapping, which says what counters stand for what source text. This header reads
 * the mapping of an instrumented binary, evaluate.h gives its regions their counts from a profile,
 * and segments.h turns regions into line counts. sidecar.h writes a mapping for traced coverage.
 */
struct mapping {
	unsigned int version; /* the newest among its translation units */
	size_t size;	      /* of the function records, in bytes */
	GPtrArray *functions; /* struct mapping_function, one for each name */
	GHashTable *names;
	GHashTable *units;
};

struct mapping_function {
	const struct profile_name *name;
	uint64_t hash;
	const GPtrArray *paths; /* of its translation unit */
	struct input encoded;
	bool is_placeholder; /* for a function that no translation unit uses */
};

/* The result borrows the bytes of @file. */
struct mapping *mapping_read(const struct input *file, GBytes *bytes);
void mapping_free(struct mapping *mapping);
DEFINE_AUTO(mapping, mapping_free)

/* A line and a column in one number, which sorts as they do. */
#define POSITION(line, column) ((uint64_t)(line) << 32 | (column))
#define POSITION_LINE(position) ((uint32_t)((position) >> 32))
#define POSITION_COLUMN(position) ((uint32_t)(position))

/*
 * A function's regions lie in views: its body, and one for each use of a macro, which lies in the
 * macro's definition.
 */
struct region {
	enum region_kind kind;
	uint32_t view;
	uint32_t expanded;		 /* the view that an expansion region stands for */
	uint64_t start, end;		 /* positions; the end is exclusive */
	uint64_t counter, false_counter; /* as encoded */
};

struct expression {
	uint64_t left, right; /* encoded counters */
};

struct function_body {
	GPtrArray *paths;    /* by view; borrowed */
	GArray *expressions; /* struct expression */
	GArray *regions;     /* struct region, by view; MC/DC conditions are plain branches */
};

struct function_body *function_body_read(const struct mapping_function *function);
void function_body_free(struct function_body *body);
DEFINE_AUTO(function_body, function_body_free)

#endif /* PTCOV_LLVM_MAPPING_MAPPING_H */

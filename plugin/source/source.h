/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SOURCE_H
#define PTCOV_SOURCE_SOURCE_H

/*
 * This folder turns instruction counts into source coverage. In go the counts and the images; out
 * comes a struct ptcov_coverage for any label, which the caller owns.
 *
 * For each binary, functions.c finds and parses the text of the functions that DWARF lists.
 * evidence.c and the gather_*.c files then tie instructions to the edges of those flow graphs. For
 * each label, observations.c weighs that evidence, inference.c fits a flow to it, and
 * evaluation.c turns the edges' counts into lines, regions and branches. Code without usable source
 * gets the one rule in gather_line_table.c.
 */

#include "counts/counts.h"
#include "coverage/coverage.h"
#include "image/store.h"

/* Which code a report is about. Each list ends with NULL and may itself be NULL. */
struct source_scope {
	char **include;	  /* patterns for source paths and images */
	char **exclude;	  /* likewise */
	char **path_maps; /* OLD=NEW */
	char **objects;	  /* binaries to add at zero */
};

struct source_options {
	struct source_scope scope;
	unsigned int jobs; /* 0 for one per CPU */
	const struct warning_sink *warnings;
	/* If set, only these files are reported, which is quicker. It is called from many threads.
	 */
	bool (*wants_file)(const char *path, const void *context);
	const void *wants_file_context;
};

/* The debug information of the images in scope, read once and evaluated for any label. */
struct source_map;

/*
 * Borrows @counts, @store and @options. Fails, naming the binaries and the remedy, if nothing in
 * scope can be mapped; but with wants_file an empty map is no failure.
 */
struct source_map *source_map_new(const struct ptcov_counts *counts, struct image_store *store,
				  const struct source_options *options, GError **error);
void source_map_free(struct source_map *map);
DEFINE_AUTO(source_map, source_map_free)

/* The settled coverage of @label or, if NULL, of all labels. Imported counts are included. */
struct ptcov_coverage *source_map_coverage(struct source_map *map, const char *label);

/* The part of a map that some lines need, for asking many labels about them. */
struct source_query;

/* Borrows @map. Its coverages hold the functions of the file @path that touch these lines. */
struct source_query *source_query_new(struct source_map *map, const char *path, uint32_t first_line,
				      uint32_t last_line);
void source_query_free(struct source_query *query);
DEFINE_AUTO(source_query, source_query_free)

/* As source_map_coverage(), at a cost that grows with those functions and not with the program. */
struct ptcov_coverage *source_query_coverage(struct source_query *query, const char *label);

/* Fills in @completeness, which is empty, for the coverages of @map. */
void source_map_check(const struct source_map *map, struct completeness *completeness);

/* Whether the file at the absolute @path is in scope, and no binary in scope has code from it. */
bool source_map_lacks_file(const struct source_map *map, const char *path);

#endif /* PTCOV_SOURCE_SOURCE_H */

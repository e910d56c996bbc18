/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SOURCE_H
#define PTCOV_SOURCE_SOURCE_H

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
};

/* The debug information of the images in scope, read once and evaluated for any label. */
struct source_map;

/*
 * Borrows @counts, @store and @options. Fails, naming the binaries and the remedy, if nothing in
 * scope can be mapped.
 */
struct source_map *source_map_new(const struct ptcov_counts *counts, struct image_store *store,
				  const struct source_options *options, GError **error);
void source_map_free(struct source_map *map);
DEFINE_AUTO(source_map, source_map_free)

/* The settled coverage of @label or, if NULL, of all labels. Imported counts are included. */
struct ptcov_coverage *source_map_coverage(struct source_map *map, const char *label);

/* Fills in @completeness, which is empty, for the coverages of @map. */
void source_map_check(const struct source_map *map, struct completeness *completeness);

/* Whether the file at the absolute @path is in scope, and no binary in scope has code from it. */
bool source_map_lacks_file(const struct source_map *map, const char *path);

#endif /* PTCOV_SOURCE_SOURCE_H */

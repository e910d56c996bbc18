/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_MAP_H
#define PTCOV_SOURCE_MAP_H

#include "source/binary.h"

struct source_map {
	const struct ptcov_counts *counts;
	struct mapping_context context;
	struct scope *scope;
	GPtrArray *objects;	    /* struct image, from --object */
	GPtrArray *binaries;	    /* struct binary: those in scope */
	struct source_query *whole; /* of all lines */
	/* All that was imported and is in scope, at zero. */
	struct ptcov_coverage *imported_keys;
	struct ptcov_coverage *unmatched_lines; /* as in unmatched_lines.h, or NULL */
};

/* As source_map_new(), but an empty map is no failure. */
struct source_map *source_map_read(const struct ptcov_counts *counts, struct image_store *store,
				   const struct source_options *options,
				   enum mapping_purpose purpose, GError **error);

/* Whether no function or line is both in scope and watched. */
bool source_map_is_empty(const struct source_map *map);

/* In evaluation.c: a new settled coverage of what the binaries ran, without any imported counts. */
struct ptcov_coverage *source_query_traced(struct source_query *query, const char *label);

/* In imported.c: a new settled coverage of the part of @imported that is in scope. */
struct ptcov_coverage *imported_in_scope(const struct ptcov_coverage *imported,
					 struct source_files *sources, bool with_counts);

/* In advice.c: warns, once each, of what a reader of the report should know. */
void source_map_read_texts(struct source_map *map);
void source_map_advise(const struct source_map *map);
/* Says why @map is empty, and returns false. */
bool source_map_fail_empty(const struct source_map *map, GError **error);

#endif /* PTCOV_SOURCE_MAP_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_MAP_H
#define PTCOV_SOURCE_MAP_H

#include "source/slots.h"

struct source_map {
	const struct ptcov_counts *counts;
	struct mapping_context context;
	struct scope *scope;
	GPtrArray *objects;  /* struct image, from --object */
	GPtrArray *binaries; /* struct binary: those in scope */
	struct slots slots;
	/* All that was imported and is in scope, at zero. */
	struct ptcov_coverage *imported_keys;
	struct ptcov_coverage *one_sided; /* as in one_sided.h, or NULL */
};

/* As source_map_new(), but an empty map is no failure, and @focus, if any, is watched for. */
struct source_map *source_map_read(const struct ptcov_counts *counts, struct image_store *store,
				   const struct source_options *options, const struct focus *focus,
				   GError **error);

static inline bool source_map_is_empty(const struct source_map *map)
{
	return !map->slots.keys->len && !map->imported_keys->files->len;
}

static inline struct count_span count_span_of(const GArray *instructions)
{
	return (struct count_span){ (struct instruction_count *)instructions->data,
				    instructions->len };
}

/* In imported.c: a new settled coverage of the part of @imported that is in scope. */
struct ptcov_coverage *imported_in_scope(const struct ptcov_coverage *imported,
					 struct source_files *sources, bool with_counts);

/* In advice.c: warns, once each, of what a reader of the report should know. */
void source_map_read_texts(struct source_map *map);
void source_map_advise(const struct source_map *map);
/* Says why @map is empty, and returns false. */
bool source_map_fail_empty(const struct source_map *map, GError **error);

#endif /* PTCOV_SOURCE_MAP_H */

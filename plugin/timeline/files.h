/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_TIMELINE_FILES_H
#define PTCOV_TIMELINE_FILES_H

#include "perfdata/sideband.h"
#include "timeline/timeline.h"

/* The distinct files that a recording maps. */
struct file_table {
	GPtrArray *files;  /* struct mapped_file, in the order of their first mapping */
	GHashTable *index; /* the latest for each path and build id */
};

void file_table_init(struct file_table *table);
void file_table_clear(struct file_table *table);
struct mapped_file *file_table_add(struct file_table *table, const struct map_record *map);

#endif /* PTCOV_TIMELINE_FILES_H */

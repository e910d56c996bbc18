/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_IMAGE_CATALOG_H
#define PTCOV_IMAGE_CATALOG_H

#include "image/image.h"

/* An index by id of the ELF files under some paths. It is made at first use, from any thread. */
struct catalog;

/* Borrows @roots, which ends with NULL or is NULL, and @warnings. */
struct catalog *catalog_new(char *const *roots, const struct warning_sink *warnings);
void catalog_free(struct catalog *catalog);

/* Adds one more file. No other thread may be using @catalog. */
void catalog_add(struct catalog *catalog, const char *path);

/* Appends copies of the paths of the files with @id to @paths, in a fixed order. */
void catalog_find(struct catalog *catalog, const struct image_id *id, GPtrArray *paths);

#endif /* PTCOV_IMAGE_CATALOG_H */

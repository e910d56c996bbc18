/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SCOPE_H
#define PTCOV_SOURCE_SCOPE_H

#include "dwarf/source_files.h"
#include "source/source.h"
#include "source/system_files.h"

/* Decides which images and source files a report is about, and where the sources are now. */
struct scope;

struct scope *scope_new(const struct source_scope *options, GError **error);
void scope_free(struct scope *scope);

/*
 * A pattern is about images if it matches one and no source file. Show the scope every image, and
 * then, if that returned true for any, the source files, before asking it anything.
 */
bool scope_see_image(struct scope *scope, const char *path);
void scope_see_source(struct scope *scope, const char *path);

/* Whether an --include pattern is about this image. */
bool scope_names_image(const struct scope *scope, const char *path);
bool scope_has_image(const struct scope *scope, const char *path, bool by_default);
/* Whether any --include pattern is about sources. */
bool scope_includes_sources(const struct scope *scope);

/* Whether an image is in scope by default: a traced program, or a library that the user built. */
bool scope_is_users_image(const struct scope *scope, struct image_store *store,
			  const struct counts_image *traced);

/* The source_locator for a struct scope. */
enum source_standing scope_locate(const void *scope, const char *directory, const char *name,
				  char **located);

#endif /* PTCOV_SOURCE_SCOPE_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_SCOPE_H
#define PTCOV_SOURCE_SCOPE_H

#include "source/source.h"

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
bool is_system_image(const char *path);

enum source_standing {
	SOURCE_IN_SCOPE,
	SOURCE_OF_SYSTEM, /* left out by default */
	SOURCE_EXCLUDED,  /* by --exclude or --include */
};

/* @path is as the compiler saw it. Sets @located to a new string: where the file is now. */
enum source_standing scope_locate(const struct scope *scope, const char *path, char **located);

/* Removes "." and "..", without looking at the disk. A relative path stays relative. */
char *path_normalize(const char *path);

/* Whether the glob @pattern matches some whole components of @path. */
bool path_matches(const char *path, const char *pattern);

#endif /* PTCOV_SOURCE_SCOPE_H */

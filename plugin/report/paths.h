/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_PATHS_H
#define PTCOV_REPORT_PATHS_H

#include "coverage/coverage.h"

/* Finds source files by the paths that people and diffs give, which lack the build's folder. */
struct path_index;

/* Holds each struct coverage_file of @coverage, which is borrowed and may be NULL. */
struct path_index *path_index_new(const struct ptcov_coverage *coverage);
void path_index_free(struct path_index *index);
DEFINE_AUTO(path_index, path_index_free)

/* Borrows @path, which must not be in the index yet. */
void path_index_add(struct path_index *index, const char *path, void *item);

/*
 * A new array of the items that @path can mean: the one that it names from the
 * current folder, or else those that end with it.
 */
GPtrArray *path_index_find(const struct path_index *index, const char *path);

/* The length of the folder that all paths begin with, its last slash included. */
size_t paths_common_length(const struct ptcov_coverage *coverage);

/* Whether the extension of @path is that of a source file, and not of a header. */
bool path_is_compiled(const char *path);

/* Whether @path, by its name and its folders, is for people and not for a build or a test. */
bool path_is_documentation(const char *path);

/* Reads FILE:LINE[:COLUMN][:], as compilers print it. Returns the length of FILE, or 0. */
size_t place_split(const char *place, uint32_t *line);

#endif /* PTCOV_REPORT_PATHS_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_PATCH_H
#define PTCOV_REPORT_PATCH_H

#include "base/error.h"
#include "base/util.h"

#include <stdint.h>

enum patch_side {
	PATCH_OLD,
	PATCH_NEW,
	PATCH_SIDES
};

/* Lines that only one side has. With no lines, the place before @line where the other has some. */
struct patch_change {
	uint32_t line, length;
};

/* One side of a hunk: @length lines from @line on, with the context. */
struct patch_hunk {
	uint32_t line, length;
};

/* One side of one changed file. */
struct patch_file {
	char *path;			     /* without git's a/ or b/ */
	GArray *changes;		     /* struct patch_change, in order */
	GArray *digests;		     /* uint32_t, of the text of each changed line */
	GArray *hunks;			     /* struct patch_hunk */
	GPtrArray *lines;		     /* the text of the lines of all hunks */
	const struct patch_file *other_side; /* NULL for a new or deleted file */
};

/* A unified diff. */
struct patch {
	char *name;
	bool is_blank;
	GPtrArray *files[PATCH_SIDES]; /* struct patch_file; a new or deleted file has one side */
	/* The paths of files that change with no hunk: binary, empty, renamed, or in their mode. */
	GPtrArray *hunkless;
	char *text; /* holds the lines */
};

/* Takes UTF-8 or, after a byte-order mark, UTF-16, with any line ends. @name is for messages. */
struct patch *patch_parse(const char *name, GBytes *bytes, GError **error);

/* The same for a file or a pipe; "-" is standard input. */
struct patch *patch_load(const char *path, GError **error);
void patch_free(struct patch *patch);
DEFINE_AUTO(patch, patch_free)

/* Whether @line is one of the changed lines. */
bool patch_file_has_line(const struct patch_file *file, uint32_t line);

/* The first changed line that @source does not have in that place, or 0. */
uint32_t patch_file_misfit(const struct patch_file *file, GBytes *source);

/*
 * Given the @source of one side of a file that has both, returns a new string with that of the
 * other. Returns NULL if @source does not have the lines of @file's hunks in their places.
 */
GString *patch_file_apply(const struct patch_file *file, GBytes *source);

#endif /* PTCOV_REPORT_PATCH_H */

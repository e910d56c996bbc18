/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_SOURCES_H
#define PTCOV_SELECT_SOURCES_H

#include "report/paths.h"
#include "select/entities.h"
#include "select/program.h"

/*
 * The source files that may have gone into the binaries. The debug information omits a header that
 * holds only macros, and a file that was optimised away, so the project's folders are searched too.
 */

struct source {
	char *path;
	const struct program_file *built; /* NULL if no binary names it */
	GBytes *text;	     /* if set before sources_read(), used instead of the disk */
	GPtrArray *entities; /* NULL if it was not read */
	bool is_wanted;	     /* it has been queued for reading */
};

struct sources {
	const struct program *program;
	GPtrArray *all; /* struct source */
	GHashTable *by_path;
	GHashTable *by_base_name; /* to an array of those that no #include has named yet */
	struct path_index *built, *unbuilt;
	bool is_too_large; /* the search or the reading was given up */

	/* These are filled in by sources_read(). */
	struct name_index *names;
	GHashTable *copies_by_entity; /* a function's entity to an array of struct copy pointers */
	GHashTable *copies_by_name;   /* the same by struct name, for copies that fit no entity */
	GHashTable *called_by_templates; /* the names that the system's templates call */
};

struct sources *sources_find(const struct program *program);
void sources_free(struct sources *sources);
DEFINE_AUTO(sources, sources_free)

/* A new array of the struct source that a patch's @path can mean. */
GPtrArray *sources_match(const struct sources *sources, const char *path);

void sources_read(struct sources *sources);

/* Whether only its own compilation unit sees the file, unless another includes it. */
bool source_is_compiled(const struct source *source);
enum language source_language(const struct source *source);

#endif /* PTCOV_SELECT_SOURCES_H */

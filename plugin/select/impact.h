/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_IMPACT_H
#define PTCOV_SELECT_IMPACT_H

#include "select/sources.h"

/*
 * Follows a change from the entities that it touches to the machine code that a test must have run
 * if the change can affect it. The result is in the is_affected members of the program, and here.
 */
struct impact {
	struct sources *sources;
	const struct warning_sink *warnings;
	bool affects_everything;
	bool affects_imported; /* every imported label */
	GPtrArray *functions;  /* struct entity: the functions that mean something else now */

	/* struct entity: the functions, macros and prototypes whose users are still to be found. */
	GQueue pending;
	bool has_changed_names;
	GHashTable *seen; /* the functions, and the names of their files, that have been followed */
	GHashTable *queued;    /* the entities that have been in @pending */
	GHashTable *explained; /* the struct source for which a wide selection has been explained */
	struct inlining *inlining;
};

struct impact *impact_new(struct sources *sources, const struct warning_sink *warnings);
void impact_free(struct impact *impact);
DEFINE_AUTO(impact, impact_free)

/* Affects every label, and says so once. The format gives the reason, as "FILE: cause". */
void impact_everything(struct impact *impact, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Affects the binaries that may hold @source, and says that this is because of @cause at @line. */
void impact_file(struct impact *impact, const struct source *source, uint32_t line,
		 const char *cause);

/* The text of @function, as it was built, changes. */
void impact_function(struct impact *impact, struct entity *function);

/* Whatever mentions the function or macro that @entity declares may now mean something else. */
void impact_name(struct impact *impact, struct entity *entity);

/* Follows everything that was passed in to its end. */
void impact_finish(struct impact *impact);

#endif /* PTCOV_SELECT_IMPACT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_BINARY_H
#define PTCOV_SOURCE_BINARY_H

#include "source/piece.h"
#include "source/scope.h"

/* What all the binaries of a report are read with. */
struct mapping_context {
	struct image_store *store;
	struct source_files *sources;
	const struct source_options *options;
	const struct focus *focus; /* or NULL */
};

/* One image and the probes in it. */
struct binary {
	const char *path;		   /* as recorded */
	const struct image *image;	   /* NULL if it was not found */
	const struct counts_image *traced; /* NULL if it never ran */
	char *problem;			   /* why it has no lines: "FILE: cause; remedy" */
	bool lacks_units;		   /* the debug information of some is damaged or missing */
	GArray *pieces;			   /* struct piece, by entry */
	GArray *lineless; /* struct image_symbol: the user's functions that no unit describes */
	GPtrArray *names; /* GStringChunk */
};

/* Takes @problem, which is NULL if there is an @image. */
struct binary *binary_new(const char *path, const struct image *image,
			  const struct counts_image *traced, char *problem);
void binary_free(struct binary *binary);

/* Returns NULL, and sets no error, if the image was not found. */
struct image_debug *binary_open_debug(const struct binary *binary, struct image_store *store,
				      GError **error);

/* A new store for names that live as long as @binary. */
GStringChunk *binary_add_names(struct binary *binary);

/* A new array of struct instruction_count: what @binary ran under @label. */
GArray *binary_instructions(const struct binary *binary, const char *label);

/* Shows @scope the name of each source file. */
void binary_list_sources(const struct binary *binary, struct image_store *store,
			 struct scope *scope);

/* Fills in either the pieces or the problem. */
void binary_read_lines(struct binary *binary, const struct mapping_context *context);

/* In symbols.c. */
void binary_find_lineless(struct binary *binary, GArray *symbols);

/* Without debug information: a piece for each function symbol. Fails if there is none. */
bool binary_read_symbols(struct binary *binary, const struct mapping_context *context);

/* In naming.c. */
void binaries_name_functions(GPtrArray *binaries);

/* In doubt.c: whether the address filters let all of some code through. */
bool binary_watches(const struct binary *binary, uint64_t address, uint64_t size);

/* Marks the probes whose counts would mislead. */
void binary_find_doubts(struct binary *binary, const struct warning_sink *warnings);

#endif /* PTCOV_SOURCE_BINARY_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_BINARY_H
#define PTCOV_SOURCE_BINARY_H

#include "source/evidence.h"
#include "source/scope.h"

enum mapping_purpose {
	MAP_TO_REPORT,
	MAP_TO_EXPLAIN, /* also keeps the subprograms' rows and instances */
	MAP_TO_SELECT,	/* keeps those, and reads no source text */
};

/* What all the binaries of a report are read with. */
struct mapping_context {
	struct image_store *store;
	struct source_files *sources;
	const struct source_options *options;
	struct source_texts *texts;
	struct linked_functions *functions;
	enum mapping_purpose purpose;
};

/* Whether @file is to be reported. */
static inline bool mapping_wants(const struct mapping_context *context,
				 const struct source_file *file)
{
	const struct source_options *options = context->options;

	return file->standing == SOURCE_IN_SCOPE &&
	       (!options->wants_file ||
		options->wants_file(file->path, options->wants_file_context));
}

/* One image, and what its code says of the source. */
struct binary {
	const char *path;		   /* as recorded */
	const struct image *image;	   /* NULL if it was not found */
	const struct counts_image *traced; /* NULL if it never ran */
	char *problem;			   /* why it has no lines: "FILE: cause; remedy" */
	bool lacks_units;		   /* the debug information of some is damaged or missing */
	GArray *subprograms;		   /* struct subprogram, by entry */
	struct evidence evidence;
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

/* Fills in either the subprograms and the evidence, or the problem. */
void binary_read_lines(struct binary *binary, const struct mapping_context *context);

/* Whether any function or line of @binary is wanted, and not excluded by a marker. */
bool binary_has_wanted_lines(const struct binary *binary, const struct mapping_context *context);

/*
 * In binary_units.c: fills in the subprograms. @symbols are struct image_symbol, and @counts are
 * those of all labels.
 */
void binary_read_units(struct binary *binary, const struct mapping_context *context,
		       struct image_debug *debug, GArray *symbols, struct count_span counts);

/* In symbols.c. */
void binary_find_lineless(struct binary *binary, GArray *symbols);

/* Without debug information: a record for each function symbol. Fails if there is none. */
bool binary_read_symbols(struct binary *binary, const struct mapping_context *context);

/* In function_names.c: gives all the copies of a function one name, so that their counts add up. */
void binaries_name_functions(GPtrArray *binaries);

/* What the address filters let through, as struct address_range; NULL if they let all through. */
static inline GArray *binary_watched(const struct binary *binary)
{
	return binary->traced ? binary->traced->watched : NULL;
}

#endif /* PTCOV_SOURCE_BINARY_H */

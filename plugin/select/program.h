/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_PROGRAM_H
#define PTCOV_SELECT_PROGRAM_H

#include "source/source.h"

/*
 * What test selection knows of the user's binaries: their out-of-line functions, which source
 * functions have a copy in each, and which source files the optimiser saw together. It calls such
 * a group a module, as LLVM does. A module is one compilation unit or, for each binary, all the
 * code that may have gone through link-time optimisation or has no debug information.
 */

struct module {
	uint32_t index;
	struct program_binary *binary;
	GPtrArray *functions; /* struct machine_function */
	bool is_optimized;
};

struct program_binary {
	const struct counts_image *traced;
	const char *problem; /* why nothing is known of its code, or NULL */
	GPtrArray *modules;
	struct module *linked; /* the module that is not one unit */
	/* A source file may be in @linked and have left no sign of that. */
	bool hides_files;
	bool is_affected; /* as a whole */
};

struct machine_function {
	struct address_range range;
	struct module *module;
	bool is_affected;
};

/* A source function in the code, inlined or not. */
struct copy {
	uint32_t line;		       /* where it is declared, or 0 */
	const char *name;	       /* the linkage name */
	struct machine_function *host; /* NULL for an imported function */
};

struct program_file {
	char *path;
	bool is_system;
	GPtrArray *modules; /* struct module: those whose line tables name it */
	GArray *copies;	    /* struct copy */
};

struct program {
	GPtrArray *binaries; /* struct program_binary */
	GPtrArray *modules;  /* struct module */
	GHashTable *files;   /* a path to its struct program_file */
	/* struct copy: code that is known by a symbol alone, or that shares its address. */
	GArray *symbols;
	GStringChunk *names;
	struct source_options options;
	struct source_map *map;
};

/* Of the scope in @options only the path maps apply, as a test may run code that reports omit. */
struct program *program_read(const struct ptcov_counts *counts, struct image_store *store,
			     const struct source_options *options, GError **error);
void program_free(struct program *program);
DEFINE_AUTO(program, program_free)

/* Where the file that imported counts call @path is now. */
const char *program_locate(const struct program *program, const char *path);

#endif /* PTCOV_SELECT_PROGRAM_H */

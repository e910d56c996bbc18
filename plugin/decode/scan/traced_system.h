/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_TRACED_SYSTEM_H
#define PTCOV_DECODE_SCAN_TRACED_SYSTEM_H

#include "decode/engine/code.h"
#include "decode/scan/labels.h"
#include "pt/trace_config.h"

#include <intel-pt.h>

/*
 * The system that was traced: its CPU, its timeline and its code. All decoding threads share one.
 */
struct traced_system {
	const struct trace_config *config;
	const struct timeline *timeline;
	struct pt_errata errata;
	bool never_defers;
	struct labeller *labeller;
	struct code_space *code;
	struct image_store *store; /* NULL for a bare trace */

	GMutex lock;
	GHashTable *files; /* struct traced_file by struct mapped_file */
	GHashTable *opened_paths;

	/* A bare trace has no recording to own these. */
	struct trace_config bare_config;
	struct timeline *bare_timeline;
	GArray *bare_files;
	const struct raw_target *raw; /* NULL for a recording */
	GPtrArray *bare_images;	      /* its code, joined */
};

/* What became of the search for a mapped file. */
struct traced_file {
	const struct mapped_file *file;
	const struct image *image;	  /* NULL if it was not found */
	const struct code_region *region; /* NULL until it is entered, or if there is a @problem */
	char *problem;
	bool entered;
};

/* Both borrow all their arguments. */
struct traced_system *traced_system_new(const struct trace_config *config,
					const struct timeline *timeline, struct image_store *store,
					const struct decode_options *options, GError **error);
struct traced_system *traced_system_new_bare(const struct raw_target *raw,
					     const struct decode_options *options, GError **error);
void traced_system_free(struct traced_system *system);
DEFINE_AUTO(traced_system, traced_system_free)

/* Looks for the image behind @file, once. With @enter, gives it locations too. */
const struct traced_file *traced_system_file(struct traced_system *system,
					     const struct mapped_file *file, bool enter);

/* The struct address_range of @image that address filters let through, or NULL without filters. */
GArray *traced_system_watched(const struct traced_system *system, const struct mapped_file *file,
			      const struct image *image);

#endif /* PTCOV_DECODE_SCAN_TRACED_SYSTEM_H */

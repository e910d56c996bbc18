/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_TARGET_H
#define PTCOV_DECODE_TARGET_H

#include "decode/code.h"
#include "decode/labels.h"
#include "pt/trace_config.h"

#include <intel-pt.h>

/* What was traced: the CPU, the timeline and the code. All decoding threads share one. */
struct target {
	const struct trace_config *config;
	const struct timeline *timeline;
	struct pt_errata errata;
	bool never_defers;
	struct labeller *labeller;
	struct code_space *code;
	struct image_store *store; /* NULL for a bare trace */

	GMutex lock;
	GHashTable *files; /* struct target_file by struct mapped_file */

	/* A bare trace has no recording to own these. */
	struct trace_config bare_config;
	struct timeline *bare_timeline;
	GArray *bare_files;
};

/* What became of the search for a mapped file. */
struct target_file {
	const struct mapped_file *file;
	const struct image *image;	  /* NULL if it was not found */
	const struct code_region *region; /* NULL until it is entered, or if there is a @problem */
	char *problem;
	bool entered;
};

/* Both borrow all their arguments. */
struct target *target_new(const struct trace_config *config, const struct timeline *timeline,
			  struct image_store *store, const struct decode_options *options,
			  GError **error);
struct target *target_new_bare(const struct raw_target *raw, const struct decode_options *options,
			       GError **error);
void target_free(struct target *target);
DEFINE_AUTO(target, target_free)

/* Looks for the image behind @file, once. With @enter, gives it locations too. */
const struct target_file *target_file(struct target *target, const struct mapped_file *file,
				      bool enter);

/* The struct address_range of @image that address filters let through, or NULL without filters. */
GArray *target_watched(const struct target *target, const struct mapped_file *file,
		       const struct image *image);

#endif /* PTCOV_DECODE_TARGET_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_COUNTS_H
#define PTCOV_COUNTS_COUNTS_H

#include "base/error.h"
#include "base/loss.h"
#include "base/util.h"
#include "counts/packed.h"
#include "coverage/coverage.h"
#include "image/image.h"

/*
 * Counts by address: how often each instruction of each binary ran, under each label, and what was
 * lost or not watched. decode/ and import/ make them, and source/ maps them to coverage. They add
 * up in any order, and a counts file stores them as Documentation/formats.md describes.
 */

/* One image that was mapped and found, whether or not any of it ran. */
struct counts_image {
	struct image_id id;
	char *path;	    /* as recorded; of several for one image, the first in byte order */
	bool executable;    /* the main program of some process */
	bool is_unverified; /* a recording had no build id for it, so another file may have run */
	/* struct address_range, sorted: what address filters let through. NULL if all of it. */
	GArray *watched;
	struct by_label *by_label; /* read it with counts_instructions() */
};

/* Code that ran and could not be counted for want of its file. */
struct missing_image {
	char *path;
	char *reason; /* the cause and the remedy */
	uint64_t entries;
};

#define COUNTS_MAX_SHARDS 65536

/* The shards of one recording that are in the counts. A counts file omits a complete set. */
struct shard_set {
	uint64_t identity;
	unsigned int total;
	unsigned int present_count;
	uint8_t present[]; /* a bit for each shard */
};

/* How often each instruction ran, and what was not seen. The model behind a counts file. */
struct ptcov_counts {
	GPtrArray *images;  /* struct counts_image, by id */
	GPtrArray *missing; /* struct missing_image, by path */
	GPtrArray *shards;  /* struct shard_set, by identity */
	GTree *imported;    /* label to struct ptcov_coverage; read it with counts_imported() */
	/* The labels to which the gaps belong, as keys; NULL if they belong to all. */
	GTree *labels_with_gaps;
	uint64_t trace_bytes;
	struct loss loss;
	unsigned int watch; /* enum watch_flag */
};

struct ptcov_counts *counts_new(void);
void counts_free(struct ptcov_counts *counts);
DEFINE_AUTO(ptcov_counts, counts_free)

/* Returns the entry for @id, which is new or takes in the arguments. @watched is copied. */
struct counts_image *counts_add_image(struct ptcov_counts *counts, const struct image_id *id,
				      const char *path, bool executable, const GArray *watched);

/* Adds @instructions, which are sorted by address, under @label; "" is no label. */
void counts_add(struct counts_image *image, const char *label,
		const struct instruction_count *instructions, size_t count);

/* The same for what a struct packer made. */
void counts_add_packed(struct counts_image *image, const char *label, GBytes *packed);

void counts_add_missing(struct ptcov_counts *counts, const char *path, const char *reason,
			uint64_t entries);

/* Adds counts that came by source position, from another tool. @coverage is copied. */
void counts_add_imported(struct ptcov_counts *counts, const char *label,
			 const struct ptcov_coverage *coverage);

/*
 * Marks @counts, once, as shard @index (from 1) of @total (at most COUNTS_MAX_SHARDS) of the
 * recording @identity.
 */
void counts_set_shard(struct ptcov_counts *counts, uint64_t identity, unsigned int index,
		      unsigned int total);

/* A new array of struct instruction_count by address, for @label or, if NULL, for all labels. */
GArray *counts_instructions(const struct counts_image *image, const char *label);

/* The same for only the addresses in @ranges, which are sorted and do not overlap. */
GArray *counts_instructions_in(const struct counts_image *image, const char *label,
			       const struct address_range *ranges, size_t range_count);

bool counts_image_has_label(const struct counts_image *image, const char *label);

/* How many instructions of @image ran in all. */
uint64_t counts_executed(const struct counts_image *image);

/* A new, settled and perhaps empty coverage: what was imported under @label or, if NULL, any. */
struct ptcov_coverage *counts_imported(const struct ptcov_counts *counts, const char *label);

/* A new array of the labels that have counts, "" among them, in byte order. They are borrowed. */
GPtrArray *counts_labels(const struct ptcov_counts *counts);

/*
 * Adds @other to @counts. The result does not depend on the order. Fails, and changes nothing, if
 * both hold the same shard.
 */
bool counts_merge(struct ptcov_counts *counts, const struct ptcov_counts *other, GError **error);

/* The bytes of a counts file. Equal counts give equal bytes. Fails if reading would refuse them. */
GString *counts_serialize(const struct ptcov_counts *counts, GError **error);

/* Whether @bytes begin like a counts file, of any version. */
bool counts_recognise(GBytes *bytes);

/* @name is for messages. */
struct ptcov_counts *counts_parse(const char *name, GBytes *bytes, GError **error);
struct ptcov_counts *counts_load(const char *path, GError **error);

#endif /* PTCOV_COUNTS_COUNTS_H */

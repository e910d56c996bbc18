/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_COUNTS_FORMAT_H
#define PTCOV_COUNTS_FORMAT_H

#include "counts/counts.h"

/* The counts file, as Documentation/formats.md describes it. */

#define COUNTS_MAGIC "PTCOVCNT"
#define COUNTS_VERSION 1
#define COUNTS_MAX_BODY (4ULL << 30)

enum section_type {
	SECTION_TOTALS = 1,
	SECTION_IMAGE = 2,
	SECTION_INSTRUCTIONS = 3,
	SECTION_MISSING = 4,
	SECTION_SHARDS = 5,
	SECTION_IMPORTED = 6,
	/* A reader skips unknown sections from here on, and refuses unknown ones below. */
	SECTION_OPTIONAL = 64,
	SECTION_UNVERIFIED = 65,
	SECTION_SPANS = 66,
	SECTION_LABELS_WITH_GAPS = 67,
};

enum image_flag {
	IMAGE_FLAG_DIGEST = 1 << 0,
	IMAGE_FLAG_EXECUTABLE = 1 << 1,
	IMAGE_FLAG_FILTERED = 1 << 2,
	IMAGE_FLAGS = (1 << 3) - 1,
};

enum region_flag {
	REGION_FLAG_GAP = 1 << 0,
	REGION_FLAG_BODY = 1 << 1,
	REGION_FLAGS = (1 << 2) - 1,
};

/*
 * The body is the sections, before compression. With many labels it is far larger than both the
 * file and the counts in memory, so it is only ever handled a piece at a time.
 */

/* Hands the body to @write. Fails if a label has more addresses than reading allows. */
bool counts_write_body(const struct ptcov_counts *counts,
		       void (*write)(const void *bytes, size_t size, void *context), void *context,
		       GError **error);

/* counts_serialize() with another limit than COUNTS_MAX_BODY, which a test cannot afford. */
GString *counts_serialize_within(const struct ptcov_counts *counts, uint64_t max_body,
				 GError **error);

struct body_reader;

/* Reads a body of @size bytes into @counts, which is new. */
struct body_reader *body_reader_new(struct ptcov_counts *counts, uint64_t size);
void body_reader_free(struct body_reader *reader);
DEFINE_AUTO(body_reader, body_reader_free)

/* Consumes the whole sections at @next, which goes on from where the last call stopped. */
bool body_reader_read(struct body_reader *reader, struct cursor *next, GError **error);
bool body_reader_is_done(const struct body_reader *reader);

#endif /* PTCOV_COUNTS_FORMAT_H */

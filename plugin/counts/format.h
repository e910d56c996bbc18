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
	SECTION_TALLY = 3,
	SECTION_MISSING = 4,
	SECTION_SHARDS = 5,
	SECTION_IMPORTED = 6,
	/* A reader skips unknown sections from here on, and refuses unknown ones below. */
	SECTION_OPTIONAL = 64,
	SECTION_UNVERIFIED = 65,
};

enum image_flag {
	IMAGE_FLAG_DIGEST = 1 << 0,
	IMAGE_FLAG_EXECUTABLE = 1 << 1,
	IMAGE_FLAG_FILTERED = 1 << 2,
	IMAGE_FLAGS = (1 << 3) - 1,
};

/* The body is the sections, before compression. */
GString *counts_write_body(const struct ptcov_counts *counts);
struct ptcov_counts *counts_read_body(const void *body, size_t size, GError **error);

#endif /* PTCOV_COUNTS_FORMAT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_MAPPING_REGIONS_H
#define PTCOV_LLVM_MAPPING_REGIONS_H

/*
 * Writes one function's part of the coverage model as LLVM's regions and counters.
 *
 * llvm-cov derives a line's count from the regions that begin on it and from the one in which the
 * line before it ends. So each line gets a gap region over the newline before it, which carries
 * its count and is in no total. A line outside every region gets a region of its own.
 *
 * LLVM has no "cannot tell". Such lines and regions are skipped, as comments are, and such
 * functions and branches are left out. They keep their counters, so that the layout of a profile
 * does not depend on the run.
 */

#include "coverage/coverage.h"

struct region_writer {
	GArray *counters; /* uint64_t */
	GString *layout;  /* says what each counter stands for */
	GArray *files;	  /* the regions in each */
};

void region_writer_init(struct region_writer *writer);
void region_writer_clear(struct region_writer *writer);

/* The regions that follow lie in the file with this index in the mapping's list of paths. */
void region_writer_begin_file(struct region_writer *writer, size_t path_index);

/*
 * Adds the entry of @function, and all of @file from its line up to @end. @rank is its place among
 * the functions on that line. Returns false if nothing is known of whether it ran.
 */
bool region_writer_add_function(struct region_writer *writer, const struct coverage_file *file,
				const struct coverage_function *function, uint32_t rank,
				uint64_t end);

/* Adds the lines, regions and branches of @file from the line @first up to @end. */
void region_writer_add_lines(struct region_writer *writer, const struct coverage_file *file,
			     uint32_t first, uint64_t end);

/* The function's mapping, as it follows the header of its record. */
GString *region_writer_encode(const struct region_writer *writer);

#endif /* PTCOV_LLVM_MAPPING_REGIONS_H */

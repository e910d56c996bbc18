/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EXPORT_EXPORT_H
#define PTCOV_EXPORT_EXPORT_H

#include "report/patch.h"
#include "source/source.h"

/*
 * Exports: counts in the formats of other tools. Counts go in, and one file comes out, written as
 * it is made. Each format has a file of its own here. To add one, declare its function in
 * formats.h, and give it a row in export.c and a place in this list.
 */
#define EXPORT_FORMATS                                                                             \
	"insns, branches, llvm, lcov, lcov-per-test, cobertura, json, drcov, proftext, sample"

/* Binaries and debug information are read only if the format needs them. */
struct export_request {
	const char *format; /* one of EXPORT_FORMATS; another is an ERROR_USAGE */
	const struct ptcov_counts *counts;
	struct image_store *store;
	const struct source_options *source;
	const struct patch *patch; /* or NULL: keep only the lines that it adds */
};

/* Fails if @format is unknown. */
bool export_check_format(const char *format, GError **error);

/* A @path of NULL is standard output. Refuses "llvm", whose two files ptcov_write() makes. */
bool export_write(const struct export_request *request, const char *path, GError **error);

#endif /* PTCOV_EXPORT_EXPORT_H */

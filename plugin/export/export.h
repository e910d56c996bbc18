/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EXPORT_EXPORT_H
#define PTCOV_EXPORT_EXPORT_H

#include "report/patch.h"
#include "source/source.h"

#define EXPORT_FORMATS "insns, branches, llvm, lcov, cobertura, json, drcov, proftext, sample"

/* Binaries and debug information are read only if the format needs them. */
struct export_request {
	const char *format; /* one of EXPORT_FORMATS; another is an ERROR_USAGE */
	const struct ptcov_counts *counts;
	struct image_store *store;
	const struct source_options *source;
	const struct patch *patch; /* or NULL: keep only the lines that it adds */
	const char *output;	   /* or NULL: the file to be written, which must not be a source */
};

/* Fails if @format is unknown. */
bool export_check_format(const char *format, GError **error);

/* The contents of the file. Refuses "llvm", whose two files ptcov_write() makes. */
GString *export_render(const struct export_request *request, GError **error);

#endif /* PTCOV_EXPORT_EXPORT_H */

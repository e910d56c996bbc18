/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EXPORT_FORMATS_H
#define PTCOV_EXPORT_FORMATS_H

#include "base/array.h"
#include "export/export.h"
#include "report/view.h"

#include <stdio.h>

/* Formats by address. They fail before they write anything, or not at all. */
bool export_insns(const struct export_request *request, FILE *out, GError **error);
bool export_branches(const struct export_request *request, FILE *out, GError **error);
bool export_drcov(const struct export_request *request, FILE *out, GError **error);

/* Formats by source position. */
void export_lcov(const struct view *view, FILE *out);
void export_lcov_per_test(const struct view *view, FILE *out);
void export_cobertura(const struct view *view, FILE *out);
void export_json(const struct view *view, FILE *out);
void export_sample(const struct view *view, FILE *out);

#endif /* PTCOV_EXPORT_FORMATS_H */

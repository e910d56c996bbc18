/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EXPORT_FORMATS_H
#define PTCOV_EXPORT_FORMATS_H

#include "base/array.h"
#include "export/export.h"
#include "report/view.h"

/* Formats by address. */
bool export_insns(const struct export_request *request, GString *out, GError **error);
bool export_branches(const struct export_request *request, GString *out, GError **error);
bool export_drcov(const struct export_request *request, GString *out, GError **error);

/* Formats by source position. */
void export_lcov(const struct view *view, GString *out);
void export_cobertura(const struct view *view, GString *out);
void export_json(const struct view *view, GString *out);
void export_sample(const struct view *view, GString *out);

#endif /* PTCOV_EXPORT_FORMATS_H */

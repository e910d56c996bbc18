/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BUNDLE_LAYOUT_H
#define PTCOV_BUNDLE_LAYOUT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A bundle's members, as Documentation/formats.md describes them. */

#define BUNDLE_VERSION 1
#define BUNDLE_MANIFEST "MANIFEST"
#define BUNDLE_HEADING "ptcov-perf bundle "
#define BUNDLE_RECORDING "perf.data"
#define BUNDLE_COUNTS "ptcov.counts"
#define BUNDLE_ROOT "root"

#define BUNDLE_MAX_MANIFEST (64 << 20)

/* Whether @name is relative and has no empty, "." or ".." part, and so stays inside its folder. */
bool bundle_name_is_safe(const char *name);

void bundle_append_manifest_line(GString *out, const char *name, uint64_t size, uint32_t crc);

#endif /* PTCOV_BUNDLE_LAYOUT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_FLAGS_H
#define PTCOV_SOURCE_FLAGS_H

#include "source/source.h"

/* --symfs, --binary and --search-dir. */
extern const GOptionEntry image_search_entries[];
extern struct image_search image_search_flags;

/* --include, --exclude, --path-map and --object. Warnings go to standard error. */
extern const GOptionEntry source_scope_entries[];
extern struct source_options source_flags;

#endif /* PTCOV_SOURCE_FLAGS_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_SELECT_H
#define PTCOV_SELECT_SELECT_H

/*
 * This folder picks the tests that a patch can affect. In go labelled counts, their binaries, the
 * sources and the patch. Out come the labels, among which is every one that the patch can affect.
 *
 * program.c reads the binaries' functions. sources.c finds the source files, and entities.c cuts
 * them into functions, macros and declarations. changes.c finds which of those the patch changes,
 * impact.c follows their names to their users, and inlining.c finds the machine code into which an
 * optimiser may have moved them. select.c then asks which labels ran that code. Whatever one of
 * these steps cannot follow selects more, and a warning says why.
 */

#include "report/patch.h"
#include "source/source.h"

/*
 * A new array of labels in byte order, borrowed from @counts, which are of the code on the @built
 * side of @patch. Fails if the counts have no labels.
 */
GPtrArray *select_labels(const struct ptcov_counts *counts, struct image_store *store,
			 const struct source_options *options, const struct patch *patch,
			 enum patch_side built, GError **error);

#endif /* PTCOV_SELECT_SELECT_H */

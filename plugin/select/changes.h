/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SELECT_CHANGES_H
#define PTCOV_SELECT_CHANGES_H

#include "report/patch.h"
#include "select/impact.h"

/*
 * Reads the sources as they were on the @built side of @patch, whichever side is on the disk, and
 * passes what differs on the other to @impact. Returns false if only documentation, comments or
 * white space differ.
 */
bool changes_follow(const struct patch *patch, enum patch_side built, struct impact *impact);

#endif /* PTCOV_SELECT_CHANGES_H */

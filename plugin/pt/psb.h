/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PT_PSB_H
#define PTCOV_PT_PSB_H

#include "pt/packet.h"

/*
 * The offset of the first PSB at or after @from, or @size if there is none. The packet before a PSB
 * can end in the same pattern, so of a longer run of the pattern this finds the last 16 bytes.
 */
size_t psb_find(const uint8_t *data, size_t size, size_t from);

#endif /* PTCOV_PT_PSB_H */

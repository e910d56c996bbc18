/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PT_PSB_H
#define PTCOV_PT_PSB_H

#include "pt/packet.h"

/* Twice the longest that a CPU can be asked for. A longer period is not decoded. */
#define PSB_PERIOD_MAX ((uint64_t)128 << 20)

/*
 * The offset of the first PSB at or after @from, or @size if there is none. The packet before a PSB
 * can end in the same pattern, so of a longer run of the pattern this finds the last 16 bytes.
 */
size_t psb_find(const uint8_t *data, size_t size, size_t from);

/*
 * How many of these bytes, which lie before a PSB, may have held control flow. An unused buffer is
 * full of PADs, and a CPU may write timing packets before its first PSB; neither is lost trace.
 */
size_t psb_lost_before(const uint8_t *data, size_t size);

#endif /* PTCOV_PT_PSB_H */

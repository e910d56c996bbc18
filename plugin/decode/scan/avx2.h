/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_AVX2_H
#define PTCOV_DECODE_SCAN_AVX2_H

#include "decode/engine/vector.h"
#include "decode/scan/scan.h"

#define LONGEST_BATCH 2048
#define SHORTEST_TIP 3
#define TIPS_AT_ONCE 8
#define BATCH_TIPS (LONGEST_BATCH / SHORTEST_TIP + 1 + TIPS_AT_ONCE) /* with room to overrun */

/* Where a TIP lies in its batch. */
struct tip {
	uint16_t offset, outcomes;
};

/* Some windows whose outcomes have been appended, and whose TIPs are still to be located. */
struct batch {
	const uint8_t *bytes;
	uint32_t first_outcome;
	size_t tip_count;
	struct tip tips[BATCH_TIPS];
};

/* Adds an event for each TIP. At one outside cached code, goes back to it and returns false. */
bool scan_avx2_tips(struct scanner *scanner, struct batch *batch);

#endif /* PTCOV_DECODE_SCAN_AVX2_H */

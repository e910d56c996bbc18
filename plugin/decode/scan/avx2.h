/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_SCAN_AVX2_H
#define PTCOV_DECODE_SCAN_AVX2_H

#include "decode/scan/scan.h"

#include <immintrin.h>

#define FEATURES target("avx2,bmi,bmi2,popcnt")
#define VECTOR static inline __attribute__((always_inline, FEATURES))

#define BYTES(value) _mm256_set1_epi8(value)
#define WORDS(value) _mm256_set1_epi32(value)

#define LONGEST_BATCH 2048
#define SHORTEST_TIP 3
#define TIPS_AT_ONCE 8
#define BATCH_TIPS (LONGEST_BATCH / SHORTEST_TIP + 1 + TIPS_AT_ONCE) /* with room to overrun */

VECTOR __m256i load(const void *from)
{
	return _mm256_loadu_si256(from);
}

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
bool scan_avx2_tips(struct scanner *scanner, const struct batch *batch);

#endif /* PTCOV_DECODE_SCAN_AVX2_H */

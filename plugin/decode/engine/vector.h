/* SPDX-License-Identifier: GPL-2.0-only */
/* What the loops that use AVX2 have in common. They are chosen at run time. */
#ifndef PTCOV_DECODE_ENGINE_VECTOR_H
#define PTCOV_DECODE_ENGINE_VECTOR_H

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define WITH_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define VECTOR static inline __attribute__((always_inline)) WITH_AVX2

#define BYTES(value) _mm256_set1_epi8(value)
#define WORDS(value) _mm256_set1_epi32(value)

VECTOR __m256i load(const void *from)
{
	return _mm256_loadu_si256(from);
}

/* A bit for the sign of each word. */
VECTOR unsigned int signs_of(__m256i words)
{
	return _mm256_movemask_ps((__m256)words);
}

/* Fills a vector with one word. */
VECTOR __m256i load_word(const void *from)
{
	int32_t word;

	memcpy(&word, from, sizeof(word));
	return WORDS(word);
}

/* Takes each word from its own vector. */
VECTOR __m256i join_words(const __m256i from[8])
{
	return _mm256_blend_epi32(
		_mm256_blend_epi32(_mm256_blend_epi32(from[0], from[1], 0x02),
				   _mm256_blend_epi32(from[2], from[3], 0x08), 0x0c),
		_mm256_blend_epi32(_mm256_blend_epi32(from[4], from[5], 0x20),
				   _mm256_blend_epi32(from[6], from[7], 0x80), 0xc0),
		0xf0);
}

/* Eight pairs of words: numbers 0, 1, 4 and 5, and then numbers 2, 3, 6 and 7. */
struct pairs {
	__m256i front, back;
};

VECTOR __m256i load_pair(const void *from)
{
	int64_t pair;

	memcpy(&pair, from, sizeof(pair));
	return _mm256_set1_epi64x(pair);
}

VECTOR __m256i load_four_pairs(const void *const *from)
{
	return _mm256_blend_epi32(_mm256_blend_epi32(load_pair(from[0]), load_pair(from[1]), 0x0c),
				  _mm256_blend_epi32(load_pair(from[4]), load_pair(from[5]), 0xc0),
				  0xf0);
}

VECTOR struct pairs load_pairs(const void *const from[8])
{
	return (struct pairs){ load_four_pairs(from), load_four_pairs(from + 2) };
}

VECTOR __m256i first_words(struct pairs pairs)
{
	return (__m256i)_mm256_shuffle_ps((__m256)pairs.front, (__m256)pairs.back, 0x88);
}

VECTOR __m256i second_words(struct pairs pairs)
{
	return (__m256i)_mm256_shuffle_ps((__m256)pairs.front, (__m256)pairs.back, 0xdd);
}

#endif /* PTCOV_DECODE_ENGINE_VECTOR_H */

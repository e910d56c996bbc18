/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_UTIL_H
#define PTCOV_BASE_UTIL_H

#include <glib.h>
#include <stdint.h>

/* g_autoptr() for struct tags: after DEFINE_AUTO(feed, feed_close), write AUTO(feed) feed = ... */
#define DEFINE_AUTO(tag, release)                                                                  \
	static inline void tag##_auto_release(struct tag **pointer)                                \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

#define AUTO(tag) __attribute__((cleanup(tag##_auto_release))) struct tag *

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * A binary search, like C++'s partition_point(). @is_before is an expression of @index that holds
 * for some first part of 0 up to @count. The result is the length of that part.
 */
#define PARTITION_POINT(index, count, is_before)                                                   \
	({                                                                                         \
		size_t index##_low = 0, index##_high = (count);                                    \
		while (index##_low < index##_high) {                                               \
			size_t index = (index##_low + index##_high) / 2; /* NOLINT: a name */      \
			if (is_before)                                                             \
				index##_low = (index) + 1;                                         \
			else                                                                       \
				index##_high = (index);                                            \
		}                                                                                  \
		index##_low;                                                                       \
	})

/* Mixes @value into a digest that begins as 0. It tells honest inputs apart, and is not secure. */
static inline uint64_t digest_mix(uint64_t digest, uint64_t value)
{
	digest = (digest + value + 1) * UINT64_C(0x9e3779b97f4a7c15);
	return digest ^ digest >> 32;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif /* PTCOV_BASE_UTIL_H */

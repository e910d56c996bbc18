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

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

#endif /* PTCOV_BASE_UTIL_H */

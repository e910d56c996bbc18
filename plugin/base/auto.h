/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_AUTO_H
#define PTCOV_BASE_AUTO_H

#include <glib.h>

/* g_autoptr() for struct tags: after DEFINE_AUTO(feed, feed_close), write AUTO(feed) feed = ... */
#define DEFINE_AUTO(tag, release)                                                                  \
	static inline void tag##_auto_release(struct tag **pointer)                                \
	{                                                                                          \
		if (*pointer)                                                                      \
			release(*pointer);                                                         \
	}

#define AUTO(tag) __attribute__((cleanup(tag##_auto_release))) struct tag *

#endif /* PTCOV_BASE_AUTO_H */

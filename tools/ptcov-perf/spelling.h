/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_SPELLING_H
#define PTCOV_CLI_SPELLING_H

#include <glib.h>

/* The one of @names that @word is most likely a slip for, or NULL. */
const char *spelling_nearest(const char *word, const GPtrArray *names);

#endif /* PTCOV_CLI_SPELLING_H */

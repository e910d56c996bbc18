/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_CLI_SPELLING_H
#define PTCOV_CLI_SPELLING_H

/* The one of @names, which ends with NULL, that @word is most likely a slip for, or NULL. */
const char *spelling_nearest(const char *word, const char *const *names);

#endif /* PTCOV_CLI_SPELLING_H */

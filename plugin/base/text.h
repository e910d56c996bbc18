/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_BASE_TEXT_H
#define PTCOV_BASE_TEXT_H

/*
 * Returns a copy of @text that is safe on one line of a terminal or a tab-separated file: control
 * characters and bytes that are not UTF-8 become \xNN. Free it with g_free().
 */
char *text_printable(const char *text);

/* Returns @word as a shell reads it back, quoted only if needed. Free it with g_free(). */
char *text_shell_word(const char *word);

#endif /* PTCOV_BASE_TEXT_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_MARKDOWN_H
#define PTCOV_REPORT_MARKDOWN_H

#include <glib.h>

/* Appends the printable @text so that Markdown shows it as it is. */
void markdown_append_text(const char *text, GString *out);

/* Appends each line of @lines as an item of a list. */
void markdown_append_list(const char *lines, GString *out);

#endif /* PTCOV_REPORT_MARKDOWN_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_HTML_LISTING_H
#define PTCOV_REPORT_HTML_LISTING_H

#include "coverage/coverage.h"
#include "report/source_text.h"

/* Appends @length bytes, or up to the NUL if that is -1, so that a browser shows them as text. */
void html_append_text(const char *text, ssize_t length, GString *out);

/* The CSS class for code in @state. */
const char *html_class_of(enum coverage_state state, bool is_partial);

/* Appends a table of the lines of @text, which may be NULL, with the counts of @file. */
void html_append_listing(const struct coverage_file *file, const struct source_text *text,
			 bool is_partial, GString *out);

#endif /* PTCOV_REPORT_HTML_LISTING_H */

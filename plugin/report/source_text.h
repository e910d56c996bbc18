/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_REPORT_SOURCE_TEXT_H
#define PTCOV_REPORT_SOURCE_TEXT_H

#include "base/text.h"
#include "base/util.h"

/* The text of a source file, by line. */
struct source_text;

/* Returns NULL if the file cannot be read. */
struct source_text *source_text_read(const char *path);
void source_text_free(struct source_text *text);
DEFINE_AUTO(source_text, source_text_free)

/* These take NULL for a text without lines. A line past the end is empty. */
uint32_t source_text_line_count(const struct source_text *text);
struct text_line source_text_line(const struct source_text *text, uint32_t line);

#endif /* PTCOV_REPORT_SOURCE_TEXT_H */

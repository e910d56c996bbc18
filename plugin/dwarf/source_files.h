/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_SOURCE_FILES_H
#define PTCOV_DWARF_SOURCE_FILES_H

#include "dwarf/line_table.h"
#include "source/scope.h"

/* One source file, however many paths lead to it. */
struct source_file {
	char *path;
	enum source_standing standing;
	GByteArray *checksums; /* the distinct MD5s that compilers recorded for it */
	GByteArray *marks;     /* enum line_mark by line; NULL until the text has been read */
	uint32_t last_line;    /* the highest that has a count */
	bool has_no_text;      /* it stands for the symbols of a binary */
};

struct position {
	struct source_file *file; /* NULL if the code has no line */
	uint32_t line, column;
};

static inline bool same_line(const struct position *a, const struct position *b)
{
	return a->file == b->file && a->line == b->line;
}

static inline bool same_position(const struct position *a, const struct position *b)
{
	return same_line(a, b) && a->column == b->column;
}

/* Of the starts of statements: indentation is all that the line table shows of their nesting. */
static inline bool is_as_deep(const struct position *a, const struct position *b)
{
	return a->file == b->file && a->column == b->column;
}

static inline bool is_deeper(const struct position *a, const struct position *b)
{
	return a->file == b->file && a->column > b->column;
}

static inline bool position_in_scope(const struct position *position)
{
	return position->file && position->line && position->file->standing == SOURCE_IN_SCOPE;
}

/* By path, line and column. No file comes first. */
int position_compare(const struct position *a, const struct position *b);

/* The source files of a report. */
struct source_files;

struct source_files *source_files_new(const struct scope *scope);
void source_files_free(struct source_files *files);

/* The file that the compiler called @path. @md5 may be NULL. Safe from many threads. */
struct source_file *source_files_get(struct source_files *files, const char *path,
				     const uint8_t *md5);

/* A new array of all the struct source_file, by path. */
GPtrArray *source_files_list(const struct source_files *files);

#endif /* PTCOV_DWARF_SOURCE_FILES_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_SOURCE_FILES_H
#define PTCOV_DWARF_SOURCE_FILES_H

#include "base/util.h"
#include "dwarf/line_table.h"

/* The reasons to leave a file out of a report. These are flags. */
enum source_standing {
	SOURCE_IN_SCOPE = 0,
	SOURCE_OF_SYSTEM = 1 << 0, /* and not named by --include */
	SOURCE_EXCLUDED = 1 << 1,  /* by --exclude or --include */
};

/* One source file, however many paths lead to it. */
struct source_file {
	char *path;
	enum source_standing standing;
	GByteArray *checksums; /* the distinct MD5s that compilers recorded for it */
	GByteArray *marks;     /* enum line_mark by line; NULL until the text has been read */
	bool has_code;	       /* in some binary, or in an import */
	const char *change;    /* what shows that its text is not what was compiled, or NULL */
	bool lacks_text;       /* it is in a language that is parsed, and was not found */
	bool is_newer;	       /* than a binary that has code from it */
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

/* The user's excluded code is mapped too, so that no filter changes the counts of the rest. */
static inline bool position_in_scope(const struct position *position)
{
	return position->file && position->line && !(position->file->standing & SOURCE_OF_SYSTEM);
}

/* By path, line and column. No file comes first. */
int position_compare(const struct position *a, const struct position *b);

/* The source files of a report. */
struct source_files;

/*
 * Finds the file that a compiler called @name while it ran in @directory, which may be NULL. Sets
 * @located to a new string: where the file is now.
 */
typedef enum source_standing source_locator(const void *context, const char *directory,
					    const char *name, char **located);

struct source_files *source_files_new(source_locator *locate, const void *context);
void source_files_free(struct source_files *files);

/* The file called @name in @directory. That and @md5 may be NULL. Safe from many threads. */
struct source_file *source_files_get_in(struct source_files *files, const char *directory,
					const char *name, const uint8_t *md5);

static inline struct source_file *source_files_get(struct source_files *files, const char *path,
						   const uint8_t *md5)
{
	return source_files_get_in(files, NULL, path, md5);
}

/* A new array of all the struct source_file, by path. */
GPtrArray *source_files_list(const struct source_files *files);

#endif /* PTCOV_DWARF_SOURCE_FILES_H */

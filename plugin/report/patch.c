// SPDX-License-Identifier: GPL-2.0-only
#include "report/patch.h"

#include "base/array.h"
#include "base/cursor.h"
#include "base/load.h"

#include <stdlib.h>
#include <string.h>

#define MAX_PATCH_SIZE (256 << 20)

struct parser {
	struct patch *patch;
	char *rest;	    /* of the text */
	const char *line;   /* the current one; NULL at the end */
	size_t line_number; /* in the diff */
	GHashTable *seen;   /* paths on the new side */
	bool has_header;
	bool awaits_hunks; /* the last of patch->hunkless may still get some */
};

/* Where a hunk stands on one side. */
struct hunk_side {
	struct patch_file *file;
	uint32_t next, left;
};

static bool next_line(struct parser *parser)
{
	char *line = strsep(&parser->rest, "\n");
	size_t length = line ? strlen(line) : 0;

	while (length && line[length - 1] == '\r')
		line[--length] = 0;
	parser->line = parser->rest || length ? line : NULL;
	parser->line_number++;
	return parser->line;
}

static bool line_starts(const struct parser *parser, const char *prefix)
{
	return parser->line && g_str_has_prefix(parser->line, prefix);
}

static bool refuse(const struct parser *parser, const char *cause, GError **error)
{
	return fail(error, ERROR_MALFORMED, "%s: line %zu: %s; make it with 'git diff BASE'",
		    parser->patch->name, parser->line_number, cause);
}

/* Reads the name in a "---" or "+++" line, which git may quote and diff follows with a time. */
static char *header_path(const char *line)
{
	const char *name = line + strlen("+++ "), *end = name + 1;
	g_autofree char *quoted = NULL;

	/* git and GNU diff quote a name that has a backslash, so this one is a Windows path. */
	if (*name != '"')
		return g_strdelimit(g_strchomp(g_strndup(name, strcspn(name, "\t"))), "\\", '/');
	while (*end && *end != '"' && (*end != '\\' || end[1]))
		end += *end == '\\' ? 2 : 1;
	quoted = g_strndup(name + 1, end - name - 1);
	return g_strcompress(quoted);
}

static bool is_absent(const char *path)
{
	return !strcmp(path, "/dev/null");
}

/* a/ and b/, or the letters of diff.mnemonicPrefix. */
static bool has_git_prefix(const char *path)
{
	return *path && strchr("abciow12", *path) && path[1] == '/';
}

/* Whether the first folder of each path only tells the sides apart, as for patch -p1. */
static bool have_side_prefixes(const char *old, const char *new)
{
	const char *old_rest = strchr(old, '/'), *new_rest = strchr(new, '/');

	if (is_absent(old) || is_absent(new))
		return has_git_prefix(is_absent(old) ? new : old);
	if (has_git_prefix(old) && has_git_prefix(new))
		return *old != *new;
	return old_rest && new_rest && !strcmp(old_rest, new_rest) && strcmp(old, new) != 0;
}

static void free_file(void *pointer)
{
	struct patch_file *file = pointer;

	g_array_unref(file->changes);
	g_array_unref(file->digests);
	g_array_unref(file->hunks);
	g_ptr_array_unref(file->lines);
	g_free(file->path);
	g_free(file);
}

static struct patch_file *new_file(const char *path, bool has_prefix)
{
	struct patch_file *file = g_new(struct patch_file, 1);

	if (has_prefix && !is_absent(path))
		path = strchr(path, '/') + 1;
	while (g_str_has_prefix(path, "./"))
		path += 2;
	*file = (struct patch_file){
		.path = g_strdup(path),
		.changes = g_array_new(FALSE, FALSE, sizeof(struct patch_change)),
		.digests = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
		.hunks = g_array_new(FALSE, FALSE, sizeof(struct patch_hunk)),
		.lines = g_ptr_array_new(),
	};
	return file;
}

/* Of what survives a change of line ends, indentation or encoding, which may leave '?'. */
static uint32_t line_digest(const char *text, size_t length)
{
	uint32_t digest = 0;

	for (size_t i = 0; i < length; i++)
		if (g_ascii_isgraph(text[i]) && text[i] != '?')
			digest = digest * 131 + text[i];
	return digest;
}

static bool read_number(const char **text, uint32_t *number)
{
	char *end;
	uint64_t wide = g_ascii_strtoull(*text, &end, 10);

	if (!g_ascii_isdigit(**text) || wide >= INT32_MAX)
		return false;
	*text = end;
	*number = wide;
	return true;
}

/* Reads " -START[,LENGTH]", which must not lie before the previous hunk's end. */
static bool read_range(const char **text, const char *prefix, struct hunk_side *side)
{
	uint32_t previous_end = side->next;

	if (!g_str_has_prefix(*text, prefix))
		return false;
	*text += strlen(prefix);
	side->left = 1;
	if (!read_number(text, &side->next))
		return false;
	if (**text == ',') {
		++*text;
		if (!read_number(text, &side->left))
			return false;
	}
	/* An empty range names the line before it. */
	side->next += !side->left;
	g_array_append_val(side->file->hunks, ((struct patch_hunk){ side->next, side->left }));
	return side->next >= previous_end;
}

/* Notes a change of @length lines at the side's next line. */
static void note_change(struct hunk_side *side, uint32_t length)
{
	GArray *changes = side->file->changes;
	struct patch_change change = { side->next, length };
	struct patch_change *last =
		changes->len ? &g_array_index(changes, struct patch_change, changes->len - 1)
			     : NULL;

	if (last && last->line + last->length == change.line)
		last->length += length;
	else
		g_array_append_val(changes, change);
}

static bool read_hunk_line(const char *line, struct hunk_side sides[PATCH_SIDES])
{
	char kind = *line;
	uint32_t digest = kind ? line_digest(line + 1, strlen(line + 1)) : 0;
	/* Editors strip the lone space of an empty context line. */
	bool context = kind == ' ' || !kind;

	if (!context && kind != '-' && kind != '+')
		return kind == '\\';
	for (size_t side = 0; side < PATCH_SIDES; side++) {
		bool has_line = context || kind == "-+"[side];

		if (has_line && !sides[side].left)
			return false;
		if (!context)
			note_change(&sides[side], has_line);
		if (!context && has_line)
			g_array_append_val(sides[side].file->digests, digest);
		if (has_line)
			g_ptr_array_add(sides[side].file->lines, (char *)line + !!kind);
		sides[side].next += has_line;
		sides[side].left -= has_line;
	}
	return true;
}

static bool read_hunk(struct parser *parser, struct hunk_side sides[PATCH_SIDES], GError **error)
{
	const char *header = parser->line;

	if (!read_range(&header, "@@ -", &sides[PATCH_OLD]) ||
	    !read_range(&header, " +", &sides[PATCH_NEW]) || !g_str_has_prefix(header, " @@"))
		return refuse(parser, "a hunk header that is malformed, out of order or a merge's",
			      error);
	while (sides[PATCH_OLD].left || sides[PATCH_NEW].left)
		if (!next_line(parser) || !read_hunk_line(parser->line, sides))
			return refuse(parser, "the hunk is not as long as its header says", error);
	while (next_line(parser) && (*parser->line == '\\' || !*parser->line))
		;
	/* "--- " starts the next file, and "-- " the signature of a mail. */
	if (line_starts(parser, "+") || (line_starts(parser, "-") && !line_starts(parser, "--")))
		return refuse(parser, "the hunk is longer than its header says", error);
	return true;
}

static bool read_hunks(struct parser *parser, struct hunk_side sides[PATCH_SIDES], GError **error)
{
	char *path = sides[PATCH_NEW].file->path;

	if (!is_absent(path) && !g_hash_table_add(parser->seen, path))
		return refuse(parser,
			      "a file is changed a second time, as in a series of commits, "
			      "so its earlier line numbers no longer hold",
			      error);
	while (next_line(parser) && !*parser->line)
		;
	if (!line_starts(parser, "@@"))
		return refuse(parser, "no hunk follows the file's names", error);
	while (line_starts(parser, "@@"))
		if (!read_hunk(parser, sides, error))
			return false;
	return true;
}

static bool read_file(struct parser *parser, const char *old_header, GError **error)
{
	g_autofree char *old = header_path(old_header), *new = header_path(parser->line);
	bool has_prefix = have_side_prefixes(old, new);
	struct hunk_side sides[PATCH_SIDES] = { { new_file(old, has_prefix), 1, 0 },
						{ new_file(new, has_prefix), 1, 0 } };
	bool ok = read_hunks(parser, sides, error);

	if (!is_absent(old) && !is_absent(new)) {
		sides[PATCH_OLD].file->other_side = sides[PATCH_NEW].file;
		sides[PATCH_NEW].file->other_side = sides[PATCH_OLD].file;
	}
	if (parser->awaits_hunks)
		g_ptr_array_set_size(parser->patch->hunkless,
				     (int)parser->patch->hunkless->len - 1);
	parser->awaits_hunks = false;
	for (size_t side = 0; side < PATCH_SIDES; side++) {
		if (is_absent(sides[side].file->path))
			free_file(sides[side].file);
		else
			g_ptr_array_add(parser->patch->files[side], sides[side].file);
	}
	return ok;
}

/* Notes the files that git and diff -r name outside of hunks. */
static void note_hunkless(struct parser *parser, const GRegex *notice)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *folder = NULL, *name = NULL;

	if (!g_regex_match(notice, parser->line, 0, &match))
		return;
	folder = g_match_info_fetch(match, 1);
	name = g_match_info_fetch(match, 2);
	/* git's header of the same file comes just before "rename from", and stays the last. */
	g_ptr_array_insert(parser->patch->hunkless,
			   (int)parser->patch->hunkless->len -
				   (parser->awaits_hunks && line_starts(parser, "rename ")),
			   g_build_filename(folder, name, NULL));
	if (!line_starts(parser, "rename "))
		parser->awaits_hunks = line_starts(parser, "diff --git ");
	parser->has_header = true;
}

static bool read_files(struct parser *parser, GError **error)
{
	g_autoptr(GRegex) notice = g_regex_new(
		"^(?|diff --git (?:.* \"?[bciow2]/|\\S+ )()(.+?)\"?|rename from \"?()(.+?)\"?|"
		"Binary files .* and \"?(?:b/)?()(?!/dev/null)(.+?)\"? differ|"
		"Only in (.+?): (.+)|Submodule ()(.+?) [0-9a-f]+\\.\\..*)$",
		G_REGEX_RAW, 0, NULL);
	bool has_text = false;

	next_line(parser);
	while (parser->line) {
		const char *line = parser->line;

		has_text |= line[strspn(line, " \t")] != 0;
		note_hunkless(parser, notice);
		if (line_starts(parser, "@@ -"))
			return refuse(parser, "a hunk without the names of its file", error);
		if (next_line(parser) && g_str_has_prefix(line, "--- ") &&
		    line_starts(parser, "+++ ")) {
			parser->has_header = true;
			if (!read_file(parser, line, error))
				return false;
		}
	}
	parser->patch->is_blank = !has_text;
	return parser->has_header || !has_text ||
	       fail(error, ERROR_MALFORMED,
		    "%s: not a unified diff; make it with 'git diff --no-color' or 'diff -u'",
		    parser->patch->name);
}

/* Source files come in any encoding, so the text is not required to be valid UTF-8. */
static char *decode_text(GBytes *bytes)
{
	size_t size;
	const char *data = g_bytes_get_data(bytes, &size) ?: "";

	if (size >= 2 && (!memcmp(data, "\xff\xfe", 2) || !memcmp(data, "\xfe\xff", 2)))
		return g_convert(data, size, "UTF-8", "UTF-16", NULL, NULL, NULL);
	if (memchr(data, 0, size))
		return NULL;
	if (size >= 3 && !memcmp(data, "\xef\xbb\xbf", 3))
		return g_strndup(data + 3, size - 3);
	return g_strndup(data, size);
}

struct patch *patch_parse(const char *name, GBytes *bytes, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	char *text = decode_text(bytes);
	AUTO(patch) patch = g_new0(struct patch, 1);
	struct parser parser = { .patch = patch, .rest = text, .seen = seen };

	patch->name = g_strdup(name);
	patch->text = text;
	patch->hunkless = g_ptr_array_new_with_free_func(g_free);
	for (size_t side = 0; side < PATCH_SIDES; side++)
		patch->files[side] = g_ptr_array_new_with_free_func(free_file);
	if (!text) {
		fail(error, ERROR_MALFORMED, "%s: not text; save the diff as UTF-8", name);
		return NULL;
	}
	/* Elsewhere a lone CR is part of a line, as it is to git. */
	if (!strchr(text, '\n'))
		g_strdelimit(text, "\r", '\n');
	return read_files(&parser, error) ? g_steal_pointer(&patch) : NULL;
}

struct patch *patch_load(const char *path, GError **error)
{
	g_autoptr(GBytes) text = load_file(path, error);

	if (text && g_bytes_get_size(text) > MAX_PATCH_SIZE) {
		fail(error, ERROR_LIMIT, "%s: over 256 MiB; leave generated files out of the diff",
		     path);
		return NULL;
	}
	return text ? patch_parse(load_path(path), text, error) : NULL;
}

void patch_free(struct patch *patch)
{
	if (!patch)
		return;
	for (size_t side = 0; side < PATCH_SIDES; side++)
		g_ptr_array_unref(patch->files[side]);
	g_ptr_array_unref(patch->hunkless);
	g_free(patch->text);
	g_free(patch->name);
	g_free(patch);
}

static int compare_line_to_change(const void *key, const void *element)
{
	const struct patch_change *change = element;
	uint32_t line = *(const uint32_t *)key;

	return line < change->line ? -1 : line - change->line >= change->length;
}

bool patch_file_has_line(const struct patch_file *file, uint32_t line)
{
	return file->changes->len && bsearch(&line, file->changes->data, file->changes->len,
					     sizeof(struct patch_change), compare_line_to_change);
}

/* Takes the next line, with its end, off @text. It is empty after the last. */
static struct cursor take_line(struct cursor *text)
{
	size_t left = cursor_left(text);
	const uint8_t *start = left ? text->data + text->offset : (const uint8_t *)"";
	const uint8_t *end = memchr(start, '\n', left);
	struct cursor line = { start, end ? (size_t)(end + 1 - start) : left, 0 };

	text->offset += line.size;
	return line;
}

static bool has_digest(struct cursor line, uint32_t digest)
{
	return line.size && line_digest((const char *)line.data, line.size) == digest;
}

uint32_t patch_file_misfit(const struct patch_file *file, GBytes *source)
{
	struct cursor text = cursor_of(source);
	const uint32_t *digest = (const void *)file->digests->data;
	uint32_t next = 1;

	FOR_EACH(const struct patch_change, change, file->changes) {
		for (; change->length && next < change->line + change->length; next++) {
			struct cursor line = take_line(&text);

			if (!line.size || (next >= change->line && !has_digest(line, *digest++)))
				return MAX(next, change->line);
		}
	}
	return 0;
}

GString *patch_file_apply(const struct patch_file *file, GBytes *source)
{
	g_autoptr(GString) result = g_string_new(NULL);
	const struct patch_hunk *counterpart = (const void *)file->other_side->hunks->data;
	char **removed = (char **)file->lines->pdata;
	char **added = (char **)file->other_side->lines->pdata;
	struct cursor text = cursor_of(source);
	uint32_t next = 1;

	FOR_EACH(const struct patch_hunk, hunk, file->hunks) {
		for (; next < hunk->line + hunk->length; next++) {
			struct cursor line = take_line(&text);

			if (line.size && next < hunk->line)
				g_string_append_len(result, (const char *)line.data, line.size);
			else if (line.size &&
				 has_digest(line, line_digest(*removed, strlen(*removed))))
				removed++;
			else
				return NULL;
		}
		for (uint32_t i = 0; i < counterpart->length; i++)
			g_string_append_printf(result, "%s\n", *added++);
		counterpart++;
	}
	if (cursor_left(&text))
		g_string_append_len(result, (const char *)text.data + text.offset,
				    cursor_left(&text));
	return g_steal_pointer(&result);
}

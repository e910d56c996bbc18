// SPDX-License-Identifier: GPL-2.0-only
#include "source/changes.h"

#include "base/util.h"

static bool has_digest(GBytes *text, const uint8_t *wanted)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
	uint8_t digest[MD5_SIZE];
	size_t length = sizeof(digest);

	g_checksum_update(checksum, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
	g_checksum_get_digest(checksum, digest, &length);
	return !memcmp(digest, wanted, MD5_SIZE);
}

static bool is_too_short(GBytes *text, const GArray *rows, const struct syntax_file *syntax)
{
	size_t size, lines = 1, last = 0;
	const char *bytes = g_bytes_get_data(text, &size);

	FOR_EACH(const struct file_row, row, rows)
		last = MAX(last, row->line);
	if (syntax && last < syntax->line_count)
		return false;
	for (size_t i = 0; i + 1 < size; i++)
		lines += bytes[i] == '\n' || (bytes[i] == '\r' && bytes[i + 1] != '\n');
	return last > lines;
}

/* Compilers give code the position of a token, most often of its first or its last character. */
static bool lies_in_token(const struct syntax_file *syntax, const struct file_row *row)
{
	uint32_t count = syntax_count_tokens_to(syntax, row->line, row->column ?: UINT32_MAX);
	const struct token *token = count ? syntax_token(syntax, count - 1) : NULL;

	if (!token)
		return false;
	if (token->line < row->line)
		return token->kind == TOKEN_STRING && memchr(token->text, '\n', token->size);
	/* rustc also uses the position just after one. */
	return row->column < token->column + token->size + (syntax->language == LANGUAGE_RUST);
}

/* Code may have the position of a macro's body or an #include, and such lines have no tokens. */
static bool lies_in_directive(const struct syntax_file *syntax, const struct file_row *row)
{
	const GArray *words = syntax->lexed.words;
	size_t low = PARTITION_POINT(i, words->len, token_at(words, i)->line < row->line);

	return low < words->len && token_at(words, low)->line == row->line;
}

bool renumbers_lines(const struct syntax_file *syntax)
{
	FOR_EACH(const struct directive, directive, syntax->lexed.directives) {
		const struct token *word =
			directive->word_count ? token_at(syntax->lexed.words, directive->first_word)
					      : NULL;

		if (word && (word->kind == TOKEN_NUMBER || token_is(word, "line")))
			return true;
	}
	return false;
}

const char *find_sign_of_change(const struct source_file *file, GBytes *text, const GArray *rows,
				const struct syntax_file *syntax)
{
	for (size_t i = 0; i < file->checksums->len; i += MD5_SIZE)
		if (!has_digest(text, file->checksums->data + i))
			return "its checksum differs";
	if (file->checksums->len || (syntax && renumbers_lines(syntax)))
		return NULL;
	if (is_too_short(text, rows, syntax))
		return "it is too short";
	FOR_EACH(const struct file_row, row, rows)
		if (syntax && !lies_in_token(syntax, row) && !lies_in_directive(syntax, row))
			return "the binary has code where the text has none";
	return NULL;
}

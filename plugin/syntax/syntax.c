// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/syntax.h"

#include "base/util.h"
#include "syntax/conditionals.h"

enum language language_of_path(const char *path, enum language includer)
{
	static const char *const cxx[] = { "cc",  "cpp", "cxx", "c++", "C",   "cppm", "ixx", "hh",
					   "hpp", "hxx", "h++", "H",   "ipp", "tcc",  "tpp", NULL };
	static const char *const either[] = { "h", "inc", "inl", "def", NULL };
	const char *dot = strrchr(basename(path), '.');
	const char *extension = dot ? dot + 1 : "";

	if (!strcmp(extension, "rs"))
		return LANGUAGE_RUST;
	if (!strcmp(extension, "c"))
		return includer == LANGUAGE_CXX ? LANGUAGE_CXX : LANGUAGE_C;
	if (g_strv_contains(either, extension))
		return includer == LANGUAGE_C ? LANGUAGE_C : LANGUAGE_CXX;
	if (g_strv_contains(cxx, extension) || (!dot && includer == LANGUAGE_CXX))
		return LANGUAGE_CXX;
	return LANGUAGE_OTHER;
}

static void index_lines(struct syntax_file *file)
{
	uint32_t count = file->lexed.tokens->len, token = 0;

	file->line_count = count ? syntax_token(file, count - 1)->line + 1 : 0;
	file->line_starts = g_new(uint32_t, file->line_count + 1);
	for (uint32_t line = 0; line <= file->line_count; line++) {
		while (token < count && syntax_token(file, token)->line < line)
			token++;
		file->line_starts[line] = token;
	}
}

static void find_namesakes(const struct syntax_file *file)
{
	g_autoptr(GHashTable) by_name = g_hash_table_new(token_hash, token_key_equal);

	FOR_EACH(struct syntax_function, function, file->functions) {
		struct token *name = token_at(file->lexed.tokens, function->name);
		struct syntax_function *other = g_hash_table_lookup(by_name, name);

		if (other)
			other->has_namesake = function->has_namesake = true;
		else
			g_hash_table_insert(by_name, name, function);
	}
}

struct syntax_file *syntax_file_new(GBytes *text, enum language language, const GArray *code_lines)
{
	size_t size;
	const char *bytes = g_bytes_get_data(text, &size);
	struct syntax_file *file;

	if (language == LANGUAGE_OTHER || size > SYNTAX_MAX_TEXT_SIZE)
		return NULL;
	file = g_new(struct syntax_file, 1);
	file->language = language;
	file->text = g_bytes_ref(text);
	lexed_text_init(&file->lexed, bytes, size, language);
	file->active = g_new0(bool, file->lexed.directives->len);
	conditionals_resolve(&file->lexed, code_lines, file->active);
	for (uint32_t i = 0; i < file->lexed.tokens->len; i++) {
		struct token *token = token_at(file->lexed.tokens, i);

		token->first_origin = token->last_origin = i;
	}
	index_lines(file);
	tokens_match_brackets(file->lexed.tokens);
	file->functions = outline_find_functions(file->lexed.tokens, language);
	find_namesakes(file);
	return file;
}

void syntax_file_free(struct syntax_file *file)
{
	if (!file)
		return;
	g_array_unref(file->functions);
	g_free(file->line_starts);
	g_free(file->active);
	lexed_text_clear(&file->lexed);
	g_bytes_unref(file->text);
	g_free(file);
}

uint32_t syntax_count_tokens_to(const struct syntax_file *file, uint32_t line, uint32_t column)
{
	uint32_t first;

	if (line >= file->line_count)
		return file->lexed.tokens->len;
	first = file->line_starts[line];
	return first + PARTITION_POINT(i, file->line_starts[line + 1] - first,
				       syntax_token(file, first + i)->column <= column);
}

uint32_t syntax_function_around(const struct syntax_file *file, uint32_t index)
{
	uint32_t found =
		PARTITION_POINT(i, file->functions->len, syntax_function(file, i)->head <= index) -
		1;

	while (found != NO_FUNCTION && syntax_function(file, found)->last < index)
		found = syntax_function(file, found)->parent;
	return found;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "report/unmeasured.h"

#include "source/exclusion_markers.h"
#include "syntax/syntax.h"

enum line_flag {
	LINE_HAS_STATEMENT = 1 << 0,
	LINE_IN_FUNCTION = 1 << 1,
	LINE_LACKS_COUNTS = 1 << 2, /* so having no count does not show that it has no code */
	LINE_UNMEASURED = LINE_HAS_STATEMENT | LINE_IN_FUNCTION | LINE_LACKS_COUNTS,
};

/* Sets @flag from line @first to line @last, as far as the text goes. */
static void flag_lines(GByteArray *flags, uint32_t first, uint32_t last, enum line_flag flag)
{
	for (uint32_t line = first; line <= last && line < flags->len; line++)
		flags->data[line] |= flag;
}

static bool shows_statement(const struct token *token)
{
	return token->kind == ';' || token_steers_control(token);
}

static void flag_if_uncounted(GByteArray *flags, const struct coverage_file *file, uint32_t first,
			      uint32_t last)
{
	if (!has_line_between(file, first, last))
		flag_lines(flags, first, last, LINE_LACKS_COUNTS);
}

/* Appends the struct coverage_function of each of @functions that is not nested. */
static void list_bodies(GArray *bodies, const GArray *tokens, const GArray *functions)
{
	FOR_EACH(const struct syntax_function, function, functions) {
		const struct token *name = token_at(tokens, function->name);
		struct coverage_function body = { .line = token_at(tokens, function->body)->line,
						  .end_line =
							  token_at(tokens, function->last)->line,
						  .at_least = true };

		if (function->parent != NO_FUNCTION)
			continue;
		body.name = g_strndup(name->text, name->size);
		g_array_append_val(bodies, body);
	}
}

static void clear_body(void *body)
{
	g_free(((struct coverage_function *)body)->name);
}

/* A new array of the functions of every #if arm or, if the arms share brackets, of some arms. */
static GArray *find_bodies(GArray *tokens, GBytes *text, enum language language)
{
	GArray *bodies = g_array_new(FALSE, FALSE, sizeof(struct coverage_function));

	g_array_set_clear_func(bodies, clear_body);
	if (tokens_match_brackets(tokens)) {
		g_autoptr(GArray) functions = outline_find_functions(tokens, language);

		list_bodies(bodies, tokens, functions);
	} else {
		AUTO(syntax_file) syntax = syntax_file_new(text, language, NULL);

		if (syntax)
			list_bodies(bodies, syntax->lexed.tokens, syntax->functions);
	}
	return bodies;
}

/* A macro without parameters is often a constant or a list of members, so it needs a keyword. */
static void flag_macro(GByteArray *flags, const struct token *words, size_t count)
{
	bool has_parameters =
		count > 2 && words[2].kind == '(' && words[1].text + words[1].size == words[2].text;
	bool has_code = false;

	for (size_t i = 2; i < count; i++)
		has_code |= has_parameters ? shows_statement(&words[i]) : words[i].kind >= TOKEN_IF;
	/* The last statement gets its semicolon where the macro is used. */
	for (size_t i = 2; has_code && i < count; i++)
		if (shows_statement(&words[i]) || (i + 1 == count && words[i].kind != '}'))
			flag_lines(flags, words[i].line, words[i].line, LINE_UNMEASURED);
}

static void flag_directives(GByteArray *flags, const struct coverage_file *file,
			    const struct lexed_text *lexed)
{
	static const char *const conditionals[] = { "if",   "ifdef",   "ifndef",
						    "elif", "elifdef", "elifndef",
						    "else", "endif",   NULL };
	uint32_t arm = 1;

	FOR_EACH(const struct directive, directive, lexed->directives) {
		const struct token *words = directive->word_count
						    ? token_at(lexed->words, directive->first_word)
						    : NULL;

		if (words && token_is(words, "define"))
			flag_macro(flags, words, directive->word_count);
		if (words && token_is_any(words, conditionals)) {
			flag_if_uncounted(flags, file, arm, directive->line - 1);
			arm = directive->line + 1;
		}
	}
	flag_if_uncounted(flags, file, arm, flags->len);
}

static uint32_t last_line(const GArray *tokens)
{
	return tokens->len ? token_at(tokens, tokens->len - 1)->line : 0;
}

/* A new array with the enum line_flag of each line. */
static GByteArray *flag_text(const struct coverage_file *file, const struct lexed_text *lexed,
			     const GArray *bodies, bool doubts_line_table)
{
	size_t size = MAX(last_line(lexed->tokens), last_line(lexed->words)) + 1;
	GByteArray *flags = g_byte_array_new_take(g_malloc0(size), size);

	FOR_EACH(const struct token, token, lexed->tokens)
		if (shows_statement(token))
			flags->data[token->line] |= LINE_HAS_STATEMENT;
	FOR_EACH(const struct coverage_function, body, bodies) {
		flag_lines(flags, body->line, body->end_line, LINE_IN_FUNCTION);
		flag_if_uncounted(flags, file, body->line, body->end_line);
	}
	flag_directives(flags, file, lexed);
	FOR_EACH(const struct coverage_unlinked, function, file->unlinked)
		flag_lines(flags, function->line, function->end_line, LINE_LACKS_COUNTS);
	FOR_EACH(const struct coverage_function, function, file->functions)
		if (doubts_line_table && function->from_line_table)
			flag_lines(flags, function->line, function->end_line, LINE_LACKS_COUNTS);
	return flags;
}

static unsigned int marks_on(struct source_file *marked, uint32_t line)
{
	return marks_at(&(struct position){ marked, line, 0 });
}

/* A rough count of conditions is enough, since all of them are unknown. */
static bool is_decision(const struct token *token)
{
	return token->kind == TOKEN_IF || token->kind == '?' || token->kind == TOKEN_FOR ||
	       token->kind == TOKEN_WHILE || token->kind == TOKEN_CASE;
}

void unmeasured_add(struct coverage_file *to, const struct coverage_file *file, GBytes *text,
		    const struct patch_file *patch, bool doubts_line_table)
{
	enum language language = language_of_path(file->path, LANGUAGE_CXX);
	struct source_file marked = { .path = file->path };
	g_autoptr(GByteArray) flags = NULL;
	g_autoptr(GArray) bodies = NULL;
	struct lexed_text lexed;
	size_t size;
	const char *bytes = g_bytes_get_data(text, &size);

	if (language == LANGUAGE_OTHER || size > SYNTAX_MAX_TEXT_SIZE)
		return;
	lexed_text_init(&lexed, bytes, size, language);
	bodies = find_bodies(lexed.tokens, text, language);
	flags = flag_text(file, &lexed, bodies, doubts_line_table);
	marks_read(&marked, NULL);
	for (uint32_t line = 1; line < flags->len; line++)
		if (flags->data[line] == LINE_UNMEASURED && patch_file_has_line(patch, line) &&
		    !coverage_line_at(file, line) && !(marks_on(&marked, line) & MARK_NO_LINE))
			g_array_append_val(to->lines,
					   ((struct coverage_line){ line, .at_least = true }));
	FOR_EACH(struct coverage_function, body, bodies) {
		if (has_line_between(file, body->line, body->end_line) ||
		    !has_line_between(to, body->line, body->end_line))
			continue;
		g_array_append_vals(to->functions, body, 1);
		body->name = NULL;
	}
	FOR_EACH(const struct token, token, lexed.tokens)
		if (is_decision(token) && coverage_line_at(to, token->line) &&
		    !(marks_on(&marked, token->line) & MARK_NO_BRANCHES))
			g_array_append_val(to->branches,
					   ((struct coverage_branch){ token->line, token->column,
								      .true_at_least = true,
								      .false_at_least = true,
								      .source_sense = true }));
	g_byte_array_unref(marked.marks);
	lexed_text_clear(&lexed);
}

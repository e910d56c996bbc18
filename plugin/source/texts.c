// SPDX-License-Identifier: GPL-2.0-only
#include "source/texts.h"

#include "coverage/coverage.h"

static void free_function(void *pointer)
{
	struct source_function *function = pointer;

	flow_graph_free(function->graph);
	g_clear_pointer(&function->statement_lines, g_array_unref);
	g_clear_pointer(&function->calls, g_array_unref);
	g_free(function->has_code);
	g_free(function->has_row);
	g_free(function);
}

static void free_unlinked(void *pointer)
{
	if (pointer)
		g_free(((struct coverage_unlinked *)pointer)->name);
	g_free(pointer);
}

static void free_text(void *pointer)
{
	struct source_text *text = pointer;

	g_hash_table_unref(text->functions);
	g_tree_unref(text->unlinked);
	g_free(text);
}

struct source_texts *source_texts_new(void)
{
	struct source_texts *texts = g_new(struct source_texts, 1);

	texts->by_file = g_hash_table_new_full(NULL, NULL, NULL, free_text);
	texts->headers = header_cache_new();
	return texts;
}

void source_texts_free(struct source_texts *texts)
{
	g_hash_table_unref(texts->by_file);
	header_cache_free(texts->headers);
	g_free(texts);
}

static int compare_numbers(const void *left, const void *right, void *unused)
{
	(void)unused;
	return COMPARE(GPOINTER_TO_UINT(left), GPOINTER_TO_UINT(right));
}

struct source_text *source_texts_get(struct source_texts *texts, struct source_file *file)
{
	struct source_text *text = g_hash_table_lookup(texts->by_file, file);

	if (text)
		return text;
	text = g_new(struct source_text, 1);
	text->file = file;
	text->functions = g_hash_table_new_full(NULL, NULL, NULL, free_function);
	text->unlinked = g_tree_new_full(compare_numbers, NULL, NULL, free_unlinked);
	g_hash_table_insert(texts->by_file, file, text);
	return text;
}

static int compare_functions(const void *left, const void *right)
{
	const struct source_function *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->file == b->file ? 0 : strcmp(a->file->path, b->file->path)) ?:
	       COMPARE(a->body_line, b->body_line) ?: COMPARE(a->body_column, b->body_column);
}

GPtrArray *source_texts_functions(const struct source_texts *texts)
{
	GPtrArray *functions = g_ptr_array_new();

	FOR_EACH_VALUE(const struct source_text, text, texts->by_file)
		FOR_EACH_VALUE(struct source_function, function, text->functions)
			g_ptr_array_add(functions, function);
	g_ptr_array_sort(functions, compare_functions);
	return functions;
}

void source_texts_add_unlinked(const struct source_texts *texts, const struct source_file *file,
			       GArray *unlinked)
{
	const struct source_text *text = g_hash_table_lookup(texts->by_file, file);

	if (!text)
		return;
	FOR_EACH_NODE(node, text->unlinked) {
		const struct coverage_unlinked *function = g_tree_node_value(node);

		if (function)
			g_array_append_val(unlinked, ((struct coverage_unlinked){
							     g_strdup(function->name),
							     function->line, function->end_line }));
	}
}

static bool is_empty_special_member(const struct syntax_file *syntax,
				    const struct syntax_function *function)
{
	const struct token *name = syntax_token(syntax, function->name);

	return function->is_defaulted ||
	       (function->initializers + 1 == function->last && function->name >= 2 &&
		(name[-1].kind == '~' ||
		 (name[-1].kind == TOKEN_SCOPE && tokens_equal(name - 2, name))));
}

struct source_function *source_text_function(struct source_text *text,
					     const struct syntax_file *syntax, uint32_t index,
					     bool *is_new)
{
	const struct syntax_function *found = syntax_function(syntax, index);
	const struct token *name = syntax_token(syntax, found->name),
			   *body = syntax_token(syntax, found->body);
	struct source_function *function;
	uintptr_t digest = syntax->language;

	for (const struct token *token = body; token <= syntax_token(syntax, found->last); token++)
		digest = (digest * 1000003 + token->line) * 1000003 + token->column;
	function = g_hash_table_lookup(text->functions, (void *)digest);
	*is_new = !function;
	if (function)
		return function;
	function = g_new(struct source_function, 1);
	*function = (struct source_function){
		.file = text->file,
		.line = name->line,
		.end_line = syntax_token(syntax, found->last)->line,
		.body_line = body->line,
		.body_column = body->column,
		.name = token_hash(name),
		.has_namesake = found->has_namesake,
		.is_called_unnamed = token_is(name, "operator") ||
				     found->initializers != found->body ||
				     (found->name && name[-1].kind == '~') || body->kind != '{',
		.is_empty = is_empty_special_member(syntax, found),
	};
	g_hash_table_insert(text->functions, (void *)digest, function);
	return function;
}

void source_text_note_linked(struct source_text *text, const struct syntax_file *syntax,
			     const bool *is_linked)
{
	for (uint32_t i = 0; i < syntax->functions->len; i++) {
		const struct syntax_function *function = syntax_function(syntax, i);
		const struct token *name = syntax_token(syntax, function->name);
		void *key = GUINT_TO_POINTER(name->line);
		struct coverage_unlinked entry = { NULL, name->line,
						   syntax_token(syntax, function->last)->line };

		if (is_linked[i]) {
			g_tree_insert(text->unlinked, key, NULL);
		} else if (!function->is_lambda && !function->is_defaulted &&
			   !(name->flags & TOKEN_MAYBE_INACTIVE) &&
			   !g_tree_lookup_node(text->unlinked, key)) {
			entry.name = g_strndup(name->text, name->size);
			g_tree_insert(text->unlinked, key, g_memdup2(&entry, sizeof(entry)));
		}
	}
}

static GArray *list_statement_lines(const struct syntax_file *syntax,
				    const struct syntax_function *function)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = function->body + 1, line = 0; i < function->last; i++) {
		const struct token *token = syntax_token(syntax, i);

		if (token->line == line || token->kind < TOKEN_NAME || token->kind == TOKEN_ELSE ||
		    token->flags & TOKEN_MAYBE_INACTIVE)
			continue;
		line = token->line;
		g_array_append_val(lines, line);
	}
	return lines;
}

static bool is_foreign(const struct token *name)
{
	return name[-1].kind == '.' || name[-1].kind == TOKEN_ARROW ||
	       (name[-1].kind == TOKEN_SCOPE &&
		(name[-2].kind != TOKEN_NAME || token_is(name - 2, "std")));
}

/* The last token of what begins at @index and is worked out by the compiler, or else @index. */
static uint32_t skip_unevaluated(const struct token *tokens, uint32_t index, uint32_t end)
{
	static const char *const before_brackets[] = { "sizeof",     "decltype",
						       "noexcept",   "static_assert",
						       "constexpr",  "typeof",
						       "__typeof__", "__builtin_constant_p",
						       NULL };
	static const char *const declarations[] = { "constexpr", "static", "using", NULL };

	if (tokens[index + 1].kind == '(')
		return token_is_any(&tokens[index], before_brackets)
			       ? token_skip(tokens, index + 1) - 1
			       : index;
	if (token_is_any(&tokens[index], declarations))
		while (index < end && tokens[index].kind != ';')
			index = token_skip(tokens, index);
	return index;
}

/* A new set of the names that @function also uses without arguments, as it would a variable's. */
static GHashTable *list_plain_names(const struct syntax_file *syntax,
				    const struct syntax_function *function)
{
	GHashTable *names = g_hash_table_new(token_hash, token_key_equal);

	for (uint32_t i = function->name; i < function->last; i++) {
		const struct token *name = syntax_token(syntax, i);

		if (name->kind == TOKEN_NAME && strchr("=,){", name[1].kind))
			g_hash_table_add(names, (void *)name);
	}
	return names;
}

static GArray *list_calls(const struct syntax_file *syntax, uint32_t index,
			  const struct flow_graph *graph, GHashTable *macros)
{
	const struct syntax_function *function = syntax_function(syntax, index);
	GArray *calls = g_array_new(FALSE, FALSE, sizeof(struct source_call));
	g_autoptr(GHashTable) plain_names = list_plain_names(syntax, function);

	for (uint32_t i = function->body + 1; i < function->last; i++) {
		const struct token *name;
		const struct token_run *run;
		const struct macro *macro;

		i = skip_unevaluated(syntax_token(syntax, 0), i, function->last);
		name = syntax_token(syntax, i);

		if (name->kind != TOKEN_NAME || name[1].kind != '(' ||
		    name[-1].kind == TOKEN_NAME || syntax_function_around(syntax, i) != index)
			continue;
		macro = g_hash_table_lookup(macros, name);
		run = flow_graph_run_at(graph, name->line, name->column);
		/* The calls in an assertion that is turned off were never there. */
		if ((macro && macro->may_drop_arguments) || token_is(name, "assert"))
			i = token_skip(syntax_token(syntax, 0), i + 1) - 1;
		else if (run && !token_is(name, "__builtin_expect"))
			g_array_append_val(
				calls, ((struct source_call){
					       run->edge, token_hash(name), is_foreign(name),
					       run->is_macro ||
						       g_hash_table_contains(plain_names, name) }));
	}
	return calls;
}

void source_function_parse(struct source_function *function, struct flow_parser *parser,
			   const struct syntax_file *syntax, uint32_t index,
			   const struct macro_table *macros)
{
	function->graph = flow_graph_parse(parser, syntax, index, macros);

	if (!function->graph) {
		function->statement_lines =
			list_statement_lines(syntax, syntax_function(syntax, index));
		return;
	}
	function->has_code = g_new0(bool, function->graph->conditions->len);
	function->has_row = g_new0(bool, function->graph->edges->len);
	function->calls = list_calls(syntax, index, function->graph, macros->macros);
}

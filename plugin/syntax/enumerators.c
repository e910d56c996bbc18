// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/enumerators.h"

/* As in "enum class colour : std::uint8_t {". */
#define MAX_HEAD_TOKENS 12

struct reader {
	const struct lexed_text *lexed;
	const struct token *token, *end;
	uint32_t directive; /* the first that may lie after the token */
	GArray *found;
};

static void clear_enumerator(void *pointer)
{
	g_clear_pointer(&((struct enumerator *)pointer)->initializer, g_array_unref);
}

/* Whether a directive lies between the last place that was asked about and the current token. */
static bool passes_directive(struct reader *reader)
{
	const GArray *directives = reader->lexed->directives;
	uint32_t before = reader->directive;

	while (reader->directive < directives->len &&
	       g_array_index(directives, struct directive, reader->directive).line <
		       reader->token->line)
		reader->directive++;
	return reader->directive != before;
}

/* Reads up to the comma or the brace that ends an item of the list. */
static void skip_item(struct reader *reader)
{
	for (int depth = 0; reader->token < reader->end; reader->token++) {
		if (!depth && (reader->token->kind == ',' || token_closes(reader->token)))
			break;
		depth += token_opens(reader->token) - token_closes(reader->token);
	}
}

/* An #if or a macro may add or remove names, so the count is lost until the next initialiser. */
static void read_list(struct reader *reader, struct enumerator enumerator)
{
	passes_directive(reader);
	while (reader->token->kind != '}' && ++reader->token < reader->end) {
		const struct token *name = reader->token;
		bool is_in_doubt = passes_directive(reader);

		skip_item(reader);
		if (is_in_doubt || reader->token > name + 1) {
			clear_enumerator(&enumerator);
			enumerator.initializer = tokens_new();
			enumerator.steps = 0;
		}
		if (reader->token > name + 2 && name[1].kind == '=')
			g_array_append_vals(enumerator.initializer, name + 2,
					    reader->token - (name + 2));
		enumerator.name = *name;
		if (enumerator.initializer)
			g_array_ref(enumerator.initializer);
		g_array_append_val(reader->found, enumerator);
		enumerator.steps++;
		if (reader->token == reader->end)
			break;
	}
	clear_enumerator(&enumerator);
}

static void read_enum(struct reader *reader)
{
	struct enumerator first = { 0 };
	bool is_base = false;

	for (int i = 0; i < MAX_HEAD_TOKENS && ++reader->token < reader->end; i++) {
		uint8_t kind = reader->token->kind;

		if (kind == '{')
			read_list(reader, first);
		if (kind != TOKEN_NAME && kind != TOKEN_SCOPE && kind != ':')
			break;
		is_base |= kind == ':';
		if (!is_base)
			first.type = *reader->token;
	}
}

/* Passes the current token, and lists it if it seems to be the name in a declaration. */
static void read_variable(struct reader *reader, bool is_header)
{
	const struct token *name = reader->token++;
	bool follows_type =
		name > token_at(reader->lexed->tokens, 0) && name[-1].kind == TOKEN_NAME;

	if (name->kind == TOKEN_NAME && reader->token < reader->end &&
	    (name[1].kind == '=' ||
	     (follows_type && strchr(is_header ? "{" : "{,;:)", name[1].kind))))
		g_array_append_val(reader->found,
				   ((struct enumerator){ *name, .is_variable = true }));
}

GArray *enumerators_find(const struct lexed_text *lexed, bool is_header)
{
	struct reader reader = { lexed, .token = (const void *)lexed->tokens->data };

	reader.found = g_array_new(FALSE, FALSE, sizeof(struct enumerator));
	g_array_set_clear_func(reader.found, clear_enumerator);
	if (reader.token)
		reader.end = reader.token + lexed->tokens->len;
	while (reader.token != reader.end)
		if (token_is(reader.token, "enum"))
			read_enum(&reader);
		else
			read_variable(&reader, is_header);
	return reader.found;
}

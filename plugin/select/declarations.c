// SPDX-License-Identifier: GPL-2.0-only
#include "select/declarations.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define MAX_TEMPLATE_TOKENS 256

static const char *const builtin_words[] = {
	"auto",	    "bool",	     "char",	   "const",    "double",  "float",    "int",
	"long",	    "short",	     "signed",	   "unsigned", "void",	  "volatile", "struct",
	"noexcept", "override",	     "final",	   "decltype", "alignas", "typeof",   "sizeof",
	"requires", "__attribute__", "__declspec", NULL,
};

const char *const hook_words[] = {
	"virtual",	   "override",	     "final",	"constructor", "destructor",
	"__constructor__", "__destructor__", "section", "__section__", "weak",
	"__weak__",	   "ifunc",	     NULL,
};

/* The index after the token, the brackets or the template arguments at @index. */
static uint32_t step(const struct entity_tokens *text, uint32_t index)
{
	uint32_t next = text->tokens[index].kind == '<' && text->language != LANGUAGE_C
				? token_skip_angles(text->tokens, index, text->end)
				: NO_TOKEN;

	return next != NO_TOKEN ? next : token_skip(text->tokens, index);
}

/* The first of @words outside any brackets, or NO_TOKEN. */
static uint32_t find_word(const struct entity_tokens *text, const char *const *words)
{
	for (uint32_t i = text->first; i < text->end; i = step(text, i))
		if (token_is_any(&text->tokens[i], words))
			return i;
	return NO_TOKEN;
}

static bool has_word(const struct entity_tokens *text, const char *const *words)
{
	return find_word(text, words) != NO_TOKEN;
}

static void declare(struct entity *entity, const struct entity_tokens *text, uint32_t index)
{
	g_ptr_array_add(entity->names, name_of_token(text->index, &text->tokens[index]));
}

/* Returns the A of "A::name" or of "A<B>::name", or NO_TOKEN. */
static uint32_t qualifier_of(const struct entity_tokens *text, uint32_t name)
{
	const struct token *tokens = text->tokens;
	uint32_t at = name;

	if (name < text->first + 2 || tokens[name - 1].kind != TOKEN_SCOPE)
		return NO_TOKEN;
	at -= 2;
	for (int depth = 0; at > text->first && name - at < MAX_TEMPLATE_TOKENS &&
			    (depth || tokens[at].kind == '>');
	     at--)
		depth += (tokens[at].kind == '>') - (tokens[at].kind == '<');
	return tokens[at].kind == TOKEN_NAME ? at : NO_TOKEN;
}

/* For the head of a definition or of a prototype. */
static void describe_head(struct entity *entity, const struct entity_tokens *head, uint32_t name)
{
	bool is_destructor = name > head->first && head->tokens[name - 1].kind == '~';
	uint32_t qualifier = qualifier_of(head, name - is_destructor);

	declare(entity, head, name);
	if (qualifier != NO_TOKEN)
		entity->owner = name_of_token(head->index, &head->tokens[qualifier]);
	entity->is_member |= qualifier != NO_TOKEN;
	entity->is_static = !entity->is_member && has_word(head, WORDS("static"));
	entity->is_implicit |= is_destructor || entity_name(entity) == entity->owner ||
			       token_is(&head->tokens[name], "operator");
	for (const struct token *token = head->tokens + head->first;
	     token < head->tokens + head->end; token++) {
		g_autofree char *word = g_ascii_strdown(token->text, token->size);

		/* Libraries wrap the keyword in macros such as FMT_CONSTEXPR. */
		entity->is_constexpr |= strstr(word, "constexpr") || strstr(word, "consteval") ||
					(head->language == LANGUAGE_RUST &&
					 !strcmp(word, "const") && token < head->tokens + name);
		entity->is_hook |= token_is_any(token, hook_words);
	}
}

void describe_function(struct entity *entity, const struct entity_tokens *head, uint32_t name)
{
	const struct token *token = &head->tokens[name];
	uint32_t after = token[1].kind == '(' ? token_skip(head->tokens, name + 1) : head->end;

	describe_head(entity, head, name);
	entity->kind = ENTITY_FUNCTION;
	if (!entity->is_implicit && (name == head->first || token_is_capitals(token) ||
				     (after < head->end && head->tokens[after].kind == '('))) {
		/* In "namespace n VISIBLE(default) {" the macro only looks like a function. */
		entity->kind = has_word(head, WORDS("namespace", "class")) ? ENTITY_OPAQUE
									   : ENTITY_GENERATED;
		g_ptr_array_set_size(entity->names, 0);
		return;
	}
	entity_name(entity)->is_function = true;
}

/* "T x(3)" and "T x(y)" make objects, so each parameter must show that it is one. */
static bool are_parameters(const struct entity_tokens *text, uint32_t open)
{
	const struct token *tokens = text->tokens;
	bool is_parameter = tokens[open].partner == open + 1;

	for (uint32_t i = open + 1; i < tokens[open].partner; i = step(text, i)) {
		if (tokens[i].kind == ',' && !is_parameter)
			return false;
		is_parameter &= tokens[i].kind != ',';
		is_parameter |= token_is_any(&tokens[i], builtin_words) ||
				tokens[i].kind == TOKEN_ELLIPSIS ||
				((tokens[i - 1].kind == TOKEN_NAME || tokens[i - 1].kind == '>') &&
				 (tokens[i].kind == TOKEN_NAME || tokens[i].kind == '*' ||
				  tokens[i].kind == '&' || tokens[i].kind == TOKEN_AND));
	}
	return is_parameter;
}

/* The name of the one function that @text declares, or NO_TOKEN. */
static uint32_t prototype_name(const struct entity *entity, const struct entity_tokens *text)
{
	const struct token *tokens = text->tokens;
	uint32_t name = find_word(text, WORDS("operator"));

	if (has_word(text, WORDS("typedef", "using")))
		return NO_TOKEN;
	if (name != NO_TOKEN || has_word(text, WORDS("=", ",", "{")))
		return name;
	for (uint32_t i = text->first; i + 2 < text->end; i = step(text, i))
		if (tokens[i].kind == TOKEN_NAME && tokens[i + 1].kind == '(' &&
		    tokens[i + 2].kind != '*' && !token_is_any(&tokens[i], builtin_words) &&
		    !token_is_capitals(&tokens[i]) &&
		    (entity->is_member || (i > text->first && are_parameters(text, i + 1))))
			return i;
	return NO_TOKEN;
}

/* Errs on the side of more names: each that could end a declarator. */
static void declare_all(struct entity *entity, const struct entity_tokens *text)
{
	const struct token *tokens = text->tokens;
	bool in_value = false;

	for (uint32_t i = text->first; i + 1 < text->end;) {
		const struct token *token = &tokens[i];
		bool is_declarator = token->kind == '(' && token[1].kind == '*';

		in_value = token->kind == '=' || (in_value && token->kind != ',');
		if (!in_value && token->kind == TOKEN_NAME && token[1].kind < TOKEN_NAME &&
		    strchr(";,=[(){:", token[1].kind) && !token_is_any(token, builtin_words))
			declare(entity, text, i);
		i = is_declarator ? i + 1 : step(text, i);
	}
}

static void describe_rust_item(struct entity *entity, const struct entity_tokens *text)
{
	const char *const *introducers = WORDS("as", "const", "enum", "fn", "mod", "mut", "static",
					       "struct", "type", "union");

	for (uint32_t i = text->first; i + 2 < text->end; i++) {
		if (token_is(&text->tokens[i], "macro_rules"))
			declare(entity, text, i + 2);
		else if (token_is_any(&text->tokens[i], introducers))
			declare(entity, text, i + 1);
	}
	entity->kind = has_word(text, WORDS("!")) && !has_word(text, WORDS("macro_rules"))
			       ? ENTITY_OPAQUE
			       : ENTITY_TYPE;
}

void describe_declaration(struct entity *entity, const struct entity_tokens *text)
{
	const struct token *first = &text->tokens[text->first];
	uint32_t name;

	if (text->language == LANGUAGE_RUST) {
		describe_rust_item(entity, text);
		return;
	}
	name = prototype_name(entity, text);
	if (name != NO_TOKEN) {
		entity->kind = ENTITY_PROTOTYPE;
		describe_head(entity, text, name);
		return;
	}
	declare_all(entity, text);
	entity->is_static = has_word(text, WORDS("static", "typedef", "using"));
	entity->kind =
		entity->is_member || has_word(text, WORDS("typedef", "using")) ||
				(has_word(text, WORDS("extern")) && !has_word(text, WORDS("=")))
			? ENTITY_TYPE
			: ENTITY_VARIABLE;
	/* Nobody can tell what a macro declares. */
	FOR_EACH_POINTER(const struct name, declared, entity->names)
		if (tokens_equal(first, &declared->key))
			entity->kind = ENTITY_OPAQUE;
	for (uint32_t i = text->first; i + 1 < text->end && text->tokens[i].kind != '=';
	     i = step(text, i))
		if (token_is_capitals(&text->tokens[i]) && text->tokens[i + 1].kind == '(')
			entity->kind = ENTITY_OPAQUE;
}

enum scope_kind describe_scope(const struct entity_tokens *head, struct name **name)
{
	const struct token *tokens = head->tokens;
	uint32_t keyword = find_word(head, WORDS("class", "struct", "union"));

	*name = NULL;
	if (has_word(head, WORDS("=", "enum")))
		return SCOPE_NONE;
	if (head->language == LANGUAGE_RUST) {
		if (has_word(head, WORDS("trait", "for")))
			return SCOPE_TRAIT;
		if (has_word(head, WORDS("impl")))
			return SCOPE_CLASS;
		return has_word(head, WORDS("mod")) ? SCOPE_NAMESPACE : SCOPE_NONE;
	}
	if (has_word(head, WORDS("namespace")) ||
	    (head->end > head->first && tokens[head->end - 1].kind == TOKEN_STRING))
		return SCOPE_NAMESPACE;
	if (keyword == NO_TOKEN)
		return SCOPE_NONE;
	for (uint32_t i = keyword + 1; i < head->end && tokens[i].kind != ':'; i = step(head, i)) {
		if (tokens[i].kind == '<')
			*name = NULL;
		else if (tokens[i].kind == TOKEN_NAME && !token_is_any(&tokens[i], builtin_words))
			*name = name_of_token(head->index, &tokens[i]);
	}
	return SCOPE_CLASS;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "select/entities.h"

#include "report/paths.h"
#include "select/declarations.h"
#include "syntax/syntax.h"

#define MAX_SCOPE_DEPTH 200
/* How far the searches among neighbouring tokens go, which keeps the time linear. */
#define MAX_DISTANCE 256
#define FNV_PRIME 0x100000001b3

struct cutter {
	struct source *file;
	enum language language;
	struct name_index *index;
	GPtrArray *entities, *includes;
	size_t first_macro; /* no entity before this one is a macro that awaits an #include */

	/* Everything in the file, and how much of it has been given to entities. */
	struct lexed_text all;
	uint32_t next_token, next_directive;
	int open_conditionals; /* since the start of the last function's body */

	/* All tokens or, if their brackets do not match, those of one arm of each #if. */
	const struct token *tokens;
	const GArray *functions;
	uint32_t next_function;
};

/* The class or namespace that is being cut. */
struct scope_head {
	enum scope_kind kind;
	struct name *name;
	unsigned int depth;
};

static const struct scope_head file_scope = { .kind = SCOPE_NAMESPACE };

static void free_entity(void *pointer)
{
	struct entity *entity = pointer;

	g_ptr_array_unref(entity->names);
	g_free(entity);
}

static struct entity *add_entity(struct cutter *cutter, enum entity_kind kind, uint32_t line)
{
	struct entity *entity = g_new(struct entity, 1);

	*entity = (struct entity){ cutter->file, kind, line, line, .names = g_ptr_array_new() };
	g_ptr_array_add(cutter->entities, entity);
	return entity;
}

static void mix(struct entity *entity, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		entity->hash = (entity->hash ^ (uint8_t)bytes[i]) * FNV_PRIME;
	entity->hash = (entity->hash ^ UINT16_MAX) * FNV_PRIME;
}

/* The kind of the token @offset away in a run of @count, or 0 beyond its ends. */
static uint8_t kind_near(const struct token *run, size_t count, size_t index, int offset)
{
	return index + offset < count ? run[index + offset].kind : 0;
}

static bool is_one_of(uint8_t kind, const char *punctuators)
{
	return kind && kind < TOKEN_NAME && strchr(punctuators, kind);
}

/* The name before the brackets of which the token @index is a whole argument, or NULL. */
static const struct token *callee_of(const struct token *run, size_t count, size_t index)
{
	int depth = 0;

	if (!is_one_of(kind_near(run, count, index, -1), "(,") ||
	    !is_one_of(kind_near(run, count, index, 1), ",)"))
		return NULL;
	for (size_t i = index - 1; i && index - i < MAX_DISTANCE; i--) {
		depth += (run[i].kind == ')') - (run[i].kind == '(');
		if (depth < 0)
			return run[i - 1].kind == TOKEN_NAME ? &run[i - 1] : NULL;
	}
	return NULL;
}

/* A string names a function in alias("f"), and a document if the program reads that. */
static void note_string(struct cutter *cutter, struct entity *entity, const struct token *string,
			bool is_alias)
{
	g_autofree char *text = g_strndup(string->text + 1, MAX(string->size, 2) - 2);

	if (is_alias || path_is_documentation(basename(text)))
		name_add_mention(name_of_text(cutter->index, basename(text)), entity,
				 MENTION_AS_CODE | MENTION_ON_ITS_OWN);
}

/* Gives the token @index of a run of @count to @entity. Returns its name, if it is one. */
static struct name *take_token(struct cutter *cutter, struct entity *entity,
			       const struct token *run, size_t count, size_t index,
			       unsigned int flags)
{
	const struct token *token = &run[index];
	uint8_t before = kind_near(run, count, index, -1), after = kind_near(run, count, index, 1);
	struct name *name;

	mix(entity, token->text, token->size);
	entity->line_hash = (entity->line_hash ^ token->line) * FNV_PRIME;
	entity->spacing_hash = (entity->spacing_hash + 1 +
				(index && token[-1].text + token[-1].size == token->text)) *
			       FNV_PRIME;
	entity->last_line = token->line;
	if (token->kind == TOKEN_STRING)
		note_string(cutter, entity, token, index >= 2 && token_is(token - 2, "alias"));
	if (token->kind != TOKEN_NAME && token->kind < TOKEN_IF)
		return NULL;
	name = name_of_token(cutter->index, token);
	if (before != '.' && before != TOKEN_ARROW)
		flags |= MENTION_ON_ITS_OWN;
	if (name != entity_name(entity) || flags & MENTION_AS_CODE) {
		if (is_one_of(after, "(<") || is_one_of(before, "(&=") || before == TOKEN_SCOPE)
			flags |= MENTION_AS_CODE;
		if (!is_one_of(after, ",;})*&=") && after != TOKEN_SCOPE)
			flags |= MENTION_CONSTRUCTS;
	}
	name_add_mention(name, entity, flags);
	return name;
}

static bool is_parameter(const struct token *words, size_t count, const struct token *word)
{
	if (count < 3 || words[2].kind != '(' || words[1].text + words[1].size != words[2].text)
		return false;
	for (size_t i = 3; i < MIN(count, MAX_DISTANCE) && words[i].kind != ')'; i++)
		if (tokens_equal(&words[i], word))
			return true;
	return token_is(word, "__VA_ARGS__");
}

static void take_macro(struct cutter *cutter, struct entity *entity, const struct token *words,
		       size_t count)
{
	struct name *macro = name_of_token(cutter->index, &words[1]);

	g_ptr_array_add(entity->names, macro);
	mix(entity, words[0].text, words[1].text + words[1].size - words[0].text);
	/* "F(x)" takes a parameter, and "F (x)" does not. */
	mix(entity, "(", count > 2 && words[1].text + words[1].size == words[2].text);
	for (size_t i = 2; i < count; i++) {
		const struct token *callee = callee_of(words, count, i);
		bool forwards = is_parameter(words, count, &words[i]);
		bool is_pasted = kind_near(words, count, i, 1) == TOKEN_PASTE ||
				 (words[i - 1].kind == TOKEN_PASTE && words[i - 2].kind != ',');

		if (forwards)
			mix(entity, words[i].text, words[i].size);
		else
			take_token(cutter, entity, words, count, i, MENTION_AS_CODE);
		if (words[i].kind == '#')
			name_add_mention(name_of_text(cutter->index, "#"), entity, 0);
		macro->pastes |= is_pasted && forwards;
		/* A macro that stands for one word may be expanded first and then pasted. */
		if ((is_pasted && !forwards) || (count == 3 && words[i].kind == TOKEN_NAME))
			name_add_paster(name_of_token(cutter->index, &words[i]), entity);
		if (callee && callee != &words[1])
			name_add_argument(name_of_token(cutter->index, callee), entity,
					  name_of_token(cutter->index, &words[i]),
					  forwards ? macro : NULL);
	}
}

static void take_include(struct cutter *cutter, struct entity *entity, const struct token *words,
			 size_t count, unsigned int flags)
{
	const char *start = words[1].text + 1;
	const char *end = words[count - 1].text + words[count - 1].size - 1;
	char *path = g_strndup(start, MAX(end, start) - start);

	name_add_mention(name_of_text(cutter->index, basename(path)), entity, flags);
	g_ptr_array_add(cutter->includes, path);
	for (; cutter->first_macro < cutter->entities->len; cutter->first_macro++)
		((struct entity *)cutter->entities->pdata[cutter->first_macro])->precedes_include =
			true;
}

static const struct directive *next_directive(const struct cutter *cutter)
{
	const GArray *all = cutter->all.directives;
	const struct directive *next =
		cutter->next_directive < all->len
			? &g_array_index(all, struct directive, cutter->next_directive)
			: NULL;

	return next && next->next_token <= cutter->next_token ? next : NULL;
}

/*
 * Takes the directives before the next token. One that lies within @around is a part of that. It
 * is an entity too, unless it is in a function's body and its effect ends there.
 */
static void take_directives(struct cutter *cutter, struct entity *around, bool in_body)
{
	for (const struct directive *directive; (directive = next_directive(cutter));
	     cutter->next_directive++) {
		size_t count = directive->word_count;
		const struct token *words =
			count ? token_at(cutter->all.words, directive->first_word) : NULL;
		bool is_macro =
			count > 1 && (token_is(words, "define") || token_is(words, "undef"));
		struct entity *own = is_macro || !in_body
					     ? add_entity(cutter, ENTITY_DIRECTIVE, directive->line)
					     : around;

		if (is_macro) {
			own->kind = ENTITY_MACRO;
			take_macro(cutter, own, words, count);
		}
		for (size_t i = 0; !is_macro && i < count; i++)
			take_token(cutter, own, words, count, i, in_body ? MENTION_AS_CODE : 0);
		if (count)
			cutter->open_conditionals +=
				(words->size >= 2 && !memcmp(words->text, "if", 2)) -
				token_is(words, "endif");
		if (count > 1 && token_is(words, "include"))
			take_include(cutter, around ?: own, words, count,
				     around ? MENTION_AS_CODE | MENTION_ON_ITS_OWN : 0);
		if (around && own != around)
			mix(around, (const char *)&own->hash, sizeof(own->hash));
	}
}

static bool next_token_is_before(const struct cutter *cutter, const char *limit)
{
	return cutter->next_token < cutter->all.tokens->len &&
	       (!limit || token_at(cutter->all.tokens, cutter->next_token)->text < limit);
}

/* Gives @entity the tokens that begin before @limit or, if that is NULL, all that are left. */
static void take_tokens(struct cutter *cutter, struct entity *entity, const char *limit,
			unsigned int flags)
{
	const struct token *all = (const void *)cutter->all.tokens->data;
	size_t count = cutter->all.tokens->len;

	for (; next_token_is_before(cutter, limit); cutter->next_token++) {
		const struct token *callee = callee_of(all, count, cutter->next_token);

		take_directives(cutter, entity,
				entity_is_function(entity) && flags & MENTION_AS_CODE);
		take_token(cutter, entity, all, count, cutter->next_token, flags);
		if (callee && all[cutter->next_token].kind == TOKEN_NAME)
			name_add_argument(name_of_token(cutter->index, callee), entity,
					  name_of_token(cutter->index, &all[cutter->next_token]),
					  NULL);
		if (all[cutter->next_token].kind == '=' && !entity_is_function(entity))
			flags |= MENTION_AS_CODE;
	}
}

/* Makes an opaque entity of any tokens before @limit that the cutting did not see. */
static void catch_up(struct cutter *cutter, const char *limit)
{
	take_directives(cutter, NULL, false);
	if (next_token_is_before(cutter, limit)) {
		uint32_t line = token_at(cutter->all.tokens, cutter->next_token)->line;

		take_tokens(cutter, add_entity(cutter, ENTITY_OPAQUE, line), limit,
			    MENTION_AS_CODE);
		take_directives(cutter, NULL, false);
	}
}

static struct entity *begin_entity(struct cutter *cutter, const struct scope_head *scope,
				   uint32_t first)
{
	struct entity *entity;

	catch_up(cutter, cutter->tokens[first].text);
	entity = add_entity(cutter, ENTITY_OPAQUE, cutter->tokens[first].line);
	entity->is_member = scope->kind != SCOPE_NAMESPACE;
	entity->is_implicit = scope->kind == SCOPE_TRAIT;
	entity->owner = scope->name;
	if (scope->name)
		mix(entity, scope->name->text, scope->name->key.size);
	return entity;
}

static void end_entity(struct cutter *cutter, struct entity *entity, uint32_t last,
		       unsigned int flags)
{
	/* The code of a member can use its own object without naming the class. */
	if (entity->owner && flags & MENTION_AS_CODE)
		name_add_mention(entity->owner, entity, 0);
	take_tokens(cutter, entity, cutter->tokens[last].text + 1, flags);
}

static struct entity_tokens text_of(const struct cutter *cutter, uint32_t first, uint32_t end)
{
	return (struct entity_tokens){ cutter->tokens, first, end, cutter->language,
				       cutter->index };
}

static void cut_function(struct cutter *cutter, const struct scope_head *scope, uint32_t first,
			 const struct syntax_function *function)
{
	struct entity *entity = begin_entity(cutter, scope, first);
	struct entity_tokens head = text_of(cutter, first, function->initializers);

	describe_function(entity, &head, function->name);
	take_tokens(cutter, entity, cutter->tokens[function->initializers].text, MENTION_IN_HEAD);
	entity->head_hash = entity->hash;
	cutter->open_conditionals = 0;
	end_entity(cutter, entity, function->last, MENTION_AS_CODE);
	/* An #if that ends elsewhere also decides what else is compiled. */
	if (cutter->open_conditionals)
		entity->kind = ENTITY_OPAQUE;
}

static void cut_declaration(struct cutter *cutter, const struct scope_head *scope, uint32_t first,
			    uint32_t last, struct name *closed_class)
{
	struct entity *entity = begin_entity(cutter, scope, first);
	struct entity_tokens text = text_of(cutter, first, last + 1);

	describe_declaration(entity, &text);
	if (closed_class && entity->names->len)
		name_add_mention(closed_class, entity, MENTION_CONSTRUCTS);
	end_entity(cutter, entity, last, entity->kind == ENTITY_OPAQUE ? MENTION_AS_CODE : 0);
	/* The users of a class without a name cannot be found. */
	if (entity->kind == ENTITY_TYPE && entity->is_member && !entity->owner &&
	    cutter->language == LANGUAGE_CXX)
		entity->kind = ENTITY_OPAQUE;
}

/* The function that is not nested and whose head holds the token @index, or NULL. */
static const struct syntax_function *function_at(struct cutter *cutter, uint32_t index)
{
	for (; cutter->next_function < cutter->functions->len; cutter->next_function++) {
		const struct syntax_function *function = &g_array_index(
			cutter->functions, struct syntax_function, cutter->next_function);

		if (!function->is_lambda && function->parent == NO_FUNCTION &&
		    function->name >= index)
			return function->head <= index ? function : NULL;
	}
	return NULL;
}

/* The end of "public:", or of a macro's use that has its line to itself, at @index; or 0. */
static uint32_t end_of_loose_item(const struct token *tokens, uint32_t index, uint32_t end)
{
	uint32_t next;

	if (index + 2 >= end || tokens[index].kind != TOKEN_NAME)
		return 0;
	if (tokens[index + 1].kind == ':')
		return index + 2;
	next = token_skip(tokens, index + 1);
	return tokens[index + 1].kind == '(' && next < end && tokens[next].kind == TOKEN_NAME &&
			       tokens[next].line > tokens[next - 1].line
		       ? next
		       : 0;
}

static void cut_loose_item(struct cutter *cutter, const struct scope_head *scope, uint32_t first,
			   uint32_t last)
{
	struct entity *entity = begin_entity(cutter, scope, first);

	entity->kind = cutter->tokens[last].kind == ':' ? ENTITY_DIRECTIVE : ENTITY_OPAQUE;
	/* A macro that takes only a message, such as DEPRECATED("why"), defines no member. */
	if (last == first + 3 && cutter->tokens[last - 1].kind == TOKEN_STRING)
		entity->owner = NULL;
	end_entity(cutter, entity, last, MENTION_AS_CODE);
}

static void cut_scope(struct cutter *cutter, const struct scope_head *scope, uint32_t index,
		      uint32_t end);

/* Cuts the class or namespace whose head runs from @first to the brace @open, if it is one. */
static struct scope_head cut_inner_scope(struct cutter *cutter, const struct scope_head *scope,
					 uint32_t first, uint32_t open)
{
	struct entity_tokens head = text_of(cutter, first, open);
	struct scope_head inner = { .depth = scope->depth + 1 };
	struct entity *entity;

	if (inner.depth < MAX_SCOPE_DEPTH && open - first < MAX_DISTANCE)
		inner.kind = describe_scope(&head, &inner.name);
	if (inner.kind == SCOPE_NONE)
		return inner;
	entity = begin_entity(cutter, &file_scope, first);
	if (inner.name || inner.kind != SCOPE_CLASS || cutter->language != LANGUAGE_CXX)
		entity->kind = ENTITY_TYPE;
	if (inner.name) {
		g_ptr_array_add(entity->names, inner.name);
		inner.name->is_class = true;
	}
	end_entity(cutter, entity, open, 0);
	cut_scope(cutter, &inner, open + 1, cutter->tokens[open].partner);
	return inner;
}

/* Cuts whatever begins at @first, and returns the index after it. */
static uint32_t cut_item(struct cutter *cutter, const struct scope_head *scope, uint32_t first,
			 uint32_t end)
{
	const struct token *tokens = cutter->tokens;
	const struct syntax_function *function = function_at(cutter, first);
	uint32_t next = end_of_loose_item(tokens, first, end);
	struct scope_head inner = { 0 };

	if (next && !(function && function->name == first)) {
		cut_loose_item(cutter, scope, first, next - 1);
		return next;
	}
	for (uint32_t index = first;; index = next) {
		bool is_block = tokens[index].kind == '{', ends = false;

		function = function_at(cutter, index);
		if (function && function->last < end) {
			cut_function(cutter, scope, first, function);
			return function->last + 1;
		}
		next = token_skip(tokens, index);
		if (is_block) {
			inner = cut_inner_scope(cutter, scope, first, index);
			ends = inner.kind == SCOPE_NAMESPACE || cutter->language == LANGUAGE_RUST;
			/* Declarators may follow the closing brace of a class. */
			first = inner.kind == SCOPE_NONE ? first : next - 1;
		}
		if (ends || next >= end || tokens[index].kind == ';') {
			cut_declaration(cutter, scope, first, next - 1, inner.name);
			return next;
		}
		if (is_block && inner.kind == SCOPE_NONE &&
		    tokens[next].line > tokens[next - 1].line) {
			cut_loose_item(cutter, scope, first, next - 1);
			return next;
		}
	}
}

static void cut_scope(struct cutter *cutter, const struct scope_head *scope, uint32_t index,
		      uint32_t end)
{
	while (index < end)
		index = cut_item(cutter, scope, index, end);
}

static void cut_file(struct cutter *cutter, GArray *tokens)
{
	g_autoptr(GArray) functions = outline_find_functions(tokens, cutter->language);

	cutter->tokens = (const struct token *)tokens->data;
	cutter->functions = functions;
	cut_scope(cutter, &file_scope, 0, tokens->len);
}

GPtrArray *entities_read(struct source *file, GBytes *text, enum language language,
			 struct name_index *index, GPtrArray *includes)
{
	struct cutter cutter = { .file = file,
				 .language = language,
				 .index = index,
				 .entities = g_ptr_array_new_with_free_func(free_entity),
				 .includes = includes };
	size_t size;
	const char *bytes = g_bytes_get_data(text, &size);

	lexed_text_init(&cutter.all, bytes, size,
			language == LANGUAGE_OTHER ? LANGUAGE_C : language);
	if (language != LANGUAGE_OTHER && tokens_match_brackets(cutter.all.tokens)) {
		cut_file(&cutter, cutter.all.tokens);
	} else {
		AUTO(syntax_file) syntax = syntax_file_new(text, language, NULL);

		if (syntax && tokens_match_brackets(syntax->lexed.tokens))
			cut_file(&cutter, syntax->lexed.tokens);
	}
	catch_up(&cutter, NULL);
	lexed_text_clear(&cutter.all);
	return cutter.entities;
}

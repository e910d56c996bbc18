// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/macros.h"

/* Past these limits a macro is left unexpanded. */
#define MAX_DEPTH 32
#define MAX_ALIASES 4
#define MAX_VARIABLE_CAPITALS 3
#define MAX_STEPS_PER_USE 8192
#define STEPS_PER_TOKEN 128
#define PARAMETER_TOKENS_PER_STEP 32

#define HIDES_CONTROL (UINT8_MAX & ~HIDES_VARIABLE)
#define HIDES_ANY_EXIT (HIDES_RETURN | HIDES_BREAK | HIDES_CONTINUE | HIDES_GOTO)

struct expander {
	GHashTable *macros;
	enum language language;
	uint32_t line; /* of the outermost use */
	unsigned int depth;
	int64_t steps;	  /* that are left for this use */
	int64_t spare;	  /* that are left for the whole function */
	bool expands_all; /* and not only the macros that steer control */
};

/* A use of a macro, among tokens whose brackets are matched. */
struct use {
	const struct token *tokens;
	uint32_t name, end;
};

static void expand_tokens(struct expander *expander, const struct token *tokens, uint32_t index,
			  uint32_t end, GArray *out);

static bool is_constant_name(const struct token *token)
{
	static const char *const names[] = { "true",	 "false", "nullptr", "int",   "char",
					     "unsigned", "long",  "short",   "const", "signed",
					     "double",	 "float", "void",    "bool",  NULL };

	/* Some styles give variables short names in capitals, such as BB. */
	return (token_is_capitals(token) && token->size > MAX_VARIABLE_CAPITALS) ||
	       token_is_any(token, names);
}

/* Whether the name at @index may be a variable's, and is neither a constant nor a type in a cast.
 */
static bool may_be_variable(const struct token *tokens, uint32_t index, uint32_t end)
{
	const struct token *name = &tokens[index];
	bool is_type = name->size > 2 && !memcmp(name->text + name->size - 2, "_t", 2) &&
		       index + 1 < end && (name[1].kind == ')' || name[1].kind == '*') &&
		       (index < 2 || (name[-2].kind != TOKEN_IF && name[-2].kind != TOKEN_WHILE));

	return !is_type && !is_constant_name(name);
}

uint8_t tokens_effects(const struct token *first, const struct token *end)
{
	uint8_t effects = 0, caught = 0; /* by a loop or a switch among these tokens */

	for (const struct token *token = first; token < end; token++) {
		uint8_t own = token->effects;

		if (token->kind == TOKEN_WHILE && end - token > 2 &&
		    (token_is(token + 2, "0") || token_is(token + 2, "false")))
			continue;
		if (token->kind == TOKEN_DO || token->kind == TOKEN_FOR ||
		    token->kind == TOKEN_WHILE)
			caught |= HIDES_BREAK | HIDES_CONTINUE;
		if (token->kind == TOKEN_SWITCH)
			caught |= HIDES_BREAK | HIDES_CASE;
		switch (token->kind) {
		case TOKEN_RETURN:
		case TOKEN_THROW:
		case TOKEN_AWAIT: /* the coroutine may never be resumed */
			own |= HIDES_RETURN;
			break;
		case TOKEN_BREAK:
			own |= HIDES_BREAK;
			break;
		case TOKEN_CONTINUE:
			own |= HIDES_CONTINUE;
			break;
		case TOKEN_GOTO:
			own |= HIDES_GOTO;
			break;
		case TOKEN_CASE:
		case TOKEN_DEFAULT:
			own |= HIDES_CASE;
			break;
		case TOKEN_FOR:
		case TOKEN_WHILE:
			own |= HIDES_LOOP;
			break;
		default:
			if (token_steers_control(token) && token->kind != TOKEN_DO)
				own |= HIDES_CONDITION;
		}
		effects |= own & ~caught;
	}
	return effects;
}

static uint8_t macro_effects(struct expander *expander, struct macro *macro);

/* The effects of tokens that have not been through the expander. */
static uint8_t raw_effects(struct expander *expander, const struct token *first, uint32_t count)
{
	g_autofree struct token *copies = g_memdup2(first, count * sizeof(*first));

	for (uint32_t i = 0; i < count; i++) {
		struct macro *macro;

		if (copies[i].kind != TOKEN_NAME || copies[i].flags & TOKEN_FROM_MACRO)
			continue;
		macro = g_hash_table_lookup(expander->macros, &copies[i]);
		if (macro)
			copies[i].effects = macro_effects(expander, macro);
		else if (may_be_variable(copies, i, count))
			copies[i].effects = HIDES_VARIABLE;
	}
	return count ? tokens_effects(copies, copies + count) : 0;
}

static bool ends_with(const struct macro_definition *definition, uint8_t kind)
{
	return definition->body_tokens &&
	       definition->body[definition->body_tokens - 1].kind == kind;
}

static uint8_t macro_effects(struct expander *expander, struct macro *macro)
{
	if (macro->knows_effects || expander->depth >= 2 * MAX_DEPTH)
		return macro->effects;
	macro->knows_effects = true;
	expander->depth++;
	FOR_EACH(const struct macro_definition, definition, macro->definitions) {
		macro->effects |= raw_effects(expander, definition->body, definition->body_tokens);
		/* Another macro closes the block that this one opens, so both must be expanded. */
		if (ends_with(definition, '{'))
			macro->effects |= HIDES_CONDITION;
	}
	expander->depth--;
	return macro->effects;
}

/* Finds the argument that @word, a token of @definition's body, stands for. */
static bool find_argument(const struct macro_definition *definition, const struct token *word,
			  const struct use *use, uint32_t *first, uint32_t *end)
{
	const struct token *parameters = definition->parameters;
	uint32_t index = 0, count = definition->parameter_tokens, commas = 0;
	bool takes_rest;

	if (word->kind != TOKEN_NAME)
		return false;
	for (; index < count && !tokens_equal(&parameters[index], word); index++) {
		if (parameters[index].kind == TOKEN_ELLIPSIS && token_is(word, "__VA_ARGS__"))
			break;
		commas += parameters[index].kind == ',';
	}
	if (index == count)
		return false;
	takes_rest = parameters[count - 1].kind == TOKEN_ELLIPSIS && index + 2 >= count;
	for (*first = use->name + 2; commas && *first < use->end - 1;
	     *first = token_skip(use->tokens, *first))
		commas -= use->tokens[*first].kind == ',';
	for (*end = *first; *end < use->end - 1 && (takes_rest || use->tokens[*end].kind != ',');)
		*end = token_skip(use->tokens, *end);
	return true;
}

static void expand_argument(struct expander *expander, const struct use *use, uint32_t first,
			    uint32_t end, GArray *out)
{
	uint32_t start = out->len;

	expand_tokens(expander, use->tokens, first, end, out);
	for (uint32_t i = start; i < out->len; i++)
		token_at(out, i)->argument_offset = i - start;
}

static void substitute(struct expander *expander, const struct macro_definition *definition,
		       const struct use *use, GArray *out)
{
	const struct token *body = definition->body;

	for (uint32_t i = 0, first, end; i < definition->body_tokens && expander->steps > 0; i++) {
		struct token word = body[i];
		bool is_last = i + 1 == definition->body_tokens;

		expander->steps -= 1 + definition->parameter_tokens / PARAMETER_TOKENS_PER_STEP;
		if (word.kind == '#' && !is_last) {
			word.kind = TOKEN_STRING;
			i++;
		} else if (word.kind == TOKEN_PASTE) {
			/* The left half stands for the name. A comma pastes nothing. */
			i += !i || body[i - 1].kind != ',';
			continue;
		} else if (!is_last && body[i + 1].kind == TOKEN_PASTE && word.kind != ',') {
			word.flags |= TOKEN_FROM_MACRO;
			word.effects = word.kind == TOKEN_NAME ? HIDES_VARIABLE : 0;
		} else if (find_argument(definition, &word, use, &first, &end)) {
			expand_argument(expander, use, first, end, out);
			continue;
		}
		g_array_append_val(out, word);
	}
}

static void expand_use(struct expander *expander, struct macro *macro,
		       const struct macro_definition *definition, const struct use *use,
		       GArray *out)
{
	g_autoptr(GArray) body = tokens_new();

	substitute(expander, definition, use, body);
	tokens_match_brackets(body);
	macro->is_busy = true;
	expand_tokens(expander, (const void *)body->data, 0, body->len, out);
	macro->is_busy = false;
}

/* Whether @definition only passes its arguments on to assert(), perhaps through other macros. */
static bool is_assertion(const struct expander *expander, const struct macro_definition *definition,
			 int depth)
{
	const struct macro *next = definition->body_tokens && depth < MAX_ALIASES
					   ? g_hash_table_lookup(expander->macros, definition->body)
					   : NULL;

	if (!next || next->definitions->len > MAX_ALIASES || token_is(definition->body, "assert"))
		return next && token_is(definition->body, "assert");
	FOR_EACH(const struct macro_definition, inner, next->definitions)
		if (is_assertion(expander, inner, depth + 1))
			return true;
	return false;
}

/* An assertion has a second definition for builds without checks. The first shape fits both. */
static const struct macro_definition *choose_definition(const struct expander *expander,
							const struct macro *macro)
{
	if (macro->definitions->len > MAX_ALIASES)
		return macro_definition_at(macro, expander->line);
	FOR_EACH(const struct macro_definition, definition, macro->definitions)
		if (is_assertion(expander, definition, 0))
			return definition;
	return macro_definition_at(macro, expander->line);
}

/* However they are defined, likely() and its kin only tell the compiler what to expect. */
static bool is_branch_hint(const struct token *name)
{
	static const char suffix[] = "likely";

	return name->size >= strlen(suffix) &&
	       !g_ascii_strncasecmp(name->text + name->size - strlen(suffix), suffix,
				    strlen(suffix));
}

static bool starts_statement(const struct use *use)
{
	uint8_t before = use->name ? use->tokens[use->name - 1].kind : ';';

	return before == TOKEN_ELSE || strchr(";{}):", before);
}

static uint8_t unknown_effects(const struct expander *expander, const struct use *use)
{
	static const char *const harmless[] = { "assert", "assert_eq", "assert_ne", "debug_assert",
						"format", "println",   "eprintln",  "print",
						"write",  "writeln",   "vec",	    "matches",
						NULL };

	if (token_is_any(&use->tokens[use->name], harmless) ||
	    (expander->language != LANGUAGE_RUST && !starts_statement(use)))
		return HIDES_VARIABLE | HIDES_CONDITION;
	return HIDES_VARIABLE | HIDES_CONDITION | HIDES_ANY_EXIT;
}

/* Appends the expansion of @use. Returns false, and appends nothing, if it is to stay one name. */
static bool try_to_expand(struct expander *expander, struct macro *macro, const struct use *use,
			  uint8_t effects, GArray *out)
{
	const struct macro_definition *definition =
		macro ? choose_definition(expander, macro) : NULL;
	const struct token *name = &use->tokens[use->name];
	bool has_arguments = use->end > use->name + 1;
	uint32_t before = out->len;

	if (expander->steps <= 0 || expander->depth >= MAX_DEPTH)
		return false;
	expander->depth++;
	if (has_arguments && is_branch_hint(name) && expander->language != LANGUAGE_RUST) {
		g_array_append_val(out, name[1]);
		token_at(out, before)->flags |= TOKEN_OPENS_HINT;
		expand_argument(expander, use, use->name + 2, use->end, out);
	} else if (definition && (effects & HIDES_CONTROL || expander->expands_all) &&
		   !!definition->parameters == has_arguments) {
		expand_use(expander, macro, definition, use, out);
	}
	expander->depth--;
	if (expander->steps <= 0)
		g_array_set_size(out, before);
	return out->len > before;
}

/* Sets use->end. Returns false if the name is no macro's. */
static bool find_use(const struct expander *expander, const struct macro *macro, struct use *use,
		     uint32_t end)
{
	const struct token *name = &use->tokens[use->name];
	bool is_called = use->name + 1 < end && name[1].kind == '(' && name[1].partner != NO_TOKEN;

	use->end = use->name + 1;
	if (expander->language == LANGUAGE_RUST) {
		if (use->name + 2 < end && name[1].kind == '!' && token_opens(name + 2))
			use->end = token_skip(use->tokens, use->name + 2);
		return use->end > use->name + 1;
	}
	if (macro && !g_array_index(macro->definitions, struct macro_definition, 0).parameters)
		return true;
	if (is_called && (macro || token_is_capitals(name) || is_branch_hint(name)))
		use->end = name[1].partner + 1;
	return use->end > use->name + 1 ||
	       (token_is_capitals(name) && starts_statement(use) && use->end < end &&
		name[1].kind == ';' && name[use->name ? -1 : 0].kind != ')' &&
		name[use->name ? -1 : 0].kind != ':');
}

/* Everything that comes out of a macro stands for its whole use, as it does for compilers. */
static void mark_use(const struct token *name, const struct use *use, GArray *out, uint32_t first)
{

	for (uint32_t i = first; i < out->len; i++) {
		token_at(out, i)->first_origin = name->first_origin;
		token_at(out, i)->last_origin = use->tokens[use->end - 1].last_origin;
		token_at(out, i)->flags =
			(name->flags & ~TOKEN_UNEXPANDED) | TOKEN_FROM_MACRO |
			(token_at(out, i)->flags &
			 (TOKEN_IN_ASSERTION | TOKEN_OPENS_HINT | TOKEN_UNEXPANDED)) |
			(token_is(name, "assert") ? TOKEN_IN_ASSERTION : 0) |
			(i == first ? TOKEN_STARTS_USE : 0) |
			(i + 1 == out->len ? TOKEN_ENDS_USE : 0);
	}
}

/* "#define CHECK assert" gives a macro with arguments another name. Makes @name the real one. */
static struct macro *look_up(const struct expander *expander, struct token *name)
{
	struct macro *macro = g_hash_table_lookup(expander->macros, name), *other;
	const struct macro_definition *definition =
		macro ? macro_definition_at(macro, name->line) : NULL;

	if (!definition || definition->parameters || definition->body_tokens != 1)
		return macro;
	other = g_hash_table_lookup(expander->macros, definition->body);
	if (!other || !g_array_index(other->definitions, struct macro_definition, 0).parameters)
		return macro;
	name->text = definition->body->text;
	name->size = definition->body->size;
	return other;
}

static bool is_pragma(const struct expander *expander, const struct token *name, int depth);

/* Whether @definition is a row of pragmas, or empty as it often is for other compilers. */
static bool holds_only_pragmas(const struct expander *expander,
			       const struct macro_definition *definition, int depth)
{
	int brackets = 0;

	for (uint32_t i = 0; i < definition->body_tokens; i++) {
		const struct token *word = &definition->body[i];

		brackets += word->kind == '(' && (brackets || (i && word[-1].kind == TOKEN_NAME));
		if (!brackets && !is_pragma(expander, word, depth))
			return false;
		brackets -= word->kind == ')';
	}
	return true;
}

static bool is_pragma(const struct expander *expander, const struct token *name, int depth)
{
	struct macro *macro = g_hash_table_lookup(expander->macros, name);
	bool has_body = false;

	if (token_is(name, "_Pragma") || token_is(name, "__pragma"))
		return true;
	if (!macro || macro->knows_pragma || depth == MAX_DEPTH)
		return macro && macro->is_pragma;
	macro->knows_pragma = true;
	FOR_EACH(const struct macro_definition, definition, macro->definitions) {
		if (!holds_only_pragmas(expander, definition, depth + 1))
			return false;
		has_body |= definition->body_tokens;
	}
	return macro->is_pragma = has_body;
}

/* Appends the name at @index, or what it expands to. Returns the index after it. */
static uint32_t expand_name(struct expander *expander, const struct token *tokens, uint32_t index,
			    uint32_t end, GArray *out)
{
	struct token name = tokens[index];
	struct macro *macro = look_up(expander, &name);
	struct use use = { tokens, index, 0 };
	uint32_t first = out->len;

	/* Like #pragma, this is no statement, and may stand between an if and its arm. */
	if ((macro || *name.text == '_') && is_pragma(expander, &name, 0)) {
		if (macro &&
		    !g_array_index(macro->definitions, struct macro_definition, 0).parameters)
			return index + 1;
		if (index + 1 < end && tokens[index + 1].kind == '(')
			return token_skip(tokens, index + 1);
	}
	if ((macro && macro->is_busy) || !find_use(expander, macro, &use, end)) {
		name.effects = may_be_variable(tokens, index, end) ? HIDES_VARIABLE : 0;
		g_array_append_val(out, name);
		return index + 1;
	}
	if (!expander->depth) {
		expander->line = name.line;
		expander->steps = MIN(expander->spare, MAX_STEPS_PER_USE);
		expander->spare -= expander->steps;
	}
	name.effects = macro ? macro_effects(expander, macro) : unknown_effects(expander, &use);
	name.effects |= raw_effects(expander, &tokens[index + 1], use.end - index - 1);
	expander->steps -= expander->depth ? use.end - index : 0;
	if (!try_to_expand(expander, macro, &use, name.effects, out)) {
		g_array_append_val(out, name);
		token_at(out, first)->flags |= TOKEN_UNEXPANDED;
	}
	/* The name of a constant, or another name for a function, is as good as any name. */
	if (use.end > index + 1 || name.effects & HIDES_CONTROL)
		mark_use(&name, &use, out, first);
	if (!expander->depth)
		expander->spare += MAX(expander->steps, 0);
	return use.end;
}

static void expand_tokens(struct expander *expander, const struct token *tokens, uint32_t index,
			  uint32_t end, GArray *out)
{
	while (index < end && (!expander->depth || expander->steps-- > 0)) {
		if (tokens[index].kind == TOKEN_NAME && !(tokens[index].flags & TOKEN_FROM_MACRO))
			index = expand_name(expander, tokens, index, end, out);
		else
			g_array_append_val(out, tokens[index++]);
	}
}

/* Copies the tokens of one function, with a placeholder for each that is nested in it. */
struct copier {
	const struct syntax_file *file;
	uint32_t nested; /* the next function */
	GArray *out;
};

/* Returns whether any of the tokens up to @last steers control. */
static bool copy_tokens(struct copier *copier, uint32_t index, uint32_t last)
{
	const struct syntax_file *file = copier->file;
	bool steers = false;

	for (; index <= last; index++) {
		struct token token = *syntax_token(file, index);

		while (copier->nested < file->functions->len &&
		       syntax_function(file, copier->nested)->head < index)
			copier->nested++;
		if (copier->nested < file->functions->len &&
		    syntax_function(file, copier->nested)->head == index) {
			index = token.last_origin = syntax_function(file, copier->nested)->last;
			token.kind = TOKEN_STRING;
		}
		steers |= token_steers_control(&token);
		g_array_append_val(copier->out, token);
	}
	return steers;
}

/* Adds a token that the file lacks at the place of the token @index. */
static void make_up(struct copier *copier, const char *text, uint32_t index)
{
	struct token token = *syntax_token(copier->file, index);

	token.text = text;
	token.size = strlen(text);
	token.kind = *text;
	g_array_append_val(copier->out, token);
}

/* The arguments of a constructor's initialiser become a statement if they hold a condition. */
static void copy_initializer(struct copier *copier, uint32_t first, uint32_t last)
{
	uint32_t before = copier->out->len;

	make_up(copier, "(", first);
	if (copy_tokens(copier, first, last)) {
		make_up(copier, ")", last);
		make_up(copier, ";", last);
	} else {
		g_array_set_size(copier->out, before);
	}
}

static GArray *copy_body(const struct syntax_file *file, uint32_t index)
{
	const struct syntax_function *function = syntax_function(file, index);
	const struct token *tokens = syntax_token(file, 0);
	struct copier copier = { file, index + 1, tokens_new() };

	for (uint32_t i = function->initializers; i < function->body; i = token_skip(tokens, i))
		if (token_skip(tokens, i) > i + 2)
			copy_initializer(&copier, i + 1, token_skip(tokens, i) - 2);
	/* A try around the whole constructor stands before its initialisers. */
	if (function->initializers < function->body &&
	    tokens[function->initializers - 1].kind == TOKEN_TRY) {
		make_up(&copier, "try", function->body);
		token_at(copier.out, copier.out->len - 1)->kind = TOKEN_TRY;
	}
	if (function->is_defaulted) {
		make_up(&copier, "{", function->body);
		make_up(&copier, "}", function->last);
	} else {
		copy_tokens(&copier, function->body, function->last);
	}
	tokens_match_brackets(copier.out);
	return copier.out;
}

GArray *macros_expand_body(const struct syntax_file *file, uint32_t index, GHashTable *macros,
			   bool expand)
{
	g_autoptr(GArray) body = copy_body(file, index);
	struct expander expander = {
		.macros = macros,
		.language = file->language,
		.spare = expand ? MAX_STEPS_PER_USE + STEPS_PER_TOKEN * (int64_t)body->len : 0,
	};
	GArray *out = g_array_sized_new(FALSE, FALSE, sizeof(struct token), body->len);

	expand_tokens(&expander, (const void *)body->data, 0, body->len, out);
	if (!tokens_match_brackets(out))
		g_clear_pointer(&out, g_array_unref);
	return out;
}

GArray *macros_expand_all(const struct token *tokens, uint32_t count, GHashTable *macros,
			  int64_t steps)
{
	struct expander expander = { .macros = macros, .spare = steps, .expands_all = true };
	g_autoptr(GArray) copy = g_array_append_vals(tokens_new(), tokens, count);
	GArray *out = tokens_new();

	FOR_EACH(struct token, token, copy)
		token->flags = 0;
	tokens_match_brackets(copy);
	expand_tokens(&expander, (const void *)copy->data, 0, count, out);
	return out;
}

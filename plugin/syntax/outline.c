// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/outline.h"

/* Functions that are nested deeper than this are not found. */
#define MAX_DEPTH 200
/* How far a body may be from the start of a lambda or a local class. */
#define MAX_HEAD_TOKENS 128

struct outliner {
	const struct token *tokens;
	enum language language;
	GArray *functions;
	uint32_t parent;
	unsigned int depth;
};

/* What is known of the declaration that is being read. */
struct declaration_head {
	uint32_t first;
	uint32_t name;	       /* the one before the parameters, or NO_TOKEN */
	uint32_t initializers; /* or NO_TOKEN */
	bool is_scope;	       /* a class or a namespace */
	bool has_bases;
	bool has_value; /* it has passed an "=" */
	bool has_arrow;
};

static const char *const scope_keywords[] = {
	"struct", "class", "union", "enum", "namespace", NULL
};

static void scan_declarations(struct outliner *outliner, uint32_t index, uint32_t end);
static void scan_code(struct outliner *outliner, uint32_t index, uint32_t end);

static bool is_group(const struct token *token, uint8_t opener)
{
	return token->kind == opener && token->partner != NO_TOKEN;
}

static void add_function(struct outliner *outliner, struct syntax_function function)
{
	uint32_t inside = function.initializers;

	function.parent = outliner->parent;
	outliner->parent = outliner->functions->len;
	g_array_append_val(outliner->functions, function);
	if (outliner->language != LANGUAGE_C)
		scan_code(outliner, inside, function.last + 1);
	outliner->parent = function.parent;
}

/* The brace that the head at @index leads to, or NO_TOKEN if something else comes first. */
static uint32_t find_brace(const struct token *tokens, uint32_t index, uint32_t end)
{
	for (int steps = 0; index < end && steps < MAX_HEAD_TOKENS; steps++) {
		const struct token *token = &tokens[index];

		if (token->kind == '{')
			return token->partner == NO_TOKEN ? NO_TOKEN : index;
		if (token->kind == ';' || token->kind == '=' || token_closes(token))
			break;
		index = token->kind == '<' ? token_skip_angles(tokens, index, end)
					   : token_skip(tokens, index);
	}
	return NO_TOKEN;
}

static uint32_t find_lambda_body(const struct token *tokens, uint32_t index, uint32_t end)
{
	static const char *const specifiers[] = { "mutable", "noexcept", "constexpr", NULL };
	uint32_t next = token_skip(tokens, index);

	if (!is_group(&tokens[index], '[') || next >= end || tokens[index + 1].kind == '[' ||
	    (index && (token_ends_operand(&tokens[index - 1]) || tokens[index - 1].kind == '[') &&
	     tokens[index - 1].kind != '}'))
		return NO_TOKEN;
	if (tokens[next].kind != '(' && tokens[next].kind != '{' && tokens[next].kind != '<' &&
	    tokens[next].kind != TOKEN_ARROW && !token_is_any(&tokens[next], specifiers))
		return NO_TOKEN;
	return find_brace(tokens, next, end);
}

/* These return the last token of what they found at @index, or @index. */

static uint32_t scan_cxx(struct outliner *outliner, uint32_t index, uint32_t end)
{
	const struct token *tokens = outliner->tokens;
	uint32_t body = find_lambda_body(tokens, index, end);

	if (body != NO_TOKEN) {
		add_function(outliner,
			     (struct syntax_function){ index, index, body, body,
						       tokens[body].partner, .is_lambda = true });
		return tokens[body].partner;
	}
	if (tokens[index].kind != TOKEN_NAME || !token_is_any(&tokens[index], scope_keywords))
		return index;
	body = find_brace(tokens, index, end);
	if (body == NO_TOKEN || tokens[body - 1].kind == ')')
		return index;
	scan_declarations(outliner, body + 1, tokens[body].partner);
	return tokens[body].partner;
}

static uint32_t scan_closure(struct outliner *outliner, uint32_t index, uint32_t end)
{
	const struct token *tokens = outliner->tokens;
	uint32_t body = index + 1, last;

	for (int steps = 0; tokens[index].kind == '|'; steps++) {
		if (body >= end || steps == MAX_HEAD_TOKENS || token_is(&tokens[body], "=>"))
			return index;
		body = token_skip(tokens, body);
		if (tokens[body - 1].kind == '|')
			break;
	}
	if (body < end && tokens[body].kind == TOKEN_ARROW)
		body = find_brace(tokens, body, end);
	for (last = body; last < end && tokens[last].kind != ',' && tokens[last].kind != ';' &&
			  !token_closes(&tokens[last]);)
		last = tokens[last].kind == TOKEN_SCOPE && last + 1 < end &&
				       tokens[last + 1].kind == '<'
			       ? token_skip_angles(tokens, last + 1, end)
			       : token_skip(tokens, last);
	if (last == body || last > end)
		return index;
	add_function(outliner, (struct syntax_function){ index, index, body, body, last - 1,
							 .is_lambda = true });
	return last - 1;
}

static uint32_t scan_rust(struct outliner *outliner, uint32_t index, uint32_t end)
{
	const struct token *tokens = outliner->tokens, *token = &tokens[index];
	struct syntax_function function = { .head = index, .name = index + 1 };

	if (index + 3 < end && token_is(token, "macro_rules"))
		return token_skip(tokens, index + 3) - 1;
	if ((token->kind == '|' || token->kind == TOKEN_OR) && index &&
	    (token_is(token - 1, "move") ||
	     (!token_ends_operand(token - 1) && token[-1].kind != '?' && token[-1].kind != '>' &&
	      token[-1].kind != TOKEN_AWAIT)))
		return scan_closure(outliner, index, end);
	if (index + 2 >= end)
		return index;
	function.is_lambda = token_is(token, "async") && !token_is(token + 1, "fn");
	if (function.is_lambda)
		function.name = index;
	else if (!token_is(token, "fn") || token[1].kind != TOKEN_NAME)
		return index;
	function.initializers = function.body = find_brace(tokens, index, end);
	if (function.body == NO_TOKEN)
		return index;
	function.last = tokens[function.body].partner;
	add_function(outliner, function);
	return function.last;
}

/* Finds lambdas, closures and the members of local classes. */
static void scan_code(struct outliner *outliner, uint32_t index, uint32_t end)
{
	if (outliner->language == LANGUAGE_C || outliner->depth == MAX_DEPTH)
		return;
	outliner->depth++;
	for (; index < end; index++)
		index = outliner->language == LANGUAGE_RUST ? scan_rust(outliner, index, end)
							    : scan_cxx(outliner, index, end);
	outliner->depth--;
}

/* The name that the parameters at @index belong to, or NO_TOKEN if they are something else. */
static uint32_t name_before(const struct token *tokens, const struct declaration_head *head,
			    uint32_t index)
{
	static const char *const not_names[] = {
		"__attribute__", "__attribute", "__declspec", "alignas",  "_Alignas",
		"decltype",	 "noexcept",	"requires",   "explicit", "typeof",
		"__typeof__",	 "_Pragma",	"asm",	      "__asm__",  NULL,
	};
	uint32_t name = index;

	if (index == head->first)
		return NO_TOKEN;
	/* A function that returns a pointer to a function has its name inside the brackets. */
	for (uint32_t i = index + 1; tokens[index + 1].kind == '*' && i < tokens[index].partner;
	     i++)
		if (tokens[i].kind == TOKEN_NAME && tokens[i + 1].kind == '(')
			return i;
	if (tokens[--name].kind == ')' && name - head->first >= 2 && tokens[name - 2].kind == '(')
		name--;
	if (tokens[name].kind == '>') {
		while (name > head->first && index - name < MAX_HEAD_TOKENS &&
		       (tokens[name + 1].kind != '<' ||
			token_skip_angles(tokens, name + 1, index) != index))
			name--;
	}
	return tokens[name].kind == TOKEN_NAME && !token_is_any(&tokens[name], not_names)
		       ? name
		       : NO_TOKEN;
}

/* Macros with arguments may stand before and after the declarator. They are in capitals. */
static void note_parameters(const struct token *tokens, struct declaration_head *head,
			    uint32_t index)
{
	uint32_t name = name_before(tokens, head, index);

	if (name == NO_TOKEN || head->has_value || head->has_arrow || head->has_bases ||
	    head->initializers != NO_TOKEN)
		return;
	if (token_is_capitals(&tokens[name]) && name > head->first &&
	    token_is_any(&tokens[name - 1], scope_keywords))
		return;
	if (head->name == NO_TOKEN || token_is_capitals(&tokens[head->name]) ||
	    (!token_is_capitals(&tokens[name]) && *tokens[name].text != '_' &&
	     !token_is(&tokens[head->name], "operator")))
		head->name = name;
	head->is_scope = false;
}

/* Reads one token of a head, or one group of them. Returns the index of the next. */
static uint32_t read_head(struct outliner *outliner, struct declaration_head *head, uint32_t index,
			  uint32_t end)
{
	const struct token *tokens = outliner->tokens, *token = &tokens[index];
	uint32_t next = token_skip(tokens, index);
	bool is_cxx = outliner->language == LANGUAGE_CXX;

	if (is_cxx && token_is(token, "operator") && !head->has_value && !head->has_arrow &&
	    head->initializers == NO_TOKEN) {
		head->name = index;
		head->is_scope = false;
		for (next = index + 2;
		     next < end && tokens[next].kind != '(' && tokens[next].kind != ';';)
			next++;
	} else if (is_cxx && token->kind == '<' && !head->has_value) {
		next = token_skip_angles(tokens, index, end);
		next = next == NO_TOKEN ? index + 1 : next;
	} else if (is_cxx && token->kind == '[') {
		next = MAX(next, scan_cxx(outliner, index, end) + 1);
	} else if (is_group(token, '(')) {
		note_parameters(tokens, head, index);
		if (head->initializers == NO_TOKEN)
			scan_code(outliner, index + 1, next - 1);
	} else if (token->kind == ':' && head->name != NO_TOKEN && !head->has_value) {
		head->initializers = MIN(head->initializers, index);
	} else if (token->kind == TOKEN_NAME && !head->has_arrow &&
		   token_is_any(token, scope_keywords) &&
		   (is_cxx || (*token->text != 'c' && *token->text != 'n'))) {
		head->is_scope = true;
		head->name = NO_TOKEN;
	}
	head->has_bases |= token->kind == ':' && head->is_scope;
	head->has_value |= token->kind == '=';
	head->has_arrow |= token->kind == TOKEN_ARROW;
	return MIN(next, end);
}

/* A macro on lines of its own, without a semicolon, may define something else. */
static uint32_t skip_leading_macros(const struct token *tokens, const struct declaration_head *head)
{
	uint32_t first = head->first;

	while (first < head->name && token_is_capitals(&tokens[first]) &&
	       is_group(&tokens[first + 1], '(')) {
		uint32_t next = token_skip(tokens, first + 1);

		if (next > head->name || tokens[next].line == tokens[next - 1].line)
			break;
		first = next;
	}
	return first;
}

/* Returns the index after the function whose body opens at @index. */
static uint32_t read_function(struct outliner *outliner, const struct declaration_head *head,
			      uint32_t index, uint32_t end)
{
	const struct token *tokens = outliner->tokens;
	struct syntax_function function = { .head = skip_leading_macros(tokens, head),
					    .name = head->name,
					    .body = index - (tokens[index - 1].kind == TOKEN_TRY),
					    .last = tokens[index].partner };

	while (function.last + 2 < end && tokens[function.last + 1].kind == TOKEN_CATCH) {
		uint32_t handler = find_brace(tokens, function.last + 1, end);

		if (handler == NO_TOKEN)
			break;
		function.last = tokens[handler].partner;
	}
	function.initializers = MIN(head->initializers, function.body);
	add_function(outliner, function);
	return function.last + 1;
}

static struct declaration_head head_at(uint32_t index)
{
	return (struct declaration_head){ index, NO_TOKEN, NO_TOKEN, false, false, false, false };
}

static bool ends_head(const struct token *tokens, const struct declaration_head *head,
		      uint32_t index)
{
	static const char *const access[] = { "public", "protected", "private",
					      "slots",	"signals",   NULL };
	const struct token *token = &tokens[index];

	if (token->kind == ':' && index > head->first)
		return token_is_any(token - 1, access) ||
		       (head->name == NO_TOKEN && !head->is_scope && !head->has_value);
	return token->kind == ';' || token->kind == '}';
}

/* Whether the brace at @index is that of "requires requires (T t) { ... }", and so of no body. */
static bool opens_requirements(const struct token *tokens, const struct declaration_head *head,
			       uint32_t index)
{
	const uint32_t end = index > head->first && tokens[index - 1].kind == ')'
				     ? tokens[index - 1].partner
				     : index;

	return end != NO_TOKEN && end >= head->first + 2 &&
	       token_is(&tokens[end - 1], "requires") &&
	       (token_is(&tokens[end - 2], "requires") || tokens[end - 2].kind == TOKEN_AND ||
		tokens[end - 2].kind == TOKEN_OR);
}

static void scan_declarations(struct outliner *outliner, uint32_t index, uint32_t end)
{
	const struct token *tokens = outliner->tokens;
	struct declaration_head head = head_at(index), old_style = head;

	if (outliner->depth == MAX_DEPTH)
		return;
	outliner->depth++;
	while (index < end) {
		uint32_t next = token_skip(tokens, index);

		if (ends_head(tokens, &head, index)) {
			if (head.name != NO_TOKEN && head.name + 3 < index &&
			    tokens[index - 1].kind == TOKEN_DEFAULT &&
			    tokens[index - 2].kind == '=')
				add_function(outliner, (struct syntax_function){
							       skip_leading_macros(tokens, &head),
							       head.name, index - 3, index - 3,
							       index - 1, .is_defaulted = true });
			/* An old-style definition declares its parameters after their names. */
			if (head.name != NO_TOKEN && tokens[head.name + 1].kind == '(' &&
			    token_skip(tokens, head.name + 1) < index)
				old_style = head;
			head = head_at(next);
		} else if (!is_group(&tokens[index], '{') ||
			   opens_requirements(tokens, &head, index)) {
			next = read_head(outliner, &head, index, end);
		} else if (head.has_value) {
			scan_code(outliner, index, next);
		} else if (head.initializers == NO_TOKEN || (tokens[index - 1].kind != TOKEN_NAME &&
							     tokens[index - 1].kind != '>')) {
			if (head.first == index && outliner->language == LANGUAGE_C)
				head = old_style;
			if (head.name != NO_TOKEN)
				next = read_function(outliner, &head, index, end);
			else
				scan_declarations(outliner, index + 1, next - 1);
			old_style = head = head_at(next);
		}
		index = next;
	}
	outliner->depth--;
}

GArray *outline_find_functions(const GArray *tokens, enum language language)
{
	struct outliner outliner = {
		.tokens = (const struct token *)tokens->data,
		.language = language,
		.functions = g_array_new(FALSE, FALSE, sizeof(struct syntax_function)),
		.parent = NO_FUNCTION,
	};

	if (language == LANGUAGE_RUST)
		scan_code(&outliner, 0, tokens->len);
	else
		scan_declarations(&outliner, 0, tokens->len);
	return outliner.functions;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/definitions.h"

/* These keep the time linear on one very long line, and in a very large function. */
#define MAX_TOKENS 512
#define MAX_ROWS 256
#define MAX_CANDIDATES 8

static bool has_name(const struct syntax_file *syntax, const struct syntax_function *function,
		     const char *name)
{
	const struct token *token = syntax_token(syntax, function->name);

	if (function->is_lambda)
		return g_str_has_prefix(name, "operator()") || *name == '{';
	if (*name == '~' && function->name && token[-1].kind == '~')
		name++;
	return !strncmp(name, token->text, token->size) && !g_ascii_isalnum(name[token->size]) &&
	       name[token->size] != '_';
}

/* The function whose body, and no inner one, holds @position; or NO_FUNCTION. */
static uint32_t body_at(const struct syntax_file *syntax, const struct position *position)
{
	uint32_t token =
		syntax_count_tokens_to(syntax, position->line, position->column ?: UINT32_MAX) - 1;
	uint32_t index = token == NO_TOKEN ? NO_FUNCTION : syntax_function_around(syntax, token);

	return index != NO_FUNCTION && token >= syntax_function(syntax, index)->body ? index
										     : NO_FUNCTION;
}

/* The first of @candidates that the instance has code from. */
static uint32_t choose_by_rows(const struct syntax_file *syntax,
			       const struct subprogram *subprogram, uint32_t index,
			       const uint32_t *candidates, size_t count)
{
	const struct instance *instance = subprogram_instance(subprogram, index);
	size_t first = array_rank(subprogram->rows, instance->entry_address);

	for (size_t i = first; i < MIN(subprogram->rows->len, first + MAX_ROWS); i++) {
		const struct code_row *row = &g_array_index(subprogram->rows, struct code_row, i);
		const struct position *position = &row->position;
		uint32_t inner = row->instance, found;

		for (; inner > index; inner = subprogram_instance(subprogram, inner)->parent)
			position = &subprogram_instance(subprogram, inner)->call;
		if (inner != index || position->file != instance->declaration.position.file)
			continue;
		found = body_at(syntax, position);
		for (size_t k = 0; k < count; k++)
			if (candidates[k] == found)
				return found;
	}
	return NO_FUNCTION;
}

/*
 * The candidates are the functions with a part of their head on the declared line. The name
 * decides among them. A macro may have changed that, or have made other functions on the same
 * line, as TEST() does; then the positions of the code decide.
 */
uint32_t find_definition(const struct syntax_file *syntax, const struct subprogram *subprogram,
			 uint32_t instance)
{
	const struct declaration *declaration =
		&subprogram_instance(subprogram, instance)->declaration;
	const struct position *declared = &declaration->position;
	uint32_t first = syntax_count_tokens_to(syntax, declared->line, 0);
	uint32_t end = syntax_count_tokens_to(syntax, declared->line, UINT32_MAX);
	uint32_t candidates[MAX_CANDIDATES], named[MAX_CANDIDATES];
	size_t count = 0, named_count = 0;

	if (declared->column && end - first > MAX_TOKENS)
		first = MAX(syntax_count_tokens_to(syntax, declared->line, declared->column), 1) -
			1;
	for (uint32_t i = first; i < MIN(end, first + MAX_TOKENS) && count < MAX_CANDIDATES; i++) {
		uint32_t index = syntax_function_around(syntax, i);
		const struct syntax_function *function;

		/* A lambda may begin in a constructor's initialisers, so its head ends there. */
		if (index == NO_FUNCTION ||
		    i > (function = syntax_function(syntax, index))->initializers)
			continue;
		candidates[count++] = index;
		if (has_name(syntax, function, declaration->plain_name))
			named[named_count++] = index;
		i = function->initializers;
	}
	if (named_count == 1)
		return *named;
	return choose_by_rows(syntax, subprogram, instance, named_count ? named : candidates,
			      named_count ?: count);
}

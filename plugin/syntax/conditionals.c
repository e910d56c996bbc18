// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/conditionals.h"

#include "base/util.h"

#define NO_ARM UINT32_MAX

enum truth {
	TRUTH_UNKNOWN,
	TRUTH_FALSE,
	TRUTH_TRUE,
};

/* From an #if, #elif or #else up to the next of its group. There is one for each directive. */
struct arm {
	uint32_t end;	 /* the directive that ends it; 0 if this directive begins no arm */
	uint32_t before; /* the arm before it in its group, or NO_ARM */
	bool has_code;
	bool is_kept, is_guess;
	bool has_rival; /* another arm of its group is kept too */
};

struct resolver {
	struct lexed_text *lexed;
	const struct directive *directives;
	uint32_t count;
	struct arm *arms;
	int64_t *depths;    /* of the braces, at each directive */
	GHashTable *truths; /* from the text of a condition to enum truth */
	bool knows_code;
};

static const struct token *words_of(const struct resolver *resolver, uint32_t index)
{
	return token_at(resolver->lexed->words, resolver->directives[index].first_word);
}

static bool directive_is(const struct resolver *resolver, uint32_t index, const char *const *names)
{
	return resolver->directives[index].word_count &&
	       token_is_any(words_of(resolver, index), names);
}

static bool has_line_between(const GArray *lines, uint32_t after, uint32_t before)
{
	size_t low = PARTITION_POINT(i, lines->len, g_array_index(lines, uint32_t, i) <= after);

	return low < lines->len && g_array_index(lines, uint32_t, low) < before;
}

static void find_arms(struct resolver *resolver, const GArray *code_lines)
{
	static const char *const openers[] = { "if", "ifdef", "ifndef", NULL };
	static const char *const others[] = { "elif", "elifdef", "elifndef", "else", NULL };
	static const char *const closers[] = { "endif", NULL };
	g_autofree uint32_t *open = g_new(uint32_t, resolver->count);
	const struct directive *directives = resolver->directives;
	size_t depth = 0;

	for (uint32_t i = 0, token = 0; i < resolver->count; i++) {
		bool is_other = depth && directive_is(resolver, i, others);
		uint32_t ended = NO_ARM;

		resolver->depths[i] = i ? resolver->depths[i - 1] : 0;
		for (; token < directives[i].next_token; token++) {
			uint8_t kind = token_at(resolver->lexed->tokens, token)->kind;

			resolver->depths[i] += (kind == '{') - (kind == '}');
		}
		if (is_other || (depth && directive_is(resolver, i, closers))) {
			ended = open[--depth];
			resolver->arms[ended].end = i;
			resolver->arms[ended].has_code =
				code_lines && has_line_between(code_lines, directives[ended].line,
							       directives[i].line);
		}
		resolver->arms[i].before = is_other ? ended : NO_ARM;
		if (is_other || directive_is(resolver, i, openers))
			open[depth++] = i;
	}
}

/* Spells "#ifndef X" and "#if !defined(X)" alike. Returns NULL for #else. */
static char *condition_of(const struct resolver *resolver, uint32_t index, bool *is_negated)
{
	static const char *const negative[] = { "ifndef", "elifndef", NULL };
	static const char *const of_macro[] = { "ifdef",  "elifdef", "ifndef", "elifndef",
						"define", "undef",   NULL };
	const struct token *words = words_of(resolver, index);
	uint32_t count = resolver->directives[index].word_count, first = 1;
	bool is_compound = false;
	GString *text;

	*is_negated = token_is_any(words, negative);
	if (count < 2 || token_is(words, "else"))
		return NULL;
	if (token_is_any(words, of_macro))
		return g_strdup_printf("defined%.*s", (int)words[1].size, words[1].text);
	for (uint32_t i = 1; i < count; i++)
		is_compound |= token_steers_control(&words[i]);
	if (words[1].kind == '!' && !is_compound) {
		*is_negated = true;
		first++;
	}
	text = g_string_new(NULL);
	for (uint32_t i = first; i < count; i++)
		if (is_compound || (words[i].kind != '(' && words[i].kind != ')'))
			g_string_append_len(text, words[i].text, words[i].size);
	return g_string_free(text, FALSE);
}

static void learn(struct resolver *resolver, uint32_t index, bool holds)
{
	bool is_negated;
	char *condition = condition_of(resolver, index, &is_negated);

	if (condition)
		g_hash_table_insert(
			resolver->truths, condition,
			GINT_TO_POINTER(holds != is_negated ? TRUTH_TRUE : TRUTH_FALSE));
}

/* An arm that gave code shows its condition to hold, and those before it not to, everywhere. */
static void learn_from_code(struct resolver *resolver)
{
	const struct arm *arms = resolver->arms;

	for (uint32_t i = 0; i < resolver->count; i++) {
		if (!arms[i].has_code)
			continue;
		learn(resolver, i, true);
		for (uint32_t k = arms[i].before; k != NO_ARM && !arms[k].has_code;
		     k = arms[k].before)
			learn(resolver, k, false);
	}
	g_hash_table_insert(resolver->truths, g_strdup("0"), GINT_TO_POINTER(TRUTH_FALSE));
	g_hash_table_insert(resolver->truths, g_strdup("1"), GINT_TO_POINTER(TRUTH_TRUE));
}

/* Sets @usual to what holds if the macros that nothing is known of are undefined. */
static enum truth truth_of(const struct resolver *resolver, uint32_t index, bool *usual)
{
	bool is_negated;
	g_autofree char *condition = condition_of(resolver, index, &is_negated);
	enum truth truth =
		condition ? GPOINTER_TO_INT(g_hash_table_lookup(resolver->truths, condition))
			  : TRUTH_TRUE;

	*usual = (truth == TRUTH_TRUE) != is_negated;
	if (truth == TRUTH_UNKNOWN)
		return truth;
	return *usual ? TRUTH_TRUE : TRUTH_FALSE;
}

static uint32_t next_arm(const struct resolver *resolver, uint32_t index)
{
	uint32_t end = resolver->arms[index].end;

	return resolver->arms[end].before == index && resolver->arms[end].end ? end : NO_ARM;
}

static bool is_balanced(const struct resolver *resolver, uint32_t index)
{
	return resolver->depths[index] == resolver->depths[resolver->arms[index].end];
}

/* For a group of which no arm gave code. A lone arm is more often off than optimised away. */
static void keep_likeliest(struct resolver *resolver, uint32_t first)
{
	bool is_guess = false, usual;

	for (uint32_t i = first; i != NO_ARM; i = next_arm(resolver, i)) {
		is_guess |= truth_of(resolver, i, &usual) == TRUTH_UNKNOWN;
		if (!usual)
			continue;
		resolver->arms[i].is_guess = is_guess;
		resolver->arms[i].is_kept = !is_guess || i != first ||
					    next_arm(resolver, i) != NO_ARM ||
					    !is_balanced(resolver, i);
		return;
	}
}

static bool may_be_compiled(const struct resolver *resolver, uint32_t index)
{
	bool usual;

	if (resolver->knows_code)
		return resolver->arms[index].has_code;
	return truth_of(resolver, index, &usual) != TRUTH_FALSE;
}

static void choose_arms(struct resolver *resolver, uint32_t first)
{
	uint32_t kept = NO_ARM;

	for (uint32_t i = first; i != NO_ARM; i = next_arm(resolver, i)) {
		if (!may_be_compiled(resolver, i))
			continue;
		if (kept != NO_ARM)
			resolver->arms[kept].has_rival = resolver->arms[i].has_rival = true;
		resolver->arms[i].is_kept = kept == NO_ARM || is_balanced(resolver, i);
		kept = MIN(kept, i);
	}
	if (kept == NO_ARM)
		keep_likeliest(resolver, first);
}

/* Code from another file, and code that OpenMP moves into functions of its own, cannot be seen. */
static bool is_opaque(const struct resolver *resolver, uint32_t index)
{
	const struct token *words;

	if (resolver->arms[index].has_rival)
		return true;
	if (resolver->directives[index].word_count < 2)
		return false;
	words = words_of(resolver, index);
	return token_is(words, "include") ||
	       (token_is(words, "pragma") && token_is(&words[1], "omp"));
}

static void keep_tokens(struct resolver *resolver, bool *active)
{
	static const char *const definitions[] = { "define", "undef", NULL };
	GArray *tokens = resolver->lexed->tokens;
	uint32_t next = 0, kept = 0, guessed_until = 0;
	uint8_t flags = 0;

	for (uint32_t i = 0;;) {
		bool is_last = i == resolver->count;
		const struct arm *arm = &resolver->arms[i];

		for (; next < (is_last ? tokens->len : resolver->directives[i].next_token);
		     next++) {
			*token_at(tokens, kept) = *token_at(tokens, next);
			token_at(tokens, kept++)->flags =
				flags |
				(guessed_until && i <= guessed_until ? TOKEN_MAYBE_INACTIVE : 0);
			flags = 0;
		}
		if (is_last)
			break;
		active[i] = true;
		if (arm->end && arm->before == NO_ARM)
			choose_arms(resolver, i);
		if (is_opaque(resolver, i))
			flags = TOKEN_AFTER_OPAQUE;
		if (resolver->knows_code && i >= guessed_until &&
		    directive_is(resolver, i, definitions))
			learn(resolver, i, token_is(words_of(resolver, i), "define"));
		if (arm->is_kept && arm->is_guess)
			guessed_until = MAX(guessed_until, arm->end);
		i = arm->end && !arm->is_kept ? arm->end : i + 1;
		if (arm->end && !arm->is_kept)
			next = resolver->directives[i].next_token;
	}
	g_array_set_size(tokens, kept);
}

void conditionals_resolve(struct lexed_text *lexed, const GArray *code_lines, bool *active)
{
	uint32_t count = lexed->directives->len;
	g_autofree struct arm *arms = g_new0(struct arm, count + 1);
	g_autofree int64_t *depths = g_new(int64_t, count);
	g_autoptr(GHashTable) truths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct resolver resolver = {
		.lexed = lexed,
		.directives = (const struct directive *)lexed->directives->data,
		.count = count,
		.arms = arms,
		.depths = depths,
		.truths = truths,
		.knows_code = code_lines,
	};

	find_arms(&resolver, code_lines);
	learn_from_code(&resolver);
	keep_tokens(&resolver, active);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "base/util.h"
#include "syntax/comparisons.h"
#include "syntax/macros.h"
#include "syntax/tree_walk.h"

/*
 * A larger function is left to the line table. Tree-sitter 0.20 corrupts its heap when it gathers
 * 65,536 tokens into one syntax error.
 */
#define MAX_PARSER_TOKENS 65000

const TSLanguage *tree_sitter_c(void);
const TSLanguage *tree_sitter_cpp(void);
const TSLanguage *tree_sitter_rust(void);

/* The grammars' names for what steers control. */
static const struct node_type {
	const char *name;
	enum construct construct;
} node_types[] = {
	{ "template_argument_list", CONSTRUCT_UNEVALUATED },
	{ "type_descriptor", CONSTRUCT_UNEVALUATED },
	{ "parenthesized_expression", CONSTRUCT_BRACKETS },
	{ "unary_expression", CONSTRUCT_UNARY },
	{ "binary_expression", CONSTRUCT_BINARY },
	{ "call_expression", CONSTRUCT_CALL },
	{ "conditional_expression", CONSTRUCT_CONDITIONAL },
	{ "compound_statement", CONSTRUCT_BLOCK },
	{ "if_statement", CONSTRUCT_IF },
	{ "while_statement", CONSTRUCT_WHILE },
	{ "do_statement", CONSTRUCT_DO },
	{ "for_statement", CONSTRUCT_FOR },
	{ "for_range_loop", CONSTRUCT_FOR_EACH },
	{ "switch_statement", CONSTRUCT_SWITCH },
	{ "case_statement", CONSTRUCT_CASE },
	{ "labeled_statement", CONSTRUCT_LABEL },
	{ "goto_statement", CONSTRUCT_GOTO },
	{ "break_statement", CONSTRUCT_BREAK },
	{ "continue_statement", CONSTRUCT_CONTINUE },
	{ "return_statement", CONSTRUCT_RETURN },
	{ "try_statement", CONSTRUCT_TRY },
	/* Rust */
	{ "function_item", CONSTRUCT_UNEVALUATED },
	{ "const_item", CONSTRUCT_UNEVALUATED },
	{ "static_item", CONSTRUCT_UNEVALUATED },
	{ "let_chain", CONSTRUCT_BINARY },
	{ "try_expression", CONSTRUCT_PROPAGATION },
	{ "let_declaration", CONSTRUCT_LET },
	{ "block", CONSTRUCT_BLOCK },
	{ "if_expression", CONSTRUCT_IF },
	{ "while_expression", CONSTRUCT_WHILE },
	{ "loop_expression", CONSTRUCT_FOR },
	{ "for_expression", CONSTRUCT_FOR_EACH },
	{ "match_expression", CONSTRUCT_MATCH },
	{ "break_expression", CONSTRUCT_BREAK },
	{ "continue_expression", CONSTRUCT_CONTINUE },
	{ "return_expression", CONSTRUCT_RETURN },
};

struct grammar {
	TSParser *parser;
	uint8_t *constructs; /* by symbol */
};

struct flow_parser {
	struct grammar grammars[LANGUAGE_RUST + 1];
};

struct flow_parser *flow_parser_new(void)
{
	return g_new0(struct flow_parser, 1);
}

void flow_parser_free(struct flow_parser *parser)
{
	for (size_t i = 0; i < G_N_ELEMENTS(parser->grammars); i++) {
		g_clear_pointer(&parser->grammars[i].parser, ts_parser_delete);
		g_free(parser->grammars[i].constructs);
	}
	g_free(parser);
}

static const struct grammar *load_grammar(struct flow_parser *parser, enum language language)
{
	struct grammar *grammar = &parser->grammars[language];
	const TSLanguage *tables = language == LANGUAGE_C     ? tree_sitter_c()
				   : language == LANGUAGE_CXX ? tree_sitter_cpp()
							      : tree_sitter_rust();

	if (grammar->parser)
		return grammar;
	grammar->parser = ts_parser_new();
	ts_parser_set_language(grammar->parser, tables);
	grammar->constructs = g_new0(uint8_t, ts_language_symbol_count(tables));
	for (size_t i = 0; i < G_N_ELEMENTS(node_types); i++) {
		const char *name = node_types[i].name;
		TSSymbol symbol = ts_language_symbol_for_name(tables, name, strlen(name), true);

		if (symbol)
			grammar->constructs[symbol] = node_types[i].construct;
	}
	return grammar;
}

/* Lowers the detail of the statements that hold an error. Returns whether any had some left. */
static bool hide_errors(TSNode root, const struct parser_input *input, uint8_t *details)
{
	g_autoptr(GHashTable) lowered = g_hash_table_new(NULL, NULL);
	TSTreeCursor cursor = ts_tree_cursor_new(root);
	bool more = true;

	while (more) {
		TSNode node = ts_tree_cursor_current_node(&cursor);

		if (ts_node_is_missing(node) || !strcmp(ts_node_type(node), "ERROR")) {
			uint32_t start = ts_node_start_byte(node), end = ts_node_end_byte(node);

			for (const struct fragment *fragment =
				     parser_input_fragment(input, start - !!start);
			     fragment <= parser_input_fragment(input, end); fragment++) {
				if (fragment->statement != NO_TOKEN &&
				    details[fragment->statement] < DETAIL_NONE &&
				    g_hash_table_add(lowered, &details[fragment->statement]))
					details[fragment->statement]++;
			}
		} else if (ts_node_has_error(node) && ts_tree_cursor_goto_first_child(&cursor)) {
			continue;
		}
		while (more && !ts_tree_cursor_goto_next_sibling(&cursor))
			more = ts_tree_cursor_goto_parent(&cursor);
	}
	ts_tree_cursor_delete(&cursor);
	return g_hash_table_size(lowered);
}

static struct flow_graph *build(const struct syntax_file *file, uint32_t index,
				const GArray *tokens, struct tree_walk *walk, TSNode root)
{
	TSNode wrapper = field_of(ts_node_named_child(root, 0), "body");
	struct flow_graph *graph;

	if (ts_node_is_null(wrapper))
		return NULL;
	flow_builder_init(&walk->builder, file, index, tokens);
	walk_function(walk, ts_node_named_child(wrapper, 0), tokens->len);
	graph = flow_builder_finish(&walk->builder);
	if (walk->failed || !graph->regions->len)
		g_clear_pointer(&graph, flow_graph_free);
	else
		link_comparisons(graph);
	return graph;
}

/* An upper bound on the tokens that tree-sitter finds in @text. */
static size_t count_tokens(const GString *text)
{
	size_t count = 0;

	for (size_t i = 1; i < text->len; i++)
		count += text->str[i] != ' ' &&
			 !(g_ascii_isalpha(text->str[i]) && g_ascii_isalpha(text->str[i - 1]));
	return count;
}

/* A statement that does not parse is shown in less detail, and the function is tried again. */
static struct flow_graph *parse_tokens(const struct grammar *grammar,
				       const struct syntax_file *file, uint32_t index,
				       const GArray *tokens, const struct macro_table *macros)
{
	g_autofree uint8_t *details = g_new0(uint8_t, tokens->len);
	struct flow_graph *graph = NULL;

	for (int tries = 2 * DETAIL_NONE + 1; tries--;) {
		struct parser_input input;
		struct tree_walk walk = { .input = &input,
					  .constructs = grammar->constructs,
					  .macros = macros };
		TSTree *tree = NULL;

		parser_input_init(&input, tokens, file->language, details);
		if (count_tokens(input.text) <= MAX_PARSER_TOKENS)
			tree = ts_parser_parse_string(grammar->parser, NULL, input.text->str,
						      input.text->len);
		if (tree && !ts_node_has_error(ts_tree_root_node(tree))) {
			graph = build(file, index, tokens, &walk, ts_tree_root_node(tree));
			tries = 0;
		} else if (!tree || !hide_errors(ts_tree_root_node(tree), &input, details)) {
			tries = 0;
		}
		ts_tree_delete(tree);
		parser_input_clear(&input);
	}
	return graph;
}

struct flow_graph *flow_graph_parse(struct flow_parser *parser, const struct syntax_file *file,
				    uint32_t index, const struct macro_table *macros)
{
	const struct syntax_function *function = syntax_function(file, index);
	struct flow_graph *graph = NULL;

	for (uint32_t i = function->body + 1; i <= function->last; i++)
		if (syntax_token(file, i)->flags & TOKEN_AFTER_OPAQUE)
			return NULL;
	/* An expansion may not parse, if its definition is not the one that the compiler saw. */
	for (int expand = file->language != LANGUAGE_RUST; expand >= 0 && !graph; expand--) {
		g_autoptr(GArray) tokens = macros_expand_body(file, index, macros->macros, expand);

		if (tokens)
			graph = parse_tokens(load_grammar(parser, file->language), file, index,
					     tokens, macros);
	}
	return graph;
}

void flow_graph_free(struct flow_graph *graph)
{
	if (!graph)
		return;
	g_array_unref(graph->edges);
	g_array_unref(graph->conditions);
	g_array_unref(graph->regions);
	g_array_unref(graph->lines);
	g_array_unref(graph->runs);
	g_array_unref(graph->optional_arms);
	g_free(graph);
}

static const struct token_run *last_run_to(const struct flow_graph *graph, uint32_t line,
					   uint32_t column)
{
	const struct token_run *runs = (const void *)graph->runs->data;
	size_t low = PARTITION_POINT(i, graph->runs->len,
				     runs[i].line < line ||
					     (runs[i].line == line && runs[i].column <= column));

	return low ? &runs[low - 1] : NULL;
}

const struct token_run *flow_graph_run_at(const struct flow_graph *graph, uint32_t line,
					  uint32_t column)
{
	const struct token_run *run = last_run_to(graph, line, column ?: UINT32_MAX);
	const struct token_run *first = (const void *)graph->runs->data, *code = NULL;

	if (column || !run)
		return run && run->edge != NO_EDGE ? run : NULL;
	for (; run >= first && run->line == line; run--) {
		if (run->role == ROLE_NONE)
			continue;
		if (code && run->edge != code->edge)
			return NULL;
		if (!code || run->role != ROLE_OPERATOR)
			code = run;
	}
	return code;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The first byte picks the language and which lines have code. The rest is a source file. */
#include "syntax/flow_graph.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* No header can be found from here. */
#define PATH "/dev/null/a/b/c/d/fuzz.c"

static void check_span(const struct source_span *span)
{
	g_assert(span->line && span->column);
	g_assert(span->end_line > span->line ||
		 (span->end_line == span->line && span->end_column > span->column));
}

/* Source mapping uses these indices without a check. */
static void check_graph(const struct flow_graph *graph)
{
	uint32_t edges = graph->edges->len, conditions = graph->conditions->len;

	FOR_EACH(const struct flow_edge, edge, graph->edges)
		g_assert(edge->from < graph->node_count && edge->to < graph->node_count &&
			 edge->finish < edges);
	FOR_EACH(const struct flow_condition, condition, graph->conditions) {
		g_assert(condition->operand < edges && condition->test < edges &&
			 condition->true_edge < edges);
		g_assert(condition->false_edge < edges || condition->false_edge == NO_EDGE);
		g_assert(condition->decision < conditions && condition->statement < conditions);
		check_span(&condition->span);
	}
	FOR_EACH(const struct flow_region, region, graph->regions) {
		g_assert(region->edge < edges);
		check_span(&region->span);
	}
	FOR_EACH(const struct flow_line, line, graph->lines)
		g_assert(line->edge < edges);
	FOR_EACH(const struct token_run, start, graph->runs) {
		const struct token_run *run = flow_graph_run_at(graph, start->line, start->column);

		if (!run)
			continue;
		g_assert(run->edge < edges);
		g_assert(run->before < conditions || run->before == NO_CONDITION);
		g_assert(run->after < conditions || run->after == NO_CONDITION);
		g_assert(run->statement < conditions || run->statement == NO_CONDITION);
	}
}

static void parse_functions(const struct syntax_file *file)
{
	struct header_cache *headers = header_cache_new();
	struct macro_table *macros = macro_table_new(file, PATH, headers);
	AUTO(flow_parser) parser = flow_parser_new();

	for (uint32_t i = 0; i < file->functions->len; i++) {
		const struct syntax_function *function = syntax_function(file, i);
		struct flow_graph *graph = flow_graph_parse(parser, file, i, macros);

		g_assert(function->head <= function->name && function->name <= function->body &&
			 function->body <= function->last &&
			 function->last < file->lexed.tokens->len);
		if (graph)
			check_graph(graph);
		flow_graph_free(graph);
	}
	macro_table_free(macros);
	header_cache_free(headers);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) text = size ? g_bytes_new(data + 1, size - 1) : NULL;
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint32_t stride = size ? *data >> 2 : 0;
	AUTO(syntax_file) file = NULL;

	for (uint32_t line = 1; stride && line < size; line += stride)
		g_array_append_val(lines, line);
	file = text ? syntax_file_new(text, *data & 3, stride ? lines : NULL) : NULL;
	if (file)
		parse_functions(file);
	return 0;
}

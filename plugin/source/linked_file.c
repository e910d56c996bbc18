// SPDX-License-Identifier: GPL-2.0-only
#include "source/linked_file.h"

#include "base/file.h"
#include "base/util.h"
#include "source/changes.h"
#include "source/definitions.h"

/* Each batch has a macro table of its own, which takes a few percent of its time. */
#define TOKENS_PER_BATCH 65536

struct unparsed_function {
	struct source_function *function;
	uint32_t index; /* in the syntax */
};

/* Where a function with a graph begins. */
struct function_head {
	uint32_t line, column;
	struct linked_function *function;
};

struct linked_file *linked_file_new(struct source_text *text)
{
	struct linked_file *file = g_new(struct linked_file, 1);

	*file = (struct linked_file){
		.text = text,
		.linked = g_ptr_array_new_with_free_func(g_free),
		.by_instance = g_ptr_array_new(),
		.heads = g_array_new(FALSE, FALSE, sizeof(struct function_head)),
		.batches = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
	};
	return file;
}

void linked_file_free(struct linked_file *file)
{
	g_ptr_array_unref(file->linked);
	g_ptr_array_unref(file->by_instance);
	g_array_unref(file->heads);
	g_ptr_array_unref(file->batches);
	g_free(file);
}

/* The lines that have code, in ascending order. */
static GArray *list_code_lines(const GArray *rows, size_t text_size)
{
	g_autofree bool *has_code = NULL;
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	size_t last = 0;

	FOR_EACH(const struct file_row, row, rows)
		last = MAX(last, MIN(row->line, text_size));
	has_code = g_new0(bool, last + 1);
	FOR_EACH(const struct file_row, row, rows)
		has_code[MIN(row->line, last)] = true;
	for (uint32_t line = 1; line <= last; line++)
		if (has_code[line])
			g_array_append_val(lines, line);
	return lines;
}

/* Returns NULL if the text is missing, changed, or in a language that is not parsed. */
static struct syntax_file *read_syntax(struct source_file *source, const struct file_use *use)
{
	g_autoptr(GBytes) text = file_map(source->path, NULL);
	AUTO(syntax_file) syntax = NULL;
	g_autoptr(GArray) lines = NULL;
	const char *change;

	if (!text) {
		source->lacks_text =
			language_of_path(source->path, use->includer) != LANGUAGE_OTHER;
		return NULL;
	}
	lines = list_code_lines(use->rows, g_bytes_get_size(text));
	syntax = syntax_file_new(text, language_of_path(source->path, use->includer), lines);
	change = find_sign_of_change(source, text, use->rows, syntax);
	source->change = source->change ?: change;
	return change || !syntax || renumbers_lines(syntax) ? NULL : g_steal_pointer(&syntax);
}

static void add_to_batch(struct linked_file *file, struct source_function *function, uint32_t index)
{
	const struct syntax_function *found = syntax_function(file->syntax, index);

	if (!file->batches->len || file->batch_tokens >= TOKENS_PER_BATCH) {
		g_ptr_array_add(file->batches,
				g_array_new(FALSE, FALSE, sizeof(struct unparsed_function)));
		file->batch_tokens = 0;
	}
	file->batch_tokens += found->last - found->body;
	g_array_append_val(file->batches->pdata[file->batches->len - 1],
			   ((struct unparsed_function){ function, index }));
}

static struct linked_function *new_function(struct linked_file *file, uint32_t index)
{
	struct linked_function *function = g_new0(struct linked_function, 1);
	bool is_new;

	function->source = source_text_function(file->text, file->syntax, index, &is_new);
	if (is_new)
		add_to_batch(file, function->source, index);
	return function;
}

static void note_linked(const struct linked_file *file, const GArray *rows,
			struct linked_function *const *by_index)
{
	const struct syntax_file *syntax = file->syntax;
	g_autofree bool *is_linked = g_new(bool, syntax->functions->len);
	uint32_t line = 0;

	for (uint32_t i = 0; i < syntax->functions->len; i++)
		is_linked[i] = by_index[i];
	FOR_EACH(const struct file_row, row, rows) {
		uint32_t count, index;

		if (row->line == line)
			continue;
		line = row->line;
		count = syntax_count_tokens_to(syntax, line, row->column ?: UINT32_MAX);
		index = count ? syntax_function_around(syntax, count - 1) : NO_FUNCTION;
		/* What stands before the name may be a macro that defines another function. */
		if (index != NO_FUNCTION && count > syntax_function(syntax, index)->name)
			is_linked[index] = true;
	}
	source_text_note_linked(file->text, syntax, is_linked);
}

static void link_instances(struct linked_file *file, const struct file_use *use)
{
	const struct syntax_file *syntax = file->syntax;
	g_autofree struct linked_function **by_index =
		g_new0(struct linked_function *, syntax->functions->len);

	for (size_t i = 0; i < use->instances->len; i++) {
		const struct file_instance *instance =
			&g_array_index(use->instances, struct file_instance, i);
		const struct subprogram *subprogram = instance->subprogram;
		uint32_t index = find_definition(syntax, subprogram, instance->index);

		if (index == NO_FUNCTION)
			continue;
		by_index[index] = by_index[index] ?: new_function(file, index);
		by_index[index]->is_split |=
			!subprogram_instance(subprogram, instance->index)->is_call;
		by_index[index]->source->is_optimized |= subprogram->is_optimized;
		by_index[index]->source->is_inlined |= instance->index > 0;
		by_index[index]->source->has_twin |= !instance->index && subprogram->has_twin;
		file->by_instance->pdata[i] = by_index[index];
	}
	for (uint32_t i = 0; i < syntax->functions->len; i++) {
		struct linked_function *function = by_index[i];

		if (!function)
			continue;
		for (uint32_t k = syntax_function(syntax, i)->parent;
		     k != NO_FUNCTION && !function->outer; k = syntax_function(syntax, k)->parent)
			function->outer = by_index[k];
		g_ptr_array_add(file->linked, function);
	}
	note_linked(file, use->rows, by_index);
}

void linked_file_read(struct linked_file *file, const struct file_use *use)
{
	g_ptr_array_set_size(file->by_instance, use->instances->len);
	file->syntax = read_syntax(file->text->file, use);
	if (file->syntax)
		link_instances(file, use);
}

void linked_file_parse(const struct linked_file *file, size_t batch, struct flow_parser *parser,
		       struct header_cache *headers)
{
	AUTO(macro_table) macros = macro_table_new(file->syntax, file->text->file->path, headers);
	const GArray *functions = file->batches->pdata[batch];

	FOR_EACH(const struct unparsed_function, unparsed, functions)
		source_function_parse(unparsed->function, parser, file->syntax, unparsed->index,
				      macros);
}

/* An outer function comes before those in it, so its own link has already been mended. */
static void list_parsed(struct linked_file *file)
{
	FOR_EACH_POINTER(struct linked_function, function, file->linked) {
		const struct flow_graph *graph = function->source->graph;
		const struct token_run *first = graph ? (const void *)graph->runs->data : NULL;

		if (function->outer && !function->outer->source->graph)
			function->outer = function->outer->outer;
		if (first)
			g_array_append_val(
				file->heads,
				((struct function_head){ first->line, first->column, function }));
	}
}

static void note_code(struct source_function *function, const struct token_run *run)
{
	const struct flow_graph *graph = function->graph;

	if (run->before != NO_CONDITION)
		function->has_code[run->before] = true;
	if (run->after != NO_CONDITION)
		function->has_code[run->after] = true;
	if (run->role < ROLE_MACRO || run->statement == NO_CONDITION)
		return;
	for (uint32_t i = run->statement;
	     i < graph->conditions->len && flow_condition(graph, i)->statement == run->statement;
	     i++)
		function->has_code[i] |= flow_condition(graph, i)->is_in_macro;
}

void linked_file_finish(struct linked_file *file, const struct file_use *use)
{
	g_clear_pointer(&file->syntax, syntax_file_free);
	g_ptr_array_set_size(file->batches, 0);
	list_parsed(file);
	FOR_EACH(const struct file_row, row, use->rows) {
		const struct token_run *run;
		struct linked_function *function =
			linked_file_function_at(file, row->line, row->column, &run);

		if (function && row->column)
			function->source->has_columns = true;
		if (!function || run->role == ROLE_NONE)
			continue;
		function->source->has_row[run->edge] = true;
		function->rows += row->may_be_mark;
		function->marks += row->may_be_mark && row->is_statement;
		if (row->has_instructions)
			note_code(function->source, run);
	}
}

struct linked_function *linked_file_function_at(const struct linked_file *file, uint32_t line,
						uint32_t column, const struct token_run **run)
{
	const struct function_head *heads = (const void *)file->heads->data;
	size_t low =
		PARTITION_POINT(i, file->heads->len,
				heads[i].line < line || (heads[i].line == line &&
							 (!column || heads[i].column <= column)));
	struct linked_function *function;

	for (function = low ? heads[low - 1].function : NULL; function; function = function->outer)
		if ((*run = flow_graph_run_at(function->source->graph, line, column)))
			break;
	return function;
}

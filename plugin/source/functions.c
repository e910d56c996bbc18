// SPDX-License-Identifier: GPL-2.0-only
#include "source/functions.h"

#include "base/file.h"
#include "source/changes.h"
#include "source/definitions.h"
#include "source/threads.h"

#include <sys/stat.h>

struct source_text {
	GHashTable *functions; /* struct source_function, by a digest of its tokens' places */
	GTree *unlinked; /* from a line to struct coverage_unlinked, or to NULL if it is linked */
};

struct source_texts {
	GHashTable *by_file;
	struct header_cache *headers;
};

struct instance_place {
	uint32_t subprogram, instance;
};

/* One file, as one binary uses it. */
struct linked_file {
	struct source_file *file;
	struct source_text *text;
	enum language includer;
	GArray *positions; /* struct position: its rows */
	GArray *instances; /* struct instance_place: those that are declared in it */
	GPtrArray *linked; /* struct linked_function, by position */
	GPtrArray *parsed; /* those of them that have a graph */
};

struct linked_functions {
	struct source_texts *texts;
	GArray *subprograms;
	int64_t built;
	GHashTable *files;	/* struct linked_file, by struct source_file */
	GPtrArray *queue;	/* the same */
	size_t *first_instance; /* for each subprogram */
	struct linked_function **by_instance;
};

static void free_function(void *pointer)
{
	struct source_function *function = pointer;

	flow_graph_free(function->graph);
	g_clear_pointer(&function->statement_lines, g_array_unref);
	g_free(function->has_code);
	g_free(function);
}

static void free_unlinked(void *pointer)
{
	if (pointer)
		g_free(((struct coverage_unlinked *)pointer)->name);
	g_free(pointer);
}

static void free_text(void *pointer)
{
	struct source_text *text = pointer;

	g_hash_table_unref(text->functions);
	g_tree_unref(text->unlinked);
	g_free(text);
}

struct source_texts *source_texts_new(void)
{
	struct source_texts *texts = g_new(struct source_texts, 1);

	texts->by_file = g_hash_table_new_full(NULL, NULL, NULL, free_text);
	texts->headers = header_cache_new();
	return texts;
}

void source_texts_free(struct source_texts *texts)
{
	g_hash_table_unref(texts->by_file);
	header_cache_free(texts->headers);
	g_free(texts);
}

static int compare_functions(const void *left, const void *right)
{
	const struct source_function *a = *(void *const *)left, *b = *(void *const *)right;

	return (a->file == b->file ? 0 : strcmp(a->file->path, b->file->path)) ?:
	       COMPARE(a->body_line, b->body_line) ?: COMPARE(a->body_column, b->body_column);
}

GPtrArray *source_texts_functions(const struct source_texts *texts)
{
	GPtrArray *functions = g_ptr_array_new();
	GHashTableIter files, own;
	void *text, *function;

	for (g_hash_table_iter_init(&files, texts->by_file);
	     g_hash_table_iter_next(&files, NULL, &text);)
		for (g_hash_table_iter_init(&own, ((struct source_text *)text)->functions);
		     g_hash_table_iter_next(&own, NULL, &function);)
			g_ptr_array_add(functions, function);
	g_ptr_array_sort(functions, compare_functions);
	return functions;
}

void source_texts_add_unlinked(const struct source_texts *texts, const struct source_file *file,
			       GArray *unlinked)
{
	const struct source_text *text = g_hash_table_lookup(texts->by_file, file);

	if (!text)
		return;
	FOR_EACH_NODE(node, text->unlinked) {
		const struct coverage_unlinked *function = g_tree_node_value(node);

		if (function)
			g_array_append_val(unlinked, ((struct coverage_unlinked){
							     g_strdup(function->name),
							     function->line, function->end_line }));
	}
}

static int compare_numbers(const void *left, const void *right, void *unused)
{
	(void)unused;
	return COMPARE(GPOINTER_TO_UINT(left), GPOINTER_TO_UINT(right));
}

static void free_linked_file(void *pointer)
{
	struct linked_file *file = pointer;

	g_array_unref(file->positions);
	g_array_unref(file->instances);
	g_ptr_array_unref(file->linked);
	g_ptr_array_unref(file->parsed);
	g_free(file);
}

static struct linked_file *file_of(struct linked_functions *functions, struct source_file *source,
				   const struct subprogram *user)
{
	struct linked_file *file = g_hash_table_lookup(functions->files, source);

	if (!file) {
		file = g_new(struct linked_file, 1);
		*file = (struct linked_file){
			.file = source,
			.text = g_hash_table_lookup(functions->texts->by_file, source),
			.includer = LANGUAGE_C,
			.positions = g_array_new(FALSE, FALSE, sizeof(struct position)),
			.instances = g_array_new(FALSE, FALSE, sizeof(struct instance_place)),
			.linked = g_ptr_array_new_with_free_func(g_free),
			.parsed = g_ptr_array_new(),
		};
		g_hash_table_insert(functions->files, source, file);
		g_ptr_array_add(functions->queue, file);
	}
	if (!file->text) {
		file->text = g_new(struct source_text, 1);
		file->text->functions = g_hash_table_new_full(NULL, NULL, NULL, free_function);
		file->text->unlinked = g_tree_new_full(compare_numbers, NULL, NULL, free_unlinked);
		g_hash_table_insert(functions->texts->by_file, source, file->text);
	}
	source->has_code = true;
	if (!user->is_c)
		file->includer = LANGUAGE_CXX;
	return file;
}

static void add_position(struct linked_functions *functions, const struct subprogram *subprogram,
			 const struct position *position, struct linked_file **last)
{
	if (!position_in_scope(position))
		return;
	if (!*last || (*last)->file != position->file)
		*last = file_of(functions, position->file, subprogram);
	g_array_append_val((*last)->positions, *position);
}

static void list_files(struct linked_functions *functions)
{
	size_t instances = 0;

	for (uint32_t i = 0; i < functions->subprograms->len; i++) {
		const struct subprogram *subprogram =
			&g_array_index(functions->subprograms, struct subprogram, i);
		struct linked_file *last = NULL;

		functions->first_instance[i] = instances;
		if (!subprogram->rows)
			continue;
		FOR_EACH(const struct code_row, row, subprogram->rows)
			add_position(functions, subprogram, &row->position, &last);
		for (uint32_t k = 0; k < subprogram->instances->len; k++) {
			const struct instance *instance = subprogram_instance(subprogram, k);

			add_position(functions, subprogram, &instance->call, &last);
			if (position_in_scope(&instance->declaration.position) &&
			    !instance->declaration.is_implicit && !subprogram->lacks_instances)
				g_array_append_val(file_of(functions,
							   instance->declaration.position.file,
							   subprogram)
							   ->instances,
						   ((struct instance_place){ i, k }));
		}
		instances += subprogram->instances->len;
	}
	functions->by_instance = g_new0(struct linked_function *, instances);
}

/* The lines that have code, in ascending order. */
static GArray *list_code_lines(const struct linked_file *file, size_t text_size)
{
	g_autofree bool *has_code = NULL;
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	size_t last = 0;

	FOR_EACH(const struct position, position, file->positions)
		last = MAX(last, MIN(position->line, text_size));
	has_code = g_new0(bool, last + 1);
	FOR_EACH(const struct position, position, file->positions)
		has_code[MIN(position->line, last)] = true;
	for (uint32_t line = 1; line <= last; line++)
		if (has_code[line])
			g_array_append_val(lines, line);
	return lines;
}

/* Returns NULL if the text is missing, changed, or in a language that is not parsed. */
static struct syntax_file *read_syntax(const struct linked_file *file, int64_t built)
{
	struct source_file *source = file->file;
	g_autoptr(GBytes) text = file_map(source->path, NULL);
	AUTO(syntax_file) syntax = NULL;
	g_autoptr(GArray) lines = NULL;
	const char *change;
	struct stat status;

	if (!text)
		return NULL;
	lines = list_code_lines(file, g_bytes_get_size(text));
	syntax = syntax_file_new(text, language_of_path(source->path, file->includer), lines);
	change = find_sign_of_change(source, text, file->positions, syntax);
	source->change = source->change ?: change;
	source->is_newer |=
		!source->checksums->len && !stat(source->path, &status) && status.st_mtime > built;
	return change || !syntax || renumbers_lines(syntax) ? NULL : g_steal_pointer(&syntax);
}

/* What one thread needs to parse the functions of one file. */
struct file_parser {
	struct linked_functions *functions;
	struct linked_file *file;
	struct flow_parser *parser;
	const struct syntax_file *syntax;
	GHashTable *macros; /* made when it is first needed */
};

static GArray *list_statement_lines(const struct syntax_file *syntax,
				    const struct syntax_function *function)
{
	GArray *lines = g_array_new(FALSE, FALSE, sizeof(uint32_t));

	for (uint32_t i = function->body + 1, line = 0; i < function->last; i++) {
		const struct token *token = syntax_token(syntax, i);

		if (token->line == line || token->kind < TOKEN_NAME || token->kind == TOKEN_ELSE ||
		    token->flags & TOKEN_MAYBE_INACTIVE)
			continue;
		line = token->line;
		g_array_append_val(lines, line);
	}
	return lines;
}

static struct source_function *parse_function(struct file_parser *parser, uint32_t index)
{
	const struct syntax_file *syntax = parser->syntax;
	const struct syntax_function *found = syntax_function(syntax, index);
	const struct token *body = syntax_token(syntax, found->body);
	struct source_function *function;
	uintptr_t digest = syntax->language;

	for (const struct token *token = body; token <= syntax_token(syntax, found->last); token++)
		digest = (digest * 1000003 + token->line) * 1000003 + token->column;
	function = g_hash_table_lookup(parser->file->text->functions, (void *)digest);
	if (function)
		return function;
	parser->macros = parser->macros
				 ?: macro_table_new(syntax, parser->file->file->path,
						    parser->functions->texts->headers);
	function = g_new(struct source_function, 1);
	*function = (struct source_function){
		.file = parser->file->file,
		.line = syntax_token(syntax, found->name)->line,
		.end_line = syntax_token(syntax, found->last)->line,
		.body_line = body->line,
		.body_column = body->column,
		.graph = flow_graph_parse(parser->parser, syntax, index, parser->macros),
	};
	if (function->graph)
		function->has_code = g_new0(bool, function->graph->conditions->len);
	else
		function->statement_lines = list_statement_lines(syntax, found);
	g_hash_table_insert(parser->file->text->functions, (void *)digest, function);
	return function;
}

static void note_unlinked(const struct file_parser *parser, struct linked_function *const *by_index)
{
	const struct syntax_file *syntax = parser->syntax;
	g_autofree bool *has_rows = g_new0(bool, syntax->functions->len);
	GTree *unlinked = parser->file->text->unlinked;
	uint32_t line = 0;

	FOR_EACH(const struct position, position, parser->file->positions) {
		uint32_t token = position->line == line
					 ? NO_TOKEN
					 : syntax_count_tokens_to(syntax, position->line,
								  position->column ?: UINT32_MAX) -
						   1;
		uint32_t index =
			token == NO_TOKEN ? NO_FUNCTION : syntax_function_around(syntax, token);

		if (index != NO_FUNCTION)
			has_rows[index] = true;
		line = position->line;
	}
	for (uint32_t i = 0; i < syntax->functions->len; i++) {
		const struct syntax_function *function = syntax_function(syntax, i);
		const struct token *name = syntax_token(syntax, function->name);
		void *key = GUINT_TO_POINTER(name->line);
		struct coverage_unlinked entry = { NULL, name->line,
						   syntax_token(syntax, function->last)->line };

		if (by_index[i] || has_rows[i]) {
			g_tree_insert(unlinked, key, NULL);
		} else if (!function->is_lambda && !(name->flags & TOKEN_MAYBE_INACTIVE) &&
			   !g_tree_lookup_node(unlinked, key)) {
			entry.name = g_strndup(name->text, name->size);
			g_tree_insert(unlinked, key, g_memdup2(&entry, sizeof(entry)));
		}
	}
}

static void link_file(struct file_parser *parser)
{
	const struct syntax_file *syntax = parser->syntax;
	g_autofree struct linked_function **by_index =
		g_new0(struct linked_function *, syntax->functions->len);
	struct linked_functions *functions = parser->functions;

	FOR_EACH(const struct instance_place, place, parser->file->instances) {
		const struct subprogram *subprogram = &g_array_index(
			functions->subprograms, struct subprogram, place->subprogram);
		uint32_t index = find_definition(syntax, subprogram, place->instance);

		if (index == NO_FUNCTION)
			continue;
		if (!by_index[index]) {
			by_index[index] = g_new(struct linked_function, 1);
			*by_index[index] = (struct linked_function){ parse_function(parser, index),
								     .summed_copy = NO_INDEX };
		}
		by_index[index]->is_split |=
			!subprogram_instance(subprogram, place->instance)->is_call;
		by_index[index]->source->is_optimized |= subprogram->is_optimized;
		linked_functions_of(functions, place->subprogram)[place->instance] =
			by_index[index];
	}
	for (uint32_t i = 0; i < syntax->functions->len; i++) {
		struct linked_function *function = by_index[i];

		if (!function)
			continue;
		for (uint32_t k = syntax_function(syntax, i)->parent;
		     k != NO_FUNCTION && !function->outer; k = syntax_function(syntax, k)->parent)
			function->outer =
				by_index[k] && by_index[k]->source->graph ? by_index[k] : NULL;
		g_ptr_array_add(parser->file->linked, function);
		if (function->source->graph)
			g_ptr_array_add(parser->file->parsed, function);
	}
	note_unlinked(parser, by_index);
}

static void read_files(struct shared_work *work, void *context)
{
	AUTO(flow_parser) flow_parser = flow_parser_new();
	struct linked_functions *functions = context;

	for (size_t index; shared_work_claim(work, &index);) {
		struct linked_file *file = functions->queue->pdata[index];
		AUTO(syntax_file) syntax = read_syntax(file, functions->built);
		struct file_parser parser = { functions, file, flow_parser, syntax, NULL };

		if (syntax)
			link_file(&parser);
		g_clear_pointer(&parser.macros, g_hash_table_unref);
		g_array_unref(file->positions);
		file->positions = g_array_new(FALSE, FALSE, sizeof(struct position));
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

static void count_rows(const struct linked_functions *functions,
		       const struct subprogram *subprogram)
{
	const struct code_row *end =
		(struct code_row *)subprogram->rows->data + subprogram->rows->len;
	FOR_EACH(const struct code_row, row, subprogram->rows) {
		const struct token_run *run;
		struct linked_function *function =
			linked_function_at(functions, &row->position, &run);

		if (!function || run->role == ROLE_NONE)
			continue;
		function->rows += subprogram->has_statement_marks;
		function->marks += subprogram->has_statement_marks && row->is_statement;
		if (row + 1 == end || row[1].address > row->address)
			note_code(function->source, run);
	}
}

struct linked_functions *linked_functions_new(struct source_texts *texts, GArray *subprograms,
					      int64_t built, unsigned int jobs)
{
	struct linked_functions *functions = g_new(struct linked_functions, 1);

	*functions = (struct linked_functions){
		.texts = texts,
		.subprograms = subprograms,
		.built = built,
		.files = g_hash_table_new(NULL, NULL),
		.queue = g_ptr_array_new_with_free_func(free_linked_file),
		.first_instance = g_new(size_t, subprograms->len),
	};
	list_files(functions);
	share_work(functions->queue->len, jobs, read_files, functions);
	FOR_EACH(const struct subprogram, subprogram, subprograms)
		if (subprogram->rows)
			count_rows(functions, subprogram);
	return functions;
}

void linked_functions_free(struct linked_functions *functions)
{
	g_hash_table_unref(functions->files);
	g_ptr_array_unref(functions->queue);
	g_free(functions->first_instance);
	g_free(functions->by_instance);
	g_free(functions);
}

struct linked_function **linked_functions_of(const struct linked_functions *functions, size_t index)
{
	return functions->by_instance + functions->first_instance[index];
}

struct linked_function *linked_function_at(const struct linked_functions *functions,
					   const struct position *position,
					   const struct token_run **run)
{
	const struct linked_file *file =
		position_in_scope(position) ? g_hash_table_lookup(functions->files, position->file)
					    : NULL;
	size_t low = 0, high = file ? file->parsed->len : 0;
	struct linked_function *function;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct token_run *head;

		function = file->parsed->pdata[middle];
		head = (const void *)function->source->graph->runs->data;
		if (head->line < position->line ||
		    (head->line == position->line &&
		     (!position->column || head->column <= position->column)))
			low = middle + 1;
		else
			high = middle;
	}
	for (function = low ? file->parsed->pdata[low - 1] : NULL; function;
	     function = function->outer)
		if ((*run = flow_graph_run_at(function->source->graph, position->line,
					      position->column)))
			break;
	return function;
}

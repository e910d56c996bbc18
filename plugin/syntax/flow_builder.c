// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/flow_builder.h"

#include "syntax/macros.h"

#define NO_REGION UINT32_MAX
/* While the graph is built, this marks a macro's use that holds several conditions. */
#define MANY_CONDITIONS (NO_CONDITION - 1)

struct open_region {
	uint32_t region; /* NO_REGION inside a macro, where none is shown */
	uint32_t edge;
	bool has_end; /* otherwise it lasts until a jump, or as long as the region around it */
};

static struct token_run *run_of(const struct flow_builder *builder, uint32_t origin)
{
	return &builder->runs[origin - builder->function->head];
}

void flow_builder_init(struct flow_builder *builder, const struct syntax_file *file, uint32_t index,
		       const GArray *tokens)
{
	const struct syntax_function *function = syntax_function(file, index);
	struct flow_graph *graph = g_new(struct flow_graph, 1);

	*graph = (struct flow_graph){
		.node_count = NODE_OUTSIDE + 1,
		.edges = g_array_new(FALSE, FALSE, sizeof(struct flow_edge)),
		.conditions = g_array_new(FALSE, FALSE, sizeof(struct flow_condition)),
		.regions = g_array_new(FALSE, FALSE, sizeof(struct flow_region)),
		.lines = g_array_new(FALSE, FALSE, sizeof(struct flow_line)),
		.runs = g_array_new(FALSE, FALSE, sizeof(struct token_run)),
		.optional_arms = g_array_new(FALSE, FALSE, sizeof(struct edge_range)),
	};
	*builder = (struct flow_builder){
		.graph = graph,
		.file = file,
		.function = function,
		.tokens = (const void *)tokens->data,
		.node = NODE_OUTSIDE,
		.spare_edge = NO_EDGE,
		.runs = g_new(struct token_run, function->last - function->head + 1),
		.open_regions = g_array_new(FALSE, FALSE, sizeof(struct open_region)),
	};
	builder_edge(builder);
	for (uint32_t i = function->head; i <= function->last; i++) {
		const struct token *token = syntax_token(file, i);
		bool initializes = i > function->initializers && i < function->body;

		*run_of(builder, i) = (struct token_run){
			token->line,
			token->column,
			EDGE_ENTRY,
			NO_CONDITION,
			NO_CONDITION,
			0,
			initializes ? ROLE_MACRO_LOOP : ROLE_NONE,
			false,
		};
		graph->is_coroutine |= token->kind == TOKEN_AWAIT ||
				       (token->kind == TOKEN_RETURN && *token->text == 'c');
	}
	/* Evidence for the first statement is kept apart from that for the entry. */
	builder->spare_edge = NO_EDGE;
}

uint32_t builder_link(struct flow_builder *builder, uint32_t from, uint32_t to)
{
	GArray *edges = builder->graph->edges;
	struct flow_edge edge = { from, to, edges->len, 0 };

	g_array_append_val(edges, edge);
	if (from == builder->node)
		builder->spare_edge = NO_EDGE;
	return edges->len - 1;
}

void builder_move_to(struct flow_builder *builder, uint32_t node)
{
	builder->node = node;
	builder->spare_edge = NO_EDGE;
}

void builder_join(struct flow_builder *builder, uint32_t node)
{
	builder_link(builder, builder->node, node);
	builder_move_to(builder, node);
}

uint32_t builder_edge(struct flow_builder *builder)
{
	if (builder->spare_edge == NO_EDGE) {
		builder_join(builder, builder_new_node(builder));
		builder->spare_edge = builder->graph->edges->len - 1;
	}
	return builder->spare_edge;
}

/* A macro that makes no choice is like any other code. */
static enum token_role role_of_macro(const struct token *first, enum token_role role)
{
	const struct token *last = first;
	uint8_t effects;

	while (!(last->flags & TOKEN_ENDS_USE))
		last++;
	effects = tokens_effects(first, last + 1);
	if (effects & (HIDES_LOOP | HIDES_CASE))
		return ROLE_MACRO_LOOP;
	if (effects & HIDES_CONDITION)
		return ROLE_MACRO;
	return role == ROLE_OPERATOR && first == last ? role : ROLE_CODE;
}

/*
 * The arguments of a Rust macro keep their own positions, and may hold whole statements that we do
 * not parse. Each further line of those gets a loop of its own, which only its instructions count.
 */
static void separate_macro_lines(struct flow_builder *builder, const struct token *use)
{
	const struct token *first = syntax_token(builder->file, use->first_origin);
	const struct token *last = syntax_token(builder->file, use->last_origin);
	uint32_t edge = NO_EDGE;
	bool steers = false;

	for (const struct token *token = first; token < last; token++) {
		struct token_run *run = run_of(builder, token->first_origin);

		steers |= token_steers_control(token) || token->kind == '{';
		if (steers && token > first && token->line > token[-1].line &&
		    token->kind >= TOKEN_NAME) {
			uint32_t own = builder_new_node(builder);

			edge = builder_link(builder, own, own);
		}
		if (edge != NO_EDGE)
			*run = (struct token_run){ run->line,
						   run->column,
						   edge,
						   NO_CONDITION,
						   NO_CONDITION,
						   0,
						   token_closes(token) ? ROLE_NONE : ROLE_CODE,
						   false };
	}
}

void builder_assign(struct flow_builder *builder, struct token_range range, enum token_role role)
{
	uint32_t edge = builder_edge(builder);

	for (uint32_t i = range.first; i <= range.last; i++) {
		const struct token *token = &builder->tokens[i];
		enum token_role own = role;

		if (token_is_inside_macro(token, TOKEN_STARTS_USE))
			continue;
		if (token->flags & TOKEN_FROM_MACRO)
			own = role_of_macro(token, role);
		for (uint32_t origin = token->first_origin; origin <= token->last_origin;
		     origin++) {
			run_of(builder, origin)->edge = edge;
			run_of(builder, origin)->role = own;
			run_of(builder, origin)->is_macro = token->flags & TOKEN_FROM_MACRO;
			run_of(builder, origin)->statement = builder->statement;
			/* The code inside a lambda is that function's. */
			if (token->kind == TOKEN_STRING && !(token->flags & TOKEN_FROM_MACRO))
				own = ROLE_NONE;
		}
		if (builder->file->language == LANGUAGE_RUST && token->flags & TOKEN_FROM_MACRO &&
		    role == ROLE_CODE)
			separate_macro_lines(builder, token);
	}
}

void builder_assign_conditions(struct flow_builder *builder, struct token_range range,
			       uint32_t before, uint32_t after)
{
	for (uint32_t i = range.first; i <= range.last; i++) {
		const struct token *token = &builder->tokens[i];

		if (token_is_inside_macro(token, TOKEN_STARTS_USE))
			continue;
		for (uint32_t origin = token->first_origin; origin <= token->last_origin;
		     origin++) {
			struct token_run *run = run_of(builder, origin);

			/* The conditions inside these tokens came first, and keep theirs. */
			if (run->before == NO_CONDITION && run->after == NO_CONDITION) {
				run->before = before;
				run->after = after;
			}
		}
	}
}

void builder_begin_statement(struct flow_builder *builder, struct token_range range)
{
	if (!token_is_inside_macro(&builder->tokens[range.first], TOKEN_STARTS_USE))
		builder->statement++;
}

static void set_span_end(const struct flow_builder *builder, struct source_span *span,
			 uint32_t last)
{
	const struct token *token = syntax_token(builder->file, builder->tokens[last].last_origin);
	const char *line = token->text, *newline;

	span->end_line = token->line;
	span->end_column = token->column + token->size;
	while ((newline = memchr(line, '\n', token->text + token->size - line))) {
		line = newline + 1;
		span->end_line++;
		span->end_column = token->text + token->size - line + 1;
	}
}

static struct source_span span_of(const struct flow_builder *builder, struct token_range range)
{
	const struct token *first =
		syntax_token(builder->file, builder->tokens[range.first].first_origin);
	struct source_span span = { .line = first->line, .column = first->column };

	set_span_end(builder, &span, range.last);
	return span;
}

/* A jump at a macro's use belongs to the condition inside it, if that is the only one. */
static void note_condition_in_macro(struct flow_builder *builder, const struct token *token,
				    uint32_t index)
{
	for (uint32_t origin = token->first_origin; origin <= token->last_origin; origin++) {
		struct token_run *run = run_of(builder, origin);

		run->before = run->after = run->after == NO_CONDITION ? index : MANY_CONDITIONS;
	}
}

uint32_t builder_add_condition(struct flow_builder *builder, struct token_range range,
			       struct flow_condition condition)
{
	const struct token *first = &builder->tokens[range.first],
			   *last = &builder->tokens[range.last];
	GArray *conditions = builder->graph->conditions;
	bool starts_inside = token_is_inside_macro(first, TOKEN_STARTS_USE);

	condition.span = span_of(builder, range);
	condition.statement = builder->statement;
	/* Until number_conditions(), this is where it lies in the text of the macros. */
	condition.ordinal = range.first - MIN(range.first, first->argument_offset);
	condition.listed = UINT32_MAX;
	condition.next[0] = condition.next[1] = NO_CONDITION;
	condition.is_in_macro = starts_inside || token_is_inside_macro(last, TOKEN_ENDS_USE);
	condition.is_constant |= !!(first->flags & TOKEN_MAYBE_INACTIVE);
	condition.is_assertion = first->flags & TOKEN_IN_ASSERTION;
	if (condition.is_in_macro && !condition.is_constant)
		note_condition_in_macro(builder, starts_inside ? first : last, conditions->len);
	g_array_append_val(conditions, condition);
	return conditions->len - 1;
}

void builder_list_condition(struct flow_builder *builder, uint32_t first, uint32_t end)
{
	if (first < end && flow_condition(builder->graph, end - 1)->listed == UINT32_MAX)
		flow_condition(builder->graph, end - 1)->listed = builder->listed++;
}

static struct open_region *innermost_region(const struct flow_builder *builder)
{
	return &g_array_index(builder->open_regions, struct open_region,
			      builder->open_regions->len - 1);
}

static void push_region(struct flow_builder *builder, struct token_range range, bool has_end)
{
	const struct token *first = &builder->tokens[range.first];
	struct open_region open = { NO_REGION, builder_edge(builder), has_end };
	struct flow_region region = { span_of(builder, range), open.edge,
				      !builder->open_regions->len &&
					      first->first_origin >= builder->function->body };

	if (!token_is_inside_macro(first, TOKEN_STARTS_USE) &&
	    !(first->flags & TOKEN_MAYBE_INACTIVE) &&
	    !(has_end && token_is_inside_macro(&builder->tokens[range.last], TOKEN_ENDS_USE))) {
		open.region = builder->graph->regions->len;
		g_array_append_val(builder->graph->regions, region);
	}
	g_array_append_val(builder->open_regions, open);
	builder->needs_region = false;
}

static void pop_region(struct flow_builder *builder, uint32_t last)
{
	const struct open_region *open = innermost_region(builder);

	if (open->region != NO_REGION && !open->has_end)
		set_span_end(
			builder,
			&g_array_index(builder->graph->regions, struct flow_region, open->region)
				 .span,
			last);
	g_array_set_size(builder->open_regions, builder->open_regions->len - 1);
}

/* As clang's do, a region stops short of its statement's semicolon. */
static struct token_range without_semicolon(const struct flow_builder *builder,
					    struct token_range range)
{
	range.last -= range.last > range.first && builder->tokens[range.last].kind == ';' &&
		      !(builder->tokens[range.last].flags & TOKEN_FROM_MACRO);
	return range;
}

uint32_t builder_open_region(struct flow_builder *builder, struct token_range range)
{
	push_region(builder, without_semicolon(builder, range), true);
	return builder->open_regions->len - 1;
}

void builder_open_initializer(struct flow_builder *builder)
{
	g_array_append_val(builder->open_regions,
			   ((struct open_region){ NO_REGION, builder_edge(builder), true }));
}

void builder_close_region(struct flow_builder *builder, uint32_t depth, struct token_range range)
{
	while (builder->open_regions->len > depth)
		pop_region(builder, without_semicolon(builder, range).last);
	builder->needs_region = false;
}

void builder_continue_region(struct flow_builder *builder, struct token_range statement)
{
	const struct open_region *open = innermost_region(builder);
	bool leaves_macro =
		open->region == NO_REGION && !open->has_end &&
		!token_is_inside_macro(&builder->tokens[statement.first], TOKEN_STARTS_USE);

	if (leaves_macro)
		pop_region(builder, statement.first);
	if (builder->needs_region || leaves_macro)
		push_region(builder, statement, false);
}

void builder_jump(struct flow_builder *builder, struct token_range statement, uint32_t node)
{
	builder_link(builder, builder->node, node);
	builder_move_to(builder, builder_new_node(builder));
	if (!innermost_region(builder)->has_end)
		pop_region(builder, without_semicolon(builder, statement).last);
	builder->needs_region = true;
}

void builder_continue_lines(struct flow_builder *builder, struct token_range range, uint32_t edge)
{
	for (uint32_t i = range.first; i <= range.last; i++) {
		const struct token *token =
			syntax_token(builder->file, builder->tokens[i].first_origin);

		if (!token_is_inside_macro(&builder->tokens[i], TOKEN_STARTS_USE) &&
		    token[-1].line < token->line && builder->file->language != LANGUAGE_RUST &&
		    !(token->flags & TOKEN_MAYBE_INACTIVE))
			g_array_append_val(builder->graph->lines,
					   ((struct flow_line){ token->line, edge }));
	}
}

void builder_assign_brace(struct flow_builder *builder, uint32_t token)
{
	if (!(builder->tokens[token].flags & TOKEN_FROM_MACRO))
		run_of(builder, builder->tokens[token].first_origin)->edge =
			innermost_region(builder)->edge;
}

void builder_disown_token(struct flow_builder *builder, uint32_t index)
{
	const struct token *token = &builder->tokens[index];

	if (builder->file->language == LANGUAGE_CXX && !(token->flags & TOKEN_FROM_MACRO))
		run_of(builder, token->first_origin)->role = ROLE_NONE;
}

static int compare_lines(const void *left, const void *right)
{
	const struct flow_line *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->edge, b->edge);
}

/* A line has the edge of its first token, and those of the regions that begin on it. */
static void add_lines(struct flow_builder *builder)
{
	const struct syntax_function *function = builder->function;
	const struct syntax_file *file = builder->file;
	struct flow_graph *graph = builder->graph;
	uint32_t index = function - syntax_function(file, 0);
	/* rustc counts a function from its name, and clang from its initialisers or its brace. */
	uint32_t first = file->language == LANGUAGE_RUST ? function->name : function->initializers;

	for (uint32_t i = first; i <= function->last; i++) {
		const struct token *token = syntax_token(file, i);
		struct flow_line line = { token->line, run_of(builder, i)->edge };
		uint32_t owner;

		if (i == first && token->kind == ':')
			continue;
		if ((i > first + 1 && token[-1].line == token->line) ||
		    token->flags & TOKEN_MAYBE_INACTIVE)
			continue;
		owner = syntax_function_around(file, i);
		if (owner == index || (syntax_function(file, owner)->parent == index &&
				       i <= syntax_function(file, owner)->body))
			g_array_append_val(graph->lines, line);
	}
	FOR_EACH(const struct flow_region, region, graph->regions)
		g_array_append_val(graph->lines,
				   ((struct flow_line){ region->span.line, region->edge }));
	g_array_sort(graph->lines, compare_lines);
}

static bool same_meaning(const struct token_run *a, const struct token_run *b)
{
	return a->edge == b->edge && a->role == b->role && a->is_macro == b->is_macro &&
	       a->before == b->before && a->after == b->after && a->statement == b->statement;
}

static void add_runs(struct flow_builder *builder)
{
	g_autofree uint32_t *first_conditions = g_new(uint32_t, builder->statement + 1);
	const struct token *last = syntax_token(builder->file, builder->function->last);
	struct flow_graph *graph = builder->graph;
	struct token_run end = { last->line, last->column + last->size, .edge = NO_EDGE };

	memset(first_conditions, 0xff, (builder->statement + 1) * sizeof(uint32_t));
	for (uint32_t i = 0; i < graph->conditions->len; i++) {
		uint32_t *first = &first_conditions[flow_condition(graph, i)->statement];

		flow_condition(graph, i)->statement = *first = MIN(*first, i);
	}
	for (uint32_t i = builder->function->head; i <= builder->function->last; i++) {
		struct token_run *run = run_of(builder, i);

		run->statement = first_conditions[run->statement];
		if (run->after == MANY_CONDITIONS)
			run->before = run->after = NO_CONDITION;
		if (!graph->runs->len || !same_meaning(run, run - 1))
			g_array_append_val(graph->runs, *run);
	}
	g_array_append_val(graph->runs, end);
}

/* Each of a constructor's initialisers is a region. clang's leaves out the name of a scalar. */
static void add_initializers(struct flow_builder *builder)
{
	const struct token *tokens = syntax_token(builder->file, 0);
	const uint32_t colon = builder->function->initializers, end = builder->function->body;
	const struct token *name = &tokens[colon + 1];

	for (uint32_t i = colon, next; i < end; i = next) {
		const struct token *last;

		next = tokens[i].kind == '<' ? token_skip_angles(tokens, i, end) : NO_TOKEN;
		next = next == NO_TOKEN ? token_skip(tokens, i) : next;
		last = &tokens[next - 1];
		if (tokens[i].kind == '(' || tokens[i].kind == '{')
			g_array_append_val(
				builder->graph->regions,
				((struct flow_region){ { name->line, name->column, last->line,
							 last->column + last->size },
						       EDGE_ENTRY,
						       false }));
		if (tokens[i].kind == ',')
			name = &tokens[next];
	}
}

static int compare_regions(const void *left, const void *right)
{
	const struct source_span *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column) ?:
	       COMPARE(b->end_line, a->end_line) ?: COMPARE(b->end_column, a->end_column);
}

/* Of regions with one span the outer one is kept, which a stable sort leaves first. */
static void drop_twin_regions(GArray *array)
{
	struct flow_region *regions = (struct flow_region *)array->data;
	size_t kept = 0;

	g_array_sort(array, compare_regions);
	for (size_t i = 0; i < array->len; i++)
		if (!kept || compare_regions(&regions[kept - 1], &regions[i]))
			regions[kept++] = regions[i];
	g_array_set_size(array, kept);
}

/* clang lists conditions as they are written, but the whole of assert() after its operands. */
static int compare_written(const void *left, const void *right)
{
	const struct flow_condition *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->span.line, b->span.line) ?: COMPARE(a->span.column, b->span.column) ?:
	       COMPARE(a->operand_count && a->is_assertion, b->operand_count && b->is_assertion) ?:
	       COMPARE(a->ordinal, b->ordinal) ?: COMPARE(a->listed, b->listed);
}

/* How many conditions the assertion has that begins with the one at @index; 0 if none does. */
static uint32_t size_of_assertion(const GPtrArray *sorted, uint32_t index)
{
	struct flow_condition *const *all = (void *)sorted->pdata;
	uint32_t size = 0;

	if (index && all[index - 1]->decision == all[index]->decision)
		return 0;
	for (uint32_t i = index;
	     i < sorted->len && all[i]->is_assertion && all[i]->decision == all[index]->decision;
	     i++)
		size += !all[i]->is_constant;
	return size;
}

/*
 * The numbers are those of an imported run. In C, glibc's assert() has its test twice, first in a
 * sizeof that never runs. clang lists that too, so its numbers are passed over.
 */
static void number_conditions(GArray *conditions, enum language language)
{
	g_autoptr(GPtrArray) sorted = g_ptr_array_sized_new(conditions->len);
	const struct flow_condition *before = NULL;

	FOR_EACH(struct flow_condition, condition, conditions)
		g_ptr_array_add(sorted, condition);
	g_ptr_array_sort(sorted, compare_written);
	for (uint32_t i = 0; i < sorted->len; i++) {
		struct flow_condition *condition = sorted->pdata[i];

		condition->ordinal = before && before->span.line == condition->span.line &&
						     before->span.column == condition->span.column
					     ? before->ordinal + !before->is_constant
					     : 0;
		if (language == LANGUAGE_C)
			condition->ordinal += size_of_assertion(sorted, i);
		before = condition;
	}
}

/* What the parser never saw, such as a pragma or an attribute, counts with what follows it. */
static void assign_skipped_tokens(struct flow_builder *builder)
{
	for (uint32_t i = builder->function->last; i-- > builder->function->body;)
		if (run_of(builder, i)->edge == EDGE_ENTRY)
			run_of(builder, i)->edge = run_of(builder, i + 1)->edge;
}

struct flow_graph *flow_builder_finish(struct flow_builder *builder)
{
	assign_skipped_tokens(builder);
	add_initializers(builder);
	drop_twin_regions(builder->graph->regions);
	number_conditions(builder->graph->conditions, builder->file->language);
	add_lines(builder);
	add_runs(builder);
	g_free(builder->runs);
	g_array_unref(builder->open_regions);
	return builder->graph;
}

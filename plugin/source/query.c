// SPDX-License-Identifier: GPL-2.0-only
#include "source/query.h"

static bool is_asked(const struct source_query *query, const struct source_file *file,
		     uint32_t first, uint32_t last)
{
	if (query->path && (first > query->last_line || last < query->first_line ||
			    strcmp(file->path, query->path) != 0))
		return false;
	return mapping_wants(&query->map->context, file);
}

static bool asks_for_function(const struct source_query *query,
			      const struct source_function *function)
{
	return is_asked(query, function->file, MIN(function->line, function->body_line),
			function->end_line);
}

static bool has_name(GHashTable *names, uint32_t name)
{
	return g_hash_table_contains(names, GUINT_TO_POINTER(name));
}

static bool calls_any(const struct source_function *function, GHashTable *names)
{
	if (function->graph && function->is_optimized)
		FOR_EACH(const struct source_call, call, function->calls)
			if (has_name(names, call->name))
				return true;
	return false;
}

/*
 * Whether a call of a function vanished shows in the counts of its callers and its namesakes. Of
 * its callees, it only matters that they exist. Returns a new set of those of all the @functions
 * whose counts are needed.
 */
static GHashTable *pick_call_graph(struct source_query *query, const GPtrArray *functions)
{
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) callees = g_hash_table_new(NULL, NULL);
	GHashTable *counted = g_hash_table_new(NULL, NULL);

	FOR_EACH_POINTER(const struct source_function, function, query->functions) {
		if (!function->graph || !function->is_optimized)
			continue;
		g_hash_table_add(names, GUINT_TO_POINTER(function->name));
		FOR_EACH(const struct source_call, call, function->calls)
			g_hash_table_add(callees, GUINT_TO_POINTER(call->name));
	}
	FOR_EACH_POINTER(struct source_function, function, functions) {
		bool is_counted = asks_for_function(query, function) ||
				  has_name(names, function->name) || calls_any(function, names);

		if (is_counted)
			g_hash_table_add(counted, function);
		if (is_counted || has_name(callees, function->name))
			g_ptr_array_add(query->call_graph, function);
	}
	return counted;
}

static void pick_roots(GHashTable *counted, struct binary_part *part, bool *needs_code)
{
	const struct evidence *evidence = &part->binary->evidence;
	const struct site *sites = (const void *)evidence->sites->data;

	for (size_t first = 0, end = 0; first < evidence->sites->len; first = end) {
		bool is_needed = false;

		for (; end < evidence->sites->len && sites[end].root == sites[first].root; end++)
			if (!is_needed && (end == first || sites[end].copy != sites[end - 1].copy))
				is_needed = g_hash_table_contains(
					counted,
					g_array_index(evidence->copies, struct function_copy,
						      sites[end].copy)
						.function);
		if (!is_needed)
			continue;
		g_array_append_val(part->roots, ((struct site_span){ sites + first, sites + end }));
		for (size_t i = first; i < end; i++)
			needs_code[sites[i].code] = true;
	}
}

static void pick_ranges(struct binary_part *part, const bool *needs_code)
{
	const GArray *all = part->binary->evidence.code;

	for (size_t i = 0; i < all->len; i++) {
		const struct machine_code *code = &g_array_index(all, struct machine_code, i);

		if (needs_code[i])
			g_array_append_vals(part->ranges, code->ranges, code->range_count);
	}
	ranges_unite(part->ranges);
}

static void add_part(struct source_query *query, const struct binary *binary, GHashTable *counted)
{
	const struct evidence *evidence = &binary->evidence;
	g_autofree bool *needs_code = g_new0(bool, evidence->code->len);
	g_autofree bool *needs_record = g_new0(bool, evidence->records->len);
	struct binary_part part = { binary,
				    g_array_new(FALSE, FALSE, sizeof(struct site_span)),
				    g_ptr_array_new(),
				    g_array_new(FALSE, FALSE, sizeof(uint32_t)),
				    g_array_new(FALSE, FALSE, sizeof(struct address_range)),
				    g_new0(struct bounds, evidence->records->len) };

	for (uint32_t i = 0; i < evidence->records->len; i++) {
		const struct function_record *record =
			&g_array_index(evidence->records, struct function_record, i);

		needs_record[i] = is_asked(query, record->position.file, record->position.line,
					   record->end_line);
		if (needs_record[i])
			g_array_append_val(part.records, i);
	}
	pick_roots(counted, &part, needs_code);
	FOR_EACH(const struct direct_count, direct, evidence->direct) {
		const struct position *position = &direct->position;

		if (direct->record == NO_INDEX
			    ? !is_asked(query, position->file, position->line, position->line)
			    : !needs_record[direct->record])
			continue;
		g_ptr_array_add(part.direct, (void *)direct);
		if (direct->site.code != NO_INDEX)
			needs_code[direct->site.code] = true;
	}
	pick_ranges(&part, needs_code);
	g_array_append_val(query->parts, part);
}

struct source_query *source_query_new(struct source_map *map, const char *path, uint32_t first_line,
				      uint32_t last_line)
{
	g_autoptr(GPtrArray) functions = source_texts_functions(map->context.texts);
	struct source_query *query = g_new(struct source_query, 1);
	g_autoptr(GHashTable) counted = NULL;

	*query = (struct source_query){
		.map = map,
		.path = g_strdup(path),
		.first_line = first_line,
		.last_line = last_line,
		.functions = g_ptr_array_new(),
		.call_graph = g_ptr_array_new(),
		.parts = g_array_new(FALSE, FALSE, sizeof(struct binary_part)),
		.fit = fit_new(),
	};
	FOR_EACH_POINTER(struct source_function, function, functions) {
		if (!asks_for_function(query, function))
			continue;
		g_ptr_array_add(query->functions, function);
		/* Without a graph, whether one line may have run depends on all the others. */
		if (!function->graph) {
			query->first_line = MIN(query->first_line, function->line);
			query->last_line = MAX(query->last_line, function->end_line);
		}
	}
	counted = pick_call_graph(query, functions);
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		add_part(query, binary, counted);
	return query;
}

void source_query_free(struct source_query *query)
{
	if (!query)
		return;
	FOR_EACH(struct binary_part, part, query->parts) {
		g_array_unref(part->roots);
		g_ptr_array_unref(part->direct);
		g_array_unref(part->records);
		g_array_unref(part->ranges);
		g_free(part->entries);
	}
	g_array_unref(query->parts);
	g_ptr_array_unref(query->functions);
	g_ptr_array_unref(query->call_graph);
	fit_free(query->fit);
	g_free(query->path);
	g_free(query);
}

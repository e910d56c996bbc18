// SPDX-License-Identifier: GPL-2.0-only
/* Picks the evidence that some lines need, and evaluates it for one label after another. */
#include "source/exclusion_markers.h"
#include "source/graph_coverage.h"
#include "source/inference.h"
#include "source/map.h"
#include "source/vanished_calls.h"

/* What is needed of one binary. */
struct binary_part {
	const struct binary *binary;
	GArray *roots;		/* struct site_span: the sites of each graph that is solved */
	GPtrArray *direct;	/* struct direct_count */
	GArray *records;	/* uint32_t */
	GArray *ranges;		/* struct address_range: all the code that those read */
	struct bounds *entries; /* scratch, for each of the binary's records */
};

struct source_query {
	struct source_map *map;
	char *path; /* NULL for all */
	uint32_t first_line, last_line;
	GPtrArray *functions; /* struct source_function, by file and position */
	GArray *parts;	      /* struct binary_part */
	struct fit *fit;
};

/* The work for one label. */
struct evaluation {
	const struct source_query *query;
	struct ptcov_coverage *coverage;
	struct inferred_counts sums;
	GHashTable *shares; /* from struct source_file to an array of struct line_share */
};

static bool is_asked(const struct source_query *query, const struct source_file *file,
		     uint32_t first, uint32_t last)
{
	if (query->path)
		return first <= query->last_line && last >= query->first_line &&
		       !strcmp(file->path, query->path);
	return source_map_wants(query->map, file);
}

static bool asks_for_function(const struct source_query *query,
			      const struct source_function *function)
{
	return is_asked(query, function->file, MIN(function->line, function->body_line),
			function->end_line);
}

static void pick_roots(const struct source_query *query, struct binary_part *part, bool *needs_code)
{
	const struct evidence *evidence = &part->binary->evidence;
	const struct site *sites = (const void *)evidence->sites->data;

	for (size_t first = 0, end = 0; first < evidence->sites->len; first = end) {
		bool is_needed = false;

		for (; end < evidence->sites->len && sites[end].root == sites[first].root; end++)
			if (!is_needed && (end == first || sites[end].copy != sites[end - 1].copy))
				is_needed = asks_for_function(
					query, g_array_index(evidence->copies, struct function_copy,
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
	struct address_range *ranges;
	size_t kept = 0;

	for (size_t i = 0; i < all->len; i++) {
		const struct machine_code *code = &g_array_index(all, struct machine_code, i);

		if (needs_code[i])
			g_array_append_vals(part->ranges, code->ranges, code->range_count);
	}
	g_array_sort(part->ranges, array_compare_addresses);
	ranges = (struct address_range *)part->ranges->data;
	for (size_t i = 0; i < part->ranges->len; i++) {
		if (kept && ranges[i].start <= ranges[kept - 1].end)
			ranges[kept - 1].end = MAX(ranges[kept - 1].end, ranges[i].end);
		else
			ranges[kept++] = ranges[i];
	}
	g_array_set_size(part->ranges, kept);
}

static void add_part(struct source_query *query, const struct binary *binary)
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
	pick_roots(query, &part, needs_code);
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

	*query = (struct source_query){
		map,	   g_strdup(path),    first_line,
		last_line, g_ptr_array_new(), g_array_new(FALSE, FALSE, sizeof(struct binary_part)),
		fit_new()
	};
	FOR_EACH_POINTER(struct source_function, function, functions) {
		if (!asks_for_function(query, function))
			continue;
		g_ptr_array_add(query->functions, function);
		/* Which lines of a function without a graph may have run depends on its other
		 * lines. */
		if (!function->graph) {
			query->first_line = MIN(query->first_line, function->line);
			query->last_line = MAX(query->last_line, function->end_line);
		}
	}
	FOR_EACH_POINTER(const struct binary, binary, map->binaries)
		add_part(query, binary);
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
	fit_free(query->fit);
	g_free(query->path);
	g_free(query);
}

struct source_map *source_query_map(const struct source_query *query)
{
	return query->map;
}

static GArray *shares_of(const struct evaluation *evaluation, const struct source_file *file)
{
	GArray *shares = g_hash_table_lookup(evaluation->shares, file);

	if (!shares) {
		shares = g_array_new(FALSE, FALSE, sizeof(struct line_share));
		g_hash_table_insert(evaluation->shares, (void *)file, shares);
	}
	return shares;
}

static bool same_instance(const struct direct_count *a, const struct direct_count *b)
{
	return same_line(&a->position, &b->position) && a->record == b->record &&
	       a->site.code == b->site.code && a->site.edge == b->site.edge;
}

/* What the @count sites of one instance show of a line, or of a function's entries. */
static struct bounds read_direct(struct label_counts *counts, struct direct_count *const *direct,
				 size_t count)
{
	struct bounds seen = { 0 };
	uint64_t loops = 0;

	for (size_t i = 0; i < count; i++) {
		const struct site *site = &direct[i]->site;
		const struct machine_flow *flow = flow_of_site(counts, site);
		struct instruction_flow own = flow ? flow->instructions[site->instruction]
						   : (struct instruction_flow){ 0 };

		if (site->kind == EVIDENCE_HIDDEN)
			seen.most = site_may_have_run(counts, site) ? UNBOUNDED : seen.most;
		else if (site->flags & SITE_LOOPS_BACK)
			loops = saturating_add(loops,
					       own.taken || own.not_taken ? own.taken : own.count);
		else if (site->kind == EVIDENCE_ENTRY)
			seen = bounds_add(seen, (struct bounds){ own.count, own.count });
		else
			seen = (struct bounds){ MAX(seen.least,
						    site->flags & SITE_IS_LOOSE ? 0 : own.count),
						MAX(seen.most, own.count) };
	}
	return (struct bounds){ seen.least - MIN(seen.least, loops),
				seen.most - MIN(seen.most, loops) };
}

/* Adds the jumps among the @count sites of one line of assembly. */
static void add_jumps(const struct evaluation *evaluation, struct label_counts *counts,
		      struct direct_count *const *direct, size_t count)
{
	struct coverage_branch branch = { .line = direct[0]->position.line, .source_sense = true };

	for (size_t i = 0; i < count && !(marks_at(&direct[i]->position) & MARK_NO_BRANCHES); i++) {
		const struct site *site = &direct[i]->site;
		const struct machine_flow *flow = flow_of_site(counts, site);

		if (site->kind != EVIDENCE_JUMP)
			continue;
		branch.true_count = flow ? flow->instructions[site->instruction].taken : 0;
		branch.false_count = flow ? flow->instructions[site->instruction].not_taken : 0;
		g_array_append_val(
			coverage_file(evaluation->coverage, direct[i]->position.file->path)
				->branches,
			branch);
		branch.ordinal++;
	}
}

static void add_direct(struct evaluation *evaluation, const struct binary_part *part,
		       struct label_counts *counts)
{
	struct direct_count *const *all = (void *)part->direct->pdata;

	for (size_t first = 0, end = 0; first < part->direct->len; first = end) {
		const struct direct_count *direct = all[first];
		const struct function_copy *copy =
			direct->record == NO_INDEX || direct->site.copy == NO_INDEX
				? NULL
				: &g_array_index(counts->evidence->copies, struct function_copy,
						 direct->site.copy);
		struct bounds count;

		while (end < part->direct->len && same_instance(direct, all[end]))
			end++;
		count = read_direct(counts, all + first, end - first);
		add_jumps(evaluation, counts, all + first, end - first);
		if (direct->record == NO_INDEX)
			g_array_append_val(
				shares_of(evaluation, direct->position.file),
				((struct line_share){ direct->position.line, NULL, count }));
		else if (!copy || copy->record != direct->record || copy->has_many_names)
			part->entries[direct->record] =
				bounds_add(part->entries[direct->record], count);
	}
}

static void add_records(const struct evaluation *evaluation, const struct binary_part *part)
{
	FOR_EACH(const uint32_t, index, part->records) {
		const struct function_record *record = &g_array_index(
			part->binary->evidence.records, struct function_record, *index);
		struct bounds count = part->entries[*index];
		struct coverage_function function = { .line = record->position.line,
						      .end_line = record->end_line,
						      .count = count.least,
						      .at_least = count.most > count.least,
						      .from_line_table = record->from_line_table };
		const struct bounds *edges =
			g_hash_table_lookup(evaluation->sums.edges, record->function);

		if (marks_at(&record->position) & MARK_NO_LINE)
			continue;
		/* A call that vanished belongs to no binary's copy, so only the sum knows of it. */
		function.at_least |= edges && !edges[EDGE_ENTRY].least && edges[EDGE_ENTRY].most;
		function.name = g_strdup(record->name);
		g_array_append_val(
			coverage_file(evaluation->coverage, record->position.file->path)->functions,
			function);
	}
}

static void evaluate_part(struct evaluation *evaluation, const struct binary_part *part,
			  const char *label)
{
	const struct counts_image *traced = part->binary->traced;
	g_autoptr(GArray) instructions =
		traced && part->ranges->len
			? counts_instructions_in(traced, label, (const void *)part->ranges->data,
						 part->ranges->len)
			: g_array_new(FALSE, FALSE, sizeof(struct instruction_count));
	struct label_counts counts;

	label_counts_init(&counts, &part->binary->evidence, count_span_of(instructions));
	FOR_EACH(const uint32_t, record, part->records)
		part->entries[*record] = (struct bounds){ 0 };
	evaluation->sums.entries = part->entries;
	FOR_EACH(const struct site_span, root, part->roots)
		infer_counts(&evaluation->sums, &counts, *root);
	add_direct(evaluation, part, &counts);
	label_counts_clear(&counts);
}

/* In optimised code, a statement without a row may have run if anything in its function did. */
static void add_rowless_lines(struct coverage_file *file, const struct source_function *function,
			      GArray *added)
{
	bool ran = false;

	for (size_t i = first_line_from(file, function->line);
	     i < file->lines->len && line_number_at(file, i) <= function->end_line; i++) {
		const struct coverage_line *line =
			&g_array_index(file->lines, struct coverage_line, i);

		ran |= line->count || line->at_least;
	}
	FOR_EACH(const uint32_t, line, function->statement_lines)
		if (!coverage_line_at(file, *line) &&
		    !(marks_at(&(struct position){ (struct source_file *)function->file, *line,
						   0 }) &
		      MARK_NO_LINE))
			g_array_append_val(
				added, ((struct coverage_line){ .line = *line, .at_least = ran }));
}

static void add_functions(struct evaluation *evaluation)
{
	const struct source_query *query = evaluation->query;
	AUTO(ptcov_coverage) rowless = coverage_new();
	GHashTableIter iterator;
	void *source, *shares;

	FOR_EACH_POINTER(const struct source_function, function, query->functions)
		if (function->graph)
			add_graph_coverage(
				coverage_file(evaluation->coverage, function->file->path),
				shares_of(evaluation, function->file), function,
				g_hash_table_lookup(evaluation->sums.edges, function));
	for (g_hash_table_iter_init(&iterator, evaluation->shares);
	     g_hash_table_iter_next(&iterator, &source, &shares);) {
		struct coverage_file *file =
			coverage_file(evaluation->coverage, ((struct source_file *)source)->path);

		add_line_shares(file, shares, source);
		if (!query->path)
			source_texts_add_unlinked(query->map->context.texts, source,
						  file->unlinked);
	}
	FOR_EACH_POINTER(const struct source_function, function, query->functions)
		if (!function->graph && function->is_optimized)
			add_rowless_lines(coverage_file(evaluation->coverage, function->file->path),
					  function,
					  coverage_file(rowless, function->file->path)->lines);
	coverage_merge(evaluation->coverage, rowless);
}

struct ptcov_coverage *source_query_traced(struct source_query *query, const char *label)
{
	g_autoptr(GHashTable) edges = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) shares =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	struct evaluation evaluation = {
		query, coverage_new(), { edges, NULL, query->fit }, shares
	};

	FOR_EACH(const struct binary_part, part, query->parts)
		evaluate_part(&evaluation, part, label);
	allow_vanished_calls(query->functions, edges);
	FOR_EACH(const struct binary_part, part, query->parts)
		add_records(&evaluation, part);
	add_functions(&evaluation);
	return evaluation.coverage;
}

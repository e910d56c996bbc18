// SPDX-License-Identifier: GPL-2.0-only
/* Turns the evidence of a query, with the counts of one label, into a coverage. */
#include "source/exclusion_markers.h"
#include "source/graph_coverage.h"
#include "source/query.h"
#include "source/vanished_calls.h"

/* The work for one label. */
struct evaluation {
	const struct source_query *query;
	struct ptcov_coverage *coverage;
	struct inferred_counts sums;
	GHashTable *shares; /* from struct source_file to an array of struct line_share */
};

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
		struct instruction_flow own = { 0 };

		/* A hidden function may have no instructions at all. */
		if (flow && site->kind != EVIDENCE_HIDDEN)
			own = flow->instructions[site->instruction];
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
		function.at_least |=
			edges && (edges[EDGE_ENTRY].most == UNBOUNDED ||
				  (!edges[EDGE_ENTRY].least && edges[EDGE_ENTRY].most));
		if (record->function && record->function->has_twin) {
			function.at_least |= function.count > 0;
			function.count = 0;
		}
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

/* What ran in an inlined copy of a function that gcc folded may have been a call of its twin. */
static void doubt_twins(const GPtrArray *functions, GHashTable *edges)
{
	FOR_EACH_POINTER(const struct source_function, function, functions) {
		struct bounds *counts =
			function->has_twin ? g_hash_table_lookup(edges, function) : NULL;

		for (uint32_t i = 0; counts && i < function->graph->edges->len; i++)
			counts[i].least = 0;
	}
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
	allow_vanished_calls(query->call_graph, edges);
	doubt_twins(query->functions, edges);
	FOR_EACH(const struct binary_part, part, query->parts)
		add_records(&evaluation, part);
	add_functions(&evaluation);
	return evaluation.coverage;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/gatherer.h"

/* In a function whose statements gcc marks, about half of the rows are marks. */
#define ROWS_PER_MARK 8

void evidence_init(struct evidence *evidence)
{
	*evidence = (struct evidence){
		.code = g_array_new(FALSE, FALSE, sizeof(struct machine_code)),
		.copies = g_array_new(FALSE, FALSE, sizeof(struct function_copy)),
		.sites = g_array_new(FALSE, FALSE, sizeof(struct site)),
		.records = g_array_new(FALSE, FALSE, sizeof(struct function_record)),
		.direct = g_array_new(FALSE, FALSE, sizeof(struct direct_count)),
	};
	g_array_set_clear_func(evidence->code, machine_code_clear);
}

void evidence_clear(struct evidence *evidence)
{
	g_array_unref(evidence->code);
	g_array_unref(evidence->copies);
	g_array_unref(evidence->sites);
	g_array_unref(evidence->records);
	g_array_unref(evidence->direct);
}

bool ranges_watch(GArray *watched, struct address_range code)
{
	size_t rank = watched ? array_rank(watched, code.start + 1) : 0;

	for (size_t i = rank ? rank - 1 : 0; watched && i < watched->len && code.start < code.end;
	     i++) {
		const struct address_range *range =
			&g_array_index(watched, struct address_range, i);

		if (range->start > code.start)
			break;
		code.start = MAX(code.start, range->end);
	}
	return !watched || code.start >= code.end;
}

static unsigned int hash_record(const void *pointer)
{
	const struct function_record *record = pointer;

	return g_str_hash(record->symbol ?: record->name) ^ record->position.line;
}

static gboolean same_record(const void *left, const void *right)
{
	const struct function_record *a = left, *b = right;

	return same_line(&a->position, &b->position) && a->from_line_table == b->from_line_table &&
	       !strcmp(a->symbol ?: a->name, b->symbol ?: b->name);
}

/* Returns the record that the instance @index counts towards, or NO_INDEX. */
static uint32_t find_record(struct gatherer *gatherer, uint32_t index)
{
	const struct instance *instance = subprogram_instance(gatherer->subprogram, index);
	const struct linked_function *function = gatherer->functions[index];
	struct function_record record = {
		.function = function ? function->source : NULL,
		.position = instance->declaration.position,
		.end_line =
			function ? function->source->end_line : instance->declaration.position.line,
		.name = instance->declaration.name,
		.symbol = index ? NULL : gatherer->subprogram->symbol,
		.has_linkage_name = instance->declaration.has_linkage_name,
		.from_line_table = !function || !function->source->graph,
	};
	GArray *records = gatherer->evidence->records;
	void *found;

	if (!instance_is_reported(instance))
		return NO_INDEX;
	if (function)
		record.position.line = function->source->line;
	if (g_hash_table_lookup_extended(gatherer->records, &record, NULL, &found))
		return GPOINTER_TO_UINT(found);
	g_hash_table_insert(gatherer->records, g_memdup2(&record, sizeof(record)),
			    GUINT_TO_POINTER(records->len));
	g_array_append_val(records, record);
	return records->len - 1;
}

/* Without its text, a function ends with the last line that has code. */
static void extend_records(struct gatherer *gatherer, const uint32_t *records)
{
	FOR_EACH(const struct body_instruction, instruction, gatherer->body.instructions) {
		struct function_record *record;

		if (records[instruction->instance] == NO_INDEX ||
		    gatherer->functions[instruction->instance] || instruction->decoded.is_padding)
			continue;
		record = &g_array_index(gatherer->evidence->records, struct function_record,
					records[instruction->instance]);
		if (instruction->position.file == record->position.file)
			record->end_line = MAX(record->end_line, instruction->position.line);
	}
}

static enum code_style style_of(const struct subprogram *subprogram,
				const struct linked_function *function)
{
	if (!subprogram->is_optimized)
		return STYLE_UNOPTIMIZED;
	if (subprogram->has_statement_marks && function->marks * ROWS_PER_MARK >= function->rows)
		return STYLE_MARKED;
	return subprogram->producer == PRODUCER_GCC ? STYLE_GCC : STYLE_LLVM;
}

/* Makes @copy a detour in its caller, unless the call may run only sometimes or has twins. */
static void tie_to_caller(struct gatherer *gatherer, uint32_t index, struct function_copy *copy,
			  GHashTable *calls)
{
	const struct instance *instance = subprogram_instance(gatherer->subprogram, index);
	struct place place = gatherer_place(gatherer, &instance->call, instance->parent);
	uint64_t call = (uint64_t)instance->parent << 32 |
			group_of(&instance->call, instance->declaration.position.line);

	if (place.copy == NO_INDEX || place.copy != copy_of_instance(gatherer, instance->parent) ||
	    place.copy == gatherer->functions[instance->parent]->summed_copy ||
	    place.run->role != ROLE_CODE ||
	    GPOINTER_TO_UINT(g_hash_table_lookup(calls, GSIZE_TO_POINTER(call))) != 1 ||
	    (body_entries(&gatherer->body, index)->count &&
	     body_block_of(&gatherer->body, body_start(&gatherer->body, index, 0))->is_cleanup))
		return;
	copy->caller = place.copy;
	copy->call_edge = place.run->edge;
	copy->root = gatherer_copy(gatherer, place.copy)->root;
}

/* How many instances each call of the source has. */
static GHashTable *count_calls(const struct subprogram *subprogram)
{
	GHashTable *calls = g_hash_table_new(NULL, NULL);

	FOR_EACH(const struct instance, instance, subprogram->instances) {
		void *call = GSIZE_TO_POINTER(
			(uint64_t)instance->parent << 32 |
			group_of(&instance->call, instance->declaration.position.line));

		g_hash_table_insert(
			calls, call,
			GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(calls, call)) + 1));
	}
	return calls;
}

static uint32_t add_copy(struct gatherer *gatherer, uint32_t index, uint32_t record,
			 GHashTable *calls)
{
	struct linked_function *function = gatherer->functions[index];
	GArray *copies = gatherer->evidence->copies;
	struct function_copy copy = { function->source,
				      NO_INDEX,
				      NO_EDGE,
				      copies->len,
				      record,
				      false,
				      style_of(gatherer->subprogram, function) };
	bool is_summed =
		calls && (copy.style == STYLE_MARKED || function->source->graph->is_coroutine ||
			  (function->is_split && gatherer->subprogram->is_optimized));

	if (is_summed && function->summed_copy != NO_INDEX) {
		struct function_copy *sum = gatherer_copy(gatherer, function->summed_copy);

		/* The entries of a template's instances cannot be told from their sum. */
		sum->has_many_names |=
			record != NO_INDEX && sum->record != NO_INDEX && record != sum->record;
		sum->record = MIN(sum->record, record);
		return function->summed_copy;
	}
	if (is_summed)
		function->summed_copy = copies->len;
	else if (index && calls)
		tie_to_caller(gatherer, index, &copy, calls);
	g_array_append_val(copies, copy);
	return copies->len - 1;
}

static void add_direct_entry(struct gatherer *gatherer, struct site site, const void *record)
{
	struct direct_count entry = { .record = *(const uint32_t *)record, .site = site };

	entry.position =
		g_array_index(gatherer->evidence->records, struct function_record, entry.record)
			.position;
	entry.site.code = gatherer->code;
	g_array_append_val(gatherer->evidence->direct, entry);
}

/* How much of a subprogram's counts can be believed. */
struct visibility {
	bool lines, functions;
};

static void add_instances(struct gatherer *gatherer, const uint32_t *records,
			  struct visibility visible, bool is_unwatched)
{
	bool is_solved = visible.lines && !is_unwatched;
	g_autoptr(GHashTable) calls = is_solved ? count_calls(gatherer->subprogram) : NULL;

	for (uint32_t i = 0; i < gatherer->subprogram->instances->len; i++) {
		const struct linked_function *function = gatherer->functions[i];
		struct site site = { .copy = NO_INDEX,
				     .kind = is_solved ? EVIDENCE_PRESENCE : EVIDENCE_HIDDEN };
		uint32_t record = is_solved && visible.functions ? records[i] : NO_INDEX;

		if (function && function->source->graph) {
			site.copy = g_array_index(gatherer->copies, uint32_t, i) =
				add_copy(gatherer, i, record, calls);
			gatherer_add(gatherer, site);
		}
		if (records[i] == NO_INDEX || (record != NO_INDEX && site.copy != NO_INDEX &&
					       site.copy != function->summed_copy))
			continue;
		site = (struct site){ .copy = site.copy, .edge = i, .kind = EVIDENCE_ENTRY };
		if (visible.functions)
			gatherer_list_entries(gatherer, i, site, add_direct_entry, &records[i]);
		site.kind = EVIDENCE_HIDDEN;
		if (record == NO_INDEX)
			add_direct_entry(gatherer, site, &records[i]);
	}
}

static bool needs_line_table(const struct gatherer *gatherer)
{
	for (uint32_t i = 0; i < gatherer->subprogram->instances->len; i++) {
		const struct declaration *declaration =
			&subprogram_instance(gatherer->subprogram, i)->declaration;

		if (!declaration->is_implicit &&
		    (!i || position_in_scope(&declaration->position)) &&
		    !(gatherer->functions[i] && gatherer->functions[i]->source->graph))
			return true;
	}
	return false;
}

/* Sets gatherer->code, and returns the code; or NULL if it is all watched and none of it ran. */
static struct machine_code *add_code(struct gatherer *gatherer)
{
	GArray *all = gatherer->evidence->code;
	struct machine_code code;

	machine_code_init(&code, gatherer->subprogram);
	for (uint32_t i = 0; i < code.range_count; i++)
		code.is_unwatched |= !ranges_watch(gatherer->inputs->watched, code.ranges[i]);
	/* Its copies in other functions cannot be found, and may have run. */
	code.is_unwatched |=
		gatherer->subprogram->lacks_instances || gatherer->subprogram->is_wrapper;
	gatherer->code = NO_INDEX;
	if (!code.is_unwatched && !machine_code_ran(&code, gatherer->inputs->counts)) {
		machine_code_clear(&code);
		return NULL;
	}
	gatherer->code = all->len;
	g_array_append_val(all, code);
	return &g_array_index(all, struct machine_code, gatherer->code);
}

static void gather_subprogram(struct gatherer *gatherer, size_t index, struct visibility visible)
{
	const struct subprogram *subprogram =
		&g_array_index(gatherer->inputs->subprograms, struct subprogram, index);
	g_autofree uint32_t *records = g_new(uint32_t, subprogram->instances->len);
	bool is_folded = !visible.lines, has_lines;
	struct machine_code *code;

	gatherer->subprogram = subprogram;
	gatherer->functions = linked_functions_of(gatherer->inputs->functions, index);
	for (uint32_t i = 0; i < subprogram->instances->len; i++)
		records[i] = find_record(gatherer, i);
	code = add_code(gatherer);
	has_lines = needs_line_table(gatherer) || (code && code->is_unwatched);
	if (!code && !has_lines)
		return;
	body_decode(&gatherer->body, subprogram);
	g_hash_table_remove_all(gatherer->seen);
	g_hash_table_remove_all(gatherer->hidden_macros);
	extend_records(gatherer, records);
	if (has_lines)
		gather_line_table(gatherer, is_folded);
	if (!code)
		return;
	machine_code_add_instructions(code, &gatherer->body);
	g_array_set_size(gatherer->copies, subprogram->instances->len);
	memset(gatherer->copies->data, 0xff, subprogram->instances->len * sizeof(uint32_t));
	add_instances(gatherer, records, visible, code->is_unwatched);
	if (is_folded || code->is_unwatched)
		return;
	g_hash_table_remove_all(gatherer->seen);
	gatherer_find_places(gatherer);
	gather_hidden_macros(gatherer);
	if (g_hash_table_size(gatherer->hidden_macros))
		gatherer_find_places(gatherer);
	gather_calls(gatherer);
	gather_statement_marks(gatherer);
	gather_jumps(gatherer); /* This may find that some instructions are the compiler's own. */
	gather_instructions(gatherer);
}

/*
 * The subprograms from @first up to @end have one entry. Either the linker kept one copy of an
 * inline function and pointed every unit at it, or it folded different functions with equal code.
 * Instances of one template that were folded keep their lines, but lose their own counts.
 */
static const struct subprogram *gather_shared_code(struct gatherer *gatherer, size_t first,
						   size_t end)
{
	const struct subprogram *all = (const void *)gatherer->inputs->subprograms->data,
				*folded = NULL;
	struct visibility visible = { true, true };

	for (size_t i = first; i < end; i++) {
		visible.lines &=
			!all[i].is_folded && same_line(&all[i].declared, &all[first].declared);
		visible.functions &= visible.lines && !strcmp(all[i].name, all[first].name);
	}
	for (size_t i = first; i < end; i++) {
		if (!all[i].rows)
			continue;
		if (!visible.functions && !all[i].is_only_caller)
			folded = folded ?: &all[i];
		gather_subprogram(gatherer, i, visible);
		if (visible.lines)
			break;
	}
	return folded;
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	return COMPARE(a->root, b->root) ?: COMPARE(a->copy, b->copy) ?: COMPARE(a->edge, b->edge) ?:
	       COMPARE(a->kind, b->kind) ?: COMPARE(a->group, b->group) ?: COMPARE(a->code, b->code) ?:
	       COMPARE(a->instruction, b->instruction);
}

static int compare_direct(const void *left, const void *right)
{
	const struct direct_count *a = left, *b = right;

	return COMPARE(a->position.file, b->position.file) ?: COMPARE(a->position.line, b->position.line) ?:
	       COMPARE(a->record, b->record) ?: COMPARE(a->site.code, b->site.code) ?: COMPARE(a->site.edge, b->site.edge) ?: COMPARE(a->site.kind, b->site.kind);
}

const struct subprogram *evidence_gather(struct evidence *evidence,
					 const struct evidence_inputs *inputs)
{
	const struct subprogram *all = (const void *)inputs->subprograms->data, *folded = NULL;
	g_autoptr(GHashTable) records =
		g_hash_table_new_full(hash_record, same_record, g_free, NULL);
	g_autoptr(GHashTable) hidden_macros = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) copies = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(struct place));
	struct gatherer gatherer = { evidence,	       inputs,
				     records,	       .copies = copies,
				     .places = places, .hidden_macros = hidden_macros,
				     .seen = seen };

	body_init(&gatherer.body, inputs->image_code);
	for (size_t first = 0, end = 0; first < inputs->subprograms->len; first = end) {
		const struct subprogram *found;

		while (end < inputs->subprograms->len && all[end].entry == all[first].entry)
			end++;
		found = gather_shared_code(&gatherer, first, end);
		folded = folded ?: found;
	}
	body_clear(&gatherer.body);
	g_array_sort(evidence->sites, compare_sites);
	g_array_sort(evidence->direct, compare_direct);
	return folded;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/slots.h"

#include "base/array.h"
#include "base/util.h"
#include "source/exclusion_markers.h"

struct member {
	struct probe *probe;
	uint32_t binary;
};

/*
 * An inlined copy may have lost a line to constant arguments, which would leave only the 0 of the
 * out-of-line copy. If that copy shows that every call gets to the line, the calls count for it.
 */
struct floor {
	uint32_t line, function; /* slots */
};

static int compare_keys(const struct probe *a, const struct probe *b)
{
	int order = a->position.file == b->position.file ? COMPARE(a->kind, b->kind) : 0;

	order = order ?: position_compare(&a->position, &b->position);
	if (order || a->kind == PROBE_LINE)
		return order;
	if (a->kind == PROBE_FUNCTION)
		return a->function.name == b->function.name
			       ? 0
			       : strcmp(a->function.name, b->function.name);
	/* Outcomes that may be the other way round must not be added to those that are not. */
	return COMPARE(b->branch.source_sense, a->branch.source_sense)
		       ?: COMPARE(a->branch.ordinal, b->branch.ordinal);
}

static int compare_members(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return compare_keys(a->probe, b->probe) ?: COMPARE(a->binary, b->binary);
}

static void add_members(GArray *members, struct piece *piece, uint32_t binary)
{
	for (uint32_t i = 0; i < piece->probe_count; i++) {
		struct member member = { &piece->probes[i], binary };
		enum line_mark hidden_by =
			member.probe->kind == PROBE_BRANCH ? MARK_NO_BRANCHES : MARK_NO_LINE;

		if (member.probe->doubt != DOUBT_DUPLICATE &&
		    !(marks_at(&member.probe->position) & hidden_by))
			g_array_append_val(members, member);
	}
}

/* Opens a slot for @probe unless the last one has its key. */
static void join_slot(GArray *slots, struct probe *probe)
{
	struct probe *slot =
		slots->len ? &g_array_index(slots, struct probe, slots->len - 1) : NULL;

	if (!slot || compare_keys(slot, probe))
		g_array_append_val(slots, *probe);
	else if (probe->kind == PROBE_FUNCTION)
		slot->function.end_line = MAX(slot->function.end_line, probe->function.end_line);
	probe->slot = slots->len - 1;
}

static GArray *assign_slots(GPtrArray *binaries)
{
	g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(struct member));
	GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct probe));
	const struct member *members;

	binaries_name_functions(binaries);
	for (uint32_t i = 0; i < binaries->len; i++)
		FOR_EACH(struct piece, piece, ((struct binary *)binaries->pdata[i])->pieces)
			add_members(array, piece, i);
	g_array_sort(array, compare_members);
	members = (const struct member *)array->data;
	for (size_t first = 0, end = 0; first < array->len; first = end) {
		bool in_doubt = false;

		/* With one copy in doubt, the sum of a binary's other copies could be a false 0. */
		while (end < array->len && !compare_members(&members[first], &members[end]))
			in_doubt |= members[end++].probe->doubt != DOUBT_NONE;
		for (size_t i = first; i < end && !in_doubt; i++)
			join_slot(slots, members[i].probe);
	}
	return slots;
}

static const struct probe *out_of_line_function(const struct piece *piece)
{
	for (uint32_t i = 0; i < piece->probe_count; i++)
		if (piece->probes[i].kind == PROBE_FUNCTION &&
		    piece->probes[i].function.is_out_of_line)
			return &piece->probes[i];
	return NULL;
}

static void add_floors(GArray *floors, const struct piece *piece)
{
	const struct probe *function = out_of_line_function(piece);

	if (!function || function->slot == NO_INDEX)
		return;
	for (uint32_t i = 0; i < piece->probe_count; i++) {
		const struct probe *line = &piece->probes[i];

		if (line->kind == PROBE_LINE && line->opens_function && line->slot != NO_INDEX &&
		    line->position.file == function->position.file &&
		    line->position.line > function->position.line &&
		    line->position.line <= function->function.end_line)
			g_array_append_val(floors, ((struct floor){ line->slot, function->slot }));
	}
}

static int compare_floors(const void *left, const void *right)
{
	const struct floor *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->function, b->function);
}

void slots_init(struct slots *slots, GPtrArray *binaries)
{
	slots->keys = assign_slots(binaries);
	slots->floors = g_array_new(FALSE, FALSE, sizeof(struct floor));
	for (size_t i = 0; i < binaries->len; i++)
		FOR_EACH(struct piece, piece, ((struct binary *)binaries->pdata[i])->pieces)
			add_floors(slots->floors, piece);
	g_array_sort(slots->floors, compare_floors);
}

void slots_clear(struct slots *slots)
{
	g_clear_pointer(&slots->keys, g_array_unref);
	g_clear_pointer(&slots->floors, g_array_unref);
}

static struct slot_value evaluate(const struct piece *piece, const struct probe *probe,
				  struct count_span span)
{
	const struct term *terms = probe_terms(piece, probe);
	struct instruction_count jump;

	if (probe->kind != PROBE_BRANCH)
		return (struct slot_value){ .count = formula_evaluate(terms, probe->term_count,
								      span) };
	jump = count_span_at(span, terms->address);
	return probe->branch.true_if_taken ? (struct slot_value){ jump.taken, { jump.not_taken } }
					   : (struct slot_value){ jump.not_taken, { jump.taken } };
}

static void add_piece(struct slot_value *values, const struct piece *piece, struct count_span span)
{
	const struct probe *function = out_of_line_function(piece);
	uint64_t calls = function ? evaluate(piece, function, span).count : 0;

	for (uint32_t i = 0; i < piece->probe_count; i++) {
		const struct probe *probe = &piece->probes[i];
		struct slot_value more, *value;

		if (probe->slot == NO_INDEX)
			continue;
		more = evaluate(piece, probe, span);
		if (probe->kind == PROBE_LINE && probe->opens_function)
			more.unreached = calls - MIN(calls, more.count);
		value = &values[probe->slot];
		value->count = saturating_add(value->count, more.count);
		value->false_count = saturating_add(value->false_count, more.false_count);
	}
}

void slots_add(struct slot_value *values, const struct binary *binary, struct count_span span)
{
	FOR_EACH(struct piece, piece, binary->pieces) {
		struct count_span own = count_span_between(span, piece->start, piece->end);

		if (own.length)
			add_piece(values, piece, own);
	}
}

static void append_branch(GArray *branches, const struct probe *slot, struct slot_value value)
{
	struct coverage_branch branch = {
		.line = slot->position.line,
		.column = slot->position.column,
		.true_count = value.count,
		.false_count = value.false_count,
		.source_sense = slot->branch.source_sense,
	};

	if (branches->len) {
		const struct coverage_branch *last =
			&g_array_index(branches, struct coverage_branch, branches->len - 1);

		if (last->line == branch.line && last->column == branch.column)
			branch.ordinal = last->ordinal + 1;
	}
	g_array_append_val(branches, branch);
}

static void append_slot(struct coverage_file *file, const struct probe *slot,
			struct slot_value value)
{
	if (slot->kind == PROBE_LINE) {
		struct coverage_line line = { .line = slot->position.line, .count = value.count };

		g_array_append_val(file->lines, line);
	} else if (slot->kind == PROBE_FUNCTION) {
		struct coverage_function function = { .name = g_strdup(slot->function.name),
						      .line = slot->position.line,
						      .end_line = slot->function.end_line,
						      .count = value.count };

		g_array_append_val(file->functions, function);
	} else {
		append_branch(file->branches, slot, value);
	}
}

static void raise_to_floors(GArray *floors, struct slot_value *values)
{
	const struct floor *previous = NULL;
	uint64_t calls = 0;

	FOR_EACH(struct floor, floor, floors) {
		struct slot_value *line = &values[floor->line];

		if (!previous || previous->line != floor->line)
			calls = 0;
		if (!previous || compare_floors(previous, floor))
			calls = saturating_add(calls, values[floor->function].count);
		line->count = MAX(line->count, calls - MIN(calls, line->unreached));
		previous = floor;
	}
}

struct ptcov_coverage *slots_coverage(const struct slots *slots, struct slot_value *values)
{
	struct ptcov_coverage *coverage = coverage_new();
	const struct source_file *source = NULL;
	struct coverage_file *file = NULL;

	raise_to_floors(slots->floors, values);
	FOR_EACH(struct probe, slot, slots->keys) {
		if (slot->position.file != source) {
			source = slot->position.file;
			file = coverage_file(coverage, source->path);
		}
		append_slot(file, slot, *values++);
	}
	return coverage;
}

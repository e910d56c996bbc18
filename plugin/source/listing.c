// SPDX-License-Identifier: GPL-2.0-only
#include "source/listing.h"

#include "base/names.h"
#include "base/text.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>

enum row_kind {
	ROW_MARK,
	ROW_ENTRY,
	ROW_CALL,
	ROW_INSTRUCTION,
};

/* One row of the listing. */
struct listing_row {
	uint32_t instance, instruction;
	enum row_kind kind;
	uint32_t column;
	uint32_t callee; /* the instance, of an inlined call */
};

struct listing {
	GString *out;
	const struct binary *binary;
	const struct position *line;
	struct count_span counts;
	struct body body;
	GArray *rows;
};

static void append_name(GString *out, const struct instance *instance)
{
	g_autofree char *name =
		name_for_people(instance->declaration.name ?: "a function out of scope");

	g_string_append(out, name);
}

static void write_heading(const struct listing *listing, uint32_t index)
{
	const struct instance *instance = subprogram_instance(listing->body.subprogram, index);
	g_autoptr(GString) text = g_string_new(NULL);

	append_name(text, instance);
	while (instance->parent != NO_INDEX) {
		const struct position *call = &instance->call;

		instance = subprogram_instance(listing->body.subprogram, instance->parent);
		g_string_append(text, ", inlined into ");
		append_name(text, instance);
		if (call->file)
			g_string_append_printf(text, " at %s:%u", basename(call->file->path),
					       call->line);
	}
	g_string_append_c(listing->out, '\n');
	text_append_line(listing->out, "  %s: %s", listing->binary->path, text->str);
	text_append_line(listing->out, "    %10s %6s %12s", "address", "column", "count");
}

static void append_instruction(GString *out, const struct image *image, uint64_t address)
{
	ZydisDisassembledInstruction instruction;
	size_t size;
	const uint8_t *code = image_code_at(image, address, &size);
	bool is_known = ZYAN_SUCCESS(ZydisDisassembleATT(
		image->is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
		address, code, size, &instruction));

	g_string_append(out, is_known ? instruction.text
				      : "(an instruction that is too new to be shown)");
}

static void write_row(const struct listing *listing, const struct listing_row *row)
{
	const struct body_instruction *instruction =
		body_instruction(&listing->body, row->instruction);
	struct address_range code = { instruction->address, instruction->address + 1 };
	struct count_span span = count_span_between(listing->counts, code.start, code.end);
	struct instruction_count count =
		span.length ? *span.counts : (struct instruction_count){ 0 };
	g_autofree char *times = g_strdup_printf("%" PRIu64, count.count);
	g_autoptr(GString) text = g_string_new(NULL);

	if (row->kind == ROW_MARK) {
		g_string_append(text, "(a statement begins)");
	} else if (row->kind == ROW_ENTRY) {
		g_string_append(text, "(the function begins)");
	} else if (row->kind == ROW_CALL) {
		g_string_append(text, "(inlined call of ");
		append_name(text, subprogram_instance(listing->body.subprogram, row->callee));
		g_string_append_c(text, ')');
	} else {
		append_instruction(text, listing->binary->image, code.start);
		if (count.taken || count.not_taken)
			g_string_append_printf(text, "  [taken %" PRIu64 ", not taken %" PRIu64 "]",
					       count.taken, count.not_taken);
	}
	if (instruction->is_generated)
		g_string_append(text, "  [the compiler's own]");
	text_append_line(listing->out, "    %#10" PRIx64 " %6u %12s  %s", code.start, row->column,
			 count.count || ranges_watch(binary_watched(listing->binary), code) ? times
											    : "-",
			 text->str);
}

static void add_row(struct listing *listing, const struct position *position,
		    struct listing_row row)
{
	row.column = position->column;
	if (same_line(position, listing->line))
		g_array_append_val(listing->rows, row);
}

/* A mark may share its address with the first instruction of a call that its statement inlines. */
static uint32_t instance_of_mark(const struct body *body, const struct statement_mark *mark)
{
	uint32_t index = body_instruction(body, mark->instruction)->instance;

	for (uint32_t i = index; i; i = subprogram_instance(body->subprogram, i)->parent) {
		const struct instance *instance = subprogram_instance(body->subprogram, i);
		const struct position *declared = &instance->declaration.position;

		if (same_line(&instance->call, &mark->position) ||
		    (i == index && (declared->file != mark->position.file ||
				    declared->line > mark->position.line)))
			index = instance->parent;
	}
	return index;
}

static int compare_rows(const void *left, const void *right)
{
	const struct listing_row *a = left, *b = right;

	return COMPARE(a->instance, b->instance) ?: COMPARE(a->instruction, b->instruction) ?: COMPARE(a->kind, b->kind);
}

static void list_body(struct listing *listing)
{
	const struct body *body = &listing->body;
	uint32_t heading = NO_INDEX;

	g_array_set_size(listing->rows, 0);
	FOR_EACH(const struct statement_mark, mark, body->marks)
		add_row(listing, &mark->position,
			(struct listing_row){ instance_of_mark(body, mark), mark->instruction,
					      ROW_MARK, 0, 0 });
	for (uint32_t i = 0; i < body->entries->len; i++) {
		const struct instance *instance = subprogram_instance(body->subprogram, i);

		for (uint32_t k = 0; k < body_entries(body, i)->count && instance->is_call; k++) {
			add_row(listing, &instance->declaration.position,
				(struct listing_row){ i, body_start(body, i, k), ROW_ENTRY, 0, 0 });
			add_row(listing, &instance->call,
				(struct listing_row){ instance->parent, body_start(body, i, k),
						      ROW_CALL, 0, i });
		}
	}
	for (uint32_t i = 0; i < body->instructions->len; i++)
		add_row(listing, &body_instruction(body, i)->position,
			(struct listing_row){ body_instruction(body, i)->instance, i,
					      ROW_INSTRUCTION, 0, 0 });
	g_array_sort(listing->rows, compare_rows);
	FOR_EACH(const struct listing_row, row, listing->rows) {
		if (row->instance != heading)
			write_heading(listing, heading = row->instance);
		write_row(listing, row);
	}
}

static bool has_line(const struct subprogram *subprogram, const struct position *line)
{
	if (!subprogram->rows)
		return false;
	FOR_EACH(const struct code_row, row, subprogram->rows)
		if (same_line(&row->position, line))
			return true;
	FOR_EACH(const struct instance, instance, subprogram->instances)
		if (same_line(&instance->call, line) ||
		    same_line(&instance->declaration.position, line))
			return true;
	return false;
}

void list_code_of_line(GString *out, const struct binary *binary, struct image_store *store,
		       const struct position *line, const char *label)
{
	g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct listing_row));
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	g_autoptr(GArray) counts = NULL, symbols = NULL;
	struct listing listing = { out, binary, line, .rows = rows };
	AUTO(image_debug) debug = NULL;
	struct image_code code;

	/* Every unit that uses an inline function describes the one copy that the linker kept. */
	FOR_EACH(struct subprogram, subprogram, binary->subprograms)
		if (has_line(subprogram, line) &&
		    (!found->len || ((struct subprogram *)found->pdata[found->len - 1])->entry !=
					    subprogram->entry))
			g_ptr_array_add(found, subprogram);
	debug = found->len ? image_debug_open_symbols(store, binary->image, binary->path, NULL)
			   : NULL;
	if (!debug)
		return;
	symbols = image_debug_symbols(debug);
	counts = binary_instructions(binary, label);
	listing.counts = count_span_of(counts);
	image_code_init(&code, binary->image, debug->elf, symbols);
	body_init(&listing.body, &code);
	FOR_EACH_POINTER(const struct subprogram, subprogram, found) {
		body_decode(&listing.body, subprogram);
		list_body(&listing);
	}
	body_clear(&listing.body);
	image_code_clear(&code);
}

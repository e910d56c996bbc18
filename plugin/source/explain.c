// SPDX-License-Identifier: GPL-2.0-only
#include "source/explain.h"

#include "base/array.h"
#include "base/names.h"
#include "base/path.h"
#include "base/text.h"
#include "counts/describe.h"
#include "source/exclusion_markers.h"
#include "source/map.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdlib.h>

struct explanation {
	const struct source_map *map;
	const char *label;
	struct position line;
	GString *detail;

	unsigned int doubts; /* a bit for each enum doubt among the line's probes */
	bool has_own_code, has_generated_code;
	bool in_optimized_function;
};

G_GNUC_PRINTF(2, 3) static void add_line(GString *out, const char *format, ...)
{
	g_autofree char *text = NULL, *printable = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	printable = text_printable(text);
	g_string_append_printf(out, "%s\n", printable);
}

static void append_instruction(GString *out, const struct image *image, uint64_t address)
{
	ZydisDisassembledInstruction instruction;
	size_t size;
	const uint8_t *code = image_code_at(image, address, &size);

	if (code &&
	    ZYAN_SUCCESS(ZydisDisassembleATT(image->is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64
							      : ZYDIS_MACHINE_MODE_LEGACY_32,
					     address, code, size, &instruction)))
		g_string_append(out, instruction.text);
}

static void describe_sighting(GString *out, const struct binary *binary,
			      const struct sighting *sighting, struct count_span span)
{
	struct instruction_count count = count_span_at(span, sighting->address);
	g_autofree char *times = g_strdup_printf("%" PRIu64, count.count);
	g_autoptr(GString) text = g_string_new(NULL);

	if (sighting->kind == SIGHTING_STATEMENT)
		g_string_append(text, "(a statement begins)");
	else if (sighting->kind == SIGHTING_ENTRY)
		g_string_append(text, "(the function begins)");
	else if (sighting->kind == SIGHTING_CALL)
		g_string_append_printf(text, "(inlined call of %s)", sighting->callee);
	else
		append_instruction(text, binary->image, sighting->address);
	if (sighting->kind == SIGHTING_INSTRUCTION && (count.taken || count.not_taken))
		g_string_append_printf(text, "  [taken %" PRIu64 ", not taken %" PRIu64 "]",
				       count.taken, count.not_taken);
	if (sighting->is_generated)
		g_string_append(text, "  [the compiler's own]");
	add_line(out, "    %#10" PRIx64 " %6u %12s  %s", sighting->address,
		 sighting->position.column,
		 count.count || binary_watches(binary, sighting->address, 1) ? times : "-",
		 text->str);
}

static void describe_piece(struct explanation *explanation, const struct binary *binary,
			   const struct piece *piece, struct count_span span)
{
	uint32_t instance = NO_INDEX;

	FOR_EACH(struct sighting, sighting, piece->sightings) {
		if (sighting->position.file != explanation->line.file)
			continue;
		if (sighting->instance != instance) {
			add_line(explanation->detail, "%s", "");
			add_line(explanation->detail, "  %s: %s", binary->path, sighting->copy);
			add_line(explanation->detail, "    %10s %6s %12s", "address", "column",
				 "count");
		}
		instance = sighting->instance;
		describe_sighting(explanation->detail, binary, sighting, span);
		explanation->has_generated_code |= sighting->is_generated;
		explanation->has_own_code |= !sighting->is_generated;
	}
}

/* Returns false if another piece describes the same code. */
static bool note_probes(struct explanation *explanation, const struct piece *piece)
{
	const struct position *line = &explanation->line;

	for (uint32_t i = 0; i < piece->probe_count; i++) {
		const struct probe *probe = &piece->probes[i];

		if (probe->doubt == DOUBT_DUPLICATE)
			return false;
		if (probe->kind == PROBE_LINE && same_line(&probe->position, line))
			explanation->doubts |= 1 << probe->doubt;
		if (probe->kind == PROBE_FUNCTION && probe->position.file == line->file &&
		    probe->position.line <= line->line && line->line <= probe->function.end_line)
			explanation->in_optimized_function |= piece->is_optimized;
	}
	return true;
}

static void examine(struct explanation *explanation, const struct binary *binary)
{
	g_autoptr(GArray) counts = binary_instructions(binary, explanation->label);

	FOR_EACH(struct piece, piece, binary->pieces)
		if (note_probes(explanation, piece) && piece->sightings)
			describe_piece(explanation, binary, piece, count_span_of(counts));
}

static const struct coverage_line *reported_line(const struct ptcov_coverage *coverage,
						 const struct position *position)
{
	const struct coverage_file *file = coverage_find(coverage, position->file->path);

	return file ? coverage_line_at(file, position->line) : NULL;
}

static const char *why_blank(const struct explanation *explanation)
{
	const struct position *line = &explanation->line;

	if (line->file->standing == SOURCE_OF_SYSTEM)
		return "excluded: system code is reported only if --include names it";
	if (line->file->standing == SOURCE_EXCLUDED)
		return "excluded by --include or --exclude";
	if (marks_at(line) & MARK_NO_LINE)
		return "excluded by a marker in the source";
	if (explanation->map->one_sided && reported_line(explanation->map->one_sided, line))
		return "not observed: only the trace or only the import takes it for code, and only the other ran here";
	if (explanation->doubts & 1 << DOUBT_UNWATCHED)
		return "not observed: an address filter kept code of this line out of the trace";
	if (explanation->doubts & 1 << DOUBT_FOLDED)
		return "not observed: its function was folded with an identical one, and the two "
		       "cannot be told apart";
	if (explanation->doubts & 1 << DOUBT_UNLISTED)
		return "not observed: the .dwo file that lists the copies of its function is missing";
	if (explanation->has_own_code)
		return "optimised away: what is left of it was moved or merged, and does not show "
		       "whether it ran";
	if (explanation->has_generated_code)
		return "excluded: it holds only code that the compiler made for itself";
	if (explanation->in_optimized_function)
		return "optimised away, unless it holds no statement: it has no code";
	return "has no code: it holds no statement, or its function was optimised away or discarded";
}

static void explain_line(GString *out, struct explanation *explanation,
			 const struct ptcov_coverage *coverage)
{
	const struct source_map *map = explanation->map;
	const struct position *position = &explanation->line;
	const struct coverage_line *line = reported_line(coverage, position);
	g_autofree char *place = g_strdup_printf("%s:%u", position->file->path, position->line);

	for (size_t i = 0; i < map->binaries->len; i++)
		examine(explanation, map->binaries->pdata[i]);
	if (!line) {
		add_line(out, "%s: %s", place, why_blank(explanation));
	} else if (line->count) {
		add_line(out, "%s: ran %" PRIu64 " time%s", place, line->count,
			 line->count == 1 ? "" : "s");
	} else if (!counts_have_gaps(map->counts)) {
		add_line(out, "%s: did not run", place);
	} else {
		add_line(out,
			 "%s: not observed: it did not run in the part of the run that was seen",
			 place);
		counts_describe_loss(map->counts, out);
	}
	g_string_append(out, explanation->detail->str);
}

static bool has_label(const struct ptcov_counts *counts, const char *label)
{
	g_autoptr(GPtrArray) labels = counts_labels(counts);

	return g_ptr_array_find_with_equal_func(labels, label, g_str_equal, NULL);
}

static GString *explain_files(struct source_map *map, const struct focus *focus, const char *label)
{
	g_autoptr(GPtrArray) files = source_files_list(map->context.sources);
	AUTO(ptcov_coverage) coverage = source_map_coverage(map, label);
	GString *out = g_string_new(NULL);

	for (size_t i = 0; i < files->len; i++) {
		g_autoptr(GString) detail = g_string_new(NULL);
		struct explanation explanation = { map,
						   label,
						   { .file = files->pdata[i], .line = focus->line },
						   .detail = detail };

		if (!focus_has_file(focus, files->pdata[i]))
			continue;
		if (out->len)
			g_string_append_c(out, '\n');
		explain_line(out, &explanation, coverage);
	}
	return out;
}

GString *source_explain(const struct ptcov_counts *counts, struct image_store *store,
			const struct source_options *options, const struct line_question *question,
			GError **error)
{
	g_autofree char *tail = path_normalize(question->file);
	g_autofree char *resolved = realpath(question->file, NULL);
	const struct focus focus = { tail, resolved, question->line, name_for_people };
	AUTO(source_map) map = NULL;
	g_autoptr(GString) out = NULL;

	if (question->label && !has_label(counts, question->label)) {
		fail(error, ERROR_NOT_FOUND, "%s: no such label; 'ptcov-perf info' lists them",
		     question->label);
		return NULL;
	}
	map = source_map_read(counts, store, options, &focus, error);
	if (!map)
		return NULL;
	out = explain_files(map, &focus, question->label);
	if (out->len)
		return g_steal_pointer(&out);
	if (source_map_is_empty(map))
		source_map_fail_empty(map, error);
	else
		fail(error, ERROR_NOT_FOUND,
		     "%s: no binary in scope has code from such a file; 'ptcov-perf report' lists "
		     "the files",
		     question->file);
	return NULL;
}

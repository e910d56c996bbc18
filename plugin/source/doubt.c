// SPDX-License-Identifier: GPL-2.0-only
#include "source/binary.h"

#include "base/array.h"

static void doubt_probes(struct piece *piece, enum doubt doubt)
{
	for (uint32_t i = 0; i < piece->probe_count; i++)
		piece->probes[i].doubt = doubt;
}

/* Instances of one template that share their code keep its lines, but lose their own counts. */
static void doubt_functions(struct piece *piece)
{
	for (uint32_t i = 0; i < piece->probe_count; i++)
		if (piece->probes[i].kind == PROBE_FUNCTION)
			piece->probes[i].doubt = DOUBT_FOLDED;
}

/*
 * The pieces from @first to @end have one entry. Either the linker kept one copy of an inline
 * function and pointed every unit at it, or it folded different functions with equal code.
 * Returns whether it folded any that are in scope.
 */
static bool settle_shared_code(struct piece *first, struct piece *end)
{
	bool sources_differ = false, names_differ = false, in_scope = false;

	for (struct piece *piece = first; piece < end; piece++) {
		sources_differ |=
			piece->is_folded || !same_line(&piece->declared, &first->declared);
		names_differ |= strcmp(piece->name, first->name) != 0;
		in_scope |= piece->probe_count > 0;
	}
	for (struct piece *piece = first; piece < end; piece++) {
		if (sources_differ || piece > first)
			doubt_probes(piece, sources_differ ? DOUBT_FOLDED : DOUBT_DUPLICATE);
		if (names_differ)
			doubt_functions(piece);
	}
	return in_scope && (sources_differ || names_differ);
}

static void find_shared_code(struct binary *binary, const struct warning_sink *warnings)
{
	struct piece *pieces = (struct piece *)binary->pieces->data;
	const struct position *example = NULL;

	for (size_t first = 0, end = 0; first < binary->pieces->len; first = end) {
		while (end < binary->pieces->len && pieces[end].entry == pieces[first].entry)
			end++;
		if (settle_shared_code(pieces + first, pieces + end) &&
		    (!example || !example->file))
			example = &pieces[first].declared;
	}
	if (example)
		warning_emit(
			warnings,
			"%s: identical functions, such as the one at %s:%u, were folded into one and cannot "
			"be told apart, so they are left out; build with -fno-ipa-icf and link without --icf to see them",
			binary->path, example->file ? example->file->path : "?", example->line);
}

static int compare_lines(const void *left, const void *right)
{
	return position_compare(left, right);
}

/* Inlining and cloning put a line before the function that holds it, or into two functions. */
static bool shows_copies(const struct piece *pieces, size_t count)
{
	g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct position));

	for (const struct piece *piece = pieces; piece < pieces + count; piece++) {
		for (uint32_t i = 0; i < piece->probe_count; i++) {
			const struct position *line = &piece->probes[i].position;

			if (line->file != piece->declared.file || line->line < piece->declared.line)
				return true;
			if (piece->probes[i].kind == PROBE_LINE)
				g_array_append_val(lines, *line);
		}
	}
	g_array_sort(lines, compare_lines);
	FOR_EACH(struct position, line, lines)
		if (line > (struct position *)lines->data && same_line(line - 1, line))
			return true;
	return false;
}

/* A function that has copies may have run though its own code did not. */
void pieces_doubt_copies(struct piece *pieces, size_t count)
{
	if (shows_copies(pieces, count))
		for (size_t i = 0; i < count; i++)
			doubt_probes(&pieces[i], DOUBT_UNLISTED);
}

bool binary_watches(const struct binary *binary, uint64_t address, uint64_t size)
{
	GArray *watched = binary->traced ? binary->traced->watched : NULL;
	uint64_t reached = address;
	size_t rank;

	if (!watched)
		return true;
	rank = array_rank(watched, address + 1);

	for (size_t i = rank ? rank - 1 : 0; i < watched->len; i++) {
		const struct address_range *range =
			&g_array_index(watched, struct address_range, i);

		if (range->start > reached)
			break;
		reached = MAX(reached, range->end);
		if (reached >= address + size)
			return true;
	}
	return false;
}

static void find_unwatched(const struct binary *binary, struct piece *piece)
{
	for (uint32_t index = 0; index < piece->probe_count; index++) {
		struct probe *probe = &piece->probes[index];
		const struct term *terms = probe_terms(piece, probe);

		for (uint32_t i = 0; i < probe->term_count && !probe->doubt; i++)
			if (term_is_node(&terms[i]) &&
			    !binary_watches(binary, terms[i].address, terms[i].size))
				probe->doubt = DOUBT_UNWATCHED;
	}
}

void binary_find_doubts(struct binary *binary, const struct warning_sink *warnings)
{
	find_shared_code(binary, warnings);
	if (!binary->traced || !binary->traced->watched)
		return;
	FOR_EACH(struct piece, piece, binary->pieces)
		if (piece->probe_count)
			find_unwatched(binary, piece);
}

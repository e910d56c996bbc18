// SPDX-License-Identifier: GPL-2.0-only
#include "report/labels.h"

#include "coverage/items.h"

/* Greedy set cover, over a bit for each item that ran. */

#define WORD_BITS 64

struct candidate {
	const char *label;
	uint64_t *ran;
	size_t gain; /* at least the number of uncovered items that it ran */
	bool chosen;
};

struct universe {
	const struct ptcov_coverage *total;
	GPtrArray *items; /* for each file, an array of the items that ran */
	size_t size, words;
};

static void universe_fill(struct universe *universe)
{
	FOR_EACH_POINTER(const struct coverage_file, file, universe->total->files) {
		g_autoptr(GArray) all = items_of_file(file);
		GArray *ran = g_array_new(FALSE, FALSE, sizeof(struct item));

		FOR_EACH(const struct item, item, all)
			if (item->count)
				g_array_append_vals(ran, item, 1);
		g_ptr_array_add(universe->items, ran);
		universe->size += ran->len;
	}
	universe->words = universe->size / WORD_BITS + 1;
}

static uint64_t *bits_of(const struct universe *universe, const struct ptcov_coverage *coverage)
{
	uint64_t *bits = g_new0(uint64_t, universe->words);
	size_t bit = 0;

	for (size_t i = 0; i < universe->items->len; i++) {
		const struct coverage_file *file = universe->total->files->pdata[i];
		g_autoptr(GArray) own = items_of_file(coverage_find(coverage, file->path));
		const GArray *items = universe->items->pdata[i];
		size_t next = 0;

		FOR_EACH(const struct item, item, items) {
			const struct item *match = items_seek(own, &next, item);

			if (match && match->count)
				bits[bit / WORD_BITS] |= 1ULL << bit % WORD_BITS;
			bit++;
		}
	}
	return bits;
}

static size_t gain_over(const uint64_t *bits, const uint64_t *covered, size_t words)
{
	size_t gain = 0;

	for (size_t i = 0; i < words; i++)
		gain += __builtin_popcountll(bits[i] & ~covered[i]);
	return gain;
}

/* Gains only shrink, so a stale one below the best so far needs no recount. */
static struct candidate *best_candidate(GArray *candidates, const uint64_t *covered, size_t words)
{
	struct candidate *best = NULL;

	FOR_EACH(struct candidate, candidate, candidates) {
		size_t to_beat = best ? best->gain : 0;

		if (candidate->gain > to_beat)
			candidate->gain = gain_over(candidate->ran, covered, words);
		if (candidate->gain > to_beat)
			best = candidate;
	}
	return best;
}

static void choose_greedily(GArray *candidates, size_t words)
{
	g_autofree uint64_t *covered = g_new0(uint64_t, words);
	struct candidate *best;

	while ((best = best_candidate(candidates, covered, words))) {
		best->chosen = true;
		for (size_t i = 0; i < words; i++)
			covered[i] |= best->ran[i];
	}
}

/* Adds @step to the number of chosen candidates that ran each of @candidate's items. */
static size_t count_owners(const struct candidate *candidate, size_t words, uint32_t *owners,
			   int step)
{
	size_t unowned = 0;

	for (size_t i = 0; i < words; i++)
		for (uint64_t bits = candidate->ran[i]; bits; bits &= bits - 1)
			unowned += !(owners[i * WORD_BITS + __builtin_ctzll(bits)] += step);
	return unowned;
}

/* Later choices can cover all that an early one brought. */
static void drop_redundant(GArray *candidates, size_t words)
{
	g_autofree uint32_t *owners = g_new0(uint32_t, words * WORD_BITS);

	FOR_EACH(struct candidate, candidate, candidates)
		if (candidate->chosen)
			count_owners(candidate, words, owners, 1);
	FOR_EACH(struct candidate, candidate, candidates) {
		candidate->chosen = candidate->chosen && count_owners(candidate, words, owners, -1);
		if (candidate->chosen)
			count_owners(candidate, words, owners, 1);
	}
}

GPtrArray *labels_minimal(const struct view *view, const GPtrArray *labels)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
	struct universe universe = { .total = view->total, .items = items };
	GPtrArray *chosen = g_ptr_array_new();

	universe_fill(&universe);
	FOR_EACH_POINTER(const char, label, labels) {
		AUTO(ptcov_coverage) coverage = view_of_label(view, label);
		struct candidate candidate = { label, bits_of(&universe, coverage), SIZE_MAX,
					       false };

		g_array_append_val(candidates, candidate);
	}
	choose_greedily(candidates, universe.words);
	drop_redundant(candidates, universe.words);
	FOR_EACH(struct candidate, candidate, candidates) {
		if (candidate->chosen)
			g_ptr_array_add(chosen, (char *)candidate->label);
		g_free(candidate->ran);
	}
	return chosen;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "source/copies.h"

#include "base/array.h"
#include "base/util.h"

/* How many blocks one search may cross, which keeps the time linear. */
#define MAX_SEARCH 1024

struct copy {
	uint32_t rank;
	uint32_t depth; /* the most other copies that one path to it passes */
	struct run run;
};

static int compare_copies(const void *left, const void *right)
{
	const struct copy *a = left, *b = right;

	return COMPARE(a->depth, b->depth) ?: COMPARE(a->rank, b->rank);
}

/* @copies are sorted by rank, and the first few lie within one search. Returns how many. */
static size_t measure_depths(const struct body *body, struct copy *copies, size_t count,
			     uint32_t least_depth)
{
	uint32_t first = copies->rank, passed[MAX_SEARCH];
	size_t done = 0;

	for (uint32_t rank = first; done < count && copies[done].rank - first < MAX_SEARCH;
	     rank++) {
		const struct block *block =
			body_block(body, g_array_index(body->order, uint32_t, rank));
		uint32_t depth = least_depth;

		FOR_EACH_EDGE_INTO(edge, body, block) {
			uint32_t from = body_block(body, edge->from)->rank;

			if (from >= first && from < rank)
				depth = MAX(depth, passed[from - first]);
		}
		while (done < count && copies[done].rank == rank)
			copies[done++].depth = depth++;
		passed[rank - first] = depth;
	}
	return done;
}

/* A new array of as many copies as @runs, by depth. */
static struct copy *sort_by_depth(const struct body *body, GArray *runs)
{
	struct copy *copies = g_new(struct copy, runs->len);
	size_t count = 0;

	FOR_EACH(struct run, run, runs)
		copies[count++] = (struct copy){ body_block_of(body, run->first)->rank, 0, *run };
	if (count < 2)
		return copies;
	qsort(copies, count, sizeof(*copies), compare_copies);
	for (size_t done = 0; done < count;)
		done += measure_depths(body, copies + done, count - done, done);
	qsort(copies, count, sizeof(*copies), compare_copies);
	return copies;
}

void builder_add_copies(struct piece_builder *builder, GArray *runs)
{
	g_autofree struct copy *copies = sort_by_depth(&builder->body, runs);

	for (size_t i = 0; i < runs->len; i++) {
		if (!i || copies[i].depth != copies[i - 1].depth)
			builder_end_group(builder);
		builder_add_node(builder, copies[i].run);
	}
	builder_end_group(builder);
}

void copies_keep_earliest(const struct body *body, GArray *runs)
{
	g_autofree struct copy *copies = sort_by_depth(body, runs);
	size_t kept = 0;

	for (; kept < runs->len && !copies[kept].depth; kept++)
		g_array_index(runs, struct run, kept) = copies[kept].run;
	g_array_set_size(runs, kept);
}

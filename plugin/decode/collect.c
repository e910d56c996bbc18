// SPDX-License-Identifier: GPL-2.0-only
#include "decode/collect.h"

#include "base/array.h"

/* One segment of an image that came with a bare trace, at its place in the trace. */
struct piece {
	uint64_t start, end;
	const struct placed_image *placed;
};

struct collection {
	struct ptcov_counts *counts;
	GHashTable *images; /* struct counts_image by struct image */
	GArray *pieces;	    /* struct piece, in order; empty for a recording */

	/* What the instructions that came last belong to. */
	const char *label;
	const struct image *image;
	struct packer *packer;
};

static void add_image(struct collection *collection, const struct traced_system *system,
		      const struct traced_file *entry)
{
	g_autoptr(GArray) watched = NULL;
	struct counts_image *image;

	if (!entry->image)
		return;
	watched = traced_system_watched(system, entry->file, entry->image);
	image = counts_add_image(collection->counts, &entry->image->id, entry->file->path,
				 entry->file->executable, watched);
	image->is_unverified |= !entry->file->build_id.size;
	g_hash_table_insert(collection->images, (void *)entry->image, image);
}

static void add_bare_images(struct collection *collection, const struct raw_target *raw)
{
	for (size_t i = 0; i < raw->image_count; i++) {
		const struct placed_image *placed = &raw->images[i];
		const struct image *image = placed->image;

		g_hash_table_insert(
			collection->images, (void *)image,
			counts_add_image(collection->counts, &image->id, image->path, true, NULL));
		for (size_t k = 0; k < image->segment_count; k++) {
			uint64_t start = image->segments[k].address + placed->bias;
			struct piece piece = { start, start + image->segments[k].size, placed };

			g_array_append_val(collection->pieces, piece);
		}
	}
	g_array_sort(collection->pieces, array_compare_addresses);
}

static void finish_packing(struct collection *collection)
{
	g_autoptr(GBytes) packed = NULL;

	if (!collection->packer)
		return;
	packed = packer_finish(g_steal_pointer(&collection->packer));
	counts_add_packed(g_hash_table_lookup(collection->images, collection->image),
			  collection->label, packed);
}

static void pack(struct collection *collection, const char *label, const struct image *image,
		 const struct instruction_run *run)
{
	if (label != collection->label || image != collection->image) {
		finish_packing(collection);
		collection->label = label;
		collection->image = image;
		collection->packer = packer_new();
	}
	packer_add(collection->packer, run);
}

static void add_run(const char *label, const struct code_region *region,
		    const struct instruction_run *run, void *collection)
{
	pack(collection, label, region->image, run);
}

/*
 * A bare trace is decoded against joined images. An instruction belongs where its first byte lies.
 */
static void add_bare_run(const char *label, const struct code_region *region G_GNUC_UNUSED,
			 const struct instruction_run *run, void *context)
{
	struct collection *collection = context;
	struct instruction_run rest = *run;

	while (rest.length) {
		const struct piece *piece =
			&g_array_index(collection->pieces, struct piece,
				       array_rank(collection->pieces, rest.address + 1) - 1);
		struct instruction_run share = { rest.address - piece->placed->bias, rest.sizes,
						 .count = rest.count };

		for (; rest.length && rest.address < piece->end; rest.length--, share.length++)
			rest.address += *rest.sizes++;
		if (!rest.length) {
			share.taken = rest.taken;
			share.not_taken = rest.not_taken;
		}
		pack(collection, label, piece->placed->image, &share);
	}
}

static void add_losses(struct ptcov_counts *counts, struct traced_system *system,
		       const struct worker *worker)
{
	GHashTableIter iterator;
	void *key, *entries;

	loss_add_all(&counts->loss, &worker->scanner.loss);
	loss_add_all(&counts->loss, &worker->results.loss);
	g_hash_table_iter_init(&iterator, worker->scanner.missing);
	while (g_hash_table_iter_next(&iterator, &key, &entries)) {
		const struct mapped_file *file = key;

		counts_add_missing(counts, file->path,
				   traced_system_file(system, file, true)->problem,
				   GPOINTER_TO_SIZE(entries));
	}
}

bool collect_counts(struct ptcov_counts *counts, struct traced_system *system,
		    const GPtrArray *workers, const GPtrArray *mapped)
{
	g_autoptr(GHashTable) images = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
	struct collection collection = { .counts = counts, .images = images, .pieces = pieces };
	struct counters *counters = counters_new();
	GHashTableIter iterator;
	void *entry;

	for (size_t i = 0; mapped && i < mapped->len; i++) {
		const struct mapped_file *file = mapped->pdata[i];

		if (!file->anonymous)
			traced_system_file(system, file, false);
	}
	g_hash_table_iter_init(&iterator, system->files);
	while (!system->raw && g_hash_table_iter_next(&iterator, NULL, &entry))
		add_image(&collection, system, entry);
	if (system->raw)
		add_bare_images(&collection, system->raw);

	for (size_t i = 0; i < workers->len; i++) {
		const struct worker *worker = workers->pdata[i];

		add_losses(counts, system, worker);
		counters_absorb(counters, worker->results.counters);
	}
	counters_expand(counters, system->code, system->raw ? add_bare_run : add_run, &collection);
	finish_packing(&collection);
	counters_free(counters);
	return collection.image;
}

void collect_stats(struct decode_stats *stats, const GPtrArray *workers)
{
	stats->threads = MAX(stats->threads, workers->len);
	for (size_t i = 0; i < workers->len; i++) {
		const struct worker *worker = workers->pdata[i];

		stats->decoding += (double)worker->microseconds / G_USEC_PER_SEC;
		stats->decoded_bytes += worker->bytes;
		stats->memo_hits += worker->results.memo_hits;
		stats->memo_misses += worker->results.memo_misses;
		stats->fallback_bytes += worker->results.fallback_bytes;
	}
}

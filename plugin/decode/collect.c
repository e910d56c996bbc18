// SPDX-License-Identifier: GPL-2.0-only
#include "decode/collect.h"

#include "base/array.h"

struct collection {
	struct ptcov_counts *counts;
	const struct raw_target *raw;
	GHashTable *images; /* struct counts_image by struct image */
	bool counted;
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

static void add_bare_image(struct collection *collection, const struct image *image)
{
	g_hash_table_insert(
		collection->images, (void *)image,
		counts_add_image(collection->counts, &image->id, image->path, true, NULL));
}

/* A bare trace is decoded against joined images. This gives @placed its share of one. */
static void add_share(struct collection *collection, const char *label, GArray *instructions,
		      const struct placed_image *placed)
{
	for (size_t i = 0; i < placed->image->segment_count; i++) {
		const struct code_segment *segment = &placed->image->segments[i];
		size_t first = array_rank(instructions, segment->address + placed->bias);
		size_t count =
			array_rank(instructions, segment->address + placed->bias + segment->size) -
			first;
		g_autofree struct instruction_count *share =
			g_memdup2(&g_array_index(instructions, struct instruction_count, first),
				  count * sizeof(*share));

		for (size_t k = 0; k < count; k++)
			share[k].address -= placed->bias;
		counts_add(g_hash_table_lookup(collection->images, placed->image), label, share,
			   count);
	}
}

static void add_instructions(const char *label, const struct code_region *region,
			     GArray *instructions, void *context)
{
	struct collection *collection = context;
	const struct raw_target *raw = collection->raw;

	if (!raw)
		counts_add(g_hash_table_lookup(collection->images, region->image), label,
			   (const struct instruction_count *)instructions->data, instructions->len);
	for (size_t i = 0; raw && i < raw->image_count; i++)
		add_share(collection, label, instructions, &raw->images[i]);
	collection->counted = true;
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
	struct collection collection = { counts, system->raw, images, false };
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
	for (size_t i = 0; system->raw && i < system->raw->image_count; i++)
		add_bare_image(&collection, system->raw->images[i].image);

	for (size_t i = 0; i < workers->len; i++) {
		const struct worker *worker = workers->pdata[i];

		add_losses(counts, system, worker);
		counters_absorb(counters, worker->results.counters);
	}
	counters_expand(counters, system->code, add_instructions, &collection);
	counters_free(counters);
	return collection.counted;
}

void collect_stats(struct decode_stats *stats, const GPtrArray *workers)
{
	for (size_t i = 0; i < workers->len; i++) {
		const struct worker *worker = workers->pdata[i];

		stats->decoding += (double)worker->microseconds / G_USEC_PER_SEC;
		stats->decoded_bytes += worker->bytes;
		stats->memo_hits += worker->results.memo_hits;
		stats->memo_misses += worker->results.memo_misses;
		stats->fallback_bytes += worker->results.fallback_bytes;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "counts/shards.h"

#include "base/array.h"
#include "base/util.h"
#include "counts/by_label.h"
#include "counts/gaps.h"

#include <string.h>

static void free_image(void *pointer)
{
	struct counts_image *image = pointer;

	g_clear_pointer(&image->watched, g_array_unref);
	by_label_free(image->by_label);
	g_free(image->path);
	g_free(image);
}

static void free_missing(void *pointer)
{
	struct missing_image *missing = pointer;

	g_free(missing->path);
	g_free(missing->reason);
	g_free(missing);
}

struct ptcov_counts *counts_new(void)
{
	struct ptcov_counts *counts = g_new0(struct ptcov_counts, 1);

	counts->images = g_ptr_array_new_with_free_func(free_image);
	counts->missing = g_ptr_array_new_with_free_func(free_missing);
	counts->shards = g_ptr_array_new_with_free_func(g_free);
	counts->imported = string_tree_new((GDestroyNotify)coverage_free);
	return counts;
}

void counts_free(struct ptcov_counts *counts)
{
	if (!counts)
		return;
	g_ptr_array_unref(counts->images);
	g_ptr_array_unref(counts->missing);
	g_ptr_array_unref(counts->shards);
	g_tree_unref(counts->imported);
	g_clear_pointer(&counts->labels_with_gaps, g_tree_unref);
	g_free(counts);
}

/* Returns the element of @sorted that has @key, or NULL and the place where it belongs. */
static void *find(const GPtrArray *sorted, const void *key, GCompareFunc compare_key, int *place)
{
	size_t index = PARTITION_POINT(i, sorted->len, compare_key(key, sorted->pdata[i]) > 0);

	*place = index;
	return index < sorted->len && !compare_key(key, sorted->pdata[index]) ? sorted->pdata[index]
									      : NULL;
}

/* Choosing by byte order makes the result independent of the order of merging. */
static void keep_first_text(char **kept, const char *text)
{
	if (*kept && strcmp(*kept, text) <= 0)
		return;
	g_free(*kept);
	*kept = g_strdup(text);
}

static int compare_image_key(const void *id, const void *image)
{
	return image_id_compare(id, &((const struct counts_image *)image)->id);
}

struct counts_image *counts_add_image(struct ptcov_counts *counts, const struct image_id *id,
				      const char *path, bool executable, const GArray *watched)
{
	int place;
	struct counts_image *image = find(counts->images, id, compare_image_key, &place);

	if (!image) {
		image = g_new0(struct counts_image, 1);
		image->id = *id;
		image->watched = g_array_new(FALSE, FALSE, sizeof(struct address_range));
		image->by_label = by_label_new();
		g_ptr_array_insert(counts->images, place, image);
	}
	keep_first_text(&image->path, path);
	image->executable |= executable;
	if (!watched)
		g_clear_pointer(&image->watched, g_array_unref);
	else if (image->watched)
		ranges_unite(g_array_append_vals(image->watched, watched->data, watched->len));
	return image;
}

void counts_add_packed(struct counts_image *image, const char *label, GBytes *packed)
{
	by_label_add(image->by_label, label, packed, true);
}

void counts_add(struct counts_image *image, const char *label,
		const struct instruction_count *instructions, size_t count)
{
	g_autoptr(GBytes) packed = packed_from(instructions, count);

	counts_add_packed(image, label, packed);
}

static int compare_missing_key(const void *path, const void *missing)
{
	return strcmp(path, ((const struct missing_image *)missing)->path);
}

void counts_add_missing(struct ptcov_counts *counts, const char *path, const char *reason,
			uint64_t entries)
{
	int place;
	struct missing_image *missing = find(counts->missing, path, compare_missing_key, &place);

	if (!missing) {
		missing = g_new0(struct missing_image, 1);
		missing->path = g_strdup(path);
		g_ptr_array_insert(counts->missing, place, missing);
	}
	keep_first_text(&missing->reason, reason);
	missing->entries = saturating_add(missing->entries, entries);
}

void counts_add_imported(struct ptcov_counts *counts, const char *label,
			 const struct ptcov_coverage *coverage)
{
	struct ptcov_coverage *sum = g_tree_lookup(counts->imported, label);

	if (!sum) {
		sum = coverage_new();
		g_tree_insert(counts->imported, g_strdup(label), sum);
	}
	coverage_merge(sum, coverage);
}

static int compare_shard_key(const void *identity, const void *set)
{
	return COMPARE(*(const uint64_t *)identity, ((const struct shard_set *)set)->identity);
}

struct shard_set *counts_shard_set(struct ptcov_counts *counts, uint64_t identity,
				   unsigned int total)
{
	int place;
	struct shard_set *set = find(counts->shards, &identity, compare_shard_key, &place);

	if (!set) {
		set = g_malloc0(sizeof(*set) + shard_set_size(total));
		set->identity = identity;
		set->total = total;
		g_ptr_array_insert(counts->shards, place, set);
	}
	return set;
}

void shard_set_add(struct shard_set *set, const uint8_t *present)
{
	for (size_t i = 0; i < shard_set_size(set->total); i++) {
		set->present_count += __builtin_popcount(present[i] & ~set->present[i]);
		set->present[i] |= present[i];
	}
}

void counts_set_shard(struct ptcov_counts *counts, uint64_t identity, unsigned int index,
		      unsigned int total)
{
	struct shard_set *set = counts_shard_set(counts, identity, total);

	set->present[(index - 1) / 8] |= 1 << (index - 1) % 8;
	set->present_count++;
}

GArray *counts_instructions(const struct counts_image *image, const char *label)
{
	struct unpacked all = { .instructions = g_array_new(FALSE, FALSE,
							    sizeof(struct instruction_count)) };

	by_label_unpack(image->by_label, label, &all);
	return all.instructions;
}

GArray *counts_instructions_in(const struct counts_image *image, const char *label,
			       const struct address_range *ranges, size_t range_count)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct instruction_count));

	if (range_count)
		by_label_unpack(image->by_label, label,
				&(struct unpacked){ found, ranges, ranges + range_count });
	return found;
}

bool counts_image_has_label(const struct counts_image *image, const char *label)
{
	return g_tree_lookup(image->by_label->labels, label);
}

uint64_t counts_executed(const struct counts_image *image)
{
	g_autoptr(GBytes) packed = by_label_packed(image->by_label, NULL);

	return packed_executed(packed);
}

struct ptcov_coverage *counts_imported(const struct ptcov_counts *counts, const char *label)
{
	struct ptcov_coverage *sum = coverage_new();

	if (!label) {
		FOR_EACH_NODE(node, counts->imported)
			coverage_merge(sum, g_tree_node_value(node));
	} else if (g_tree_lookup(counts->imported, label)) {
		coverage_merge(sum, g_tree_lookup(counts->imported, label));
	}
	return sum;
}

static void gather_labels(GTree *labels, GTree *from)
{
	FOR_EACH_NODE(node, from)
		g_tree_insert(labels, g_tree_node_key(node), NULL);
}

GPtrArray *counts_labels(const struct ptcov_counts *counts)
{
	g_autoptr(GTree) seen = g_tree_new((GCompareFunc)strcmp);
	GPtrArray *labels = g_ptr_array_new();

	gather_labels(seen, counts->imported);
	FOR_EACH_POINTER(const struct counts_image, image, counts->images)
		gather_labels(seen, image->by_label->labels);
	FOR_EACH_NODE(node, seen)
		g_ptr_array_add(labels, g_tree_node_key(node));
	return labels;
}

static bool check_shards(const struct ptcov_counts *counts, const struct shard_set *added,
			 GError **error)
{
	int place;
	const struct shard_set *set =
		find(counts->shards, &added->identity, compare_shard_key, &place);

	if (!set)
		return true;
	if (set->total != added->total)
		return fail(error, ERROR_MISMATCH,
			    "one recording was cut into both %u and %u shards, which overlap; "
			    "use the same N in every --shard I/N",
			    MIN(set->total, added->total), MAX(set->total, added->total));
	for (size_t i = 0; i < shard_set_size(set->total); i++) {
		unsigned int both = set->present[i] & added->present[i];

		if (both)
			return fail(error, ERROR_MISMATCH,
				    "shard %zu/%u is given twice and would count twice; "
				    "name each shard once",
				    8 * i + __builtin_ctz(both) + 1, set->total);
	}
	return true;
}

static void merge_image(struct ptcov_counts *counts, const struct counts_image *from)
{
	struct counts_image *to =
		counts_add_image(counts, &from->id, from->path, from->executable, from->watched);

	to->is_unverified |= from->is_unverified;
	FOR_EACH_NODE(node, from->by_label->labels) {
		g_autoptr(GBytes) packed = by_label_packed(from->by_label, g_tree_node_key(node));

		counts_add_packed(to, g_tree_node_key(node), packed);
	}
}

static void merge_totals(struct ptcov_counts *counts, const struct ptcov_counts *other)
{
	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		__auto_type to = &counts->loss.by_cause[cause];

		to->events = saturating_add(to->events, other->loss.by_cause[cause].events);
		to->bytes = saturating_add(to->bytes, other->loss.by_cause[cause].bytes);
	}
	counts->trace_bytes = saturating_add(counts->trace_bytes, other->trace_bytes);
	counts->watch |= other->watch;
}

static void add_labels_with_gaps(GTree *to, const struct ptcov_counts *from)
{
	g_autoptr(GPtrArray) labels =
		counts_have_gaps(from) ? counts_labels(from) : g_ptr_array_new();

	FOR_EACH_POINTER(const char, label, labels)
		if (!from->labels_with_gaps || g_tree_lookup_node(from->labels_with_gaps, label))
			g_tree_insert(to, g_strdup(label), NULL);
}

/* One lossy run among a suite's must not cast doubt on the others. */
static void merge_labels_with_gaps(struct ptcov_counts *counts, const struct ptcov_counts *other)
{
	if (!counts->labels_with_gaps || !counts_have_gaps(counts)) {
		GTree *own = string_tree_new(NULL);

		add_labels_with_gaps(own, counts);
		g_clear_pointer(&counts->labels_with_gaps, g_tree_unref);
		counts->labels_with_gaps = own;
	}
	add_labels_with_gaps(counts->labels_with_gaps, other);
}

bool counts_merge(struct ptcov_counts *counts, const struct ptcov_counts *other, GError **error)
{
	FOR_EACH_POINTER(const struct shard_set, set, other->shards)
		if (!check_shards(counts, set, error))
			return false;

	merge_labels_with_gaps(counts, other);
	FOR_EACH_POINTER(const struct shard_set, set, other->shards)
		shard_set_add(counts_shard_set(counts, set->identity, set->total), set->present);
	FOR_EACH_POINTER(const struct counts_image, image, other->images)
		merge_image(counts, image);
	FOR_EACH_POINTER(const struct missing_image, missing, other->missing)
		counts_add_missing(counts, missing->path, missing->reason, missing->entries);
	FOR_EACH_NODE(node, other->imported)
		counts_add_imported(counts, g_tree_node_key(node), g_tree_node_value(node));
	merge_totals(counts, other);
	return true;
}

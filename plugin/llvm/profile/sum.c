// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/sum.h"

#include "base/array.h"
#include "base/util.h"
#include "llvm/profile/raw.h"

struct profile_sum {
	struct profile *total;
	GHashTable *records;	/* those of @total */
	GHashTable *binary_ids; /* likewise */
	const struct warning_sink *warnings;
	char *first_path;
	unsigned int bitmap_version; /* the indexed version whose bitmaps we hold, or 0 */
	unsigned int known_version;  /* one that the newest LLVM among the inputs reads */
};

/* One profile while it is added. */
struct term {
	const struct profile *profile;
	const char *path;
	uint64_t weight;
	bool overflowed;
};

static guint hash_record(const void *key)
{
	const struct profile_record *record = key;

	return ((record->name->hash ^ record->hash) * 0x9e3779b97f4a7c15ULL) >> 32;
}

static gboolean equal_records(const void *left, const void *right)
{
	const struct profile_record *a = left, *b = right;

	return a->name->hash == b->name->hash && a->hash == b->hash;
}

struct profile_sum *profile_sum_new(const struct warning_sink *warnings)
{
	struct profile_sum *sum = g_new0(struct profile_sum, 1);

	sum->total = profile_new();
	sum->records = g_hash_table_new(hash_record, equal_records);
	sum->binary_ids = g_hash_table_new(g_bytes_hash, g_bytes_equal);
	sum->warnings = warnings;
	return sum;
}

void profile_sum_free(struct profile_sum *sum)
{
	g_hash_table_unref(sum->records);
	g_hash_table_unref(sum->binary_ids);
	profile_free(sum->total);
	g_free(sum->first_path);
	g_free(sum);
}

struct profile_record *profile_sum_find(const struct profile_sum *sum,
					const struct profile_name *name, uint64_t hash)
{
	return g_hash_table_lookup(sum->records,
				   &(struct profile_record){ .name = name, .hash = hash });
}

static uint64_t add_weighted(struct term *term, uint64_t total, uint64_t count)
{
	if (__builtin_mul_overflow(count, term->weight, &count) ||
	    __builtin_add_overflow(total, count, &total) || total > PROFILE_COUNT_MAX) {
		term->overflowed = true;
		return PROFILE_COUNT_MAX;
	}
	return total;
}

static void warn_of(const struct profile_sum *sum, const struct term *term,
		    const struct profile_record *record, const char *problem)
{
	warning_emit(sum->warnings, "%s: %s: %s", term->path, record->name->text, problem);
}

static int compare_sites(const struct profile_value *a, const struct profile_value *b)
{
	return COMPARE(a->kind, b->kind) ?: COMPARE(a->site, b->site);
}

static int compare_values(const void *left, const void *right)
{
	const struct profile_value *a = left, *b = right;

	return compare_sites(a, b) ?: COMPARE(a->value, b->value);
}

static void combine_equal_values(GArray *array)
{
	struct profile_value *values = (struct profile_value *)array->data;
	size_t kept = 0;

	g_array_sort(array, compare_values);
	for (size_t i = 0; i < array->len; i++) {
		if (kept && !compare_values(&values[kept - 1], &values[i]))
			values[kept - 1].count =
				saturating_add(values[kept - 1].count, values[i].count);
		else
			values[kept++] = values[i];
	}
	g_array_set_size(array, kept);
}

static void add_values(struct profile_sum *sum, struct term *term, struct profile_record *to,
		       const struct profile_record *from)
{
	if (memcmp(to->site_counts, from->site_counts, sizeof(to->site_counts)) != 0) {
		warn_of(sum, term, from,
			"value site count mismatch with an earlier profile; its values are left out");
		return;
	}
	if (!from->values)
		return;
	for (size_t i = 0; i < from->values->len; i++) {
		struct profile_value value = g_array_index(from->values, struct profile_value, i);
		const struct profile_name *target = names_find(term->profile->names, value.value);

		if (value.kind == VALUE_CALL_TARGET && target)
			names_copy(sum->total->names, target);
		value.count = add_weighted(term, 0, value.count);
		profile_record_add_value(to, &value);
	}
	combine_equal_values(to->values);
}

static void add_bitmap(struct profile_sum *sum, const struct term *term, struct profile_record *to,
		       const struct profile_record *from)
{
	if (to->bitmap_size != from->bitmap_size) {
		warn_of(sum, term, from,
			"MC/DC bitmap size mismatch with an earlier profile; its bitmap is left out");
		return;
	}
	for (size_t i = 0; i < to->bitmap_size; i++)
		to->bitmap[i] |= from->bitmap[i];
}

static struct profile_record *start_record(struct profile_sum *sum,
					   const struct profile_record *like)
{
	struct profile_record *record =
		profile_add(sum->total, names_copy(sum->total->names, like->name), like->hash,
			    like->counter_count, like->bitmap_size);

	memcpy(record->site_counts, like->site_counts, sizeof(record->site_counts));
	if (profile_record_is_marker(like))
		memcpy(record->counters, like->counters, like->counter_count * sizeof(uint64_t));
	g_hash_table_add(sum->records, record);
	return record;
}

static void add_record(struct profile_sum *sum, struct term *term,
		       const struct profile_record *from)
{
	struct profile_record *to =
		g_hash_table_lookup(sum->records, from) ?: start_record(sum, from);

	if (to->counter_count != from->counter_count ||
	    profile_record_is_marker(to) != profile_record_is_marker(from)) {
		warn_of(sum, term, from,
			"counter mismatch with an earlier profile, though the hash is equal; "
			"its counts are left out, so merge the profiles of one build only");
		return;
	}
	term->overflowed = false;
	if (profile_record_is_marker(from))
		to->counters[0] = MAX(to->counters[0], from->counters[0]);
	else
		for (size_t i = 0; i < to->counter_count; i++)
			to->counters[i] = add_weighted(term, to->counters[i], from->counters[i]);
	add_bitmap(sum, term, to, from);
	add_values(sum, term, to, from);
	if (term->overflowed)
		warn_of(sum, term, from, "counter overflow; the count stays at its maximum");
}

/* An indexed version that the LLVM which wrote @profile is sure to read. */
static unsigned int known_version(const struct profile *profile)
{
	if (profile->format == PROFILE_INDEXED)
		return profile->version;
	if (profile->format == PROFILE_TEXT || profile->version < RAW_BITMAPS)
		return INDEXED_OLDEST;
	if (profile->version >= RAW_UNIFORMITY)
		return INDEXED_UNIFORMITY;
	return profile->version == RAW_BITMAPS ? INDEXED_BITMAPS : INDEXED_VTABLES;
}

/* A text profile does not say what its bitmaps mean, so it goes with any. */
static unsigned int bitmap_version(const struct profile *profile)
{
	if (profile->format == PROFILE_TEXT || !profile_has_bitmaps(profile))
		return 0;
	return known_version(profile) == INDEXED_BITMAPS ? INDEXED_BITMAPS : INDEXED_VTABLES;
}

static bool add_kind(struct profile_sum *sum, const struct profile *profile, const char *path,
		     GError **error)
{
	unsigned int bitmaps = bitmap_version(profile);
	uint64_t different = (sum->total->flags ^ profile->flags) & ~PROFILE_CONTEXT_SENSITIVE;

	if (sum->first_path && different)
		return fail(error, ERROR_MISMATCH,
			    "%s: made by another kind of instrumentation than %s (%s); "
			    "merge each kind on its own",
			    path, sum->first_path,
			    different & PROFILE_IR
				    ? "front-end and IR-level"
				    : "their counters are placed or sized differently");
	if (bitmaps && sum->bitmap_version && bitmaps != sum->bitmap_version)
		return fail(
			error, ERROR_MISMATCH,
			"%s: the MC/DC bitmaps of LLVM 18 do not mix with those of later versions; "
			"merge each on its own",
			path);
	if (!sum->first_path)
		sum->first_path = g_strdup(path);
	sum->total->flags |= profile->flags;
	sum->bitmap_version = MAX(sum->bitmap_version, bitmaps);
	sum->known_version = MAX(sum->known_version, known_version(profile));
	return true;
}

bool profile_sum_add(struct profile_sum *sum, const struct profile *profile, uint64_t weight,
		     const char *path, GError **error)
{
	struct term term = { .profile = profile, .path = path, .weight = weight };

	if (!add_kind(sum, profile, path, error))
		return false;
	FOR_EACH_POINTER(const struct profile_record, record, profile->records)
		add_record(sum, &term, record);
	FOR_EACH_POINTER(GBytes, id, profile->binary_ids) {
		if (!g_hash_table_contains(sum->binary_ids, id)) {
			g_hash_table_add(sum->binary_ids, id);
			g_ptr_array_add(sum->total->binary_ids, g_bytes_ref(id));
		}
	}
	return true;
}

static int compare_by_frequency(const void *left, const void *right)
{
	const struct profile_value *a = left, *b = right;

	if (compare_sites(a, b) || a->count == b->count)
		return compare_values(a, b);
	return COMPARE(b->count, a->count);
}

static void rank_values(const struct profile_sum *sum, const struct profile_record *record)
{
	struct profile_value *values = (struct profile_value *)record->values->data;
	size_t kept = 0;

	g_array_sort(record->values, compare_by_frequency);
	for (size_t i = 0; i < record->values->len; i++)
		if (kept < SITE_VALUES_MAX ||
		    compare_sites(&values[kept - SITE_VALUES_MAX], &values[i]))
			values[kept++] = values[i];
	if (kept < record->values->len)
		warning_emit(sum->warnings,
			     "%s: LLVM holds %d values for a site; the %zu rarest are left out",
			     record->name->text, SITE_VALUES_MAX, record->values->len - kept);
	g_array_set_size(record->values, kept);
}

static unsigned int choose_version(const struct profile_sum *sum)
{
	if (sum->bitmap_version == INDEXED_BITMAPS)
		return INDEXED_BITMAPS;
	if (sum->known_version >= INDEXED_NEW_HASH)
		return INDEXED_NEW_HASH;
	if (profile_has_bitmaps(sum->total))
		return INDEXED_VTABLES;
	if (sum->total->binary_ids->len && sum->known_version >= INDEXED_BINARY_IDS)
		return INDEXED_BINARY_IDS;
	return INDEXED_OLDEST;
}

static int compare_ids(const void *left, const void *right)
{
	return g_bytes_compare(*(GBytes *const *)left, *(GBytes *const *)right);
}

struct profile *profile_sum_finish(struct profile_sum *sum)
{
	struct profile *total = sum->total;

	profile_sort(total);
	g_ptr_array_sort(total->binary_ids, compare_ids);
	FOR_EACH_POINTER(const struct profile_record, record, total->records)
		if (record->values)
			rank_values(sum, record);
	total->version = choose_version(sum);
	return total;
}

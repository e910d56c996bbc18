// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/rebuild/rebuild.h"

#include "base/array.h"
#include "counts/gaps.h"
#include "llvm/rebuild/increments.h"

/*
 * llvm-cov shows a function that the profile lacks as not run, but leaves out one that is there
 * under another hash. This keeps bit 60, which LLVM compares first.
 */
#define UNKNOWN_HASH_MASK 0x0badbadbadbadbadULL

#define FUNCTIONS_LISTED 10
#define COUNTERS_LISTED 8

struct rebuild {
	const struct llvm_trace *trace;
	struct profile_sum *sum;
	GHashTable *unknown; /* the records of @sum that some binary's trace does not settle */
};

/* The functions with one kind of inexact counter. */
struct report {
	size_t functions, counters;
	GString *list;
};

static void report_add(struct report *report, const struct profile_record *record,
		       const struct rebuilt_counter *counters)
{
	bool is_listed = report->functions++ < FUNCTIONS_LISTED;
	size_t found = 0;

	if (is_listed)
		g_string_append_printf(report->list, "%s%s", report->list->len ? ", " : "",
				       record->name->text);
	for (size_t i = 0; i < record->counter_count; i++)
		if (counters[i].inexact && found++ < COUNTERS_LISTED && is_listed)
			g_string_append_printf(report->list, " #%zu", i);
	if ((is_listed && found > COUNTERS_LISTED) || report->functions == FUNCTIONS_LISTED + 1)
		g_string_append(report->list, is_listed ? " ..." : ", ...");
	report->counters += found;
}

static void report_warn(const struct report *report, const struct rebuild *rebuild,
			const struct instrumented *binary, const char *consequence)
{
	if (report->functions)
		warning_emit(rebuild->trace->warnings,
			     "%s: %zu of its %zu counters, in %zu of %u functions, cannot be "
			     "recovered from the trace (%s); %s",
			     binary->image->path, report->counters, binary->counter_count,
			     report->functions, binary->functions->len, report->list->str,
			     consequence);
}

static bool is_all_watched(const struct counts_image *traced, const struct image *image)
{
	for (size_t i = 0; traced->watched && i < image->segment_count; i++) {
		const struct code_segment *code = &image->segments[i];
		bool is_watched = false;

		FOR_EACH(const struct address_range, range, traced->watched)
			is_watched |= range->start <= code->address &&
				      range->end >= code->address + code->size;
		if (!is_watched)
			return false;
	}
	return true;
}

/* Returns the worst inexactness among the counters. */
static enum inexactness fill_record(struct profile_record *record,
				    const struct rebuilt_counter *counters, bool *has_run)
{
	enum inexactness worst = INEXACT_NONE;

	*has_run = false;
	for (size_t i = 0; i < record->counter_count; i++) {
		record->counters[i] =
			counters[i].inexact ? 0 : MIN(counters[i].count, PROFILE_COUNT_MAX);
		*has_run |= counters[i].count != 0;
		worst = MAX(worst, counters[i].inexact);
	}
	return worst;
}

/* Adds the records that must not be shown to @unknown. */
static struct profile *make_profile(const struct rebuild *rebuild,
				    const struct instrumented *binary,
				    const struct counts_image *traced, GPtrArray *unknown)
{
	g_autoptr(GArray) instructions = counts_instructions(traced, NULL);
	g_autofree struct rebuilt_counter *counters = increments_count(
		binary, instructions, counts_have_gaps(rebuild->trace->counts) || traced->watched);
	g_autoptr(GString) choice_list = g_string_new(NULL), computed_list = g_string_new(NULL);
	struct report choices = { .list = choice_list }, computed = { .list = computed_list };
	bool all_watched = is_all_watched(traced, binary->image), has_run;
	struct profile *profile = profile_new();

	profile->format = PROFILE_RAW_64;
	profile->version = binary->version;
	FOR_EACH(const struct raw_record, function, binary->functions) {
		const struct rebuilt_counter *own = counters + function->counters;
		struct profile_record *record = profile_add(
			profile,
			names_copy(profile->names, names_find(binary->names, function->name_hash)),
			function->hash, function->counter_count, function->bitmap_size);
		enum inexactness worst = fill_record(record, own, &has_run);

		if (worst)
			report_add(worst == INEXACT_CHOICE ? &choices : &computed, record, own);
		if (worst == INEXACT_COMPUTED || (!has_run && !all_watched))
			g_ptr_array_add(unknown, record);
	}
	report_warn(&choices, rebuild, binary,
		    "each counts the first value of a '?:' that has no jump, and is given as 0");
	report_warn(&computed, rebuild, binary,
		    "llvm-cov leaves those functions out as mismatched data, so build with -O0 or "
		    "give it the .covmap file");
	if (!all_watched)
		warning_emit(rebuild->trace->warnings,
			     "%s: an address filter hid some of it, so llvm-cov leaves out the "
			     "functions that were not seen to run, as mismatched data",
			     binary->image->path);
	return profile;
}

static bool add_binary(struct rebuild *rebuild, const struct instrumented *binary,
		       const struct counts_image *traced, GError **error)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	AUTO(profile) profile = make_profile(rebuild, binary, traced, unknown);

	if (!profile_sum_add(rebuild->sum, profile, 1, binary->image->path, error))
		return false;
	FOR_EACH_POINTER(const struct profile_record, record, unknown)
		g_hash_table_add(rebuild->unknown,
				 profile_sum_find(rebuild->sum, record->name, record->hash));
	if (profile_has_bitmaps(profile))
		warning_emit(
			rebuild->trace->warnings,
			"%s: MC/DC test vectors cannot be recovered from the trace, and show as "
			"not run; take them from the program's own profile",
			binary->image->path);
	return true;
}

struct profile_sum *rebuild_profiles(const struct llvm_trace *trace, const struct profile *ours,
				     char ***binaries)
{
	g_autoptr(GHashTable) unknown = g_hash_table_new(NULL, NULL);
	AUTO(profile_sum) sum = profile_sum_new(trace->warnings);
	struct rebuild rebuild = { trace, sum, unknown };

	FOR_EACH_POINTER(const struct counts_image, traced, trace->counts->images) {
		/* A missing binary is reported by the stage that needs it. */
		const struct image *image =
			image_store_find(trace->store, traced->path, &traced->id, NULL);
		g_autoptr(GError) error = NULL;
		AUTO(instrumented) binary = image ? instrumented_open(image, &error) : NULL;

		if (binary && add_binary(&rebuild, binary, traced, &error))
			list_append(binaries, image->path);
		if (error)
			warning_emit(trace->warnings, "%s", error->message);
	}
	if (!*binaries)
		return NULL;
	/* Front-end counters without bitmaps mix with anything that is in the sum. */
	profile_sum_add(sum, ours, 1, "the traced lines", NULL);
	FOR_EACH_VALUE(struct profile_record, record, unknown) {
		record->hash ^= UNKNOWN_HASH_MASK;
		memset(record->counters, 0, record->counter_count * sizeof(uint64_t));
	}
	return g_steal_pointer(&sum);
}

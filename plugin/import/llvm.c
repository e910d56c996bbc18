// SPDX-License-Identifier: GPL-2.0-only
#include "import/llvm.h"

#include "base/array.h"
#include "base/path.h"
#include "base/util.h"
#include "coverage/coverage.h"
#include "llvm/mapping/evaluate.h"
#include "llvm/mapping/segments.h"

/* A few bytes can make a region span any number of lines. Real ones span a few. */
#define LINE_BUDGET(mapping_size) ((1U << 20) + 16 * (mapping_size))

#define NO_REGION UINT32_MAX

/* The functions that one warning is about. */
struct affected {
	size_t count;
	const char *first;
};

struct importer {
	const struct import *import;
	struct profile_sum *sum;
	const struct profile *profile;
	struct ptcov_coverage *coverage;
	GHashTable *files;   /* from a path of the mapping, by address, to struct coverage_file */
	GHashTable *regions; /* from struct coverage_file to an array of struct counted_region */
	size_t found;
	struct affected mismatched, negative;
};

/* How one view of a function is tied to the others, by the indices of regions. */
struct view {
	uint32_t first; /* its first region that is no branch, or the one that this expands to */
	uint32_t site;	/* the expansion in the function's own body that leads here */
};

static void affected_add(struct affected *affected, const struct mapping_function *function)
{
	if (!affected->count++)
		affected->first = function->name->text;
}

static struct coverage_file *file_of(struct importer *importer, const struct function_body *body,
				     const struct region *region)
{
	char *path = body->paths->pdata[region->view];
	struct coverage_file *file = g_hash_table_lookup(importer->files, path);

	if (!file) {
		g_autofree char *resolved = path_resolve(importer->import->directory, path);

		file = coverage_file(importer->coverage, resolved);
		g_hash_table_insert(importer->files, path, file);
	}
	return file;
}

/* Compilers number a view after the one that expands it, so one pass each way is enough. */
static struct view *link_views(const struct function_body *body)
{
	const struct region *regions = (const struct region *)body->regions->data;
	struct view *views = g_new(struct view, body->paths->len);

	for (size_t i = 0; i < body->paths->len; i++)
		views[i] = (struct view){ NO_REGION, NO_REGION };
	for (uint32_t i = 0; i < body->regions->len; i++)
		if (regions[i].kind == REGION_EXPANSION)
			views[regions[i].expanded].site = MIN(views[regions[i].view].site, i);
	for (uint32_t i = body->regions->len; i--;)
		if (regions[i].kind != REGION_BRANCH)
			views[regions[i].view].first = regions[i].kind == REGION_EXPANSION
							       ? views[regions[i].expanded].first
							       : i;
	return views;
}

static void add_region(struct importer *importer, struct coverage_file *file,
		       const struct region *region, const struct region *entry, uint64_t count)
{
	struct counted_region counted = { region->start,
					  region->end,
					  count,
					  region->kind,
					  .is_body = region == entry,
					  .is_in_macro = region->view != entry->view };
	GArray *regions = g_hash_table_lookup(importer->regions, file);

	if (!regions) {
		regions = g_array_new(FALSE, FALSE, sizeof(counted));
		g_hash_table_insert(importer->regions, file, regions);
	}
	g_array_append_val(regions, counted);
}

/* A branch in a macro is shown where the macro is used, as a traced one is. */
static void add_branch(struct coverage_file *file, const struct region *site, uint32_t ordinal,
		       const struct region_counts *counts)
{
	struct coverage_branch branch = {
		.line = POSITION_LINE(site->start),
		.column = POSITION_COLUMN(site->start),
		.end_line = POSITION_LINE(site->end),
		.end_column = POSITION_COLUMN(site->end),
		.ordinal = ordinal,
		.true_count = counts->count,
		.false_count = counts->false_count,
		.source_sense = true,
	};

	g_array_append_val(file->branches, branch);
}

/* A condition that begins with a macro comes before the conditions inside that. */
static int compare_written(const void *left, const void *right)
{
	const struct region *a = *(void *const *)left, *b = *(void *const *)right;

	return COMPARE(a->view, b->view) ?: COMPARE(a->start, b->start) ?:
	       COMPARE(a->kind == REGION_EXPANSION, b->kind == REGION_EXPANSION);
}

/* The branches at one use of a macro are numbered as they lie in its full expansion. */
static void add_branches(struct importer *importer, const struct function_body *body,
			 const struct view *views, const struct region_counts *counts)
{
	const struct region *regions = (const struct region *)body->regions->data, *before = NULL;
	g_autofree uint32_t *totals = g_new0(uint32_t, body->paths->len); /* nested ones too */
	g_autofree uint32_t *ordinals = g_new0(uint32_t, body->paths->len);
	g_autoptr(GPtrArray) sorted = g_ptr_array_new();

	/* A constant zero is an outcome that the compiler has ruled out. */
	FOR_EACH(struct region, region, body->regions)
		if (region->kind == REGION_EXPANSION ||
		    (region->kind == REGION_BRANCH && region->counter && region->false_counter))
			g_ptr_array_add(sorted, region);
	g_ptr_array_sort(sorted, compare_written);
	for (size_t i = sorted->len; i--;) {
		const struct region *region = sorted->pdata[i];

		totals[region->view] +=
			region->kind == REGION_BRANCH ? 1 : totals[region->expanded];
	}
	FOR_EACH_POINTER(const struct region, region, sorted) {
		const uint32_t index = region - regions, site = views[region->view].site;
		uint32_t *next = &ordinals[region->view];

		if (site == NO_REGION && before && before->start != region->start)
			*next = 0;
		before = region;
		if (region->kind == REGION_EXPANSION) {
			ordinals[region->expanded] = *next;
			*next += totals[region->expanded];
		} else {
			add_branch(file_of(importer, body, &regions[MIN(site, index)]),
				   &regions[MIN(site, index)], (*next)++, &counts[index]);
		}
	}
}

static void add_counted(struct importer *importer, const char *name,
			const struct function_body *body, const struct region_counts *counts)
{
	g_autofree struct view *views = link_views(body);
	struct coverage_function function = { 0 };
	const struct region *entry = NULL;

	for (size_t i = 0; i < body->regions->len; i++) {
		const struct region *region = &g_array_index(body->regions, struct region, i);
		uint32_t source =
			region->kind == REGION_EXPANSION ? views[region->expanded].first : i;
		uint64_t count = source == NO_REGION ? 0 : counts[source].count;

		if (region->kind == REGION_BRANCH)
			continue;
		if (!entry) {
			entry = region;
			function.line = POSITION_LINE(region->start);
			function.count = count;
		}
		add_region(importer, file_of(importer, body, region), region, entry, count);
		if (region->view == entry->view)
			function.end_line = MAX(function.end_line, POSITION_LINE(region->end));
	}
	if (entry) {
		function.name = g_strdup(name_without_file(name));
		g_array_append_val(file_of(importer, body, entry)->functions, function);
	}
	add_branches(importer, body, views, counts);
}

static bool add_function(struct importer *importer, const struct mapping_function *function)
{
	const struct profile_record *record =
		profile_sum_find(importer->sum, function->name, function->hash);
	AUTO(function_body) body = function_body_read(function);
	g_autofree struct region_counts *counts = NULL;
	enum evaluation outcome;

	if (!body)
		return false;
	if (!record && names_find(importer->profile->names, function->name->hash)) {
		/* A placeholder's function may well have run in another binary. */
		if (!function->is_placeholder)
			affected_add(&importer->mismatched, function);
		return true;
	}
	counts = g_new(struct region_counts, body->regions->len);
	outcome = function_body_evaluate(body, record, counts);
	if (outcome == EVALUATION_CIRCULAR)
		return input_fail(&function->encoded, "a counter expression of %s contains itself",
				  function->name->text);
	if (outcome == EVALUATION_TOO_FEW_COUNTERS) {
		affected_add(&importer->mismatched, function);
		return true;
	}
	if (outcome == EVALUATION_NEGATIVE)
		affected_add(&importer->negative, function);
	importer->found += record != NULL;
	add_counted(importer, function->name->text, body, counts);
	return true;
}

/* A macro is one region where it is used, and text that #if skips has no region. */
static void copy_regions(const GArray *regions, struct coverage_file *file)
{
	FOR_EACH(const struct counted_region, from, regions) {
		struct coverage_region region = {
			.span = { POSITION_LINE(from->start), POSITION_COLUMN(from->start),
				  POSITION_LINE(from->end), POSITION_COLUMN(from->end) },
			.count = from->count,
			.is_gap = from->kind == REGION_GAP,
			.is_body = from->is_body,
		};

		if (from->kind != REGION_SKIPPED && !from->is_in_macro && from->start < from->end)
			g_array_append_val(file->regions, region);
	}
}

static bool add_lines_and_regions(struct importer *importer, const struct mapping *mapping,
				  const char *path, GError **error)
{
	size_t budget = LINE_BUDGET(mapping->size);

	FOR_EACH_POINTER(struct coverage_file, file, importer->coverage->files) {
		GArray *regions = g_hash_table_lookup(importer->regions, file);

		if (!regions)
			continue;
		if (!flatten_regions(regions, mapping->version, file->lines, &budget))
			return fail(error, ERROR_LIMIT,
				    "%s: its regions span more than %zu lines, which no sound "
				    "mapping of its size does; build it again",
				    path, LINE_BUDGET(mapping->size));
		copy_regions(regions, file);
	}
	return true;
}

static bool check_fit(const struct importer *importer, const char *path, GError **error)
{
	const struct warning_sink *warnings = importer->import->warnings;

	if (!importer->found)
		return fail(
			error, ERROR_MISMATCH,
			"%s: none of its functions is in the profile; name the binary that "
			"wrote the profile%s",
			path,
			importer->profile->flags & PROFILE_IR
				? ", built with -fprofile-instr-generate, not -fprofile-generate"
				: "");
	if (importer->mismatched.count)
		warning_emit(
			warnings,
			"%s: the profile has mismatched data for %zu of its functions, such as "
			"%s, which are left out; use the profile of this very build",
			path, importer->mismatched.count, importer->mismatched.first);
	if (importer->negative.count)
		warning_emit(warnings,
			     "%s: counts fell below zero, and are given as 0, in %zu of its "
			     "functions, such as %s; if threads raced, build with "
			     "-fprofile-update=atomic",
			     path, importer->negative.count, importer->negative.first);
	return true;
}

bool import_instrumented(const struct import *import, const char *path, GBytes *bytes,
			 struct profile_sum *sum, GError **error)
{
	struct input file =
		input_of(path, bytes, "the coverage mapping is damaged, so build it again", error);
	AUTO(mapping) mapping = mapping_read(&file, bytes);
	AUTO(ptcov_coverage) coverage = coverage_new();
	g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) regions =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	struct importer importer = {
		.import = import,
		.sum = sum,
		.profile = profile_sum_finish(sum),
		.coverage = coverage,
		.files = files,
		.regions = regions,
	};

	if (!mapping)
		return false;
	FOR_EACH_POINTER(const struct mapping_function, function, mapping->functions)
		if (!add_function(&importer, function))
			return false;
	if (!check_fit(&importer, path, error) ||
	    !add_lines_and_regions(&importer, mapping, path, error))
		return false;
	coverage_settle(coverage);
	counts_add_imported(import->counts, import->label ?: "", coverage);
	return true;
}

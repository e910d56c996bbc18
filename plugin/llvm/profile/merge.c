// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/profile/merge.h"

#include "base/array.h"
#include "base/load.h"
#include "llvm/profile/read.h"

#include <errno.h>
#include <fts.h>

struct merge {
	const struct merge_inputs *inputs;
	struct profile_sum *sum;
	struct name_cache names;
	size_t added;
	GError *skipped; /* the last such error, held back in case nothing is read after all */
	GError **error;
};

static void warn_of_skipped(struct merge *merge)
{
	if (merge->skipped)
		warning_emit(merge->inputs->warnings, "left out: %s", merge->skipped->message);
	g_clear_error(&merge->skipped);
}

static bool add_file(struct merge *merge, const char *path, uint64_t weight)
{
	AUTO(profile) profile = NULL;
	GError *error = NULL;

	profile = profile_load(path, &merge->names, &error);
	if (profile) {
		merge->added++;
		return profile_sum_add(merge->sum, profile, weight, path, merge->error);
	}
	if (!merge->inputs->skip_unreadable && !g_error_matches(error, PTCOV_ERROR, ERROR_EMPTY)) {
		g_propagate_error(merge->error, error);
		return false;
	}
	warn_of_skipped(merge);
	merge->skipped = error;
	return true;
}

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_directory(struct merge *merge, const char *path, uint64_t weight)
{
	char *roots[] = { (char *)path, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, compare_entries);
	bool ok = true;

	if (!walk)
		return fail(merge->error, ERROR_IO, "%s: %s; check the path", path,
			    g_strerror(errno));
	for (FTSENT *entry; ok && (entry = fts_read(walk));) {
		if (entry->fts_errno)
			ok = fail(merge->error, ERROR_IO, "%s: %s; check its permissions",
				  entry->fts_path, g_strerror(entry->fts_errno));
		else if (g_file_test(entry->fts_path, G_FILE_TEST_IS_REGULAR))
			ok = add_file(merge, entry->fts_path, weight);
	}
	fts_close(walk);
	return ok;
}

static bool add_path(struct merge *merge, const char *path, uint64_t weight)
{
	if (g_file_test(path, G_FILE_TEST_IS_DIR))
		return add_directory(merge, path, weight);
	return add_file(merge, path, weight);
}

static bool add_weighted(struct merge *merge, const char *entry)
{
	g_auto(GStrv) parts = g_strsplit(entry, ",", 2);
	uint64_t weight;

	if (g_strv_length(parts) != 2 || !parse_u64(g_strstrip(parts[0]), 10, &weight) || !weight)
		return fail(
			merge->error, ERROR_USAGE,
			"'%s' is not a weighted input; write WEIGHT,FILE with a whole weight above 0",
			entry);
	return add_path(merge, g_strchug(parts[1]), weight);
}

static bool add_list(struct merge *merge, const char *path)
{
	g_autoptr(GBytes) bytes = load_file(path, merge->error);
	g_autoptr(GString) line = g_string_new(NULL);
	struct input input;

	if (!bytes)
		return false;
	input = input_of(path, bytes, NULL, merge->error);
	if (!input_check_lines(&input))
		return false;
	while (input_line(&input, line)) {
		if (strchr(line->str, ',') ? add_weighted(merge, line->str)
					   : add_path(merge, line->str, 1))
			continue;
		g_prefix_error(merge->error, "%s: line %zu: ", path, input.line);
		return false;
	}
	return true;
}

static bool add_all(struct merge *merge)
{
	const struct merge_inputs *inputs = merge->inputs;

	for (char **path = inputs->paths; path && *path; path++)
		if (!add_path(merge, *path, 1))
			return false;
	for (char **entry = inputs->weighted; entry && *entry; entry++)
		if (!add_weighted(merge, *entry))
			return false;
	for (char **list = inputs->lists; list && *list; list++)
		if (!add_list(merge, *list))
			return false;
	if (merge->added)
		return true;
	if (!merge->skipped)
		return fail(merge->error, ERROR_EMPTY,
			    "the inputs hold no file; name at least one profile");
	g_propagate_error(merge->error, g_steal_pointer(&merge->skipped));
	return false;
}

struct profile_sum *profile_sum_files(const struct merge_inputs *inputs, GError **error)
{
	AUTO(profile_sum) sum = profile_sum_new(inputs->warnings);
	struct merge merge = { .inputs = inputs, .sum = sum, .error = error };
	bool ok = add_all(&merge);

	warn_of_skipped(&merge);
	name_cache_clear(&merge.names);
	return ok ? g_steal_pointer(&sum) : NULL;
}

static bool has_run(const struct profile_record *record)
{
	for (size_t i = 0; i < record->counter_count; i++)
		if (record->counters[i])
			return true;
	for (size_t i = 0; i < record->bitmap_size; i++)
		if (record->bitmap[i])
			return true;
	return false;
}

/* A name goes or stays as a whole: to llvm-cov, a name without the right hash is a mismatch. */
static void make_sparse(struct profile *profile)
{
	void **records = profile->records->pdata;
	size_t kept = 0;

	for (size_t first = 0, end; first < profile->records->len; first = end) {
		bool wanted = false;

		end = profile_name_end(profile, first);
		for (size_t i = first; i < end; i++)
			wanted |= has_run(records[i]);
		for (size_t i = first; wanted && i < end; i++) {
			void *unwanted = records[kept];

			records[kept++] = records[i];
			records[i] = unwanted;
		}
	}
	g_ptr_array_set_size(profile->records, kept);
}

/* Returns what the text format would lose of @record, or NULL. */
static const char *lost_in_text(const struct profile *profile, const struct profile_record *record)
{
	if (!profile_name_fits_text(record->name->text))
		return "its name";
	if (profile->flags & PROFILE_ENTRY_ONLY)
		return "that only entries were watched";
	for (size_t i = 0; record->values && i < record->values->len; i++) {
		const struct profile_value *value =
			&g_array_index(record->values, struct profile_value, i);
		const struct profile_name *target = names_find(profile->names, value->value);

		if (value->kind == VALUE_CALL_TARGET && value->value &&
		    !(target && profile_name_fits_text(target->text)))
			return "the target of an indirect call";
	}
	return NULL;
}

static GString *write_text(const struct profile *profile, GError **error)
{
	FOR_EACH_POINTER(const struct profile_record, record, profile->records) {
		const char *lost = lost_in_text(profile, record);

		if (lost) {
			fail(error, ERROR_UNSUPPORTED,
			     "%s: the text format cannot spell %s; leave out --text",
			     record->name->text, lost);
			return NULL;
		}
	}
	return profile_write_text(profile);
}

static bool set_version(struct profile *profile, unsigned int version, GError **error)
{
	if (version < INDEXED_OLDEST || version > INDEXED_NEWEST)
		return fail(error, ERROR_USAGE, "indexed version %u is unknown; choose %d to %d",
			    version, INDEXED_OLDEST, INDEXED_NEWEST);
	if (profile_has_bitmaps(profile) &&
	    MIN(version, INDEXED_VTABLES) != MIN(profile->version, INDEXED_VTABLES))
		return fail(error, ERROR_UNSUPPORTED,
			    "indexed version %u cannot hold the inputs' MC/DC bitmaps; choose %u",
			    version, profile->version);
	profile->version = version;
	return true;
}

GString *profile_merge(const struct merge_inputs *inputs, const struct merge_format *format,
		       GError **error)
{
	AUTO(profile_sum) sum = profile_sum_files(inputs, error);
	struct profile *profile;

	if (!sum)
		return NULL;
	profile = profile_sum_finish(sum);
	if (format->sparse)
		make_sparse(profile);
	if (format->text && profile->binary_ids->len)
		warning_emit(inputs->warnings,
			     "the text format has no binary ids, so they are left out; "
			     "the indexed format keeps them");
	if (format->text)
		return write_text(profile, error);
	if (format->version && !set_version(profile, format->version, error))
		return NULL;
	return profile_write_indexed(profile);
}

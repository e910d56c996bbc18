// SPDX-License-Identifier: GPL-2.0-only
/*
 * A function is written as a gap region that holds its entry count, one whole-line code region for
 * each line that it owns, and its branch regions. Gap regions count towards no line.
 */
#include "llvm/mapping/sidecar.h"

#include "base/append.h"
#include "base/text.h"
#include "base/util.h"
#include "llvm/mapping/format.h"
#include "llvm/mapping/ownership.h"

#include <string.h>

#define FILE_SCOPE_NAME "(file scope)"

/* llvm-cov refuses the top value of a line, and takes the top bit of a column for a flag. */
#define LINE_MAX_WRITTEN (UINT32_MAX - 1)
#define COLUMN_MAX_WRITTEN (REGION_GAP_BIT - 3)

struct sidecar {
	struct profile *profile;
	GHashTable *shared_names; /* those that more than one function has */
	GString *names, *functions;
	uint64_t paths_hash;

	const struct coverage_file *file;
	size_t path_index;
	struct ownership ownership;

	/* The function that is being written. */
	GString *regions;
	size_t region_count;
	uint32_t line;
	GArray *counters;
};

static GHashTable *find_shared_names(const struct ptcov_coverage *coverage)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *shared = g_hash_table_new(g_str_hash, g_str_equal);

	for (size_t i = 0; i < coverage->files->len; i++) {
		const struct coverage_file *file = coverage->files->pdata[i];

		for (size_t k = 0; k < file->functions->len; k++) {
			char *name =
				g_array_index(file->functions, struct coverage_function, k).name;

			if (!g_hash_table_add(seen, name))
				g_hash_table_add(shared, name);
		}
	}
	g_hash_table_add(shared, FILE_SCOPE_NAME);
	return shared;
}

/* Returns NULL if @text is taken. */
static const struct profile_name *claim_name(struct sidecar *sidecar, const char *text)
{
	g_autofree char *printable = text_printable(text);
	g_autofree char *spelled = profile_name_fits_text(printable)
					   ? g_steal_pointer(&printable)
					   : g_strdup_printf("'%s'", printable);
	GHashTable *names = sidecar->profile->names;
	size_t before = g_hash_table_size(names);
	const struct profile_name *name = names_add(names, spelled, strlen(spelled));

	return g_hash_table_size(names) > before ? name : NULL;
}

/* llvm-cov hides the prefix "PATH:", and demanglers take the suffix ".LINE" for a clone's. */
static const struct profile_name *unique_name(struct sidecar *sidecar, const char *text,
					      uint32_t line)
{
	const struct profile_name *name = NULL;
	g_autoptr(GString) longer = NULL;

	if (!g_hash_table_contains(sidecar->shared_names, text))
		name = claim_name(sidecar, text);
	if (name)
		return name;
	longer = g_string_new(NULL);
	g_string_printf(longer, "%s:%s", sidecar->file->path, text);
	while (!(name = claim_name(sidecar, longer->str)))
		g_string_append_printf(longer, ".%u", line);
	return name;
}

static void add_counter(struct sidecar *sidecar, uint64_t count)
{
	count = MIN(count, PROFILE_COUNT_MAX);
	append_uleb(sidecar->regions,
		    (uint64_t)sidecar->counters->len << COUNTER_TAG_BITS | COUNTER_PLAIN);
	g_array_append_val(sidecar->counters, count);
}

/* Ends a region. It is one column wide or, if @column is 0, the whole line. */
static void add_position(struct sidecar *sidecar, uint32_t line, uint32_t column, uint32_t flags)
{
	line = CLAMP(line, 1, LINE_MAX_WRITTEN);
	column = MIN(column, COLUMN_MAX_WRITTEN);
	append_uleb(sidecar->regions, line - sidecar->line);
	append_uleb(sidecar->regions, column);
	append_uleb(sidecar->regions, 0);
	append_uleb(sidecar->regions, (column ? column + 1 : 0) | flags);
	sidecar->line = line;
	sidecar->region_count++;
}

static const struct coverage_line *line_at(const struct sidecar *sidecar, uint32_t index)
{
	if (index == OWNERSHIP_END)
		return NULL;
	return &g_array_index(sidecar->file->lines, struct coverage_line, index);
}

static const struct coverage_branch *branch_at(const struct sidecar *sidecar, uint32_t index)
{
	if (index == OWNERSHIP_END)
		return NULL;
	return &g_array_index(sidecar->file->branches, struct coverage_branch, index);
}

static void add_owned_regions(struct sidecar *sidecar, uint32_t owner)
{
	const struct ownership *owned = &sidecar->ownership;
	uint32_t next_line = owned->lines.first[owner], next_branch = owned->branches.first[owner];

	for (;;) {
		const struct coverage_line *line = line_at(sidecar, next_line);
		const struct coverage_branch *branch = branch_at(sidecar, next_branch);

		if (line && (!branch || line->line <= branch->line)) {
			add_counter(sidecar, line->count);
			add_position(sidecar, line->line, 0, 0);
			next_line = owned->lines.next[next_line];
		} else if (branch) {
			append_uleb(sidecar->regions, REGION_BRANCH << REGION_KIND_SHIFT);
			add_counter(sidecar, branch->true_count);
			add_counter(sidecar, branch->false_count);
			add_position(sidecar, branch->line, MAX(branch->column, 1), 0);
			next_branch = owned->branches.next[next_branch];
		} else {
			return;
		}
	}
}

static void add_records(struct sidecar *sidecar, const struct profile_name *name)
{
	g_autoptr(GString) head = g_string_new(NULL);
	size_t regions_size = sidecar->regions->len;
	struct profile_record *record;
	uint64_t hash;

	/* The hash covers what the counters mean: another layout is a mismatch, not a wrong sum. */
	g_string_append(sidecar->regions, sidecar->file->path);
	hash = llvm_hash(sidecar->regions->str, sidecar->regions->len);
	record = profile_add(sidecar->profile, name, hash, sidecar->counters->len, 0);
	memcpy(record->counters, sidecar->counters->data, record->counter_count * sizeof(uint64_t));

	append_uleb(head, 1); /* files */
	append_uleb(head, sidecar->path_index);
	append_uleb(head, 0); /* expressions */
	append_uleb(head, sidecar->region_count);

	append_u64(sidecar->functions, name->hash);
	append_u32(sidecar->functions, head->len + regions_size);
	append_u64(sidecar->functions, hash);
	append_u64(sidecar->functions, sidecar->paths_hash);
	append_bytes(sidecar->functions, head->str, head->len);
	append_bytes(sidecar->functions, sidecar->regions->str, regions_size);
	append_padding(sidecar->functions, 8);

	if (sidecar->names->len)
		g_string_append_c(sidecar->names, NAME_SEPARATOR);
	g_string_append(sidecar->names, name->text);
}

/*
 * Of functions that start at one position, llvm-cov reports only the best. So those that follow
 * the first on a line, by their @rank, each start in a column of their own.
 */
static void add_function(struct sidecar *sidecar, const struct coverage_function *function,
			 uint32_t owner, uint32_t rank)
{
	g_string_truncate(sidecar->regions, 0);
	g_array_set_size(sidecar->counters, 0);
	sidecar->region_count = 0;
	sidecar->line = 0;

	add_counter(sidecar, function->count);
	add_position(sidecar, function->line, rank ? rank + 1 : 0, REGION_GAP_BIT);
	add_owned_regions(sidecar, owner);
	add_records(sidecar, unique_name(sidecar, function->name, function->line));
}

/* A region needs a function. This one's count is a sum, so that it is 0 only if no line ran. */
static void add_file_scope(struct sidecar *sidecar)
{
	const struct ownership *owned = &sidecar->ownership;
	uint32_t owner = sidecar->file->functions->len;
	const struct coverage_line *line = line_at(sidecar, owned->lines.first[owner]);
	const struct coverage_branch *branch = branch_at(sidecar, owned->branches.first[owner]);
	struct coverage_function scope = { .name = FILE_SCOPE_NAME };

	if (!line && !branch)
		return;
	scope.line = MIN(line ? line->line : UINT32_MAX, branch ? branch->line : UINT32_MAX);
	for (uint32_t i = owned->lines.first[owner]; i != OWNERSHIP_END; i = owned->lines.next[i])
		scope.count = saturating_add(scope.count, line_at(sidecar, i)->count);
	add_function(sidecar, &scope, owner, 0);
}

static void add_file(struct sidecar *sidecar, const struct coverage_file *file)
{
	const struct coverage_function *functions = (const void *)file->functions->data;

	sidecar->file = file;
	sidecar->path_index++;
	ownership_init(&sidecar->ownership, file);
	add_file_scope(sidecar);
	for (uint32_t i = 0, rank = 0; i < file->functions->len; i++) {
		rank = i && functions[i].line == functions[i - 1].line ? rank + 1 : 0;
		add_function(sidecar, &functions[i], i, rank);
	}
	ownership_clear(&sidecar->ownership);
}

/* The form of both the names and the paths: two lengths, the second 0 for "not compressed". */
static void append_block(GString *out, const GString *content)
{
	append_uleb(out, content->len);
	append_uleb(out, 0);
	append_bytes(out, content->str, content->len);
}

static GString *write_paths(const struct ptcov_coverage *coverage, uint64_t *hash)
{
	g_autoptr(GString) list = g_string_new(NULL), blob = g_string_new(NULL);
	GString *out = g_string_new(NULL);

	append_uleb(list, 0); /* an empty compilation directory */
	for (size_t i = 0; i < coverage->files->len; i++) {
		const struct coverage_file *file = coverage->files->pdata[i];

		append_uleb(list, strlen(file->path));
		g_string_append(list, file->path);
	}
	append_uleb(blob, coverage->files->len + 1);
	append_block(blob, list);
	*hash = llvm_hash(blob->str, blob->len);

	append_u32(out, 0);
	append_u32(out, blob->len);
	append_u32(out, 0);
	append_u32(out, MAPPING_COMPILATION_DIRECTORY);
	append_bytes(out, blob->str, blob->len);
	append_padding(out, 8);
	return out;
}

GString *sidecar_build(const struct ptcov_coverage *coverage, struct profile *profile)
{
	g_autoptr(GHashTable) shared_names = find_shared_names(coverage);
	g_autoptr(GString) names = g_string_new(NULL), functions = g_string_new(NULL);
	g_autoptr(GString) regions = g_string_new(NULL), name_block = g_string_new(NULL);
	g_autoptr(GArray) counters = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	struct sidecar sidecar = {
		.profile = profile,
		.shared_names = shared_names,
		.names = names,
		.functions = functions,
		.regions = regions,
		.counters = counters,
	};
	g_autoptr(GString) paths = write_paths(coverage, &sidecar.paths_hash);
	const struct object_section sections[] = {
		{ SECTION_NAMES, name_block },
		{ SECTION_FILES, paths },
		{ SECTION_FUNCTIONS, functions },
	};

	for (size_t i = 0; i < coverage->files->len; i++)
		add_file(&sidecar, coverage->files->pdata[i]);
	/* llvm-cov refuses an object without a name, even if no function needs one. */
	if (!names->len)
		g_string_append(names, FILE_SCOPE_NAME);
	append_block(name_block, names);
	return object_write(sections, G_N_ELEMENTS(sections));
}

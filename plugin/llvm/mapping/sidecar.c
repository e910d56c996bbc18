// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/mapping/sidecar.h"

#include "base/append.h"
#include "base/array.h"
#include "base/text.h"
#include "llvm/mapping/format.h"
#include "llvm/mapping/regions.h"

#include <string.h>

struct sidecar {
	const struct ptcov_coverage *coverage;
	struct profile *profile;
	GHashTable *shared_names; /* those that more than one function has */
	GString *names, *functions;
	uint64_t paths_hash;
	bool has_written_strays;
};

static GHashTable *find_shared_names(const struct ptcov_coverage *coverage)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GHashTable *shared = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files)
		FOR_EACH(const struct coverage_function, function, file->functions)
			if (!g_hash_table_add(seen, function->name))
				g_hash_table_add(shared, function->name);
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
static const struct profile_name *unique_name(struct sidecar *sidecar, const char *path,
					      const char *text, uint32_t line)
{
	const struct profile_name *name = NULL;
	g_autoptr(GString) longer = NULL;

	if (!g_hash_table_contains(sidecar->shared_names, text))
		name = claim_name(sidecar, text);
	if (name)
		return name;
	longer = g_string_new(NULL);
	g_string_printf(longer, "%s:%s", path, text);
	while (!(name = claim_name(sidecar, longer->str)))
		g_string_append_printf(longer, ".%u", line);
	return name;
}

static void write_record(struct sidecar *sidecar, const struct region_writer *writer,
			 const char *path, const struct coverage_function *function, bool is_shown)
{
	const struct profile_name *name =
		unique_name(sidecar, path, function->name, function->line);
	g_autoptr(GString) mapping = region_writer_encode(writer);
	struct profile_record *record;
	uint64_t hash;

	/* The hash covers what the counters mean: another layout is a mismatch, not a wrong sum. */
	g_string_append(writer->layout, path);
	hash = llvm_hash(writer->layout->str, writer->layout->len) & ~HASH_CONTEXTUAL;
	record = profile_add(sidecar->profile, name, hash, writer->counters->len, 0);
	memcpy(record->counters, writer->counters->data, record->counter_count * sizeof(uint64_t));
	if (sidecar->names->len)
		g_string_append_c(sidecar->names, NAME_SEPARATOR);
	g_string_append(sidecar->names, name->text);
	if (!is_shown)
		return;
	append_u64(sidecar->functions, name->hash);
	append_u32(sidecar->functions, mapping->len);
	append_u64(sidecar->functions, hash);
	append_u64(sidecar->functions, sidecar->paths_hash);
	append_bytes(sidecar->functions, mapping->str, mapping->len);
	append_padding(sidecar->functions, 8);
}

/*
 * Every region needs a function. The lines that come before a file's first function, as those of a
 * fragment that another file includes do, go to the first function of all, as its further files.
 */
static bool add_stray_lines(struct sidecar *sidecar, struct region_writer *writer)
{
	size_t before = writer->counters->len;

	for (size_t i = 0; i < sidecar->coverage->files->len && !sidecar->has_written_strays; i++) {
		const struct coverage_file *file = sidecar->coverage->files->pdata[i];
		uint64_t end =
			file->functions->len
				? g_array_index(file->functions, struct coverage_function, 0).line
				: UINT64_MAX;

		if (!first_line_from(file, end))
			continue;
		region_writer_begin_file(writer, i + 1);
		region_writer_add_lines(writer, file, 0, end);
	}
	sidecar->has_written_strays = true;
	return writer->counters->len > before;
}

/* @function has the lines of its file from its own up to @end; or none, if that is its own. */
static void add_function(struct sidecar *sidecar, size_t file_index,
			 const struct coverage_function *function, uint32_t rank, uint64_t end)
{
	const struct coverage_file *file = sidecar->coverage->files->pdata[file_index];
	struct region_writer writer;
	bool is_shown;

	region_writer_init(&writer);
	region_writer_begin_file(&writer, file_index + 1);
	is_shown = region_writer_add_function(&writer, file, function, rank, end);
	is_shown |= add_stray_lines(sidecar, &writer);
	write_record(sidecar, &writer, file->path, function, is_shown);
	region_writer_clear(&writer);
}

/*
 * llvm-cov adds up a file from its functions, so each line must be in exactly one. Of functions
 * that share lines, as lambdas and the instances of a template do, the first has them all.
 */
static void add_file(struct sidecar *sidecar, size_t index)
{
	const GArray *array =
		((const struct coverage_file *)sidecar->coverage->files->pdata[index])->functions;
	const struct coverage_function *functions = (const void *)array->data;

	for (size_t first = 0, end = 0; first < array->len; first = end) {
		uint32_t last_line = functions[first].line;

		for (; end < array->len && functions[end].line <= last_line; end++)
			last_line = MAX(last_line, functions[end].end_line);
		add_function(sidecar, index, &functions[first], 0,
			     end < array->len ? functions[end].line : UINT64_MAX);
		for (uint32_t i = first + 1, rank = 0; i < end; i++) {
			rank = functions[i].line == functions[i - 1].line ? rank + 1 : 0;
			add_function(sidecar, index, &functions[i], rank, functions[i].line);
		}
	}
}

/* Without any function, as in assembly without symbols, the first file stands in for one. */
static void add_stand_in(struct sidecar *sidecar)
{
	const struct coverage_file *file = sidecar->coverage->files->pdata[0];
	struct coverage_function stand_in = { .name = file->path, .line = 1 };

	FOR_EACH(const struct coverage_line, line, file->lines)
		stand_in.count = saturating_add(stand_in.count, line->count);
	add_function(sidecar, 0, &stand_in, 0, stand_in.line);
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
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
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
	g_autoptr(GString) name_block = g_string_new(NULL);
	struct sidecar sidecar = { coverage, profile, shared_names, names, functions, 0, false };
	g_autoptr(GString) paths = write_paths(coverage, &sidecar.paths_hash);
	const struct object_section sections[] = {
		{ SECTION_NAMES, name_block },
		{ SECTION_FILES, paths },
		{ SECTION_FUNCTIONS, functions },
	};

	for (size_t i = 0; i < coverage->files->len; i++)
		add_file(&sidecar, i);
	if (!names->len && coverage->files->len)
		add_stand_in(&sidecar);
	/* llvm-cov refuses an object without a name, even if no function needs one. */
	if (!names->len)
		g_string_append(names, "none");
	append_block(name_block, names);
	return object_write(sections, G_N_ELEMENTS(sections));
}

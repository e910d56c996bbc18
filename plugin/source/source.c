// SPDX-License-Identifier: GPL-2.0-only
#include "source/map.h"

#include "base/array.h"
#include "coverage/combine.h"
#include "coverage/unmatched_lines.h"
#include "source/query.h"

void source_map_free(struct source_map *map)
{
	if (!map)
		return;
	coverage_free(map->unmatched_lines);
	coverage_free(map->imported_keys);
	source_query_free(map->whole);
	g_ptr_array_unref(map->binaries);
	g_ptr_array_unref(map->objects);
	linked_functions_free(map->context.functions);
	source_texts_free(map->context.texts);
	source_files_free(map->context.sources);
	scope_free(map->scope);
	g_free(map);
}

static struct binary *find_binary(const struct source_map *map, const struct counts_image *traced)
{
	g_autoptr(GError) error = NULL;
	const struct image *image =
		image_store_find(map->context.store, traced->path, &traced->id, &error);

	return binary_new(traced->path, image, traced, image ? NULL : g_strdup(error->message));
}

/* "*test*" may match a program and its sources alike. Only its sources are then meant. */
static void classify_patterns(struct source_map *map)
{
	bool any = false;

	FOR_EACH_POINTER(const struct counts_image, image, map->counts->images)
		any |= scope_see_image(map->scope, image->path);
	FOR_EACH_POINTER(const struct missing_image, missing, map->counts->missing)
		any |= scope_see_image(map->scope, missing->path);
	FOR_EACH_POINTER(const struct counts_image, image, map->counts->images) {
		struct binary *binary;

		if (!any || !scope_is_users_image(map->scope, map->context.store, image))
			continue;
		binary = find_binary(map, image);
		binary_list_sources(binary, map->context.store, map->scope);
		binary_free(binary);
	}
}

static void add_traced(struct source_map *map)
{
	FOR_EACH_POINTER(const struct counts_image, image, map->counts->images)
		if (scope_has_image(map->scope, image->path,
				    scope_is_users_image(map->scope, map->context.store, image)))
			g_ptr_array_add(map->binaries, find_binary(map, image));
}

static const struct counts_image *traced_as(const struct source_map *map, const struct image *image)
{
	FOR_EACH_POINTER(const struct counts_image, traced, map->counts->images)
		if (!image_id_compare(&traced->id, &image->id))
			return traced;
	return NULL;
}

/* An object that did run keeps its counts, and is mapped once. */
static bool add_object(struct source_map *map, const char *path, GError **error)
{
	struct image *image = image_open(path, error);

	if (!image)
		return false;
	g_ptr_array_add(map->objects, image);
	for (size_t i = 0; i < map->binaries->len; i++) {
		const struct binary *binary = map->binaries->pdata[i];

		if (image_id_compare(binary->image ? &binary->image->id : &binary->traced->id,
				     &image->id))
			continue;
		if (binary->image)
			return true;
		g_ptr_array_remove_index(map->binaries, i);
		break;
	}
	g_ptr_array_add(map->binaries, binary_new(path, image, traced_as(map, image), NULL));
	return true;
}

/*
 * Symbols have no source file, and the tools that show sources fail on that. So they stand in only
 * if the user named the binary, or if there would be no report otherwise.
 */
static void read_binaries(struct source_map *map, bool has_imports)
{
	bool has_lines = has_imports || map->context.options->wants_file ||
			 map->context.purpose == MAP_TO_SELECT;
	bool has_own_binary = false;

	FOR_EACH_POINTER(struct binary, binary, map->binaries) {
		binary_read_lines(binary, &map->context);
		has_lines |= binary_has_wanted_lines(binary, &map->context);
		has_own_binary |= !is_system_image(binary->path);
	}
	FOR_EACH_POINTER(struct binary, binary, map->binaries) {
		bool is_last_resort = !has_lines && !scope_includes_sources(map->scope) &&
				      !(has_own_binary && is_system_image(binary->path));

		if (binary->problem &&
		    (is_last_resort || scope_names_image(map->scope, binary->path)))
			binary_read_symbols(binary, &map->context);
	}
}

static void note_imported_files(struct source_map *map, const struct ptcov_coverage *imported)
{
	FOR_EACH_POINTER(const struct coverage_file, file, imported->files) {
		struct source_file *source =
			source_files_get(map->context.sources, file->path, NULL);

		if (source->standing == SOURCE_IN_SCOPE)
			source->has_code = true;
	}
}

static struct ptcov_coverage *imported_coverage(const struct source_map *map, const char *label)
{
	AUTO(ptcov_coverage) imported = counts_imported(map->counts, label);
	struct ptcov_coverage *scoped = imported_in_scope(imported, map->context.sources, true);

	coverage_merge(scoped, map->imported_keys);
	return scoped;
}

static void find_unmatched_lines(struct source_map *map)
{
	AUTO(ptcov_coverage) traced = source_query_traced(map->whole, NULL);
	AUTO(ptcov_coverage) imported = imported_coverage(map, NULL);

	map->unmatched_lines = unmatched_lines_find(traced, imported);
}

struct source_map *source_map_read(const struct ptcov_counts *counts, struct image_store *store,
				   const struct source_options *options,
				   enum mapping_purpose purpose, GError **error)
{
	AUTO(ptcov_coverage) imported = counts_imported(counts, NULL);
	AUTO(source_map) map = g_new(struct source_map, 1);

	*map = (struct source_map){
		.counts = counts,
		.context = { .store = store,
			     .options = options,
			     .texts = source_texts_new(),
			     .purpose = purpose },
		.scope = scope_new(&options->scope, error),
		.objects = g_ptr_array_new_with_free_func((GDestroyNotify)image_free),
		.binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
	};
	map->context.functions = linked_functions_new(map->context.texts, options->jobs);
	if (!map->scope)
		return NULL;
	map->context.sources = source_files_new(scope_locate, map->scope);
	classify_patterns(map);
	add_traced(map);
	for (char **path = options->scope.objects; path && *path; path++)
		if (!add_object(map, *path, error))
			return NULL;
	read_binaries(map, imported->files->len);
	note_imported_files(map, imported);
	source_map_read_texts(map);
	binaries_name_functions(map->binaries);
	map->whole = source_query_new(map, NULL, 0, UINT32_MAX);
	map->imported_keys = imported_in_scope(imported, map->context.sources, false);
	if (map->imported_keys->files->len && map->binaries->len)
		find_unmatched_lines(map);
	return g_steal_pointer(&map);
}

struct source_map *source_map_new(const struct ptcov_counts *counts, struct image_store *store,
				  const struct source_options *options, GError **error)
{
	AUTO(source_map) map = source_map_read(counts, store, options, MAP_TO_REPORT, error);

	if (!map)
		return NULL;
	if (!options->wants_file && source_map_is_empty(map)) {
		source_map_fail_empty(map, error);
		return NULL;
	}
	source_map_advise(map);
	return g_steal_pointer(&map);
}

struct ptcov_coverage *source_query_coverage(struct source_query *query, const char *label)
{
	const struct source_map *map = query->map;
	struct ptcov_coverage *coverage = source_query_traced(query, label);
	AUTO(ptcov_coverage) imported =
		map->imported_keys->files->len ? imported_coverage(map, label) : NULL;

	if (imported)
		coverage_add_imported(coverage, imported);
	if (map->unmatched_lines)
		unmatched_lines_drop(coverage, map->unmatched_lines);
	return coverage;
}

struct ptcov_coverage *source_map_coverage(struct source_map *map, const char *label)
{
	return source_query_coverage(map->whole, label);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "select/sources.h"

#include "base/file.h"
#include "base/names.h"
#include "base/path.h"
#include "base/util.h"
#include "syntax/syntax.h"

#include <dirent.h>
#include <stdlib.h>

#define MAX_FILES (1U << 21)
#define MAX_TEXT_SIZE ((size_t)1 << 30)

static void free_source(void *pointer)
{
	struct source *source = pointer;

	g_clear_pointer(&source->entities, g_ptr_array_unref);
	g_clear_pointer(&source->text, g_bytes_unref);
	g_free(source->path);
	g_free(source);
}

bool source_is_compiled(const struct source *source)
{
	return path_is_compiled(source->path) && !g_str_has_suffix(source->path, ".rs") &&
	       !g_str_has_suffix(source->path, ".go");
}

enum language source_language(const struct source *source)
{
	return language_of_path(source->path, LANGUAGE_OTHER);
}

static struct source *add_source(struct sources *sources, const char *path,
				 const struct program_file *built)
{
	struct source *source = g_hash_table_lookup(sources->by_path, path);

	if (source)
		return source;
	source = g_new(struct source, 1);
	*source = (struct source){ .path = g_strdup(path), .built = built };
	g_ptr_array_add(sources->all, source);
	g_hash_table_insert(sources->by_path, source->path, source);
	multimap_add(sources->by_base_name, basename(source->path), source);
	if (built || source_language(source) != LANGUAGE_OTHER)
		path_index_add(built ? sources->built : sources->unbuilt, source->path, source);
	return source;
}

static void search_folder(struct sources *sources, const char *folder, GHashTable *searched)
{
	DIR *directory = g_hash_table_add(searched, g_strdup(folder)) ? opendir(folder) : NULL;

	for (const struct dirent *entry; directory && (entry = readdir(directory));) {
		g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);

		sources->is_too_large |= sources->all->len > MAX_FILES;
		if (*entry->d_name == '.' || sources->is_too_large)
			continue;
		if (entry->d_type == DT_DIR ||
		    (entry->d_type == DT_UNKNOWN && !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
		     g_file_test(path, G_FILE_TEST_IS_DIR)))
			search_folder(sources, path, searched);
		else
			add_source(sources, path, NULL);
	}
	if (directory)
		closedir(directory);
}

/* The checkout that holds @path; or else the current folder if that does; or else its own. */
static char *project_of(const char *path, const char *current)
{
	size_t length = strlen(current);
	bool is_below_current = !strncmp(path, current, length) && path[length] == '/';

	return file_checkout_of(path)
		       ?: is_below_current ? g_strdup(current)
					   : g_path_get_dirname(path);
}

static int compare_paths(const void *left, const void *right)
{
	const struct program_file *a = left, *b = right;

	return strcmp(a->path, b->path);
}

struct sources *sources_find(const struct program *program)
{
	g_autoptr(GHashTable) searched =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GList) files =
		g_list_sort(g_hash_table_get_values(program->files), compare_paths);
	g_autofree char *current = g_get_current_dir();
	g_autofree char *resolved = realpath(current, NULL);
	struct sources *sources = g_new(struct sources, 1);

	*sources = (struct sources){
		.program = program,
		.all = g_ptr_array_new_with_free_func(free_source),
		.by_path = g_hash_table_new(g_str_hash, g_str_equal),
		.by_base_name = multimap_new(g_str_hash, g_str_equal),
		.built = path_index_new(NULL),
		.unbuilt = path_index_new(NULL),
		.names = name_index_new(),
		.copies_by_entity = multimap_new(NULL, NULL),
		.copies_by_name = multimap_new(NULL, NULL),
		.called_by_templates = g_hash_table_new(g_str_hash, g_str_equal),
	};
	for (const GList *link = files; link; link = link->next)
		add_source(sources, ((struct program_file *)link->data)->path, link->data);
	for (const GList *link = files; link; link = link->next) {
		const struct program_file *file = link->data;
		g_autofree char *project = NULL;

		if (file->is_system || !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
			continue;
		project = project_of(file->path, resolved ?: current);
		if (strcmp(project, "/") != 0)
			search_folder(sources, project, searched);
	}
	return sources;
}

void sources_free(struct sources *sources)
{
	g_hash_table_unref(sources->called_by_templates);
	g_hash_table_unref(sources->copies_by_name);
	g_hash_table_unref(sources->copies_by_entity);
	name_index_free(sources->names);
	path_index_free(sources->unbuilt);
	path_index_free(sources->built);
	g_hash_table_unref(sources->by_base_name);
	g_hash_table_unref(sources->by_path);
	g_ptr_array_unref(sources->all);
	g_free(sources);
}

GPtrArray *sources_match(const struct sources *sources, const char *path)
{
	g_autoptr(GPtrArray) built = path_index_find(sources->built, path);

	return built->len ? g_steal_pointer(&built) : path_index_find(sources->unbuilt, path);
}

static void want(struct source *source, GPtrArray *queue)
{
	if (!source->is_wanted && !(source->built && source->built->is_system))
		g_ptr_array_add(queue, source);
	source->is_wanted = true;
}

/* The compiler's search path is not known, so any file of the right base name may be meant. */
static void want_included(struct sources *sources, const struct source *includer, const char *name,
			  GPtrArray *queue)
{
	g_autofree char *folder = g_path_get_dirname(includer->path);
	g_autofree char *beside = g_canonicalize_filename(name, *folder == '/' ? folder : NULL);
	GPtrArray *namesakes;

	if (g_file_test(beside, G_FILE_TEST_IS_REGULAR))
		add_source(sources, beside, NULL);
	namesakes = g_hash_table_lookup(sources->by_base_name, basename(name));
	if (!namesakes)
		return;
	FOR_EACH_POINTER(struct source, source, namesakes)
		want(source, queue);
	g_ptr_array_set_size(namesakes, 0);
}

/* What the standard library calls is listed in inlining.c; this is for other libraries. */
static void note_template_calls(struct sources *sources, const char *path)
{
	g_autoptr(GBytes) text = path_matches(path, "c++") ? NULL : file_map(path, NULL);
	struct lexed_text lexed;
	size_t size = 0;
	const char *bytes = text ? g_bytes_get_data(text, &size) : NULL;

	if (!bytes || !memmem(bytes, size, "typename", strlen("typename")))
		return;
	lexed_text_init(&lexed, bytes, size, LANGUAGE_CXX);
	FOR_EACH(const struct token, token, lexed.tokens)
		if (token->kind == '(' && token != token_at(lexed.tokens, 0))
			g_hash_table_add(sources->called_by_templates,
					 name_of_token(sources->names, token - 1)->text);
	lexed_text_clear(&lexed);
}

static struct name *name_of_copy(struct sources *sources, const struct copy *copy,
				 GHashTable *demangled)
{
	struct name *name = g_hash_table_lookup(demangled, copy->name);

	if (!name) {
		g_autofree char *plain = name_unqualified(copy->name);

		name = name_of_text(sources->names, plain);
		g_hash_table_insert(demangled, (char *)copy->name, name);
	}
	return name;
}

/* The index of the first of @functions that ends on or after @line. */
static size_t first_function_to(const GPtrArray *functions, uint32_t line)
{
	return PARTITION_POINT(i, functions->len,
			       ((const struct entity *)functions->pdata[i])->last_line < line);
}

/*
 * A copy belongs to the function in whose lines it is declared. If that has another name, or there
 * is none, then a compiler pointed at a prototype or the text has moved, and its name decides too.
 */
static void place_copies(struct sources *sources, const struct source *source,
			 GHashTable *demangled)
{
	g_autoptr(GPtrArray) functions = g_ptr_array_new();

	if (source->entities)
		FOR_EACH_POINTER(struct entity, entity, source->entities)
			if (entity_is_function(entity))
				g_ptr_array_add(functions, entity);
	FOR_EACH(const struct copy, copy, source->built->copies) {
		struct name *name = name_of_copy(sources, copy, demangled);
		bool is_placed = false;

		for (size_t i = first_function_to(functions, copy->line); i < functions->len; i++) {
			struct entity *entity = functions->pdata[i];

			if (entity->first_line > copy->line)
				break;
			multimap_add(sources->copies_by_entity, entity, copy);
			if (entity->kind == ENTITY_GENERATED &&
			    !g_ptr_array_find(entity->names, name, NULL))
				g_ptr_array_add(entity->names, name);
			/* The operator of a lambda is a part of the function around it. */
			is_placed |= g_ptr_array_find(entity->names, name, NULL) ||
				     !strcmp(name->text, "operator");
		}
		if (!is_placed)
			multimap_add(sources->copies_by_name, name, copy);
	}
}

void sources_read(struct sources *sources)
{
	g_autoptr(GHashTable) demangled = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	bool may_be_hidden = false;
	size_t total = 0;

	FOR_EACH_POINTER(const struct program_binary, binary, sources->program->binaries)
		may_be_hidden |= binary->hides_files;
	FOR_EACH_POINTER(struct source, source, sources->all)
		if (source->built || source->text ||
		    (source_language(source) != LANGUAGE_OTHER &&
		     (may_be_hidden || !path_is_compiled(source->path))))
			want(source, queue);
	for (size_t i = 0; i < queue->len && !sources->is_too_large; i++) {
		struct source *source = queue->pdata[i];
		g_autoptr(GBytes) text =
			g_steal_pointer(&source->text) ?: file_map(source->path, NULL);
		g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);

		total += text ? g_bytes_get_size(text) : 0;
		sources->is_too_large = total > MAX_TEXT_SIZE;
		if (!text || sources->is_too_large)
			continue;
		source->entities = entities_read(source, text, source_language(source),
						 sources->names, includes);
		FOR_EACH_POINTER(const char, name, includes)
			want_included(sources, source, name, queue);
	}
	name_index_finish(sources->names);
	FOR_EACH_POINTER(const struct source, source, sources->all) {
		if (source->built && source->built->is_system)
			note_template_calls(sources, source->path);
		else if (source->built)
			place_copies(sources, source, demangled);
	}
	FOR_EACH(const struct copy, copy, sources->program->symbols)
		multimap_add(sources->copies_by_name, name_of_copy(sources, copy, demangled), copy);
}

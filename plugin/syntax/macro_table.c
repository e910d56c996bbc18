// SPDX-License-Identifier: GPL-2.0-only
#include "syntax/macro_table.h"

#include "base/file.h"
#include "base/path.h"
#include "syntax/enumerators.h"

/* How many folders above its includer a header is sought. */
#define MAX_FOLDERS_UP 3
/* A macro with more different definitions than this is not expanded. */
#define MAX_DEFINITIONS 256
/* How much of a list of parameters is compared with a body, so that the time stays linear. */
#define MAX_PARAMETER_TOKENS 16

struct header {
	GBytes *text;
	struct lexed_text lexed; /* without its code */
	GArray *enumerators;	 /* struct enumerator */
	GPtrArray *includes;	 /* the paths of those that were found */
};

/*
 * Most code uses this macro of the system. A failure is seen as a call that did not return. In C++
 * the condition is cast, which for clang's coverage has the effect of a hint.
 */
static const char *const system_macros[] = {
	[LANGUAGE_C] = "#define assert(test) ((test) ? 0 : ({ __builtin_unreachable(); }))",
	[LANGUAGE_CXX] = "#define assert(test) (likely(test) ? 0 : ({ __builtin_unreachable(); }))",
};

struct header_cache {
	struct lexed_text system[LANGUAGE_CXX + 1];
	GMutex lock;
	GHashTable *headers; /* by path */
	GHashTable *found;   /* from "FOLDER\nNAME" to a path, or to NULL */
};

static void free_header(void *pointer)
{
	struct header *header = pointer;

	g_ptr_array_unref(header->includes);
	g_array_unref(header->enumerators);
	lexed_text_clear(&header->lexed);
	g_clear_pointer(&header->text, g_bytes_unref);
	g_free(header);
}

struct header_cache *header_cache_new(void)
{
	struct header_cache *cache = g_new(struct header_cache, 1);

	for (enum language i = LANGUAGE_C; i <= LANGUAGE_CXX; i++)
		lexed_text_init(&cache->system[i], system_macros[i], strlen(system_macros[i]), i);
	g_mutex_init(&cache->lock);
	cache->headers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_header);
	cache->found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return cache;
}

void header_cache_free(struct header_cache *cache)
{
	if (!cache)
		return;
	g_hash_table_unref(cache->headers);
	g_hash_table_unref(cache->found);
	g_mutex_clear(&cache->lock);
	lexed_text_clear(&cache->system[LANGUAGE_C]);
	lexed_text_clear(&cache->system[LANGUAGE_CXX]);
	g_free(cache);
}

/* Links are resolved, since a cycle of them would give one header any number of paths. */
static char *search_header(const char *includer_folder, const char *name)
{
	g_autofree char *folder = g_strdup(includer_folder);

	for (int up = 0; up <= MAX_FOLDERS_UP && strcmp(folder, "/usr") != 0; up++) {
		for (int i = 0; i < 2; i++) {
			g_autofree char *path =
				g_build_filename(folder, i ? "include" : "", name, NULL);

			if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
				return realpath(path, NULL);
		}
		if (!path_go_up(folder))
			break;
	}
	return NULL;
}

/* The path of what the @count @words of a directive include, if they do and it is found. */
static char *find_include(struct header_cache *cache, const char *folder, const struct token *words,
			  uint32_t count)
{
	g_autofree char *name = NULL, *key = NULL;
	const char *end;
	void *path;

	if (count < 2 || !token_is(words, "include") ||
	    (words[1].kind != TOKEN_STRING && words[1].kind != '<'))
		return NULL;
	end = words[count - 1].text + words[count - 1].size - 1;
	name = g_strndup(words[1].text + 1, MAX(end - words[1].text, 1) - 1);
	key = g_strconcat(folder, "\n", name, NULL);
	if (!g_hash_table_lookup_extended(cache->found, key, NULL, &path)) {
		path = search_header(folder, name);
		g_hash_table_insert(cache->found, g_steal_pointer(&key), path);
	}
	return path;
}

static GPtrArray *find_includes(struct header_cache *cache, const char *path,
				const struct lexed_text *lexed)
{
	g_autofree char *folder = g_path_get_dirname(path);
	GPtrArray *includes = g_ptr_array_new();

	FOR_EACH(const struct directive, directive, lexed->directives) {
		char *found = directive->word_count
				      ? find_include(cache, folder,
						     token_at(lexed->words, directive->first_word),
						     directive->word_count)
				      : NULL;

		if (found)
			g_ptr_array_add(includes, found);
	}
	return includes;
}

static const struct header *read_header(struct header_cache *cache, char *path)
{
	struct header *header = g_hash_table_lookup(cache->headers, path);
	const char *text = NULL;
	size_t size = 0;

	if (header)
		return header;
	header = g_new(struct header, 1);
	header->text = file_map(path, NULL);
	if (header->text)
		text = g_bytes_get_data(header->text, &size);
	lexed_text_init(&header->lexed, text, size > SYNTAX_MAX_TEXT_SIZE ? 0 : size, LANGUAGE_CXX);
	header->enumerators = enumerators_find(&header->lexed, true);
	g_clear_pointer(&header->lexed.tokens, g_array_unref);
	header->includes = find_includes(cache, path, &header->lexed);
	g_hash_table_insert(cache->headers, path, header);
	return header;
}

static void free_macro(void *pointer)
{
	struct macro *macro = pointer;

	g_array_unref(macro->definitions);
	g_free(macro);
}

static bool same_definition(const struct macro_definition *a, const struct macro_definition *b)
{
	size_t count = a->body + a->body_tokens - a->name;

	if (!a->parameters != !b->parameters || b->body + b->body_tokens != b->name + count)
		return false;
	for (size_t i = 0; i < count; i++)
		if (!tokens_equal(&a->name[i], &b->name[i]))
			return false;
	return true;
}

static bool uses_a_parameter(const struct macro_definition *definition)
{
	for (uint32_t i = 0; i < definition->body_tokens; i++) {
		const struct token *word = &definition->body[i];

		if (token_is(word, "__VA_ARGS__"))
			return true;
		for (uint32_t k = 0; k < MIN(definition->parameter_tokens, MAX_PARAMETER_TOKENS);
		     k++)
			if (word->kind == TOKEN_NAME &&
			    tokens_equal(word, &definition->parameters[k]))
				return true;
	}
	return false;
}

static void define(GHashTable *table, const struct token *name, const struct token *end,
		   uint32_t line)
{
	struct macro_definition definition = { .name = name, .body = name + 1, .line = line };
	struct macro *macro = g_hash_table_lookup(table, name);

	if (name + 1 < end && name[1].kind == '(' && name[1].text == name->text + name->size) {
		definition.parameters = name + 2;
		while (definition.body < end && definition.body->kind != ')')
			definition.body++;
		if (definition.body == end)
			return;
		definition.parameter_tokens = definition.body++ - definition.parameters;
	}
	definition.body_tokens = end - definition.body;
	if (!macro) {
		macro = g_new0(struct macro, 1);
		macro->definitions = g_array_new(FALSE, FALSE, sizeof(definition));
		g_hash_table_insert(table, (void *)name, macro);
	}
	g_array_append_val(macro->definitions, definition);
	macro->may_drop_arguments |= definition.parameters && !uses_a_parameter(&definition);
	macro->is_ambiguous |= !same_definition((void *)macro->definitions->data, &definition);
}

/* @active is NULL for a header. */
static void add_definitions(GHashTable *table, const struct lexed_text *lexed, const bool *active)
{
	for (uint32_t i = 0; i < lexed->directives->len; i++) {
		const struct directive *directive =
			&g_array_index(lexed->directives, struct directive, i);
		bool is_active = active && active[i];
		const struct token *words;
		struct macro *macro;

		if (directive->word_count < 2)
			continue;
		words = token_at(lexed->words, directive->first_word);
		if (token_is(words, "define") && words[1].kind == TOKEN_NAME)
			define(table, words + 1, words + directive->word_count,
			       is_active ? directive->line : 0);
		else if (is_active && token_is(words, "undef") &&
			 (macro = g_hash_table_lookup(table, words + 1)))
			macro->is_undefined_here = true;
	}
}

static void add_enumerators(GHashTable *table, const GArray *enumerators)
{
	FOR_EACH(struct enumerator, enumerator, enumerators) {
		GPtrArray *namesakes;

		if (enumerator->is_variable)
			continue;
		namesakes = g_hash_table_lookup(table, &enumerator->name);
		if (!namesakes) {
			namesakes = g_ptr_array_new();
			g_hash_table_insert(table, &enumerator->name, namesakes);
		}
		g_ptr_array_add(namesakes, enumerator);
	}
}

/* Adds one variable to each name in @table that may mean one. */
static void add_variables(GHashTable *table, const GArray *enumerators)
{
	FOR_EACH(struct enumerator, variable, enumerators) {
		GPtrArray *namesakes =
			variable->is_variable ? g_hash_table_lookup(table, &variable->name) : NULL;
		const struct enumerator *last =
			namesakes ? namesakes->pdata[namesakes->len - 1] : NULL;

		if (last && !last->is_variable)
			g_ptr_array_add(namesakes, variable);
	}
}

struct macro_table *macro_table_new(const struct syntax_file *file, const char *path,
				    struct header_cache *cache)
{
	struct macro_table *table = g_new(struct macro_table, 1);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) headers = g_ptr_array_new(), paths = NULL;

	g_hash_table_add(seen, (char *)path);
	g_mutex_lock(&cache->lock);
	paths = find_includes(cache, path, &file->lexed);
	for (size_t i = 0; i < paths->len; i++) {
		const struct header *header;

		if (!g_hash_table_add(seen, paths->pdata[i]))
			continue;
		header = read_header(cache, paths->pdata[i]);
		g_ptr_array_add(headers, (void *)header);
		g_ptr_array_extend(paths, header->includes, NULL, NULL);
	}
	g_mutex_unlock(&cache->lock);
	*table = (struct macro_table){
		g_hash_table_new_full(token_hash, token_key_equal, NULL, free_macro),
		g_hash_table_new_full(token_hash, token_key_equal, NULL,
				      (GDestroyNotify)g_ptr_array_unref),
		enumerators_find(&file->lexed, false),
	};
	if (file->language != LANGUAGE_RUST)
		add_definitions(table->macros, &cache->system[file->language], NULL);
	FOR_EACH_POINTER(const struct header, header, headers) {
		add_definitions(table->macros, &header->lexed, NULL);
		add_enumerators(table->enumerators, header->enumerators);
	}
	add_definitions(table->macros, &file->lexed, file->active);
	add_enumerators(table->enumerators, table->own_enumerators);
	FOR_EACH_POINTER(const struct header, header, headers)
		add_variables(table->enumerators, header->enumerators);
	add_variables(table->enumerators, table->own_enumerators);
	return table;
}

void macro_table_free(struct macro_table *table)
{
	g_hash_table_unref(table->macros);
	g_hash_table_unref(table->enumerators);
	g_array_unref(table->own_enumerators);
	g_free(table);
}

const struct macro_definition *macro_definition_at(const struct macro *macro, uint32_t line)
{
	const struct macro_definition *found = NULL;

	if (!macro->is_ambiguous)
		return (const void *)macro->definitions->data;
	if (macro->definitions->len > MAX_DEFINITIONS)
		return NULL;
	FOR_EACH(const struct macro_definition, definition, macro->definitions) {
		/* A macro such as JSON_TRY has another for builds without exceptions. */
		if (definition->body_tokens &&
		    (definition->body->kind == TOKEN_TRY || definition->body->kind == TOKEN_CATCH))
			return definition;
		/* If the file itself redefines it, the last before the use holds. */
		if (macro->is_undefined_here && definition->line && definition->line < line)
			found = definition;
	}
	return found;
}

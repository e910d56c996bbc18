// SPDX-License-Identifier: GPL-2.0-only
#include "select/inlining.h"

#define WORD_BITS 64

/* What C++ and its standard library call by name on a user's type, with spaces around each. */
static const char customization_points[] =
	" allocate await_ready await_resume await_suspend await_transform back begin cbegin cend "
	"construct data deallocate destroy emplace_back empty end final_suspend front get "
	"get_return_object initial_suspend insert iter_move iter_swap lock lock_shared "
	"make_error_code make_error_condition max max_size min now pop_back pop_front push_back "
	"push_front rbegin rend return_value return_void size swap try_lock unhandled_exception "
	"unlock unlock_shared what yield_value ";

static bool set_has(const uint64_t *set, const struct module *module)
{
	return set[module->index / WORD_BITS] >> module->index % WORD_BITS & 1;
}

static void set_add(uint64_t *set, const struct module *module)
{
	set[module->index / WORD_BITS] |= 1ULL << module->index % WORD_BITS;
}

/* Adds the modules that are in both @a and @b to the set of @key. Returns whether that grew. */
static bool grow(const struct inlining *inlining, GHashTable *sets, const void *key,
		 const uint64_t *a, const uint64_t *b)
{
	uint64_t *set = g_hash_table_lookup(sets, key);
	bool grew = false;

	for (size_t i = 0; i < inlining->words; i++) {
		if (!(a[i] & b[i] & ~(set ? set[i] : 0)))
			continue;
		if (!set)
			g_hash_table_insert(sets, (void *)key,
					    set = g_new0(uint64_t, inlining->words));
		set[i] |= a[i] & b[i];
		grew = true;
	}
	return grew;
}

struct inlining *inlining_new(struct sources *sources)
{
	const GPtrArray *modules = sources->program->modules;
	struct inlining *inlining = g_new(struct inlining, 1);
	size_t words = modules->len / WORD_BITS + 1;

	*inlining = (struct inlining){
		.dead_ends = g_ptr_array_new(),
		.variables = g_ptr_array_new(),
		.sources = sources,
		.words = words,
		.optimized = g_new0(uint64_t, words),
		.followed = g_new0(uint64_t, words),
		.sets = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(inlining->name_sets); i++)
		inlining->name_sets[i] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	FOR_EACH_POINTER(const struct module, module, modules)
		if (module->is_optimized)
			set_add(inlining->optimized, module);
	return inlining;
}

void inlining_free(struct inlining *inlining)
{
	for (size_t i = 0; i < G_N_ELEMENTS(inlining->name_sets); i++)
		g_hash_table_unref(inlining->name_sets[i]);
	g_hash_table_unref(inlining->sets);
	g_free(inlining->followed);
	g_free(inlining->optimized);
	g_ptr_array_unref(inlining->variables);
	g_ptr_array_unref(inlining->dead_ends);
	g_free(inlining);
}

/* A binary does not hide a file that it shows elsewhere, or that a shared library holds. */
static void add_hiding_modules(const struct program *program, GPtrArray *modules)
{
	g_autoptr(GHashTable) showing = g_hash_table_new(NULL, NULL);

	FOR_EACH_POINTER(const struct module, module, modules) {
		if (!module->binary->traced->executable)
			return;
		g_hash_table_add(showing, module->binary);
	}
	FOR_EACH_POINTER(struct program_binary, binary, program->binaries)
		if (binary->hides_files && !g_hash_table_contains(showing, binary))
			g_ptr_array_add(modules, binary->linked);
}

GPtrArray *inlining_modules_of(const struct inlining *inlining, const struct source *source)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	GPtrArray *modules = g_ptr_array_new();

	g_ptr_array_add(files, (void *)source);
	for (size_t i = 0; i < files->len; i++) {
		const struct source *file = files->pdata[i];
		const struct name *name =
			name_of_text(inlining->sources->names, basename(file->path));

		if (file->built)
			g_ptr_array_extend(modules, file->built->modules, NULL, NULL);
		FOR_EACH(const struct mention, mention, name->mentions)
			if (g_hash_table_add(seen, mention->entity->file))
				g_ptr_array_add(files, mention->entity->file);
	}
	add_hiding_modules(inlining->sources->program, modules);
	return modules;
}

/* The optimised modules that may see @source. An option such as -include can show any a header. */
static const uint64_t *seeing(struct inlining *inlining, const struct source *source)
{
	uint64_t *set = g_hash_table_lookup(inlining->sets, source);
	g_autoptr(GPtrArray) modules = NULL;

	if (set || !source_is_compiled(source))
		return set ?: inlining->optimized;
	set = g_new0(uint64_t, inlining->words);
	modules = inlining_modules_of(inlining, source);
	FOR_EACH_POINTER(const struct module, module, modules)
		if (module->is_optimized)
			set_add(set, module);
	g_hash_table_insert(inlining->sets, (void *)source, set);
	return set;
}

bool inlining_mark_copies(const struct inlining *inlining, const struct entity *function,
			  const uint64_t *set)
{
	const GPtrArray *placed =
		g_hash_table_lookup(inlining->sources->copies_by_entity, function);
	bool is_known = placed;

	if (placed)
		FOR_EACH_POINTER(const struct copy, copy, placed)
			if (copy->host && (!set || set_has(set, copy->host->module)))
				copy->host->is_affected = true;
	FOR_EACH_POINTER(const struct name, name, function->names) {
		const GPtrArray *named =
			g_hash_table_lookup(inlining->sources->copies_by_name, name);

		for (size_t i = 0; named && i < named->len; i++) {
			const struct copy *copy = named->pdata[i];

			if (!copy->host ||
			    (function->owner && !strstr(copy->name, function->owner->text) &&
			     (!copy->line || g_str_has_prefix(copy->name, "_Z"))))
				continue;
			/* Which module a symbol came from is not known. */
			copy->host->is_affected |=
				!set || !copy->line || set_has(set, copy->host->module);
			is_known = true;
		}
	}
	return is_known;
}

bool inlining_is_implicit(const struct inlining *inlining, const struct entity *function)
{
	const struct name *name = entity_name(function);
	g_autofree char *word = NULL;

	if (function->is_implicit || !name || function->is_static ||
	    source_language(function->file) != LANGUAGE_CXX)
		return function->is_implicit;
	word = g_strconcat(" ", name->text, " ", NULL);
	/* A class without a name here specialises a template, such as std::formatter. */
	return (function->is_member && !function->owner) || strstr(customization_points, word) ||
	       g_hash_table_contains(inlining->sources->called_by_templates, name->text);
}

static void reach_entity(struct inlining *inlining, struct entity *entity, const uint64_t *set)
{
	if (grow(inlining, inlining->sets, entity, set, seeing(inlining, entity->file)))
		g_queue_push_tail(&inlining->pending, entity);
}

/* Reaches the entities that mention @name in all the ways of @flags. */
static void reach_name(struct inlining *inlining, const struct name *name, unsigned int flags,
		       const uint64_t *set)
{
	g_autoptr(GPtrArray) pasters = NULL;

	if (!grow(inlining, inlining->name_sets[flags], name, set, set))
		return;
	pasters = name_pasters(inlining->sources->names, name);
	FOR_EACH_POINTER(struct entity, entity, pasters)
		reach_entity(inlining, entity, set);
	FOR_EACH(const struct mention, mention, name->mentions) {
		struct entity *entity = mention->entity;

		if ((mention->flags & flags) != flags)
			continue;
		reach_entity(inlining, entity, set);
		if (entity->kind == ENTITY_VARIABLE && mention->flags & MENTION_CONSTRUCTS &&
		    source_language(entity->file) == LANGUAGE_CXX &&
		    g_hash_table_contains(inlining->sets, entity))
			g_ptr_array_add(inlining->variables, entity);
	}
}

/* Returns whether any of the functions of @module was not marked yet. */
static bool mark_module(const struct module *module)
{
	bool is_news = false;

	FOR_EACH_POINTER(struct machine_function, function, module->functions) {
		is_news |= !function->is_affected;
		function->is_affected = true;
	}
	return is_news;
}

static void give_up(struct inlining *inlining, struct entity *entity, const uint64_t *set)
{
	bool is_news = false;

	if (!grow(inlining, inlining->sets, inlining->dead_ends, set, set))
		return;
	FOR_EACH_POINTER(const struct module, module, inlining->sources->program->modules)
		is_news |= set_has(set, module) && mark_module(module);
	if (is_news)
		g_ptr_array_add(inlining->dead_ends, entity);
}

static void follow_function(struct inlining *inlining, struct entity *function, const uint64_t *set)
{
	bool is_free = !function->is_member && function->kind != ENTITY_GENERATED;

	if (!function->is_implicit)
		FOR_EACH_POINTER(const struct name, name, function->names)
			if (strcmp(name->text, "operator") != 0)
				reach_name(inlining, name,
					   MENTION_AS_CODE | (is_free ? MENTION_ON_ITS_OWN : 0),
					   set);
	if (function->kind == ENTITY_GENERATED && !function->names->len)
		give_up(inlining, function, set);
	if (function->kind == ENTITY_GENERATED || !inlining_is_implicit(inlining, function))
		return;
	/* Such a call needs an object, and whatever makes one mentions its class. */
	if (function->owner && function->owner->is_class)
		reach_name(inlining, function->owner, 0, set);
	else
		give_up(inlining, function, set);
}

static void follow_entity(struct inlining *inlining, struct entity *entity)
{
	const uint64_t *set = g_hash_table_lookup(inlining->sets, entity);

	/* A file may be included in the middle of a function. */
	reach_name(inlining, name_of_text(inlining->sources->names, basename(entity->file->path)),
		   MENTION_AS_CODE, set);
	if (entity_is_function(entity))
		inlining_mark_copies(inlining, entity, set);
	if (entity_is_function(entity) || entity->kind == ENTITY_PROTOTYPE) {
		follow_function(inlining, entity, set);
	} else if (entity->kind == ENTITY_OPAQUE) {
		give_up(inlining, entity, set);
	} else {
		/* Whoever uses a data member has an object of its class. */
		if (!entity->owner || entity->is_static)
			FOR_EACH_POINTER(const struct name, name, entity->names)
				reach_name(inlining, name, 0, set);
		if (entity->owner && entity->names->len)
			reach_name(inlining, entity->owner, 0, set);
	}
}

void inlining_follow(struct inlining *inlining, struct entity *function)
{
	const uint64_t *set = seeing(inlining, function->file);

	for (size_t i = 0; i < inlining->words; i++)
		inlining->followed[i] |= set[i];
	reach_entity(inlining, function, set);
	while (!g_queue_is_empty(&inlining->pending))
		follow_entity(inlining, g_queue_pop_head(&inlining->pending));
}

bool inlining_mark_unread(struct inlining *inlining, const struct source *source)
{
	bool is_news = false;

	FOR_EACH_POINTER(const struct module, module, source->built->modules)
		is_news |= set_has(inlining->followed, module) && mark_module(module);
	return is_news;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "select/changes.h"

#include "base/file.h"
#include "select/declarations.h"
#include "select/inlining.h"

#define ONE_SIDED_FILE "the patch adds or deletes this file, which the build or a test may read"
#define UNKNOWN_FILE                                                                               \
	"no binary has debug information on this file, but the build or a test may read it"

/* A source file that the patch changes. */
struct changed_file {
	struct source *source;
	GBytes *other_text; /* on the side that was not built */
	GPtrArray *other;   /* its struct entity */
};

struct changes {
	struct impact *impact;
	GArray *files;		  /* struct changed_file */
	GPtrArray *documents;	  /* paths */
	GPtrArray *unfit;	  /* struct source: those of which the two sides cannot be had */
	struct name_index *names; /* of the changed files, on the other side */
	bool has_code;
};

static void clear_file(void *pointer)
{
	struct changed_file *file = pointer;

	g_bytes_unref(file->other_text);
	g_clear_pointer(&file->other, g_ptr_array_unref);
}

static GBytes *apply(const struct patch_file *file, GBytes *text)
{
	GString *result = text ? patch_file_apply(file, text) : NULL;

	return result ? g_string_free_to_bytes(result) : NULL;
}

/*
 * Both texts take their changed lines from the patch, since lines fit whatever their white space.
 * Without context, a side that has no lines fits any file, so the longer side is tried first.
 */
static void add_source(struct changes *changes, const struct patch_file *built,
		       struct source *source)
{
	g_autoptr(GBytes) disk = file_map(source->path, NULL);
	const struct patch_file *side =
		built->lines->len >= built->other_side->lines->len ? built : built->other_side;
	g_autoptr(GBytes) opposite = apply(side, disk);
	g_autoptr(GBytes) same = NULL;

	if (!opposite) {
		side = side->other_side;
		opposite = apply(side, disk);
	}
	same = apply(side->other_side, opposite);
	if (!same || source->text) {
		changes->has_code = true;
		g_ptr_array_add(changes->unfit, source);
		return;
	}
	source->text = g_bytes_ref(side == built ? same : opposite);
	g_array_append_val(changes->files,
			   ((struct changed_file){
				   source, g_bytes_ref(side == built ? opposite : same), NULL }));
}

static void add_other_file(struct changes *changes, const char *path, const char *cause)
{
	if (path_is_documentation(path)) {
		g_ptr_array_add(changes->documents, (char *)path);
		return;
	}
	changes->has_code = true;
	if (!changes->impact->affects_everything)
		impact_everything(changes->impact, "%s: %s", path, cause);
}

static void add_file(struct changes *changes, const struct patch_file *built)
{
	struct sources *sources = changes->impact->sources;
	g_autoptr(GPtrArray) matches = sources_match(sources, built->path);

	/* "diff -u x.c.orig x.c" names one file in two ways. */
	if (!matches->len && built->other_side) {
		g_ptr_array_unref(matches);
		matches = sources_match(sources, built->other_side->path);
	}
	if (!matches->len)
		add_other_file(changes, built->path, UNKNOWN_FILE);
	FOR_EACH_POINTER(struct source, source, matches) {
		if (!built->other_side)
			add_other_file(changes, built->path, ONE_SIDED_FILE);
		else if (source_language(source) == LANGUAGE_OTHER ||
			 (source->built && source->built->is_system))
			add_other_file(changes, built->path,
				       "this is not the project's C, C++ or Rust");
		else
			add_source(changes, built, source);
	}
}

static GHashTable *hashes_of(const GPtrArray *entities)
{
	GHashTable *hashes = g_hash_table_new(g_int64_hash, g_int64_equal);

	FOR_EACH_POINTER(struct entity, entity, entities)
		g_hash_table_add(hashes, &entity->hash);
	return hashes;
}

static uint64_t hash_at(const GPtrArray *entities, size_t index)
{
	return ((const struct entity *)entities->pdata[index])->hash;
}

/* Fills @differing with the entities of each side that the other lacks, or has in another order. */
static void compare_entities(GPtrArray *const sides[2], GPtrArray *const differing[2])
{
	g_autoptr(GPtrArray) left = g_ptr_array_new(), right = g_ptr_array_new();
	GPtrArray *shared[] = { left, right };
	size_t head = 0, tail = 0, most;

	for (int side = 0; side < 2; side++) {
		g_autoptr(GHashTable) others = hashes_of(sides[!side]);

		FOR_EACH_POINTER(struct entity, entity, sides[side])
			g_ptr_array_add(g_hash_table_contains(others, &entity->hash)
						? shared[side]
						: differing[side],
					entity);
	}
	most = MIN(left->len, right->len);
	while (head < most && hash_at(left, head) == hash_at(right, head))
		head++;
	while (head + tail < most &&
	       hash_at(left, left->len - 1 - tail) == hash_at(right, right->len - 1 - tail))
		tail++;
	for (int side = 0; side < 2; side++)
		for (size_t i = head; i + tail < shared[side]->len; i++)
			g_ptr_array_add(differing[side], shared[side]->pdata[i]);
}

static struct name *built_name(const struct changes *changes, const struct entity *entity)
{
	return name_of_text(changes->impact->sources->names, entity_name(entity)->text);
}

static struct name *other_name(const struct changes *changes, const struct entity *entity)
{
	return name_of_text(changes->names, entity_name(entity)->text);
}

static bool is_mentioned(const struct name *name, unsigned int flags)
{
	FOR_EACH(const struct mention, mention, name->mentions)
		if ((mention->flags & flags) == flags)
			return true;
	return false;
}

static void affect_file(const struct changes *changes, const struct entity *entity,
			const char *cause)
{
	impact_file(changes->impact, entity->file, entity->first_line, cause);
}

/* A function of the other side, with a head that the built side does not have. */
static void follow_new_function(const struct changes *changes, struct entity *function,
				bool replaces_namesake)
{
	const struct name *name =
		function->kind == ENTITY_FUNCTION ? built_name(changes, function) : NULL;
	bool is_called = name && is_mentioned(name, MENTION_AS_CODE);

	if (!name || function->is_hook || inlining_is_implicit(changes->impact->inlining, function))
		affect_file(changes, function,
			    "this new function may be called without being named");
	else if (is_called && !replaces_namesake && !function->is_static &&
		 (function->is_member || !name->is_function))
		affect_file(changes, function, "this new function may take the place of another");
	else if (!is_called && !replaces_namesake && !function->is_static &&
		 !is_mentioned(other_name(changes, function), MENTION_AS_CODE))
		affect_file(changes, function,
			    "nothing in the project calls this new function, but a library may");
	else
		impact_name(changes->impact, function);
}

static void follow_macro(const struct changes *changes, struct entity *macro)
{
	const char *name = entity_name(macro)->text;

	if (macro->is_hook)
		affect_file(changes, macro,
			    "this macro may let a function be called without being named");
	else if (macro->precedes_include || *name == '_' || !strcmp(name, "NDEBUG") ||
		 !(is_mentioned(built_name(changes, macro), 0) ||
		   is_mentioned(other_name(changes, macro), 0)))
		affect_file(changes, macro,
			    "this macro changes, and may configure a system header");
	else
		impact_name(changes->impact, macro);
}

static void follow_declaration(const struct changes *changes, struct entity *entity)
{
	if (entity->kind == ENTITY_MACRO)
		follow_macro(changes, entity);
	else if (entity->kind == ENTITY_PROTOTYPE && !entity->is_hook &&
		 (built_name(changes, entity)->is_function ||
		  other_name(changes, entity)->is_function))
		impact_name(changes->impact, entity);
	else
		affect_file(changes, entity, "this change is outside any function");
}

/* Whether @source is known to be in a binary. If not, it is treated like any unknown file. */
static bool check_built(struct changes *changes, const struct source *source)
{
	if (source->built ||
	    name_of_text(changes->impact->sources->names, basename(source->path))->mentions->len)
		return true;
	add_other_file(changes, source->path, UNKNOWN_FILE);
	return false;
}

static void hash_layout(const GPtrArray *entities)
{
	FOR_EACH_POINTER(struct entity, entity, entities) {
		if (entity->kind != ENTITY_MACRO && entity->dependences & DEPENDS_ON_LINES)
			entity->hash += entity->line_hash;
		if (entity->dependences & DEPENDS_ON_SPACING)
			entity->hash += entity->spacing_hash;
	}
}

static void follow_counter(const struct changes *changes, const GPtrArray *differing)
{
	FOR_EACH_POINTER(const struct entity, entity, differing)
		if (entity->dependences & DEPENDS_ON_COUNTER)
			affect_file(changes, entity,
				    "this change may renumber the later uses of __COUNTER__");
}

static void follow_file(struct changes *changes, const struct changed_file *file)
{
	g_autoptr(GPtrArray) built = g_ptr_array_new(), other = g_ptr_array_new();
	g_autoptr(GHashTable) built_heads = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GHashTable) other_heads = g_hash_table_new(g_int64_hash, g_int64_equal);
	g_autoptr(GHashTable) replaced = g_hash_table_new(NULL, NULL);
	struct source *source = file->source;

	hash_layout(source->entities);
	hash_layout(file->other);
	compare_entities((GPtrArray *[]){ source->entities, file->other },
			 (GPtrArray *[]){ built, other });
	if (!(built->len || other->len) || !check_built(changes, source))
		return;
	changes->has_code = true;
	follow_counter(changes, built);
	follow_counter(changes, other);
	FOR_EACH_POINTER(struct entity, entity, other)
		g_hash_table_add(other_heads, &entity->head_hash);
	FOR_EACH_POINTER(struct entity, entity, built) {
		if (!entity_is_function(entity)) {
			follow_declaration(changes, entity);
			continue;
		}
		g_hash_table_add(built_heads, &entity->head_hash);
		impact_function(changes->impact, entity);
		if (g_hash_table_contains(other_heads, &entity->head_hash))
			continue;
		g_hash_table_add(replaced, entity_name(entity));
		impact_name(changes->impact, entity);
	}
	FOR_EACH_POINTER(struct entity, entity, other) {
		if (!entity_is_function(entity))
			follow_declaration(changes, entity);
		else if (!g_hash_table_contains(built_heads, &entity->head_hash))
			follow_new_function(changes, entity,
					    entity_name(entity) &&
						    g_hash_table_contains(
							    replaced, built_name(changes, entity)));
	}
}

/* Makes hooks of the macros that use @name and the functions with it in their heads. */
static void mark_hooks_of(const struct name *name, GQueue *words)
{
	FOR_EACH(const struct mention, mention, name->mentions) {
		struct entity *entity = mention->entity;

		if (entity->kind == ENTITY_MACRO && !entity->is_hook)
			g_queue_push_tail(words, entity_name(entity)->text);
		entity->is_hook |= entity->kind == ENTITY_MACRO ||
				   entity->kind == ENTITY_PROTOTYPE ||
				   mention->flags & MENTION_IN_HEAD;
	}
}

/* Projects hide attributes such as "constructor" in macros, which either side may define. */
static void mark_hooks(const struct changes *changes)
{
	GQueue words = G_QUEUE_INIT;

	for (const char *const *word = hook_words; *word; word++)
		g_queue_push_tail(&words, (char *)*word);
	for (const char *word; (word = g_queue_pop_head(&words));) {
		mark_hooks_of(name_of_text(changes->impact->sources->names, word), &words);
		mark_hooks_of(name_of_text(changes->names, word), &words);
	}
}

/* Marks what mentions @word on either side, itself or through any number of macros. */
static void mark_dependence(const struct changes *changes, const char *word,
			    enum dependence dependence)
{
	struct name_index *sides[] = { changes->impact->sources->names, changes->names };
	GQueue words = G_QUEUE_INIT;

	for (; word; word = g_queue_pop_head(&words)) {
		for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
			const struct name *name = name_of_text(sides[side], word);

			FOR_EACH(const struct mention, mention, name->mentions) {
				struct entity *entity = mention->entity;

				if (entity->kind == ENTITY_MACRO &&
				    !(entity->dependences & dependence))
					g_queue_push_tail(&words, entity_name(entity)->text);
				entity->dependences |= dependence;
			}
		}
	}
}

static void follow_all(struct changes *changes)
{
	struct impact *impact = changes->impact;
	struct sources *sources = impact->sources;

	sources_read(sources);
	if (sources->is_too_large) {
		changes->has_code = true;
		impact_everything(
			impact,
			"the project's folders hold over 2 million files or 1 GiB of source");
		return;
	}
	FOR_EACH_POINTER(const char, path, changes->documents) {
		if (impact->affects_everything ||
		    !name_of_text(sources->names, basename(path))->mentions->len)
			continue;
		changes->has_code = true;
		impact_everything(impact, "%s: the sources name this document, and may read it",
				  path);
	}
	FOR_EACH_POINTER(const struct source, source, changes->unfit)
		if (check_built(changes, source))
			impact_file(impact, source, 0,
				    g_file_test(source->path, G_FILE_TEST_EXISTS)
					    ? "neither side of the patch fits this file"
					    : "this source is not found (see --path-map)");
	FOR_EACH(struct changed_file, file, changes->files) {
		g_autoptr(GPtrArray) includes = g_ptr_array_new_with_free_func(g_free);

		file->other =
			entities_read(file->source, file->other_text, source_language(file->source),
				      changes->names, includes);
	}
	mark_hooks(changes);
	mark_dependence(changes, "__LINE__", DEPENDS_ON_LINES);
	mark_dependence(changes, "#", DEPENDS_ON_SPACING);
	mark_dependence(changes, "__COUNTER__", DEPENDS_ON_COUNTER);
	FOR_EACH(const struct changed_file, file, changes->files)
		follow_file(changes, file);
	impact_finish(impact);
}

bool changes_follow(const struct patch *patch, enum patch_side built, struct impact *impact)
{
	g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(struct changed_file));
	g_autoptr(GPtrArray) documents = g_ptr_array_new(), unfit = g_ptr_array_new();
	struct changes changes = { impact, files, documents, unfit, name_index_new(), false };

	g_array_set_clear_func(files, clear_file);
	FOR_EACH_POINTER(const char, path, patch->hunkless)
		add_other_file(&changes, path, "the patch changes this file without showing how");
	FOR_EACH_POINTER(const struct patch_file, file, patch->files[!built])
		if (!file->other_side)
			add_other_file(&changes, file->path, ONE_SIDED_FILE);
	FOR_EACH_POINTER(const struct patch_file, file, patch->files[built])
		add_file(&changes, file);
	if (!impact->affects_everything && (files->len || documents->len || unfit->len))
		follow_all(&changes);
	name_index_free(changes.names);
	return changes.has_code;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "select/impact.h"

#include "select/inlining.h"

struct impact *impact_new(struct sources *sources, const struct warning_sink *warnings)
{
	struct impact *impact = g_new(struct impact, 1);

	*impact = (struct impact){ .sources = sources,
				   .warnings = warnings,
				   .functions = g_ptr_array_new(),
				   .seen = g_hash_table_new(NULL, NULL),
				   .queued = g_hash_table_new(NULL, NULL),
				   .explained = g_hash_table_new(NULL, NULL),
				   .inlining = inlining_new(sources) };
	return impact;
}

void impact_free(struct impact *impact)
{
	inlining_free(impact->inlining);
	g_hash_table_unref(impact->explained);
	g_hash_table_unref(impact->queued);
	g_hash_table_unref(impact->seen);
	g_queue_clear(&impact->pending);
	g_ptr_array_unref(impact->functions);
	g_free(impact);
}

void impact_everything(struct impact *impact, const char *format, ...)
{
	g_autofree char *reason = NULL;
	va_list arguments;

	va_start(arguments, format);
	reason = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	warning_emit(impact->warnings, "%s, so every label is selected", reason);
	impact->affects_everything = true;
}

void impact_file(struct impact *impact, const struct source *source, uint32_t line,
		 const char *cause)
{
	g_autofree char *place =
		line ? g_strdup_printf("%s:%u", source->path, line) : g_strdup(source->path);
	g_autoptr(GPtrArray) modules = NULL;

	if (impact->affects_everything || !g_hash_table_add(impact->explained, (void *)source))
		return;
	if (!source_is_compiled(source)) {
		impact_everything(impact, "%s: %s, and any code may use this file", place, cause);
		return;
	}
	modules = inlining_modules_of(impact->inlining, source);
	FOR_EACH_POINTER(const struct module, module, modules)
		module->binary->is_affected = true;
	impact->affects_imported = true;
	warning_emit(impact->warnings,
		     "%s: %s, so every label that ran a binary with this file is selected", place,
		     cause);
}

void impact_name(struct impact *impact, struct entity *entity)
{
	if (g_hash_table_add(impact->queued, entity))
		g_queue_push_tail(&impact->pending, entity);
}

/*
 * The braces after a macro may hold data. And even without optimisation, the compiler may take a
 * free function for a built-in one, or the linker may put another in its place.
 */
static bool may_act_without_code(const struct impact *impact, const struct entity *function)
{
	g_autoptr(GPtrArray) modules = NULL;

	if (function->kind == ENTITY_GENERATED)
		return true;
	if (function->is_member || function->is_implicit)
		return false;
	modules = inlining_modules_of(impact->inlining, function->file);
	FOR_EACH_POINTER(const struct module, module, modules)
		if (!module->is_optimized)
			return true;
	return false;
}

void impact_function(struct impact *impact, struct entity *function)
{
	const struct name *file_name =
		name_of_text(impact->sources->names, basename(function->file->path));
	bool has_copies;

	if (!g_hash_table_add(impact->seen, function))
		return;
	g_ptr_array_add(impact->functions, function);
	has_copies = inlining_mark_copies(impact->inlining, function, NULL);
	inlining_follow(impact->inlining, function);
	if (function->is_constexpr || (!has_copies && may_act_without_code(impact, function)))
		impact_name(impact, function);
	if (!g_hash_table_add(impact->seen, (void *)file_name))
		return;
	FOR_EACH(const struct mention, mention, file_name->mentions)
		if (mention->flags & MENTION_AS_CODE)
			impact_file(impact, function->file, function->first_line,
				    "this file is included in the middle of other code");
}

/* @entity uses @name, which has changed its meaning. */
static void change_user(struct impact *impact, struct entity *entity, const struct name *name,
			unsigned int flags)
{
	g_autofree char *cause = NULL;

	if (entity_is_function(entity))
		impact_function(impact, entity);
	if (entity->kind == ENTITY_MACRO || entity->kind == ENTITY_PROTOTYPE ||
	    (entity->kind == ENTITY_FUNCTION && flags & MENTION_IN_HEAD &&
	     entity_name(entity) != name)) {
		impact_name(impact, entity);
	} else if (!entity_is_function(entity)) {
		cause = g_strdup_printf("'%s' changes and is used here, outside any function",
					name->text);
		impact_file(impact, entity->file, entity->first_line, cause);
	}
}

/* Whether what is local to the compiled file @from cannot be seen in @to. */
static bool are_apart(const struct impact *impact, const struct source *from,
		      const struct source *to)
{
	struct name_index *names = impact->sources->names;

	return from != to && source_is_compiled(from) && source_is_compiled(to) &&
	       !name_of_text(names, basename(from->path))->mentions->len &&
	       !name_of_text(names, basename(to->path))->mentions->len;
}

static void change_users(struct impact *impact, const struct entity *changed)
{
	bool is_macro = changed->kind == ENTITY_MACRO, is_local = is_macro || changed->is_static;
	unsigned int wanted =
		is_macro ? 0 : MENTION_AS_CODE | (changed->is_member ? 0 : MENTION_ON_ITS_OWN);
	/* @changed may come from the other side of the patch, which has an index of its own. */
	const struct name *name = name_of_text(impact->sources->names, entity_name(changed)->text);
	g_autoptr(GPtrArray) pasters = name_pasters(impact->sources->names, name);

	impact->has_changed_names = true;
	FOR_EACH_POINTER(struct entity, entity, pasters)
		change_user(impact, entity, name, 0);
	FOR_EACH(const struct mention, mention, name->mentions)
		if ((mention->flags & wanted) == wanted &&
		    !(is_local && are_apart(impact, changed->file, mention->entity->file)))
			change_user(impact, mention->entity, name, mention->flags);
}

static void follow_name(struct impact *impact, const struct entity *entity)
{
	if (entity->kind == ENTITY_GENERATED ||
	    (entity->kind != ENTITY_MACRO && inlining_is_implicit(impact->inlining, entity)))
		impact_file(
			impact, entity->file, entity->first_line,
			"this function changes, and code may use it without running it or naming it");
	else
		change_users(impact, entity);
}

static void mark_unread(struct impact *impact, const struct source *source)
{
	if (impact->has_changed_names && source->built->copies->len)
		impact_file(impact, source, 0,
			    "this source is not found (see --path-map) and may use what changes");
	else if (inlining_mark_unread(impact->inlining, source))
		warning_emit(
			impact->warnings,
			"%s: this source is not found (see --path-map) and may call what changes, "
			"so every label that ran code compiled with it is selected",
			source->path);
}

void impact_finish(struct impact *impact)
{
	while (!impact->affects_everything && !g_queue_is_empty(&impact->pending))
		follow_name(impact, g_queue_pop_head(&impact->pending));
	FOR_EACH_POINTER(const struct entity, variable, impact->inlining->variables)
		impact_file(impact, variable->file, variable->first_line,
			    "changed code may have been optimised into this variable's value");
	FOR_EACH_POINTER(const struct source, source, impact->sources->all)
		if (!impact->affects_everything && source->built && !source->built->is_system &&
		    !source->entities)
			mark_unread(impact, source);
	if (impact->affects_everything)
		return;
	FOR_EACH_POINTER(const struct entity, entity, impact->inlining->dead_ends)
		warning_emit(
			impact->warnings,
			"%s:%u: changed code may have been inlined here, and who uses this cannot "
			"be told, so every label that ran code optimised with it is selected",
			entity->file->path, entity->first_line);
}

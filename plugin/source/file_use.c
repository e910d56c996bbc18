// SPDX-License-Identifier: GPL-2.0-only
#include "source/file_use.h"

struct lister {
	GPtrArray *uses;
	GHashTable *by_file;
	const struct subprogram *subprogram;
	struct file_use *last; /* that this subprogram had */
};

static void free_use(void *pointer)
{
	struct file_use *use = pointer;

	g_array_unref(use->rows);
	g_array_unref(use->instances);
	g_free(use);
}

static void add_to_digest(struct file_use *use, uint32_t high, uint32_t low)
{
	use->digest = digest_mix(use->digest, (uint64_t)high << 32 | low);
}

static struct file_use *use_of(struct lister *lister, struct source_file *file)
{
	struct file_use *use = lister->last;

	if (use && use->file == file)
		return use;
	use = g_hash_table_lookup(lister->by_file, file);
	if (!use) {
		use = g_new(struct file_use, 1);
		*use = (struct file_use){
			.file = file,
			.includer = LANGUAGE_C,
			.rows = g_array_new(FALSE, FALSE, sizeof(struct file_row)),
			.instances = g_array_new(FALSE, FALSE, sizeof(struct file_instance)),
		};
		g_hash_table_insert(lister->by_file, file, use);
		g_ptr_array_add(lister->uses, use);
	}
	if (!lister->subprogram->is_c)
		use->includer = LANGUAGE_CXX;
	add_to_digest(use, use->includer, file->checksums->len);
	return lister->last = use;
}

static void add_row(struct lister *lister, const struct position *position, uint32_t instance,
		    struct file_row row)
{
	struct file_use *use;

	if (!position_in_scope(position))
		return;
	use = use_of(lister, position->file);
	row.line = position->line;
	row.column = position->column;
	g_array_append_val(use->rows, row);
	add_to_digest(use, row.line, row.column);
	add_to_digest(use, instance,
		      row.has_instructions << 2 | row.may_be_mark << 1 | row.is_statement);
}

static void add_instance(struct lister *lister, uint32_t index)
{
	const struct subprogram *subprogram = lister->subprogram;
	const struct instance *instance = subprogram_instance(subprogram, index);
	const struct declaration *declaration = &instance->declaration;
	struct file_use *use;

	add_row(lister, &instance->call, instance->parent, (struct file_row){ 0 });
	if (!position_in_scope(&declaration->position) || declaration->is_implicit ||
	    subprogram->lacks_instances)
		return;
	use = use_of(lister, declaration->position.file);
	g_array_append_val(use->instances, ((struct file_instance){ subprogram, index }));
	add_to_digest(use, declaration->position.line, declaration->position.column);
	add_to_digest(use, g_str_hash(declaration->plain_name),
		      index << 3 | subprogram->has_twin << 2 | instance->is_call << 1 |
			      subprogram->is_optimized);
}

static void add_subprogram(struct lister *lister, const struct subprogram *subprogram)
{
	const struct code_row *rows = (const void *)subprogram->rows->data;

	lister->subprogram = subprogram;
	lister->last = NULL;
	for (size_t i = 0; i < subprogram->rows->len; i++) {
		struct file_row row = {
			.has_instructions = i + 1 == subprogram->rows->len ||
					    rows[i + 1].address > rows[i].address,
			.may_be_mark = subprogram->has_statement_marks,
			.is_statement = rows[i].is_statement,
		};

		add_row(lister, &rows[i].position, rows[i].instance, row);
	}
	for (uint32_t i = 0; i < subprogram->instances->len; i++)
		add_instance(lister, i);
}

GPtrArray *file_uses_list(const GArray *subprograms)
{
	g_autoptr(GHashTable) by_file = g_hash_table_new(NULL, NULL);
	struct lister lister = { g_ptr_array_new_with_free_func(free_use), .by_file = by_file };

	FOR_EACH(const struct subprogram, subprogram, subprograms)
		if (subprogram->rows)
			add_subprogram(&lister, subprogram);
	return lister.uses;
}

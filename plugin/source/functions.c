// SPDX-License-Identifier: GPL-2.0-only
#include "source/functions.h"

#include "base/file.h"
#include "source/threads.h"

struct linked_functions {
	struct source_texts *texts;
	unsigned int jobs;
	GHashTable *files; /* struct linked_file, by struct source_file: the last use of each */

	size_t *first_instance; /* for each subprogram */
	struct linked_function **by_instance;
};

/* A file to read, or one of its batches to parse. */
struct task {
	struct linked_file *file;
	const struct file_use *use;
	size_t batch;
};

struct task_list {
	struct header_cache *headers;
	GArray *tasks;
};

struct linked_functions *linked_functions_new(struct source_texts *texts, unsigned int jobs)
{
	struct linked_functions *functions = g_new(struct linked_functions, 1);

	*functions = (struct linked_functions){
		texts, jobs,
		.files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)linked_file_free)
	};
	return functions;
}

void linked_functions_free(struct linked_functions *functions)
{
	g_hash_table_unref(functions->files);
	g_free(functions->first_instance);
	g_free(functions->by_instance);
	g_free(functions);
}

/* Most files have one batch. They are finished at once, so that their tokens do not pile up. */
static void read_files(struct shared_work *work, void *context)
{
	AUTO(flow_parser) parser = flow_parser_new();
	const struct task_list *list = context;

	for (size_t index; shared_work_claim(work, &index);) {
		const struct task *task = &g_array_index(list->tasks, struct task, index);

		linked_file_read(task->file, task->use);
		if (task->file->batches->len == 1)
			linked_file_parse(task->file, 0, parser, list->headers);
		if (task->file->batches->len <= 1)
			linked_file_finish(task->file, task->use);
	}
}

static void parse_batches(struct shared_work *work, void *context)
{
	AUTO(flow_parser) parser = flow_parser_new();
	const struct task_list *list = context;

	for (size_t index; shared_work_claim(work, &index);) {
		const struct task *task = &g_array_index(list->tasks, struct task, index);

		linked_file_parse(task->file, task->batch, parser, list->headers);
	}
}

static void run_tasks(const struct linked_functions *functions, GArray *files)
{
	g_autoptr(GArray) batches = g_array_new(FALSE, FALSE, sizeof(struct task));
	struct header_cache *headers = functions->texts->headers;

	share_work(files->len, functions->jobs, read_files, &(struct task_list){ headers, files });
	FOR_EACH(const struct task, task, files)
		for (size_t i = 0; i < task->file->batches->len; i++)
			g_array_append_val(batches, ((struct task){ task->file, task->use, i }));
	share_work(batches->len, functions->jobs, parse_batches,
		   &(struct task_list){ headers, batches });
	FOR_EACH(const struct task, task, batches)
		if (!task->batch)
			linked_file_finish(task->file, task->use);
}

static void read_new_uses(struct linked_functions *functions, const GPtrArray *uses)
{
	g_autoptr(GArray) tasks = g_array_new(FALSE, FALSE, sizeof(struct task));

	FOR_EACH_POINTER(const struct file_use, use, uses) {
		struct linked_file *file = g_hash_table_lookup(functions->files, use->file);

		if (file && file->digest == use->digest &&
		    file->by_instance->len == use->instances->len)
			continue;
		file = linked_file_new(source_texts_get(functions->texts, use->file));
		file->digest = use->digest;
		g_hash_table_insert(functions->files, use->file, file);
		g_array_append_val(tasks, ((struct task){ file, use, 0 }));
	}
	run_tasks(functions, tasks);
}

static void number_instances(struct linked_functions *functions, const GArray *subprograms)
{
	size_t count = 0;

	functions->first_instance = g_renew(size_t, functions->first_instance, subprograms->len);
	for (size_t i = 0; i < subprograms->len; i++) {
		const GArray *instances =
			g_array_index(subprograms, struct subprogram, i).instances;

		functions->first_instance[i] = count;
		count += instances ? instances->len : 0;
	}
	g_free(functions->by_instance);
	functions->by_instance = g_new0(struct linked_function *, count);
}

static void assign_instances(struct linked_functions *functions, const struct file_use *use,
			     const struct subprogram *subprograms)
{
	const struct linked_file *file = g_hash_table_lookup(functions->files, use->file);

	for (size_t i = 0; i < use->instances->len; i++) {
		const struct file_instance *instance =
			&g_array_index(use->instances, struct file_instance, i);

		linked_functions_of(functions,
				    instance->subprogram - subprograms)[instance->index] =
			file->by_instance->pdata[i];
	}
	FOR_EACH_POINTER(struct linked_function, function, file->linked)
		function->summed_copy = NO_INDEX;
}

void linked_functions_read(struct linked_functions *functions, const GArray *subprograms,
			   int64_t built)
{
	g_autoptr(GPtrArray) uses = file_uses_list(subprograms);

	read_new_uses(functions, uses);
	number_instances(functions, subprograms);
	FOR_EACH_POINTER(const struct file_use, use, uses) {
		assign_instances(functions, use, (const void *)subprograms->data);
		use->file->has_code = true;
		use->file->is_newer |= file_modified_at(use->file->path) > built;
	}
}

struct linked_function **linked_functions_of(const struct linked_functions *functions, size_t index)
{
	return functions->by_instance + functions->first_instance[index];
}

struct linked_function *linked_function_at(const struct linked_functions *functions,
					   const struct position *position,
					   const struct token_run **run)
{
	const struct linked_file *file =
		position_in_scope(position) ? g_hash_table_lookup(functions->files, position->file)
					    : NULL;

	return file ? linked_file_function_at(file, position->line, position->column, run) : NULL;
}

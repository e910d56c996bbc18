// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/traced_system.h"

#include "base/util.h"
#include "decode/scan/bare_code.h"
#include "pt/deferral.h"

#include <string.h>

static struct pt_errata errata_of(const struct trace_config *config)
{
	struct pt_cpu cpu = {
		.vendor = pcv_intel,
		.family = config->cpu_family,
		.model = config->cpu_model,
		.stepping = config->cpu_stepping,
	};
	struct pt_errata errata = { 0 };

	/* A CPU that is newer than libipt gets none: the scanner tolerates theirs on every CPU. */
	pt_cpu_errata(&errata, &cpu);
	return errata;
}

static void free_file(void *pointer)
{
	g_free(((struct traced_file *)pointer)->problem);
	g_free(pointer);
}

struct traced_system *traced_system_new(const struct trace_config *config,
					const struct timeline *timeline, struct image_store *store,
					const struct decode_options *options, GError **error)
{
	struct labeller *labeller = labeller_new(options, error);
	struct traced_system *system;

	if (!labeller)
		return NULL;
	system = g_new(struct traced_system, 1);
	*system = (struct traced_system){
		.config = config,
		.timeline = timeline,
		.errata = errata_of(config),
		.never_defers = cpu_never_defers(config->cpu_family, config->cpu_model),
		.labeller = labeller,
		.code = code_space_new(),
		.store = store,
		.opened_paths = g_hash_table_new(g_str_hash, g_str_equal),
		.files = g_hash_table_new_full(NULL, NULL, NULL, free_file),
	};
	g_mutex_init(&system->lock);
	return system;
}

static struct traced_file *add_file(struct traced_system *system, const struct mapped_file *file,
				    const struct image *image)
{
	struct traced_file *entry = g_new0(struct traced_file, 1);

	entry->file = file;
	entry->image = image;
	g_hash_table_insert(system->files, (void *)file, entry);
	return entry;
}

struct traced_system *traced_system_new_bare(const struct raw_target *raw,
					     const struct decode_options *options, GError **error)
{
	g_autoptr(GArray) mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
	struct trace_config config = {
		.cpu_family = raw->cpu_family,
		.cpu_model = raw->cpu_model,
		.cpu_stepping = raw->cpu_stepping,
	};
	struct traced_system *system = traced_system_new(&config, NULL, NULL, options, error);

	if (!system)
		return NULL;
	system->bare_config = config;
	system->config = &system->bare_config;
	system->bare_files = g_array_new(FALSE, TRUE, sizeof(struct mapped_file));
	system->raw = raw;
	system->bare_images = bare_code_join(raw);
	g_array_set_size(system->bare_files, system->bare_images->len);

	for (size_t i = 0; i < system->bare_images->len; i++) {
		struct mapped_file *file =
			&g_array_index(system->bare_files, struct mapped_file, i);
		const struct image *image = system->bare_images->pdata[i];

		*file = (struct mapped_file){ .path = image->path, .executable = true };
		add_file(system, file, image);
		for (size_t k = 0; k < image->segment_count; k++) {
			const struct code_segment *segment = &image->segments[k];
			struct mapping mapping = {
				.start = segment->address,
				.end = segment->address + segment->size,
				.file_offset = segment->file_offset,
				.file = file,
			};

			g_array_append_val(mappings, mapping);
		}
	}
	system->bare_timeline = timeline_new_fixed((struct mapping *)mappings->data, mappings->len);
	system->timeline = system->bare_timeline;
	return system;
}

void traced_system_free(struct traced_system *system)
{
	g_clear_pointer(&system->bare_timeline, timeline_free);
	g_clear_pointer(&system->bare_files, g_array_unref);
	g_clear_pointer(&system->bare_images, g_ptr_array_unref);
	g_hash_table_unref(system->files);
	g_hash_table_unref(system->opened_paths);
	g_mutex_clear(&system->lock);
	code_space_free(system->code);
	labeller_free(system->labeller);
	g_free(system);
}

/*
 * perf reads build ids when it ends, so both they and the disk describe only the last file that a
 * path led to. A live pipe is the other way round: there, the first has been opened already.
 */
static bool is_at_its_path(const struct traced_system *system, const struct mapped_file *file)
{
	return !file->replaced &&
	       !(file->replaces && g_hash_table_contains(system->opened_paths, file->path));
}

const struct traced_file *traced_system_file(struct traced_system *system,
					     const struct mapped_file *file, bool enter)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&system->lock);
	struct traced_file *entry = g_hash_table_lookup(system->files, file);
	g_autoptr(GError) error = NULL;

	if (!entry && !is_at_its_path(system, file)) {
		entry = add_file(system, file, NULL);
		entry->problem = g_strdup(
			"several files were mapped under this path, and only one of them can be counted; record with --buildid-mmap");
	} else if (!entry) {
		struct image_id id = { .value = file->build_id };

		entry = add_file(system, file,
				 image_store_find(system->store, file->path, &id, &error));
		g_hash_table_add(system->opened_paths, (void *)file->path);
	}
	if (enter && !entry->entered) {
		entry->entered = true;
		if (entry->image)
			entry->region = code_space_add(
				system->code, entry->image,
				traced_system_watched(system, file, entry->image), &error);
	}
	if (error)
		entry->problem = g_strdup(error->message);
	return entry;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static void watch(GArray *ranges, const struct address_filter *filter, const struct image *image)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct code_segment *segment = &image->segments[i];
		uint64_t from = MAX(filter->offset, segment->file_offset);
		uint64_t to = MIN(saturating_add(filter->offset, filter->size),
				  segment->file_offset + segment->size);
		uint64_t shift = segment->address - segment->file_offset;
		struct address_range range = { from + shift, to + shift };

		if (from < to)
			g_array_append_val(ranges, range);
	}
}

GArray *traced_system_watched(const struct traced_system *system, const struct mapped_file *file,
			      const struct image *image)
{
	const GArray *filters = system->config->filters;
	GArray *ranges = NULL;

	for (size_t i = 0; filters && i < filters->len; i++) {
		const struct address_filter *filter =
			&g_array_index(filters, struct address_filter, i);

		if (filter->kind != FILTER_RANGE)
			continue;
		if (!ranges)
			ranges = g_array_new(FALSE, FALSE, sizeof(struct address_range));
		if (!g_strcmp0(filter->path, file->path))
			watch(ranges, filter, image);
	}
	if (ranges)
		g_array_sort(ranges, compare_ranges);
	return ranges;
}

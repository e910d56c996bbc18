// SPDX-License-Identifier: GPL-2.0-only
#include "workload.h"

#include "perfdata/reader.h"
#include "slice/slicer.h"

static void clear_map(void *map)
{
	g_free(((struct workload_map *)map)->path);
}

static void add_map(struct workload *workload, const struct map_record *record)
{
	struct workload_map map = { NULL, record->start, record->end - record->start,
				    record->file_offset };
	int section = pt_iscache_add_file(workload->sections, record->path, map.file_offset,
					  map.size, map.start);

	if (section < 0)
		return;
	pt_image_add_cached(workload->image, workload->sections, section, NULL);
	map.path = g_strdup(record->path);
	g_array_append_val(workload->maps, map);
}

static bool read_maps(struct workload *workload, const char *path, GError **error)
{
	AUTO(reader) reader = reader_open(path, NULL, error);
	struct item item;
	int status = -1;

	while (reader && (status = reader_next(reader, &item, error)) > 0) {
		if (item.kind == ITEM_SIDEBAND && item.sideband.kind == SIDEBAND_MAP)
			add_map(workload, item.sideband.map);
		if (item.kind == ITEM_SIDEBAND)
			sideband_clear(&item.sideband);
		else if (item.kind == ITEM_CHUNK)
			g_bytes_unref(item.chunk.bytes.owner);
	}
	return !status;
}

struct workload *workload_open(const char *path, GError **error)
{
	AUTO(workload) workload = g_new0(struct workload, 1);
	const struct trace_config *trace;

	workload->maps = g_array_new(FALSE, FALSE, sizeof(struct workload_map));
	g_array_set_clear_func(workload->maps, clear_map);
	workload->image = pt_image_alloc(NULL);
	workload->sections = pt_iscache_alloc(NULL);
	/* Keeps sections mapped, and with them libipt's block cache, from decoder to decoder. */
	pt_iscache_set_limit(workload->sections, UINT64_MAX);
	if (!read_maps(workload, path, error))
		return NULL;
	workload->slicer = slicer_open(path, NULL, NULL, error);
	if (!workload->slicer || slicer_read(workload->slicer, error) < 0)
		return NULL;
	slicer_advance(workload->slicer);

	trace = slicer_config(workload->slicer);
	pt_config_init(&workload->config);
	workload->config.cpu = (struct pt_cpu){ pcv_intel, trace->cpu_family, trace->cpu_model,
						trace->cpu_stepping };
	pt_cpu_errata(&workload->config.errata, &workload->config.cpu);
	return g_steal_pointer(&workload);
}

void workload_close(struct workload *workload)
{
	g_clear_pointer(&workload->slicer, slicer_close);
	g_array_unref(workload->maps);
	pt_image_free(workload->image);
	pt_iscache_free(workload->sections);
	g_free(workload);
}

void workload_run_libipt(const struct workload *workload, const uint8_t *trace, size_t size,
			 struct libipt_totals *totals)
{
	struct pt_config config = workload->config;
	struct pt_block_decoder *decoder;
	int status;

	config.begin = (uint8_t *)trace;
	config.end = config.begin + size;
	decoder = pt_blk_alloc_decoder(&config);
	pt_blk_set_image(decoder, workload->image);
	while ((status = pt_blk_sync_forward(decoder)) != -pte_eos) {
		while (status >= 0) {
			struct pt_event event;
			struct pt_block block;

			if (status & pts_event_pending) {
				status = pt_blk_event(decoder, &event, sizeof(event));
			} else {
				block.ninsn = 0;
				status = pt_blk_next(decoder, &block, sizeof(block));
				totals->instructions += block.ninsn;
			}
		}
		if (status == -pte_eos)
			break;
		totals->errors++;
	}
	pt_blk_free_decoder(decoder);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/edges/edges.h"

#include "decode/engine/edge_table.h"
#include "decode/engine/engine.h"
#include "decode/scan/scan.h"

struct edge_decoder {
	struct decode_options options;
	struct traced_system *system;
	struct scanner scanner;
	struct engine *engine;
	struct engine_results results;
	struct edge_table table;
	GArray *list; /* struct edge_count */
};

struct edge_decoder *edge_decoder_new(const struct raw_target *target,
				      const struct address_range *ranges, size_t range_count,
				      GError **error)
{
	g_autofree struct edge_decoder *decoder = g_new0(struct edge_decoder, 1);

	decoder->system = traced_system_new_bare(target, &decoder->options, error);
	if (!decoder->system)
		return NULL;
	scanner_init(&decoder->scanner, decoder->system, VECTORS_AVX512);
	edge_table_init(&decoder->table, decoder->system->code, ranges, range_count);
	decoder->results.edges = &decoder->table;
	decoder->engine =
		fast_engine_new(decoder->system->code, &decoder->results, true, VECTORS_AVX512);
	decoder->list = g_array_new(FALSE, FALSE, sizeof(struct edge_count));
	return g_steal_pointer(&decoder);
}

void edge_decoder_free(struct edge_decoder *decoder)
{
	g_array_unref(decoder->list);
	decoder->engine->free(decoder->engine);
	edge_table_clear(&decoder->table);
	scanner_clear(&decoder->scanner);
	traced_system_free(decoder->system);
	g_free(decoder);
}

void edge_decoder_run(struct edge_decoder *decoder, const uint8_t *trace, size_t size,
		      struct loss *loss)
{
	const struct slice slice = { .data = trace, .size = size, .cpu = -1 };
	struct engine *engine = decoder->engine;
	size_t start = psb_find(trace, size, 0), lost = psb_lost_before(trace, start);

	loss_add(loss, LOSS_NO_PSB, lost > 0, lost);
	while (start < size) {
		if (size - start > PSB_PERIOD_MAX) {
			const size_t end = psb_find(trace, size, start + PSB_SIZE);

			if (end - start > PSB_PERIOD_MAX) {
				loss_add(loss, LOSS_NO_PSB, 1, end - start);
				start = end;
				continue;
			}
		}
		start = scan_period(&decoder->scanner, &slice, start, engine->vacant_log(engine));
		engine->submit(engine);
	}
	engine->finish(engine);
	loss_add_all(loss, &decoder->scanner.loss);
	loss_add_all(loss, &decoder->results.loss);
	decoder->scanner.loss = decoder->results.loss = (struct loss){ 0 };
}

const struct edge_count *edge_decoder_edges(struct edge_decoder *decoder, size_t *count)
{
	const struct edge_table *table = &decoder->table;
	struct edge_count *list;

	list = (struct edge_count *)g_array_set_size(decoder->list, table->listed_count)->data;
	*count = 0;
	for (uint32_t i = 0; i < table->listed_count; i++) {
		const struct edge *edge = &table->edges[table->listed[i]];
		uint64_t times = table->counts[table->listed[i]] & ~EDGE_LISTED;

		if (times)
			list[(*count)++] = (struct edge_count){ edge->from, edge->to, times };
	}
	return list;
}

void edge_decoder_fill_map(struct edge_decoder *decoder, uint8_t *map, size_t size)
{
	const struct edge_table table = decoder->table;

	for (uint32_t i = 0; i < table.listed_count; i++) {
		uint32_t edge = table.listed[i];
		uint8_t *cell = &map[table.hashes[edge] & (size - 1)];
		uint64_t sum = *cell + (table.counts[edge] & ~EDGE_LISTED);

		*cell = MIN(sum, UINT8_MAX);
	}
}

void edge_decoder_reset(struct edge_decoder *decoder)
{
	edge_table_reset(&decoder->table);
}

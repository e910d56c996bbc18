// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "decode/scan/clock.h"
#include "info/parts.h"

#include <inttypes.h>

#define BLOCKS_SHOWN 16

struct block {
	uint64_t size;
	struct interval time;
};

struct queue_blocks {
	struct trace_source source;
	uint64_t count;
	struct block whole;
	GArray *kept;
};

struct block_survey {
	const struct slicer *slicer;
	bool keep_all;
	GTree *queues; /* struct queue_blocks by source */
};

static int compare_sources(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
	const struct trace_source *a = left, *b = right;

	return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->tid, b->tid);
}

static void free_queue(void *queue)
{
	g_array_unref(((struct queue_blocks *)queue)->kept);
	g_free(queue);
}

struct block_survey *block_survey_new(const struct slicer *slicer, bool keep_all)
{
	struct block_survey *survey = g_new(struct block_survey, 1);

	*survey = (struct block_survey){ slicer, keep_all,
					 g_tree_new_full(compare_sources, NULL, NULL, free_queue) };
	return survey;
}

void block_survey_free(struct block_survey *survey)
{
	g_tree_unref(survey->queues);
	g_free(survey);
}

static void add_block(struct block_survey *survey, struct trace_source source, struct block block)
{
	struct queue_blocks *queue = g_tree_lookup(survey->queues, &source);

	if (!queue) {
		queue = g_new0(struct queue_blocks, 1);
		queue->source = source;
		queue->whole.time.from = block.time.from;
		queue->kept = g_array_new(FALSE, FALSE, sizeof(block));
		g_tree_insert(survey->queues, &queue->source, queue);
	}
	queue->whole.size += block.size;
	queue->whole.time.to = block.time.to;
	if (queue->count++ < BLOCKS_SHOWN || survey->keep_all)
		g_array_append_val(queue->kept, block);
}

void block_survey_add(struct block_survey *survey, const struct slice *slice)
{
	for (size_t start = 0, end; !slice->lacks_psb && start < slice->size; start = end) {
		struct clock clock;

		end = psb_find(slice->data, slice->size, start + PSB_SIZE);
		clock_start(&clock, slicer_config(survey->slicer), slice, start, end);
		add_block(survey, (struct trace_source){ slice->cpu, slice->tid },
			  (struct block){ end - start, clock.period });
	}
}

static void describe_block(const struct slicer *slicer, const struct block *block, GString *out)
{
	g_string_append_printf(out, "%" PRIu64 " bytes, ", block->size);
	append_time(slicer, block->time.from, out);
	g_string_append(out, " to ");
	append_time(slicer, block->time.to, out);
	g_string_append_c(out, '\n');
}

static void describe_queue(const struct slicer *slicer, const struct queue_blocks *queue,
			   GString *out)
{
	bool per_cpu = queue->source.cpu >= 0;
	uint64_t number = 0;

	g_string_append_printf(out, "  %s %d: %" PRIu64 " PSB block%s, ",
			       per_cpu ? "CPU" : "thread",
			       per_cpu ? queue->source.cpu : queue->source.tid, queue->count,
			       plural(queue->count));
	describe_block(slicer, &queue->whole, out);
	FOR_EACH(const struct block, block, queue->kept) {
		g_string_append_printf(out, "    block %" PRIu64 ": ", ++number);
		describe_block(slicer, block, out);
	}
	if (number < queue->count)
		g_string_append_printf(out, "    %" PRIu64 " more; --all-blocks lists them\n",
				       queue->count - number);
}

void block_survey_describe(const struct block_survey *survey, GString *out)
{
	g_string_append_printf(out, "Queues: %d\n", g_tree_nnodes(survey->queues));
	FOR_EACH_NODE(node, survey->queues)
		describe_queue(survey->slicer, g_tree_node_value(node), out);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/workers.h"

/* Slices in the queue for each thread: enough that the producer need not wake for each one. */
#define QUEUED_PER_THREAD 16

struct workers {
	struct target *target;
	const struct decode_options *options;
	unsigned int most;
	GPtrArray *all;	    /* struct worker */
	GPtrArray *threads; /* GThread */

	GMutex lock;
	GCond work_arrived, work_taken;
	GQueue slices;
	enum slice_job job;
	unsigned int working;
	bool finishing;
};

struct worker *worker_new(struct target *target, const struct decode_options *options)
{
	struct worker *worker = g_new0(struct worker, 1);
	bool labelled = options->split != SPLIT_NONE || labeller_selects(target->labeller);

	scanner_init(&worker->scanner, target,
		     options->engine == ENGINE_FAST ? options->vectors : VECTORS_NONE);
	worker->results.ledger = ledger_new();
	worker->engine = options->engine == ENGINE_FAST
				 ? fast_engine_new(target->code, &worker->results, labelled,
						   options->vectors)
				 : reference_engine_new(target->code, &worker->results);
	return worker;
}

void worker_free(struct worker *worker)
{
	worker->engine->free(worker->engine);
	ledger_free(worker->results.ledger);
	scanner_clear(&worker->scanner);
	g_free(worker);
}

static void decode_slice(struct worker *worker, const struct slice *slice)
{
	struct engine *engine = worker->engine;

	for (size_t start = 0; start < slice->size;) {
		start = scan_period(&worker->scanner, slice, start, engine->vacant_flow(engine));
		engine->submit(engine);
	}
	worker->bytes += slice->size;
}

/* Has a scanner of its own, so that what is lost is not tallied twice. */
static void note_ptwrites(struct target *target, const struct slice *slice)
{
	struct flow *flow = flow_new();
	struct scanner scanner;

	scanner_init(&scanner, target, VECTORS_AVX512);
	for (size_t start = 0; start < slice->size;)
		start = scan_period(&scanner, slice, start, flow);
	scanner_clear(&scanner);
	flow_free(flow);
}

/* Returns NULL when there will be no more. Call it with the lock held. */
static struct slice *take_slice(struct workers *workers)
{
	if (workers->slices.length <= workers->most * QUEUED_PER_THREAD / 2)
		g_cond_signal(&workers->work_taken);
	while (!workers->slices.length && !workers->finishing)
		g_cond_wait(&workers->work_arrived, &workers->lock);
	return g_queue_pop_head(&workers->slices);
}

static void *work(void *context)
{
	struct workers *workers = context;
	struct worker *worker = worker_new(workers->target, workers->options);
	struct slice *slice;
	int64_t start;

	g_mutex_lock(&workers->lock);
	g_ptr_array_add(workers->all, worker);
	while ((slice = take_slice(workers))) {
		enum slice_job job = workers->job;

		workers->working++;
		g_mutex_unlock(&workers->lock);
		start = g_get_monotonic_time();
		if (job == JOB_DECODE) {
			decode_slice(worker, slice);
			slice_free(slice);
		} else {
			note_ptwrites(workers->target, slice);
		}
		worker->microseconds += g_get_monotonic_time() - start;
		g_mutex_lock(&workers->lock);
		workers->working--;
	}
	g_mutex_unlock(&workers->lock);

	start = g_get_monotonic_time();
	worker->engine->finish(worker->engine);
	worker->microseconds += g_get_monotonic_time() - start;
	return NULL;
}

struct workers *workers_new(struct target *target, const struct decode_options *options)
{
	struct workers *workers = g_new0(struct workers, 1);

	workers->target = target;
	workers->options = options;
	workers->most = MIN(options->jobs ?: g_get_num_processors(), DECODE_MOST_JOBS);
	workers->all = g_ptr_array_new_with_free_func((GDestroyNotify)worker_free);
	workers->threads = g_ptr_array_new();
	g_mutex_init(&workers->lock);
	g_cond_init(&workers->work_arrived);
	g_cond_init(&workers->work_taken);
	return workers;
}

void workers_add(struct workers *workers, struct slice *slice, enum slice_job job)
{
	g_mutex_lock(&workers->lock);
	while (workers->slices.length >= workers->most * QUEUED_PER_THREAD)
		g_cond_wait(&workers->work_taken, &workers->lock);
	workers->job = job;
	g_queue_push_tail(&workers->slices, slice);
	if (workers->threads->len < MIN(workers->most, workers->working + workers->slices.length))
		g_ptr_array_add(workers->threads, g_thread_new("ptcov-decode", work, workers));
	g_cond_signal(&workers->work_arrived);
	g_mutex_unlock(&workers->lock);
}

void workers_wait(struct workers *workers)
{
	g_mutex_lock(&workers->lock);
	while (workers->slices.length || workers->working)
		g_cond_wait(&workers->work_taken, &workers->lock);
	g_mutex_unlock(&workers->lock);
}

const GPtrArray *workers_finish(struct workers *workers)
{
	g_mutex_lock(&workers->lock);
	workers->finishing = true;
	g_cond_broadcast(&workers->work_arrived);
	g_mutex_unlock(&workers->lock);
	while (workers->threads->len)
		g_thread_join(g_ptr_array_steal_index_fast(workers->threads, 0));
	return workers->all;
}

void workers_free(struct workers *workers)
{
	workers_finish(workers);
	g_ptr_array_unref(workers->all);
	g_ptr_array_unref(workers->threads);
	g_cond_clear(&workers->work_arrived);
	g_cond_clear(&workers->work_taken);
	g_mutex_clear(&workers->lock);
	g_free(workers);
}

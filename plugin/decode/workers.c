// SPDX-License-Identifier: GPL-2.0-only
#include "decode/workers.h"

/* Slices that wait for each other thread while the caller's thread decodes one itself. */
#define QUEUED_PER_THREAD 4

struct workers {
	struct traced_system *system;
	const struct decode_options *options;
	unsigned int most_threads;
	GPtrArray *threads; /* GThread */
	struct worker *own; /* for the caller's thread; NULL if that must keep reading */

	GMutex lock;
	GCond work_arrived, work_done;
	GPtrArray *all; /* struct worker */
	GQueue slices;
	enum slice_job job;
	unsigned int working;
	bool finishing;
};

static struct worker *worker_new(struct traced_system *system, const struct decode_options *options)
{
	struct worker *worker = g_new0(struct worker, 1);
	bool labelled = !labeller_has_one_label(system->labeller);

	worker->results.counters = counters_new();
	if (options->engine == ENGINE_FAST) {
		scanner_init(&worker->scanner, system, options->vectors);
		worker->engine =
			fast_engine_new(system->code, &worker->results, labelled, options->vectors);
	} else {
		scanner_init(&worker->scanner, system, VECTORS_NONE);
		worker->engine = libipt_engine_new(system->code, &worker->results);
	}
	return worker;
}

static void worker_free(void *pointer)
{
	struct worker *worker = pointer;

	counters_free(worker->results.counters);
	scanner_clear(&worker->scanner);
	g_free(worker);
}

static void finish_worker(struct worker *worker)
{
	int64_t start = g_get_monotonic_time();

	worker->engine->finish(worker->engine);
	worker->engine->free(worker->engine);
	counters_sort(worker->results.counters);
	worker->microseconds += g_get_monotonic_time() - start;
}

static void decode_slice(struct worker *worker, const struct slice *slice)
{
	struct engine *engine = worker->engine;

	for (size_t start = 0; start < slice->size;) {
		start = scan_period(&worker->scanner, slice, start, engine->vacant_log(engine));
		engine->submit(engine);
	}
	worker->bytes += slice->size;
}

/* Has a scanner of its own, so that what is lost is not tallied twice. */
static void note_ptwrites(struct traced_system *system, const struct slice *slice)
{
	struct branch_log *log = branch_log_new();
	struct scanner scanner;

	scanner_init(&scanner, system, VECTORS_AVX512);
	for (size_t start = 0; start < slice->size;)
		start = scan_period(&scanner, slice, start, log);
	scanner_clear(&scanner);
	branch_log_free(log);
}

/* Takes the first slice of the queue. Call it with the lock held. */
static void work_on_slice(struct workers *workers, struct worker *worker)
{
	struct slice *slice = g_queue_pop_head(&workers->slices);
	enum slice_job job = workers->job;
	int64_t start = g_get_monotonic_time();

	workers->working++;
	g_mutex_unlock(&workers->lock);
	if (job == JOB_DECODE) {
		decode_slice(worker, slice);
		slice_free(slice);
	} else {
		note_ptwrites(workers->system, slice);
	}
	worker->microseconds += g_get_monotonic_time() - start;
	g_mutex_lock(&workers->lock);
	if (!--workers->working && !workers->slices.length)
		g_cond_signal(&workers->work_done);
}

static void *work(void *context)
{
	struct workers *workers = context;
	struct worker *worker = worker_new(workers->system, workers->options);

	g_mutex_lock(&workers->lock);
	g_ptr_array_add(workers->all, worker);
	while (workers->slices.length || !workers->finishing) {
		if (workers->slices.length)
			work_on_slice(workers, worker);
		else
			g_cond_wait(&workers->work_arrived, &workers->lock);
	}
	g_mutex_unlock(&workers->lock);
	finish_worker(worker);
	return NULL;
}

/* Makes the caller's thread a worker too. */
static void add_own_worker(struct workers *workers)
{
	workers->own = worker_new(workers->system, workers->options);
	g_ptr_array_add(workers->all, workers->own);
}

/* If the system has no more threads to give, those that exist do the work. */
static void add_thread(struct workers *workers)
{
	GThread *thread = g_thread_try_new("ptcov-decode", work, workers, NULL);

	if (thread) {
		g_ptr_array_add(workers->threads, thread);
		return;
	}
	workers->most_threads = workers->threads->len;
	if (!workers->threads->len && !workers->own)
		add_own_worker(workers);
}

struct workers *workers_new(struct traced_system *system, const struct decode_options *options,
			    bool caller_reads)
{
	struct workers *workers = g_new0(struct workers, 1);

	workers->system = system;
	workers->options = options;
	workers->most_threads = MIN(options->jobs ?: g_get_num_processors(), DECODE_MOST_JOBS);
	workers->all = g_ptr_array_new_with_free_func(worker_free);
	workers->threads = g_ptr_array_new();
	g_mutex_init(&workers->lock);
	g_cond_init(&workers->work_arrived);
	g_cond_init(&workers->work_done);
	if (!caller_reads) {
		add_own_worker(workers);
		workers->most_threads--;
	}
	return workers;
}

void workers_add(struct workers *workers, struct slice *slice, enum slice_job job)
{
	g_mutex_lock(&workers->lock);
	workers->job = job;
	g_queue_push_tail(&workers->slices, slice);
	if (workers->threads->len + !!workers->own < workers->working + workers->slices.length &&
	    workers->threads->len < workers->most_threads)
		add_thread(workers);
	g_cond_signal(&workers->work_arrived);
	if (workers->own && workers->slices.length > workers->most_threads * QUEUED_PER_THREAD)
		work_on_slice(workers, workers->own);
	g_mutex_unlock(&workers->lock);
}

void workers_wait(struct workers *workers)
{
	g_mutex_lock(&workers->lock);
	while (workers->own && workers->slices.length)
		work_on_slice(workers, workers->own);
	while (workers->slices.length || workers->working)
		g_cond_wait(&workers->work_done, &workers->lock);
	g_mutex_unlock(&workers->lock);
}

const GPtrArray *workers_finish(struct workers *workers)
{
	workers_wait(workers);
	g_mutex_lock(&workers->lock);
	workers->finishing = true;
	g_cond_broadcast(&workers->work_arrived);
	g_mutex_unlock(&workers->lock);
	g_clear_pointer(&workers->own, finish_worker);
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
	g_cond_clear(&workers->work_done);
	g_mutex_clear(&workers->lock);
	g_free(workers);
}

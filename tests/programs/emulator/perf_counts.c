// SPDX-License-Identifier: GPL-2.0-only
/* A filter for perf script that prints how often perf saw each instruction run, and jump. */
#include <glib.h>
#include <perf/perf_dlfilter.h>
#include <stdbool.h>
#include <stdio.h>

struct perf_dlfilter_fns perf_dlfilter_fns;

struct place {
	const char *file;
	guint64 offset;
	guint64 runs, taken;
};

static GHashTable *places;

static guint hash_place(const void *place)
{
	return ((const struct place *)place)->offset;
}

static gboolean is_same_place(const void *first, const void *second)
{
	const struct place *a = first, *b = second;

	return a->file == b->file && a->offset == b->offset;
}

int start(void **data, void *ctx)
{
	places = g_hash_table_new(hash_place, is_same_place);
	return 0;
}

int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	const struct perf_dlfilter_al *where = perf_dlfilter_fns.resolve_ip(ctx);
	bool ran = g_str_has_prefix(sample->event, "instructions");
	struct place wanted, *place;

	if (!where || !where->dso || where->is_kernel_ip)
		return 1;
	wanted = (struct place){ g_intern_string(where->dso), where->addr, 0, 0 };
	place = g_hash_table_lookup(places, &wanted);
	if (!place) {
		place = g_memdup2(&wanted, sizeof(wanted));
		g_hash_table_add(places, place);
	}
	/* perf also samples the instruction that an interrupt or an abort came before. */
	if (sample->flags & (PERF_DLFILTER_FLAG_ASYNC | PERF_DLFILTER_FLAG_TX_ABORT))
		return 1;
	place->runs += ran;
	place->taken += !ran && sample->flags & PERF_DLFILTER_FLAG_CONDITIONAL;
	return 1;
}

static void print_place(void *key, void *value, void *ctx)
{
	const struct place *place = key;

	printf("%s\t0x%lx\t%lu\t%lu\n", place->file, place->offset, place->runs, place->taken);
}

int stop(void *data, void *ctx)
{
	g_hash_table_foreach(places, print_place, NULL);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/labels.h"

#include "base/util.h"
#include "decode/scan/selection.h"

#include <inttypes.h>
#include <string.h>

struct ptwrite {
	int32_t tid;
	struct moment moment;
	uint64_t operand;
};

struct labeller {
	struct selection selection;
	enum decode_split split;
	const char *base; /* --label, or "" */

	GMutex lock; /* for what follows */
	GStringChunk *names;
	GArray *ptwrites; /* sorted, unless the first pass is open */
	bool noting_ptwrites;
};

struct labeller *labeller_new(const struct decode_options *options, GError **error)
{
	struct labeller *labeller = g_new0(struct labeller, 1);

	g_mutex_init(&labeller->lock);
	labeller->split = options->split;
	labeller->names = g_string_chunk_new(4096);
	labeller->base = g_string_chunk_insert_const(labeller->names, options->label ?: "");
	labeller->ptwrites = g_array_new(FALSE, FALSE, sizeof(struct ptwrite));
	if (!selection_parse(&labeller->selection, &options->selection, error))
		g_clear_pointer(&labeller, labeller_free);
	return labeller;
}

void labeller_free(struct labeller *labeller)
{
	selection_clear(&labeller->selection);
	g_string_chunk_free(labeller->names);
	g_array_unref(labeller->ptwrites);
	g_mutex_clear(&labeller->lock);
	g_free(labeller);
}

bool labeller_selects(const struct labeller *labeller)
{
	const struct selection *selection = &labeller->selection;

	return selection->pids || selection->tids || selection->comms || selection->cpus ||
	       selection->times;
}

bool labeller_has_one_label(const struct labeller *labeller)
{
	return labeller->split == SPLIT_NONE && !labeller_selects(labeller);
}

bool labeller_selects_cpu(const struct labeller *labeller, int cpu)
{
	return selection_list_holds(labeller->selection.cpus, cpu);
}

bool labeller_splits_by_ptwrite(const struct labeller *labeller)
{
	return labeller->split == SPLIT_PTWRITE;
}

bool labeller_needs_time(const struct labeller *labeller)
{
	return labeller->selection.times || labeller_splits_by_ptwrite(labeller);
}

/* An unknown thread passes, so that what it lost is reported: it may be a selected one. */
static bool selects_timeslice(const struct selection *selection, const struct timeslice *timeslice)
{
	return !timeslice ||
	       (selection_list_holds(selection->pids, timeslice->pid) &&
		selection_list_holds(selection->tids, timeslice->tid) &&
		(!selection->comms ||
		 g_strv_contains((const char *const *)selection->comms, timeslice->comm)));
}

bool labeller_alike(const struct labeller *labeller, const struct timeslice *a,
		    const struct timeslice *b)
{
	bool selected = selects_timeslice(&labeller->selection, a);

	if ((a->tid < 0 || b->tid < 0) &&
	    (labeller->selection.tids || labeller->split == SPLIT_THREAD ||
	     labeller->split == SPLIT_PTWRITE))
		return false;
	if (selected != selects_timeslice(&labeller->selection, b))
		return false;
	if (!selected || labeller->split == SPLIT_NONE)
		return true;
	if (labeller->split == SPLIT_PTWRITE)
		return a->tid == b->tid;
	if (a->test || b->test || labeller->split == SPLIT_TEST)
		return a->test == b->test;
	return !strcmp(a->comm, b->comm) &&
	       (labeller->split == SPLIT_PROCESS ? a->pid == b->pid : a->tid == b->tid);
}

static int compare_ptwrites(const void *left, const void *right)
{
	const struct ptwrite *a = left, *b = right;

	if (a->tid != b->tid)
		return COMPARE(a->tid, b->tid);
	if (a->moment.time != b->moment.time)
		return COMPARE(a->moment.time, b->moment.time);
	return COMPARE(a->moment.slice, b->moment.slice)
		       ?: COMPARE(a->moment.offset, b->moment.offset);
}

/* The thread's last ptwrite at or before @moment, or NULL. */
static const struct ptwrite *last_ptwrite(const struct labeller *labeller, int32_t tid,
					  const struct moment *moment)
{
	const struct ptwrite *all = (const struct ptwrite *)labeller->ptwrites->data;
	struct ptwrite wanted = { .tid = tid, .moment = *moment };
	size_t count = labeller->noting_ptwrites ? 0 : labeller->ptwrites->len;
	size_t low = PARTITION_POINT(i, count, compare_ptwrites(&all[i], &wanted) <= 0);

	return low && all[low - 1].tid == tid ? &all[low - 1] : NULL;
}

const char *labeller_label(struct labeller *labeller, const struct timeslice *timeslice,
			   const struct moment *moment)
{
	const char *base = labeller->base, *slash = *base ? "/" : "", *label;
	g_autofree char *name = NULL;

	if (!selects_timeslice(&labeller->selection, timeslice) ||
	    !selection_list_holds(labeller->selection.times, moment->time))
		return NULL;
	if (labeller->split == SPLIT_NONE || !timeslice)
		return base;

	if (labeller->split == SPLIT_PTWRITE) {
		const struct ptwrite *last = last_ptwrite(labeller, timeslice->tid, moment);

		if (!last)
			return base;
		name = g_strdup_printf("%s%s0x%" PRIx64, base, slash, last->operand);
	} else if (timeslice->test) {
		name = g_strconcat(base, slash, timeslice->test, NULL);
	} else if (labeller->split == SPLIT_TEST) {
		return base;
	} else {
		name = g_strdup_printf("%s%s%s-%d", base, slash, timeslice->comm,
				       labeller->split == SPLIT_PROCESS ? timeslice->pid
									: timeslice->tid);
	}
	g_mutex_lock(&labeller->lock);
	label = g_string_chunk_insert_const(labeller->names, name);
	g_mutex_unlock(&labeller->lock);
	return label;
}

void labeller_open_ptwrites(struct labeller *labeller)
{
	labeller->noting_ptwrites = true;
}

void labeller_note_ptwrite(struct labeller *labeller, int32_t tid, const struct moment *moment,
			   uint64_t operand)
{
	struct ptwrite ptwrite = { tid, *moment, operand };

	if (!labeller->noting_ptwrites)
		return;
	g_mutex_lock(&labeller->lock);
	g_array_append_val(labeller->ptwrites, ptwrite);
	g_mutex_unlock(&labeller->lock);
}

void labeller_close_ptwrites(struct labeller *labeller)
{
	g_array_sort(labeller->ptwrites, compare_ptwrites);
	labeller->noting_ptwrites = false;
}

bool labeller_has_ptwrites(const struct labeller *labeller)
{
	return labeller->ptwrites->len;
}

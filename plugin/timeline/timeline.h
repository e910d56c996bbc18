/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The trace holds only addresses. This folder knows whose they are: which thread ran on each CPU,
 * and which file it had mapped at an address, at any time. Side-band records go in, in order of
 * time (builder.h), and the queries below answer from them. The timeline owns all that they return.
 */
#ifndef PTCOV_TIMELINE_TIMELINE_H
#define PTCOV_TIMELINE_TIMELINE_H

#include "base/build_id.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * Times are perf's nanoseconds or, in a recording
 * whose records carry none, the records' places in the file. Intervals include both ends.
 *
 * Queries are safe from many threads while nothing is being added. What they return lives as long
 * as the timeline.
 */
struct timeline;

/* The mappings of one process from a fork or an exec up to its next exec. */
struct address_space;

#define TIME_END UINT64_MAX

/* One for each distinct path, build id and inode, so that pointers compare. */
struct mapped_file {
	const char *path; /* as recorded, without " (deleted)"; "[vdso]" for the vdso */
	struct build_id build_id;
	bool anonymous;	 /* no file stands behind it */
	bool deleted;	 /* it was unlinked before it was mapped */
	bool executable; /* it is the main program of some process */
	/*
	 * Another file was mapped under the same path later, or earlier, and no build id tells them
	 * apart.
	 */
	bool replaced, replaces;
};

/* An executable mapping, or the part of one that later mappings left. */
struct mapping {
	uint64_t start, end; /* end is exclusive */
	uint64_t file_offset;
	uint64_t mapped_at; /* time */
	int32_t tid;	    /* the thread that made it */
	bool repeated;	    /* the same bytes were mapped here again later */
	const struct mapped_file *file;
};

/* A time in which one thread, under one name and in one address space, could run. */
struct timeslice {
	uint64_t from, to; /* to is TIME_END while no end is known */
	int32_t pid, tid;
	const char *comm;
	const char *test; /* the name of the test that the thread works for, or NULL; interned */
	const struct address_space *space;
	/*
	 * The switches of this time were lost or not recorded. Every live process then has a
	 * timeslice with the same @from and @to, and with @tid at -1 if it has several threads.
	 */
	bool uncertain;
};

/*
 * Return the timeslices that overlap @from to @to, as a run of an array in time order, in O(log n).
 * Tasks of which no mapping is known (idle, kernel threads, untraced programs) have no timeslices.
 * The pointer is valid until the timeline next grows.
 *
 * On a CPU, a timeslice begins at the switch in, ITRACE_START, exec or rename, and ends at the
 * switch out, exec, rename or the next timeslice. An EXIT record ends it too.
 */
const struct timeslice *timeline_cpu_timeslices(const struct timeline *timeline, int cpu,
						uint64_t from, uint64_t to, size_t *count);
const struct timeslice *timeline_thread_timeslices(const struct timeline *timeline, int32_t tid,
						   uint64_t from, uint64_t to, size_t *count);

/* The same for a time within that of an earlier answer, whose @count it updates. */
const struct timeslice *timeslices_narrow(const struct timeslice *timeslices, size_t *count,
					  uint64_t from, uint64_t to);

/*
 * Stores up to @capacity of the mappings that held @address at some moment from @from to @to,
 * oldest first, and returns how many it stored. Each is trimmed to the addresses around @address
 * for which the answer is the same. Mapping the same bytes of the same file again is no change.
 */
size_t address_space_find(const struct address_space *space, uint64_t address, uint64_t from,
			  uint64_t to, struct mapping *found, size_t capacity);

/* How often a process whose code was known has executed another program. */
int64_t timeline_count_execs(const struct timeline *timeline);

/* For bare traces: one thread, with tid 0, that always has @mappings. Borrows their files. */
struct timeline *timeline_new_fixed(const struct mapping *mappings, size_t count);
void timeline_free(struct timeline *timeline);

#endif /* PTCOV_TIMELINE_TIMELINE_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_THREADS_H
#define PTCOV_SOURCE_THREADS_H

#include <stdbool.h>
#include <stddef.h>

/* Items that are numbered from 0, of which each goes to the thread that claims it first. */
struct shared_work;

/*
 * Runs @run on up to @jobs threads, or on one for each CPU if that is 0, and waits for them. The
 * calling thread is one of them, so the work gets done even if no other can be started.
 */
void share_work(size_t count, unsigned int jobs,
		void (*run)(struct shared_work *work, void *context), void *context);

/* Returns false if no item is left. */
bool shared_work_claim(struct shared_work *work, size_t *index);

#endif /* PTCOV_SOURCE_THREADS_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_CHANNEL_H
#define PTCOV_EMULATOR_QEMU_CHANNEL_H

/*
 * The qemu engine runs the program under qemu-user. Our plugin (plugin.c, sender.c) reports from
 * inside each qemu process, and the recorder (receiver.c, follower.c) tells the machine.
 *
 * This is the memory that the two sides share. Each thread notes the blocks that it enters in a
 * slot of its own, and passes them on in batches through one queue, which gives all events one
 * order. What a killed thread had not passed on is still in its slot.
 */

#include "emulator/syscalls.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/types.h>

#define CHANNEL_SLOTS 2048
#define CHANNEL_QUEUE_SIZE (4 << 20)
#define SLOT_STEPS 4096

/* A thread enters a block. */
struct step {
	uint32_t block;
	uint32_t started; /* the low bits of the slot's count at that time */
};

struct slot {
	uint64_t started; /* instructions that the thread has begun */
	_Atomic uint64_t written;
	uint64_t passed_on;
	_Atomic pid_t pid; /* 0 if the slot is free */
	sem_t answered;
	sem_t child_announced;
	struct step steps[SLOT_STEPS];
} __attribute__((aligned(4096)));

enum message_kind {
	MESSAGE_WRAP, /* the next message is at the start of the queue */
	MESSAGE_EXEC, /* the path of the executable follows */
	MESSAGE_FORK,
	MESSAGE_BLOCK,	 /* its code follows */
	MESSAGE_STEPS,	 /* they follow */
	MESSAGE_SYSCALL, /* on entry */
	MESSAGE_RETURN,	 /* of a call that syscall_has_record() */
	MESSAGE_REFUSAL, /* the reason follows */
};

struct message {
	enum message_kind kind;
	uint32_t slot;
	uint32_t payload_size;
	bool wants_answer;
	union {
		struct {
			pid_t pid;
			bool is_64_bit;
			uint64_t guest_base; /* where qemu keeps the program's address 0 */
			uint64_t entry;
			char comm[16];
		} exec;
		struct {
			pid_t pid, tid;
			uint32_t parent_slot;
		} fork;
		struct {
			uint32_t id;
			uint64_t address;
		} block;
		uint64_t first_step;
		struct syscall call;
	};
	uint8_t payload[];
};

struct channel {
	pthread_mutex_t lock;  /* for writing to the queue */
	pthread_mutex_t alive; /* held by the recorder until it ends */
	sem_t filled, drained;
	_Atomic uint64_t head, tail;
	_Atomic uint32_t block_count, slot_count;
	_Alignas(struct message) uint8_t queue[CHANNEL_QUEUE_SIZE];
	struct slot slots[CHANNEL_SLOTS];
};

static inline size_t message_size(size_t payload_size)
{
	return sizeof(struct message) + payload_size + -payload_size % _Alignof(struct message);
}

/* Waits for @semaphore, but not so long that the other side's death goes unnoticed. */
static inline bool channel_wait(sem_t *semaphore)
{
	const long second = 1000000000, patience = second / 200;
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += (until.tv_nsec + patience) / second;
	until.tv_nsec = (until.tv_nsec + patience) % second;
	return !sem_clockwait(semaphore, CLOCK_MONOTONIC, &until);
}

/* Wakes a waiter, without storing up wake-ups that nobody waits for. */
static inline void channel_wake(sem_t *semaphore)
{
	int value;

	if (!sem_getvalue(semaphore, &value) && value <= 0)
		sem_post(semaphore);
}

#endif /* PTCOV_EMULATOR_QEMU_CHANNEL_H */

// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/qemu/follower.h"

/* Handlers that leave by longjmp never take their entry off. */
#define MAX_NESTED_HANDLERS 64

static inline bool can_lead_to(const struct block *block, uint64_t to)
{
	switch (block->end) {
	case END_CONDITIONAL:
		return to == block->next_address || to == block->target;
	case END_JUMP:
	case END_CALL:
		return to == block->target;
	case END_PLAIN:
	case END_REPEAT:
		return to == block->next_address;
	case END_PTWRITE:
	case END_FAULT:
		return false;
	default:
		return true;
	}
}

static struct block *last_instruction(const struct follower *follower, const struct block *block)
{
	uint64_t address = block_last_instruction(block);

	return task_block(follower->task, address, block->code + (address - block->address),
			  block->next_address - address, block->is_64_bit);
}

/* Tells the machine of all but the last instruction begun. Returns the address of that one. */
static uint64_t run_all_but_last(struct follower *follower, uint32_t begun)
{
	struct block *block = follower->block;
	unsigned int done = begun ? MIN(begun, block->length) - 1 : 0;

	if (block->end == END_PTWRITE && begun >= block->length)
		engine_fail(follower->task->machine, ERROR_UNSUPPORTED,
			    "%s: qemu cannot run ptwrite; use --engine ptrace",
			    follower->task->comm);
	task_run_part(follower->task, block, done);
	return block_instruction(block, done);
}

/*
 * qemu delivers a signal between blocks, and does not say where the first was heading. So the
 * signal is taken to have come one instruction sooner, and that one to run after the handler.
 */
static void enter_handler(struct follower *follower, uint32_t begun)
{
	const struct block *block = follower->block;

	task_interrupt(follower->task);
	if (follower->held_up->len == MAX_NESTED_HANDLERS)
		g_ptr_array_remove_index(follower->held_up, 0);
	g_ptr_array_add(follower->held_up,
			begun >= block->length ? last_instruction(follower, block) : NULL);
}

static void leave_block_early(struct follower *follower, uint32_t begun, uint64_t to)
{
	/* Going back to the last instruction is a rep's next round, or qemu's own retry. */
	if (run_all_but_last(follower, begun) != to)
		enter_handler(follower, begun);
}

static inline void take(struct follower *follower, struct block *next, uint32_t started)
{
	struct block *block = follower->block;
	uint32_t begun = started - follower->started;

	if (G_LIKELY(block && begun >= block->length && can_lead_to(block, next->address)))
		task_run(follower->task, block, next->address);
	else if (block)
		leave_block_early(follower, begun, next->address);
	follower->block = next;
	follower->started = started;
}

void follower_take(struct follower *follower, const GPtrArray *blocks, const struct step *steps,
		   uint64_t first, size_t count)
{
	for (size_t i = follower->steps - first; i < count; i++) {
		struct block *next = blocks->pdata[steps[i].block];

		/* Its first instruction is invalid, so it faults before anything has run. */
		if (G_UNLIKELY(!next))
			continue;
		if (G_UNLIKELY(follower->resuming)) {
			follower->resuming = false;
			follower->started = steps[i].started - 1;
		}
		take(follower, next, steps[i].started);
	}
	follower->steps = MAX(follower->steps, first + count);
}

void follower_syscall(struct follower *follower, enum syscall_kind kind)
{
	GPtrArray *held_up = follower->held_up;

	follower->last_call = kind;
	if (follower->block)
		task_run(follower->task, g_steal_pointer(&follower->block), 0);
	if (kind == SYSCALL_SIGRETURN && held_up->len) {
		follower->block = g_ptr_array_remove_index(held_up, held_up->len - 1);
		follower->resuming = true;
	}
}

void follower_end(struct follower *follower, uint32_t started)
{
	if (follower->block && !follower->resuming)
		run_all_but_last(follower, started - follower->started);
	task_exit(g_steal_pointer(&follower->task));
}

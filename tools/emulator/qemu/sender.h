/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_SENDER_H
#define PTCOV_EMULATOR_QEMU_SENDER_H

/* The plugin's end of the channel. */

#include "emulator/qemu/channel.h"

/* Returns NULL on failure. */
struct channel *sender_open(const char *path);

/* A slot for the calling thread. */
struct slot *sender_claim_slot(struct channel *channel);

void sender_send(struct channel *channel, struct slot *slot, struct message message,
		 const void *payload, size_t size);

/* Passes on the steps of one thread, or of all in this process. */
void sender_flush(struct channel *channel, struct slot *slot);
void sender_flush_process(struct channel *channel);

/* Has the recorder fail with @reason, and ends this process. */
_Noreturn void sender_refuse(struct channel *channel, const char *reason);

#endif /* PTCOV_EMULATOR_QEMU_SENDER_H */

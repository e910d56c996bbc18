/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_PT_OPTIONAL_PACKETS_H
#define PTCOV_EMULATOR_PT_OPTIONAL_PACKETS_H

/* Packets that leave the control flow as it is. Each is written only if the settings ask for it. */

#include "emulator/pt/unit.h"

/* Whether optional_write_random() has anything to write. */
bool optional_wanted(const struct settings *settings);

/* Writes one at random, before the user instruction at @ip. */
void optional_write_random(struct unit *unit, uint64_t ip);

/* Closes the open transaction, if any, before the instruction at @ip. */
void optional_commit(struct unit *unit, uint64_t ip);

void optional_ptwrite(struct unit *unit, uint64_t ip, uint64_t value, size_t size);
void optional_interrupt(struct unit *unit, uint64_t ip);
void optional_sleep(struct unit *unit);

/* PIP and VMCS, for a PSB+. */
void optional_paging(struct unit *unit);

/*
 * Erratum BDM64: may end a transaction just after a branch that fell through to @ip, and report
 * that branch as taken. Returns whether it did.
 */
bool optional_abort_at_branch(struct unit *unit, uint64_t ip);

#endif /* PTCOV_EMULATOR_PT_OPTIONAL_PACKETS_H */

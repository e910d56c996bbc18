/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_EXTRAS_H
#define PTCOV_EMULATOR_EXTRAS_H

/* Packets that leave the control flow as it is. Each is written only if the settings ask for it. */

#include "emulator/unit.h"

/* Whether extras_sprinkle() has anything to write. */
bool extras_wanted(const struct settings *settings);

/* Writes one at random, before the user instruction at @ip. */
void extras_sprinkle(struct unit *unit, uint64_t ip);

/* Closes the open transaction, if any, before the instruction at @ip. */
void extras_commit(struct unit *unit, uint64_t ip);

void extras_ptwrite(struct unit *unit, uint64_t ip, uint64_t value, size_t size);
void extras_interrupt(struct unit *unit, uint64_t ip);
void extras_sleep(struct unit *unit);

/* PIP and VMCS, for a PSB+. */
void extras_paging(struct unit *unit);

/*
 * Erratum BDM64: may end a transaction just after a branch that fell through to @ip, and report
 * that branch as taken. Returns whether it did.
 */
bool extras_abort_at_branch(struct unit *unit, uint64_t ip);

#endif /* PTCOV_EMULATOR_EXTRAS_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_LANDING_PADS_H
#define PTCOV_DWARF_LANDING_PADS_H

#include "dwarf/sections.h"

#include <glib.h>

/* A new sorted array of the uint64_t addresses at which an exception can enter a function. */
GArray *landing_pads_read(Elf *elf);

#endif /* PTCOV_DWARF_LANDING_PADS_H */

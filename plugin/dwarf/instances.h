/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DWARF_INSTANCES_H
#define PTCOV_DWARF_INSTANCES_H

/* Reads a function and what was inlined into it from the tree of debugging entries. */

#include "dwarf/split_unit.h"
#include "dwarf/unit.h"
#include "dwarf/unit_lines.h"

/* The compilation unit that is being read. */
struct unit {
	struct unit_reader *reader;
	Dwarf_Die die;		  /* the split unit's, if there is one */
	struct split_unit *split; /* if libdw did not find that by itself */
	struct unit_lines *lines;
	struct subprogram common;  /* what all its subprograms share */
	struct subprogram current; /* the one that is being read */
	GHashTable *declarations;  /* by the address of the abstract origin */
	GArray *functions;	   /* Dwarf_Die: those found so far */
	GArray *covered;	   /* struct address_range: the code of the functions so far */
	bool damaged;
};

const char *die_string(Dwarf_Die *die, unsigned int name);
struct declaration unit_read_declaration(struct unit *unit, Dwarf_Die *die);

/* Adds @instance to the current subprogram unless it has no live code. */
bool unit_add_instance(struct unit *unit, Dwarf_Die *die, struct instance instance);

/* Collects the functions below @die, and what @instance holds unless it is NO_INDEX. */
void unit_walk(struct unit *unit, Dwarf_Die *die, uint32_t instance);

#endif /* PTCOV_DWARF_INSTANCES_H */

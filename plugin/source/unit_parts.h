/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_UNIT_PARTS_H
#define PTCOV_SOURCE_UNIT_PARTS_H

#include "dwarf/split_unit.h"
#include "source/unit.h"

/* The compilation unit that is being read. */
struct unit {
	struct unit_reader *reader;
	struct body *body;
	Dwarf_Die die;		  /* the split unit's, if there is one */
	struct split_unit *split; /* if libdw did not find that by itself */
	bool lacks_split;	  /* nothing did */
	uint32_t index;
	struct unit_lines *lines;
	enum dialect dialect;
	GHashTable *declarations; /* by the address of the abstract origin */
	GArray *functions;	  /* Dwarf_Die: found inside the function being read */
	GArray *covered;	  /* struct address_range: the code of the functions so far */
	bool damaged;
};

/* In instances.c. */
const char *die_string(Dwarf_Die *die, unsigned int name);
struct declaration unit_read_declaration(struct unit *unit, Dwarf_Die *die);

/* Adds @instance to the body unless it has no live code. */
bool unit_add_instance(struct unit *unit, Dwarf_Die *die, struct instance instance);

/* Collects the functions below @die, and what @instance holds unless it is NO_INDEX. */
void unit_walk(struct unit *unit, Dwarf_Die *die, uint32_t instance);

/* In unit.c: turns the body, of which only the instances are known, into a piece. */
void unit_add_piece(struct unit *unit);

/* The symbol that names code at @address, or NULL. */
const struct image_symbol *symbol_at(const struct code_facts *facts, uint64_t address);

/* In remainder.c: adds pieces for the code that has lines but no function. */
void unit_read_remainder(struct unit *unit);

#endif /* PTCOV_SOURCE_UNIT_PARTS_H */

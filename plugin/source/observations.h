/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_SOURCE_OBSERVATIONS_H
#define PTCOV_SOURCE_OBSERVATIONS_H

/* Reads evidence with the counts of one label, and says how far each reading is trusted. */

#include "fit/fit.h"
#include "source/evidence.h"

struct site_span {
	const struct site *first, *end;
};

/* The evidence of one binary, with the counts of one label. */
struct label_counts {
	const struct evidence *evidence;
	struct count_span span;
	GHashTable *flows; /* struct machine_flow or NULL, by code; filled on demand */
};

void label_counts_init(struct label_counts *counts, const struct evidence *evidence,
		       struct count_span span);
void label_counts_clear(struct label_counts *counts);

/* The flow through the code of @site, or NULL if none of that ran. */
const struct machine_flow *flow_of_site(struct label_counts *counts, const struct site *site);

/* Whether the code of @site, which shows nothing, may have run. */
bool site_may_have_run(struct label_counts *counts, const struct site *site);

/* What some sites of one kind say that their edge carried. */
struct reading {
	bool exists; /* some of their code ran */
	bool is_loose;
	struct bounds count;
};

struct reading read_sites(struct label_counts *counts, struct site_span sites);

/*
 * Adds to @arc what @sites, which are of one kind, show. Returns false if they show nothing. Some
 * of a statement's code may not run each time, so this sets no limit below @floor, which it raises.
 */
bool observe_sites(struct fit *fit, uint32_t arc, struct label_counts *counts,
		   struct site_span sites, enum code_style style, uint64_t *floor);

/* The margin for fit_solve(). */
uint8_t margin_of_style(enum code_style style);

/* Adds to @arc that its statement, whose edge has @flags, has left no instruction. */
void observe_absence(struct fit *fit, uint32_t arc, uint8_t flags, enum code_style style);

/* A condition with a jump whose sense is open, so that its outcomes are one of two pairs. */
struct open_sense {
	uint32_t arcs[2];      /* true and false */
	uint64_t counts[2][2]; /* for either sense, those of the two arcs */
	struct weight weight;
};

/*
 * Adds what the jumps @sites show of @condition, whose graph's first arc is @base. Appends to
 * @open_senses if that leaves a choice. If @is_loop_gone, they only decide whether the
 * condition's loop is entered.
 */
void observe_jumps(struct fit *fit, uint32_t base, const struct flow_condition *condition,
		   struct label_counts *counts, struct site_span sites, enum code_style style,
		   bool is_loop_gone, GArray *open_senses);

/* Once @fit is solved, observes each of @open_senses that only one sense fits. Returns if any did.
 */
bool observe_senses_that_fit(struct fit *fit, GArray *open_senses);

#endif /* PTCOV_SOURCE_OBSERVATIONS_H */

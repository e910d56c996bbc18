// SPDX-License-Identifier: GPL-2.0-only
#include "source/observations.h"

/* Beside the kinds of evidence, these have weights. */
enum {
	LOOSE_ENTRY = EVIDENCE_KINDS,
	LOOSE_MACRO,
	LOOP_JUMP,
	MNEMONIC,
	ABSENT_CODE,
	ABSENT_CALL,
	MARGIN,
	WEIGHTS
};

/*
 * The cost of each execution by which the fit falls below, and lies above, what was seen. A high
 * first cost says that the statement ran at least so often. The second is mostly lower, since an
 * optimiser often drops the code of one copy of a statement, and seldom runs code in vain.
 */
static const struct weight weights[STYLES][WEIGHTS] = {
	[STYLE_UNOPTIMIZED] = {
		[EVIDENCE_ENTRY] = { 100, 100, false },
		[EVIDENCE_INLINED_CALL] = { 8, 8, false },
		[EVIDENCE_STORE] = { 16, 16, true },
		[EVIDENCE_COMPUTATION] = { 2, 2, false },
		[EVIDENCE_MACRO] = { 8, 4, false },
		[EVIDENCE_MACRO_LOOP] = { 8, 8, false },
		[EVIDENCE_JUMP] = { 6, 6, false },
		[LOOP_JUMP] = { 6, 6, false },
		[MNEMONIC] = { 1, 1, false },
		[ABSENT_CODE] = { 0, 1, false },
		[ABSENT_CALL] = { 0, 1, false },
	},
	[STYLE_MARKED] = {
		[EVIDENCE_ENTRY] = { 40, 24, true },
		[LOOSE_ENTRY] = { 20, 6, true },
		[EVIDENCE_MARK] = { 16, 8, false },
		[EVIDENCE_CALL] = { 6, 16, true },
		[EVIDENCE_INLINED_CALL] = { 12, 6, false },
		[EVIDENCE_STORE] = { 2, 3, false },
		[EVIDENCE_MACRO] = { 4, 6, false },
		[LOOSE_MACRO] = { 6, 0, false },
		[EVIDENCE_MACRO_LOOP] = { 6, 4, false },
		[EVIDENCE_JUMP] = { 16, 6, false },
		[LOOP_JUMP] = { 8, 1, false },
		[MNEMONIC] = { 3, 3, false },
		[MARGIN] = { 2, 0, false },
	},
	[STYLE_GCC] = {
		[EVIDENCE_ENTRY] = { 100, 100, false },
		[LOOSE_ENTRY] = { 16, 6, false },
		[EVIDENCE_MARK] = { 4, 2, false },
		[EVIDENCE_CALL] = { 9, 6, true },
		[EVIDENCE_INLINED_CALL] = { 8, 2, false },
		[EVIDENCE_STORE] = { 6, 3, false },
		[EVIDENCE_COMPUTATION] = { 1, 1, false },
		[EVIDENCE_MACRO] = { 6, 2, false },
		[LOOSE_MACRO] = { 6, 0, false },
		[EVIDENCE_MACRO_LOOP] = { 6, 2, false },
		[EVIDENCE_JUMP] = { 8, 8, false },
		[LOOP_JUMP] = { 4, 1, false },
		[MARGIN] = { 2, 0, false },
		[MNEMONIC] = { 1, 1, false },
	},
	[STYLE_LLVM] = {
		[EVIDENCE_ENTRY] = { 100, 100, false },
		[LOOSE_ENTRY] = { 4, 3, false },
		[EVIDENCE_CALL] = { 24, 16, true },
		[EVIDENCE_INLINED_CALL] = { 8, 1, false },
		[EVIDENCE_STORE] = { 16, 2, false },
		[EVIDENCE_COMPUTATION] = { 9, 1, true },
		[EVIDENCE_MACRO] = { 6, 3, false },
		[LOOSE_MACRO] = { 6, 0, false },
		[EVIDENCE_MACRO_LOOP] = { 6, 1, false },
		[EVIDENCE_JUMP] = { 4, 6, false },
		[LOOP_JUMP] = { 4, 1, false },
		[MNEMONIC] = { 1, 1, false },
	},
};

void label_counts_init(struct label_counts *counts, const struct evidence *evidence,
		       struct count_span span)
{
	*counts = (struct label_counts){ evidence, span,
					 g_hash_table_new_full(NULL, NULL, NULL, g_free) };
}

void label_counts_clear(struct label_counts *counts)
{
	g_hash_table_unref(counts->flows);
}

const struct machine_flow *flow_of_site(struct label_counts *counts, const struct site *site)
{
	void *flow = NULL;

	if (site->code != NO_INDEX &&
	    !g_hash_table_lookup_extended(counts->flows, GUINT_TO_POINTER(site->code), NULL,
					  &flow)) {
		flow = machine_flow_new(
			&g_array_index(counts->evidence->code, struct machine_code, site->code),
			counts->span);
		g_hash_table_insert(counts->flows, GUINT_TO_POINTER(site->code), flow);
	}
	return flow;
}

bool site_may_have_run(struct label_counts *counts, const struct site *site)
{
	return flow_of_site(counts, site) ||
	       (site->code != NO_INDEX &&
		g_array_index(counts->evidence->code, struct machine_code, site->code)
			.is_unwatched);
}

static uint64_t count_of_site(const struct site *site, const struct instruction_flow *flow)
{
	if (site->flags & SITE_IF_TAKEN)
		return flow->taken;
	if (site->flags & SITE_IF_NOT_TAKEN)
		return flow->not_taken;
	return site->flags & SITE_IF_SWITCHED_TO ? flow->switched_to : flow->count;
}

/* Reads the sites of one group. */
static struct reading read_group(struct label_counts *counts, struct site_span sites)
{
	struct reading reading = { .is_loose = sites.first->kind >= EVIDENCE_MACRO };
	uint64_t largest = 0, loops = 0;

	for (const struct site *site = sites.first; site < sites.end; site++) {
		const struct machine_flow *flow = flow_of_site(counts, site);
		const struct instruction_flow *own =
			flow ? &flow->instructions[site->instruction] : NULL;
		uint64_t count, least;

		if (!own)
			continue;
		reading.exists = true;
		/* One loose entry makes the sum loose; one firm site in a macro makes it firm. */
		if (site->kind >= EVIDENCE_MACRO)
			reading.is_loose &= !!(site->flags & SITE_IS_LOOSE);
		else
			reading.is_loose |= !!(site->flags & SITE_IS_LOOSE);
		if (site->flags & SITE_LOOPS_BACK) {
			loops = saturating_add(loops, own->taken || own->not_taken ? own->taken
										   : own->count);
			continue;
		}
		count = count_of_site(site, own);
		least = count - (site->flags & SITE_AT_JOIN ? MIN(own->jumped_to, count) : 0);
		if (site->flags & SITE_IS_SHARED)
			least = 0;
		reading.count = bounds_add(
			reading.count,
			(struct bounds){ site->flags & SITE_MAY_REPEAT ? 0 : least, count });
		largest = MAX(largest, least);
	}
	reading.count.least = MAX(reading.count.least, largest);
	reading.count.least -= MIN(loops, reading.count.least);
	reading.count.most -= MIN(loops, reading.count.most);
	return reading;
}

struct reading read_sites(struct label_counts *counts, struct site_span sites)
{
	struct reading all = { .is_loose = true };

	for (struct site_span group = { sites.first, sites.first }; group.first < sites.end;
	     group.first = group.end) {
		struct reading reading;

		while (group.end < sites.end && group.end->group == group.first->group)
			group.end++;
		reading = read_group(counts, group);
		all.exists |= reading.exists;
		all.is_loose &= reading.is_loose || !reading.exists;
		all.count.least = MAX(all.count.least, reading.count.least);
		all.count.most = MAX(all.count.most, reading.count.most);
	}
	return all;
}

bool observe_sites(struct fit *fit, uint32_t arc, struct label_counts *counts,
		   struct site_span sites, enum code_style style, uint64_t *floor)
{
	struct reading reading = read_sites(counts, sites);
	enum evidence_kind kind = sites.first->kind;
	struct weight weight = weights[style][kind];
	struct bounds seen = reading.count;

	if (!reading.exists)
		return false;
	if (reading.is_loose && kind == EVIDENCE_ENTRY)
		weight = weights[style][LOOSE_ENTRY];
	if (reading.is_loose && kind >= EVIDENCE_MACRO)
		weight = weights[style][LOOSE_MACRO];
	if (kind == EVIDENCE_MACRO_LOOP)
		seen.least = MIN(seen.least, 1);
	else if (style == STYLE_UNOPTIMIZED && kind != EVIDENCE_ENTRY &&
		 kind != EVIDENCE_COMPUTATION)
		seen.most = seen.least;
	if (style != STYLE_UNOPTIMIZED) {

		seen.most = MAX(seen.most, *floor);
		*floor = MAX(*floor, seen.least);
	}
	fit_observe(fit, arc, seen, weight);
	return true;
}

uint8_t margin_of_style(enum code_style style)
{
	return weights[style][MARGIN].below;
}

void observe_absence(struct fit *fit, uint32_t arc, uint8_t flags, enum code_style style)
{
	if (flags & EDGE_HAS_CODE)
		fit_observe(fit, arc, (struct bounds){ 0, 0 },
			    weights[style][flags & EDGE_HAS_CALL ? ABSENT_CALL : ABSENT_CODE]);
}

/* The outcomes of a condition, true and then false, summed over its jumps. */
struct outcomes {
	struct bounds of[2];
	unsigned int open_count; /* jumps whose sense is open and matters */
	uint64_t open_counts[2]; /* of the last of those */
};

static void add_jump(struct outcomes *outcomes, const struct instruction_flow *jump, bool if_true,
		     bool if_false)
{
	uint64_t counts[] = { jump->taken, jump->not_taken };
	struct bounds either = { MIN(counts[0], counts[1]), MAX(counts[0], counts[1]) };

	for (int i = 0; i < 2; i++) {
		uint64_t known = counts[i ^ if_false];

		outcomes->of[i] =
			bounds_add(outcomes->of[i],
				   if_true || if_false ? (struct bounds){ known, known } : either);
	}
	if (!if_true && !if_false && either.least < either.most) {
		outcomes->open_count++;
		memcpy(outcomes->open_counts, counts, sizeof(counts));
	}
}

void observe_jumps(struct fit *fit, uint32_t base, const struct flow_condition *condition,
		   struct label_counts *counts, struct site_span sites, enum code_style style,
		   bool is_loop_gone, GArray *open_senses)
{
	struct open_sense open = {
		{ base + condition->true_edge, base + condition->false_edge },
		.weight = weights[style][condition->steers_loop ? LOOP_JUMP : EVIDENCE_JUMP]
	};
	struct outcomes sure = { 0 }, likely = { 0 };
	uint64_t total = 0;
	bool exists = false;

	for (const struct site *site = sites.first; site < sites.end; site++) {
		const struct machine_flow *flow = flow_of_site(counts, site);
		const struct instruction_flow *jump =
			flow ? &flow->instructions[site->instruction] : NULL;
		/* The mnemonic counts only where the destinations show nothing. */
		uint8_t sense =
			site->flags & (SITE_TAKEN_IS_TRUE | SITE_TAKEN_IS_FALSE) ?: site->flags;

		if (!jump)
			continue;
		exists = true;
		if (site->flags & (SITE_ONLY_TRUE | SITE_ONLY_FALSE)) {
			struct bounds count =
				read_group(counts, (struct site_span){ site, site + 1 }).count;
			int i = !(site->flags & SITE_ONLY_TRUE);

			total = saturating_add(total, count.least);
			sure.of[i] = bounds_add(sure.of[i], count);
			likely.of[i] = bounds_add(likely.of[i], count);
			continue;
		}
		total = saturating_add(total, saturating_add(jump->taken, jump->not_taken));
		add_jump(&sure, jump, sense & SITE_TAKEN_IS_TRUE, sense & SITE_TAKEN_IS_FALSE);
		add_jump(&likely, jump, sense & (SITE_TAKEN_IS_TRUE | SITE_TAKEN_SEEMS_TRUE),
			 sense & (SITE_TAKEN_IS_FALSE | SITE_TAKEN_SEEMS_FALSE));
	}
	if (!exists)
		return;
	if (condition_is_case(condition)) {
		fit_observe(fit, open.arcs[0], sure.of[0], open.weight);
		return;
	}
	/* A copy of the condition may have lost its jump, so the sum is only a lower bound. */
	fit_observe(fit, base + condition->test, (struct bounds){ total, total },
		    (struct weight){ open.weight.below, 0, false });
	for (int i = 0; i < 2; i++) {
		uint64_t least = MIN(sure.open_counts[0], sure.open_counts[1]);

		/* A literal arm reaches its outcome without a jump. */
		if ((is_loop_gone && total) || condition->literal_arms)
			sure.of[i].most = likely.of[i].most = UNBOUNDED;
		fit_observe(fit, open.arcs[i], sure.of[i], open.weight);
		if (likely.open_count < sure.open_count)
			fit_observe(fit, open.arcs[i], likely.of[i], weights[style][MNEMONIC]);
		for (int sense = 0; sense < 2; sense++)
			open.counts[sense][i] =
				sure.of[i].least - least + sure.open_counts[i ^ sense];
	}
	if (sure.open_count == 1 && !is_loop_gone && !condition->literal_arms)
		g_array_append_val(open_senses, open);
}

static bool sense_fits(const struct fit *fit, const struct open_sense *open, int sense)
{
	for (int i = 0; i < 2; i++) {
		struct bounds bounds = fit_bounds(fit, open->arcs[i]);

		if (open->counts[sense][i] < bounds.least || open->counts[sense][i] > bounds.most)
			return false;
	}
	return true;
}

bool observe_senses_that_fit(struct fit *fit, GArray *open_senses)
{
	bool any = false;

	FOR_EACH(const struct open_sense, open, open_senses) {
		struct bounds bounds = fit_bounds(fit, open->arcs[0]);
		int sense = sense_fits(fit, open, 1);

		if (bounds.least == bounds.most || sense_fits(fit, open, 0) == sense)
			continue;
		for (int i = 0; i < 2; i++)
			fit_observe(
				fit, open->arcs[i],
				(struct bounds){ open->counts[sense][i], open->counts[sense][i] },
				open->weight);
		any = true;
	}
	return any;
}

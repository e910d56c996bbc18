// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/tie_break.h"

#include <string.h>

/* The way from a side-band record back to user mode takes longer than this, in nanoseconds. */
#define KERNEL_EXIT_TIME 1000

#define IN_SYSTEM_CALL 1 /* stands in for an address */

void tie_breaker_init(struct tie_breaker *ties, const struct trace_config *config)
{
	*ties = (struct tie_breaker){
		.kernel_exit_time = config->has_times ? KERNEL_EXIT_TIME : 0,
		.stops = g_hash_table_new(NULL, NULL),
		.entered = g_hash_table_new(NULL, NULL),
	};
}

void tie_breaker_clear(struct tie_breaker *ties)
{
	g_hash_table_unref(ties->stops);
	g_hash_table_unref(ties->entered);
}

void tie_breaker_restart(struct tie_breaker *ties, uint64_t period_start)
{
	ties->period_start = period_start;
	ties->load_order_lost = false;
	ties->ahead.until = 0;
	tie_breaker_forget_stops(ties);
	g_hash_table_remove_all(ties->entered);
}

void tie_breaker_note_stop(struct tie_breaker *ties, int32_t tid, uint64_t address)
{
	if (tid >= 0)
		g_hash_table_insert(ties->stops, GINT_TO_POINTER(tid),
				    GSIZE_TO_POINTER(address ?: IN_SYSTEM_CALL));
}

void tie_breaker_forget_stops(struct tie_breaker *ties)
{
	g_hash_table_remove_all(ties->stops);
}

void tie_breaker_note_entered(struct tie_breaker *ties, const struct mapping *mapping)
{
	g_hash_table_add(ties->entered, GSIZE_TO_POINTER(mapping->mapped_at));
}

static uint64_t elf_address(const struct candidate *candidate, uint64_t address)
{
	return code_region_address(candidate->place.region,
				   place_location(&candidate->place, address));
}

static bool follows_system_call(const struct candidate *candidate, uint64_t address)
{
	const uint8_t *code;
	size_t size;

	if (!candidate->place.region)
		return true; /* for all that we know */
	code = image_code_at(candidate->place.region->image, elf_address(candidate, address) - 2,
			     &size);
	return code && size >= 2 && (!memcmp(code, "\x0f\x05", 2) || !memcmp(code, "\xcd\x80", 2));
}

static bool has_run(const struct tie_breaker *ties, const struct candidate *candidate)
{
	return g_hash_table_contains(ties->entered, GSIZE_TO_POINTER(candidate->mapping.mapped_at));
}

struct resumption {
	const struct tie_breaker *ties;
	uint64_t address;
	struct interval time;
};

typedef bool clue(const struct resumption *resumption, const struct candidate *candidate);

/* A thread that came in during so short a time cannot have reached user mode within it. */
static bool spans_short_time(const struct resumption *resumption, const struct candidate *candidate)
{
	struct interval time = resumption->time;

	return time.to - time.from < resumption->ties->kernel_exit_time &&
	       candidate->timeslice->from <= time.from && candidate->timeslice->to >= time.to;
}

static bool starts_new_program(const struct resumption *resumption,
			       const struct candidate *candidate)
{
	return candidate->place.region &&
	       elf_address(candidate, resumption->address) ==
		       candidate->place.region->image->entry &&
	       candidate->mapping.mapped_at >= resumption->time.from &&
	       !has_run(resumption->ties, candidate);
}

static uint64_t stop_of(const struct resumption *resumption, const struct candidate *candidate)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(resumption->ties->stops,
						    GINT_TO_POINTER(candidate->timeslice->tid)));
}

static bool goes_on_from_stop(const struct resumption *resumption,
			      const struct candidate *candidate)
{
	uint64_t stop = stop_of(resumption, candidate);

	return stop == resumption->address ||
	       (stop == IN_SYSTEM_CALL && follows_system_call(candidate, resumption->address));
}

/*
 * For a thread whose last stop was not seen, it would be a coincidence to have been interrupted at
 * just this address. But any thread may have been waiting in the system call that precedes it.
 */
static bool may_go_on_from_stop(const struct resumption *resumption,
				const struct candidate *candidate)
{
	uint64_t stop = stop_of(resumption, candidate);

	/* int $0x80 is reported as a stop before it. */
	return stop && stop != resumption->address - 2
		       ? goes_on_from_stop(resumption, candidate)
		       : follows_system_call(candidate, resumption->address);
}

/* If @found holds for some candidate, keeps those for which @kept does. */
static void narrow(GArray *candidates, const struct resumption *resumption, clue *found, clue *kept)
{
	struct candidate *all = (struct candidate *)candidates->data;
	size_t count = 0;
	bool any = false;

	for (size_t i = 0; i < candidates->len; i++)
		any |= found(resumption, &all[i]);
	for (size_t i = 0; i < candidates->len; i++)
		if (!any || kept(resumption, &all[i]))
			all[count++] = all[i];
	g_array_set_size(candidates, count);
}

/*
 * A match speaks for a thread. The lack of one says nothing, as a signal handler starts anywhere.
 */
void tie_breaker_narrow_threads(const struct tie_breaker *ties, GArray *candidates,
				uint64_t address, struct interval time)
{
	const struct resumption resumption = { ties, address, time };

	narrow(candidates, &resumption, spans_short_time, spans_short_time);
	narrow(candidates, &resumption, starts_new_program, starts_new_program);
	narrow(candidates, &resumption, goes_on_from_stop, may_go_on_from_stop);
}

/* Whether the mapping of @candidate has the ELF address @wanted at @address. */
static bool lies_at(const struct candidate *candidate, uint64_t wanted, uint64_t address)
{
	uint64_t found;

	return image_address_of(candidate->image,
				address - candidate->mapping.start + candidate->mapping.file_offset,
				&found) &&
	       found == wanted;
}

static bool is_initialiser(const struct candidate *candidate, uint64_t address)
{
	return candidate->place.region && lies_at(candidate, candidate->image->init, address);
}

/* Whether this thread loads the library within this period, and has yet to initialise it. */
static bool awaits_initialiser(const struct tie_breaker *ties, const struct candidate *candidate)
{
	return candidate->image && candidate->image->init &&
	       candidate->mapping.tid == candidate->timeslice->tid &&
	       candidate->mapping.mapped_at > MAX(ties->period_start, candidate->timeslice->from) &&
	       !has_run(ties, candidate);
}

/* The offset of the next packet that tells of a branch, or of a gap that may hide one. */
static size_t next_branch_offset(struct packet_reader rest)
{
	size_t offset;
	struct packet packet;

	do {
		offset = rest.offset;
		packet = packet_next(&rest);
	} while (packet.size && packet.type != PACKET_TNT && packet.type != PACKET_TIP &&
		 packet.type != PACKET_OVF);
	return offset;
}

/* Finds which comes first from @address on: the DT_FINI of @old, or the DT_INIT of @fresh. */
static void look_ahead(struct tie_breaker *ties, const struct candidate *old,
		       const struct candidate *fresh, uint64_t address, struct packet_reader rest)
{
	struct packet packet = packet_next(&rest);

	while (packet.size && packet.type != PACKET_OVF &&
	       (packet.type != PACKET_TIP || !(lies_at(old, old->image->fini, address) ||
					       lies_at(fresh, fresh->image->init, address)))) {
		packet = packet_next(&rest);
		if (packet_has_address(&packet))
			address = packet_address(&packet, address);
	}
	ties->ahead.mapped_at = old->mapping.mapped_at;
	ties->ahead.finalised =
		packet.type == PACKET_TIP && lies_at(old, old->image->fini, address);
	/* An interrupt before the finaliser's first branch still finds the old library there. */
	ties->ahead.until = ties->ahead.finalised ? next_branch_offset(rest) : rest.offset;
}

static bool awaits_finaliser(struct tie_breaker *ties, const struct candidate *candidates,
			     uint64_t address, struct packet_reader rest)
{
	if (!candidates->place.region || !candidates->image->fini)
		return false;
	if (rest.offset >= ties->ahead.until ||
	    ties->ahead.mapped_at != candidates->mapping.mapped_at)
		look_ahead(ties, &candidates[0], &candidates[1], address, rest);
	return ties->ahead.finalised;
}

static const struct candidate *lose_load_order(struct tie_breaker *ties)
{
	ties->load_order_lost = true;
	return NULL;
}

/*
 * The dynamic loader enters a library at DT_INIT, and at DT_FINI before it unmaps it. What runs
 * between one's DT_FINI and the next one's DT_INIT, such as an IFUNC resolver, could be either's.
 */
const struct candidate *tie_breaker_pick_mapping(struct tie_breaker *ties,
						 const struct candidate *candidates, size_t count,
						 uint64_t address, struct packet_reader rest)
{
	const struct candidate *old = &candidates[0], *fresh = &candidates[1];

	if (ties->load_order_lost)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!awaits_initialiser(ties, &candidates[i]))
			return lose_load_order(ties);

	if ((awaits_initialiser(ties, old) && is_initialiser(old, address)) ||
	    awaits_finaliser(ties, candidates, address, rest))
		return old;
	if (!is_initialiser(fresh, address))
		return NULL;
	/* The old one may be the one to initialise: mapped just before the period, or once more. */
	if ((!has_run(ties, old) || old->mapping.repeated) && is_initialiser(old, address))
		return lose_load_order(ties);
	return fresh;
}

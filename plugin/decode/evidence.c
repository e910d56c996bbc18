// SPDX-License-Identifier: GPL-2.0-only
#include "decode/evidence.h"

#include <string.h>

/* The way from a side-band record back to user mode takes longer than this, in nanoseconds. */
#define KERNEL_EXIT_TIME 1000

#define IN_SYSTEM_CALL 1 /* stands in for an address */

void evidence_init(struct evidence *evidence, const struct trace_config *config)
{
	*evidence = (struct evidence){
		.kernel_exit_time = config->has_times ? KERNEL_EXIT_TIME : 0,
		.stops = g_hash_table_new(NULL, NULL),
		.entered = g_hash_table_new(NULL, NULL),
	};
}

void evidence_clear(struct evidence *evidence)
{
	g_hash_table_unref(evidence->stops);
	g_hash_table_unref(evidence->entered);
}

void evidence_restart(struct evidence *evidence, uint64_t period_start)
{
	evidence->period_start = period_start;
	evidence->load_order_lost = false;
	evidence->ahead.until = 0;
	evidence_forget_stops(evidence);
	g_hash_table_remove_all(evidence->entered);
}

void evidence_note_stop(struct evidence *evidence, int32_t tid, uint64_t address)
{
	if (tid >= 0)
		g_hash_table_insert(evidence->stops, GINT_TO_POINTER(tid),
				    GSIZE_TO_POINTER(address ?: IN_SYSTEM_CALL));
}

void evidence_forget_stops(struct evidence *evidence)
{
	g_hash_table_remove_all(evidence->stops);
}

void evidence_note_entered(struct evidence *evidence, const struct mapping *mapping)
{
	g_hash_table_add(evidence->entered, GSIZE_TO_POINTER(mapping->mapped_at));
}

static uint64_t elf_address(const struct reading *reading, uint64_t address)
{
	return code_region_address(reading->place.region, place_location(&reading->place, address));
}

static bool follows_system_call(const struct reading *reading, uint64_t address)
{
	const uint8_t *code;
	size_t size;

	if (!reading->place.region)
		return true; /* for all that we know */
	code = image_code_at(reading->place.region->image, elf_address(reading, address) - 2,
			     &size);
	return code && size >= 2 && (!memcmp(code, "\x0f\x05", 2) || !memcmp(code, "\xcd\x80", 2));
}

static bool has_run(const struct evidence *evidence, const struct reading *reading)
{
	return g_hash_table_contains(evidence->entered,
				     GSIZE_TO_POINTER(reading->mapping.mapped_at));
}

struct resumption {
	const struct evidence *evidence;
	uint64_t address;
	struct interval time;
};

typedef bool clue(const struct resumption *resumption, const struct reading *reading);

/* A thread that came in during so short a time cannot have reached user mode within it. */
static bool spans_short_time(const struct resumption *resumption, const struct reading *reading)
{
	struct interval time = resumption->time;

	return time.to - time.from < resumption->evidence->kernel_exit_time &&
	       reading->stint->from <= time.from && reading->stint->to >= time.to;
}

static bool starts_new_program(const struct resumption *resumption, const struct reading *reading)
{
	return reading->place.region &&
	       elf_address(reading, resumption->address) == reading->place.region->image->entry &&
	       reading->mapping.mapped_at >= resumption->time.from &&
	       !has_run(resumption->evidence, reading);
}

static uint64_t stop_of(const struct resumption *resumption, const struct reading *reading)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(resumption->evidence->stops,
						    GINT_TO_POINTER(reading->stint->tid)));
}

static bool goes_on_from_stop(const struct resumption *resumption, const struct reading *reading)
{
	uint64_t stop = stop_of(resumption, reading);

	return stop == resumption->address ||
	       (stop == IN_SYSTEM_CALL && follows_system_call(reading, resumption->address));
}

/* An unseen interrupt at just this address would be a coincidence; an unseen system call not. */
static bool may_go_on_from_stop(const struct resumption *resumption, const struct reading *reading)
{
	uint64_t stop = stop_of(resumption, reading);

	/* int $0x80 is reported as a stop before it. */
	return stop && stop != resumption->address - 2
		       ? goes_on_from_stop(resumption, reading)
		       : follows_system_call(reading, resumption->address);
}

/* If @found holds for some reading, keeps those for which @kept does. */
static void narrow(GArray *readings, const struct resumption *resumption, clue *found, clue *kept)
{
	struct reading *all = (struct reading *)readings->data;
	size_t count = 0;
	bool any = false;

	for (size_t i = 0; i < readings->len; i++)
		any |= found(resumption, &all[i]);
	for (size_t i = 0; i < readings->len; i++)
		if (!any || kept(resumption, &all[i]))
			all[count++] = all[i];
	g_array_set_size(readings, count);
}

/* Only a match is evidence. The lack of one is none: a signal handler can start anywhere. */
void evidence_narrow_threads(const struct evidence *evidence, GArray *readings, uint64_t address,
			     struct interval time)
{
	const struct resumption resumption = { evidence, address, time };

	narrow(readings, &resumption, spans_short_time, spans_short_time);
	narrow(readings, &resumption, starts_new_program, starts_new_program);
	narrow(readings, &resumption, goes_on_from_stop, may_go_on_from_stop);
}

static bool is_initialiser(const struct reading *reading, uint64_t address)
{
	return reading->place.region &&
	       elf_address(reading, address) == reading->place.region->image->init;
}

/* Whether this thread loads the library within this period, and has yet to initialise it. */
static bool awaits_initialiser(const struct evidence *evidence, const struct reading *reading)
{
	return reading->place.region && reading->place.region->image->init &&
	       reading->mapping.tid == reading->stint->tid &&
	       reading->mapping.mapped_at > MAX(evidence->period_start, reading->stint->from) &&
	       !has_run(evidence, reading);
}

/* Finds which comes first from @address on: the DT_FINI of @old, or the DT_INIT of @fresh. */
static void look_ahead(struct evidence *evidence, const struct reading *old,
		       const struct reading *fresh, uint64_t address, struct packet_reader rest)
{
	uint64_t fini = address - elf_address(old, address) + old->place.region->image->fini;
	uint64_t init = address - elf_address(fresh, address) + fresh->place.region->image->init;
	struct packet packet = packet_next(&rest);

	while (packet.size && packet.type != PACKET_OVF &&
	       (packet.type != PACKET_TIP || (address != fini && address != init))) {
		packet = packet_next(&rest);
		if (packet_has_address(&packet))
			address = packet_address(&packet, address);
	}
	evidence->ahead.mapped_at = old->mapping.mapped_at;
	evidence->ahead.until = rest.offset;
	evidence->ahead.finalised = packet.type == PACKET_TIP && address == fini;
}

static bool awaits_finaliser(struct evidence *evidence, const struct reading *readings,
			     uint64_t address, struct packet_reader rest)
{
	if (!readings->place.region || !readings->place.region->image->fini)
		return false;
	if (rest.offset >= evidence->ahead.until ||
	    evidence->ahead.mapped_at != readings->mapping.mapped_at)
		look_ahead(evidence, &readings[0], &readings[1], address, rest);
	return evidence->ahead.finalised;
}

static const struct reading *lose_load_order(struct evidence *evidence)
{
	evidence->load_order_lost = true;
	return NULL;
}

/*
 * The dynamic loader enters a library at DT_INIT, and at DT_FINI before it unmaps it. What runs
 * between one's DT_FINI and the next one's DT_INIT, such as an IFUNC resolver, could be either's.
 */
const struct reading *evidence_pick_mapping(struct evidence *evidence,
					    const struct reading *readings, size_t count,
					    uint64_t address, struct packet_reader rest)
{
	const struct reading *old = &readings[0], *fresh = &readings[1];

	if (evidence->load_order_lost)
		return NULL;
	for (size_t i = 1; i < count; i++)
		if (!awaits_initialiser(evidence, &readings[i]))
			return lose_load_order(evidence);

	if ((awaits_initialiser(evidence, old) && is_initialiser(old, address)) ||
	    awaits_finaliser(evidence, readings, address, rest))
		return old;
	if (!is_initialiser(fresh, address))
		return NULL;
	/* The old one may be the one to initialise: mapped just before the period, or once more. */
	if ((!has_run(evidence, old) || old->mapping.repeated) && is_initialiser(old, address))
		return lose_load_order(evidence);
	return fresh;
}

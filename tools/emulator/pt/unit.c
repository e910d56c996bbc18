// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/pt/unit.h"

#include "emulator/pt/optional_packets.h"

#define SMALLEST_PSB_PERIOD 2048
#define FLUSH_ALIGNMENT 16
/* The first byte of a CYC that needs a second. */
#define CUT_CYC 0xff

static bool configured(const struct unit *unit, uint64_t bits)
{
	return (unit->packets.settings->config & bits) == bits;
}

static const struct parameters *parameters_of(const struct unit *unit)
{
	return &unit->packets.settings->parameters;
}

void unit_init(struct unit *unit, const struct settings *settings, GRand *random, uint64_t clock)
{
	*unit = (struct unit){ .next_mtc = UINT64_MAX, .last_psb = -1, .mode = MODE_64_BIT };
	packets_init(&unit->packets, settings, random);
	unit->packets.clock = clock;
}

/* Time */

static uint64_t mtc_ticks(const struct unit *unit)
{
	return (uint64_t)TICKS_PER_CRYSTAL
	       << config_field(unit->packets.settings->config, CONFIG_MTC_PERIOD);
}

static void write_time(struct unit *unit)
{
	struct packets *packets = &unit->packets;
	uint64_t crystal = packets->clock / TICKS_PER_CRYSTAL;

	packets->last_cyc = packets->clock;
	if (configured(unit, CONFIG_TSC))
		packets_plain(packets, PACKET_TSC, packets->clock, 7);
	if (configured(unit, CONFIG_TSC | CONFIG_MTC))
		packets_extended(packets, PACKET_TMA,
				 (packets->clock % TICKS_PER_CRYSTAL) << 24 | (crystal & 0xffff),
				 5);
	packets_extended(packets, PACKET_CBR, BUS_RATIO, 2);
	if (configured(unit, CONFIG_MTC))
		unit->next_mtc = (packets->clock / mtc_ticks(unit) + 1) * mtc_ticks(unit);
}

void unit_run_until(struct unit *unit, uint64_t until)
{
	struct packets *packets = &unit->packets;

	for (; unit->next_mtc <= until; unit->next_mtc += mtc_ticks(unit)) {
		packets->clock = unit->next_mtc;
		if (unit->overflow == OVERFLOW_DROPPING) {
			unit->dropped_mtcs++;
			continue;
		}
		packets_cyc(packets);
		packets_plain(packets, PACKET_MTC, unit->next_mtc / mtc_ticks(unit), 1);
	}
	packets->clock = MAX(packets->clock, until);
}

void unit_sleep_until(struct unit *unit, uint64_t until)
{
	if (until <= unit->packets.clock)
		return;
	if (unit->enabled)
		optional_sleep(unit);
	unit->packets.clock = until;
	if (unit->enabled)
		write_time(unit);
}

/* Synchronisation */

static void announce_mode(struct unit *unit)
{
	if (unit->announced_mode != unit->mode)
		packets_plain(&unit->packets, PACKET_MODE, unit->mode, 1);
	unit->announced_mode = unit->mode;
}

static void write_psb(struct unit *unit, bool has_fup, uint64_t ip)
{
	struct packets *packets = &unit->packets;

	packets_flush(packets);
	unit->last_psb = unit_offset(unit);
	unit->next_psb =
		unit->last_psb +
		(SMALLEST_PSB_PERIOD << config_field(packets->settings->config, CONFIG_PSB_PERIOD));
	unit->return_depth = 0;
	unit->announced_mode = 0;
	packets_psb(packets);
	write_time(unit);
	optional_paging(unit);
	if (has_fup) {
		packets_plain(packets, PACKET_MODE,
			      unit->in_transaction ? MODE_TSX_INSIDE : MODE_TSX_OUTSIDE, 1);
		announce_mode(unit);
		packets_ip(packets, PACKET_FUP, ip);
	}
	packets_extended(packets, PACKET_PSBEND, 0, 0);
}

void unit_psb_if_due(struct unit *unit, uint64_t ip)
{
	if (unit->enabled && !unit->stopped && !unit->overflow &&
	    unit_offset(unit) >= unit->next_psb)
		write_psb(unit, unit->flowing, ip);
}

/* Tracing on and off */

static void begin_flow(struct unit *unit, uint64_t ip)
{
	if (!unit->enabled || unit->stopped || !configured(unit, CONFIG_BRANCH))
		return;
	if (parameters_of(unit)->bdm70 && random_percent(unit->packets.random, 25))
		write_psb(unit, true, ip);
	announce_mode(unit);
	packets_ip(&unit->packets, PACKET_TIP_PGE, ip);
	unit->flowing = true;
	unit->unproven = 0;
}

static void end_flow(struct unit *unit)
{
	packets_suppressed_ip(&unit->packets, PACKET_TIP_PGD);
	unit->flowing = false;
}

static uint64_t kernel_address(struct unit *unit)
{
	return KERNEL_TEXT + random_between(unit->packets.random, 0, KERNEL_TEXT_SIZE - 1);
}

void unit_start(struct unit *unit)
{
	unit->enabled = true;
	unit->stopped = false;
	unit->return_depth = 0;
	unit->announced_mode = 0;
	if (unit->last_psb < 0)
		write_psb(unit, false, 0);
	else
		write_time(unit);
	unit->packets.needs_whole_ip = true;
	if (unit->packets.settings->traces_kernel)
		begin_flow(unit, kernel_address(unit));
}

void unit_halt(struct unit *unit)
{
	packets_flush(&unit->packets);
	while (unit_offset(unit) % FLUSH_ALIGNMENT)
		packets_plain(&unit->packets, PACKET_PAD, 0, 0);
	unit->enabled = false;
	unit->flowing = false;
	unit->in_transaction = false;
	unit->next_mtc = UINT64_MAX;
}

void unit_stop(struct unit *unit)
{
	if (unit->flowing) {
		packets_ip(&unit->packets, PACKET_FUP, kernel_address(unit));
		end_flow(unit);
	}
	unit_halt(unit);
}

/* Overflow */

void unit_begin_overflow(struct unit *unit)
{
	packets_flush(&unit->packets);
	unit->overflow = OVERFLOW_DROPPING;
	unit->dropped_mtcs = 0;
	unit->in_transaction = false;
}

static void write_overflow(struct unit *unit)
{
	if (parameters_of(unit)->skd007 && configured(unit, CONFIG_CYC))
		packets_plain(&unit->packets, CUT_CYC, 0, 0);
	packets_extended(&unit->packets, PACKET_OVF, 0, 0);
	if (unit->dropped_mtcs >= UINT8_MAX)
		write_time(unit); /* the next MTC will have wrapped */
	unit->packets.needs_whole_ip = true;
	unit->overflow = OVERFLOW_NONE;
	unit->return_depth = 0;
	unit->unproven = 0;
}

void unit_end_overflow(struct unit *unit, uint64_t ip)
{
	if (unit->overflow != OVERFLOW_DROPPING)
		return;
	write_overflow(unit);
	if (parameters_of(unit)->skd010)
		unit->overflow = OVERFLOW_NO_FUP;
	else
		packets_ip(&unit->packets, PACKET_FUP, ip);
}

/* The overflow lasts until tracing is off, at or after @ip. */
static void end_overflow_and_flow(struct unit *unit, uint64_t ip)
{
	write_overflow(unit);
	unit->flowing = false;
	if (parameters_of(unit)->apl11)
		end_flow(unit);
	else if (parameters_of(unit)->apl12)
		packets_ip(&unit->packets, PACKET_FUP, ip);
}

/* The kernel */

/* There is no kernel image to follow, so any packets will do. */
static void run_kernel_code(struct unit *unit)
{
	GRand *random = unit->packets.random;

	for (uint64_t left = random_between(random, 4, 60); left; left--) {
		if (random_percent(random, 10))
			packets_ip(&unit->packets, PACKET_TIP, kernel_address(unit));
		else
			packets_tnt(&unit->packets, g_rand_boolean(random));
	}
}

static void far_transfer(struct unit *unit, uint64_t ip)
{
	announce_mode(unit);
	packets_ip(&unit->packets, PACKET_TIP, ip);
	unit->unproven = 0;
}

void unit_enter_kernel(struct unit *unit, uint64_t ip, bool interrupt)
{
	bool traces_kernel = unit->packets.settings->traces_kernel;

	unit->mode = MODE_64_BIT;
	if (!parameters_of(unit)->keep_returns)
		unit->return_depth = 0;
	if (!unit->flowing)
		return;
	if (unit->overflow == OVERFLOW_DROPPING) {
		if (traces_kernel)
			unit_end_overflow(unit, kernel_address(unit));
		else
			end_overflow_and_flow(unit, ip);
		unit->overflow = OVERFLOW_NONE;
		return;
	}
	unit->overflow = OVERFLOW_NONE;
	optional_commit(unit, ip);
	if (interrupt) {
		optional_interrupt(unit, ip);
		packets_ip(&unit->packets, PACKET_FUP, ip);
	}
	if (traces_kernel) {
		far_transfer(unit, kernel_address(unit));
		run_kernel_code(unit);
	} else {
		end_flow(unit);
	}
}

static enum filter_verdict judge(const struct unit *unit, uint64_t ip)
{
	return filters_judge(&unit->packets.settings->filters, unit->ranges, ip);
}

void unit_leave_kernel(struct unit *unit, uint64_t ip, bool is_64_bit,
		       const struct filter_ranges *ranges)
{
	unit_psb_if_due(unit, kernel_address(unit));
	unit->ranges = ranges;
	unit->mode = is_64_bit ? MODE_64_BIT : MODE_32_BIT;
	if (unit->flowing) {
		run_kernel_code(unit);
		far_transfer(unit, ip);
	} else if (judge(unit, ip) == VERDICT_TRACE) {
		begin_flow(unit, ip);
	}
}

void unit_switch_task(struct unit *unit, uint64_t address_space)
{
	unit->return_depth = 0;
	unit->address_space = address_space;
	if (unit->flowing)
		optional_paging(unit);
}

/* Branches */

static void push_return(struct unit *unit, uint64_t address)
{
	unit->returns[++unit->return_top % RETURN_STACK_DEPTH] = address;
	unit->return_depth = MIN(unit->return_depth + 1, RETURN_STACK_DEPTH);
}

static void write_outcome(struct unit *unit, bool taken)
{
	if (!configured(unit, CONFIG_NOTNT))
		packets_tnt(&unit->packets, taken);
	unit->unproven = 0;
}

static void write_target(struct unit *unit, uint64_t to, bool deferrable)
{
	if (deferrable && !unit->overflow)
		packets_deferrable_tip(&unit->packets, to);
	else
		packets_ip(&unit->packets, PACKET_TIP, to);
	/* After an overflow with no FUP, this is the first address that a decoder learns. */
	if (unit->overflow)
		unit->return_depth = 0;
	unit->overflow = OVERFLOW_NONE;
	unit->unproven = 0;
}

static void write_return(struct unit *unit, uint64_t to)
{
	if (unit->return_depth && unit->returns[unit->return_top % RETURN_STACK_DEPTH] == to &&
	    !(unit->packets.settings->config & (CONFIG_NORETCOMP | CONFIG_NOTNT))) {
		unit->return_top--;
		unit->return_depth--;
		write_outcome(unit, true);
	} else {
		/* Decoders differ on whether this pops, so let nothing depend on it. */
		unit->return_depth = 0;
		write_target(unit, to, false);
	}
}

static void leave_filter(struct unit *unit, const struct block *block, uint64_t to)
{
	bool direct = block->end == END_JUMP || block->end == END_CALL;

	unit->return_depth = 0;
	if (unit->overflow == OVERFLOW_DROPPING) {
		end_overflow_and_flow(unit, to);
		return;
	}
	optional_commit(unit, block_last_instruction(block));
	if (direct && parameters_of(unit)->skl014)
		packets_suppressed_ip(&unit->packets, PACKET_TIP_PGD);
	else
		packets_ip(&unit->packets, PACKET_TIP_PGD, to);
	unit->overflow = OVERFLOW_NONE;
	unit->flowing = false;
}

/* Filters are looked at on branches only. Returns whether this one stays inside them. */
static bool apply_filters(struct unit *unit, const struct block *block, uint64_t to)
{
	enum filter_verdict verdict = judge(unit, to);

	if (verdict == VERDICT_TRACE) {
		if (unit->flowing)
			return true;
		begin_flow(unit, to);
		return false;
	}
	if (unit->flowing)
		leave_filter(unit, block, to);
	if (verdict == VERDICT_STOP && unit->enabled && !unit->stopped) {
		packets_extended(&unit->packets, PACKET_STOP, 0, 0);
		unit->stopped = true;
		unit->next_mtc = UINT64_MAX;
	}
	return false;
}

void unit_branch(struct unit *unit, const struct block *block, uint64_t to)
{
	if (unit->packets.settings->filters.count && !apply_filters(unit, block, to))
		return;
	if (!unit->flowing || unit->overflow == OVERFLOW_DROPPING)
		return;

	switch (block->end) {
	case END_CONDITIONAL:
		if (to == block->next_address && optional_abort_at_branch(unit, to))
			break;
		write_outcome(unit, to != block->next_address);
		break;
	case END_CALL:
		push_return(unit, block->next_address);
		break;
	case END_INDIRECT_CALL:
		push_return(unit, block->next_address);
		write_target(unit, to, true);
		break;
	case END_INDIRECT_JUMP:
		write_target(unit, to, true);
		break;
	case END_RETURN:
		write_return(unit, to);
		break;
	default:
		break;
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/pt/optional_packets.h"

#define CFE_INTERRUPT 0x01
#define CFE_IRET 0x02
#define VECTOR_PAGE_FAULT 14
#define EVD_FAULT_ADDRESS 0x00
#define BBP_BASIC_GROUP 0x04
#define BBP_SMALL_ITEMS 0x80
#define TRIG_HAS_COUNT 0x40
#define MNT_SUBCODE 0x88
#define MWAIT_C6 0x20
#define PWRX_INTERRUPT_FROM_C6 0x105

/* A payload that ends like the start of a PSB, to trip a careless search for one. */
#define DECOY_PAYLOAD 0x8202820282028202

static bool coin(const struct unit *unit)
{
	return g_rand_boolean(unit->packets.random);
}

static void fup_if(struct unit *unit, bool wanted, uint64_t ip)
{
	if (wanted)
		packets_ip(&unit->packets, PACKET_FUP, ip);
}

static void mark_transaction(struct unit *unit, enum mode mode, uint64_t ip)
{
	packets_plain(&unit->packets, PACKET_MODE, mode, 1);
	packets_ip(&unit->packets, PACKET_FUP, ip);
	unit->in_transaction = mode == MODE_TSX_INSIDE;
}

void optional_commit(struct unit *unit, uint64_t ip)
{
	if (unit->in_transaction)
		mark_transaction(unit, MODE_TSX_OUTSIDE, ip);
}

/* Nothing is really undone: an abort falls back to the very instruction that it stopped at. */
static void abort_transaction(struct unit *unit, uint64_t ip)
{
	mark_transaction(unit, MODE_TSX_ABORT, ip);
	packets_ip(&unit->packets, PACKET_TIP, ip);
}

bool optional_abort_at_branch(struct unit *unit, uint64_t ip)
{
	if (!unit->in_transaction || !unit->packets.settings->parameters.bdm64 || !coin(unit))
		return false;
	packets_tnt(&unit->packets, true);
	abort_transaction(unit, ip);
	return true;
}

static void transact(struct unit *unit, uint64_t ip)
{
	if (!unit->in_transaction)
		mark_transaction(unit, MODE_TSX_INSIDE, ip);
	else if (coin(unit))
		optional_commit(unit, ip);
	else
		abort_transaction(unit, ip);
}

static void pebs_block(struct unit *unit, uint64_t ip)
{
	bool small = coin(unit), has_fup = coin(unit);

	packets_extended(&unit->packets, PACKET_BBP,
			 BBP_BASIC_GROUP | (small ? BBP_SMALL_ITEMS : 0), 1);
	for (unsigned int item = 0; item < 3; item++)
		packets_plain(&unit->packets, item << 3 | PACKET_BIP, ip, small ? 4 : 8);
	packets_extended(&unit->packets, PACKET_BEP | (has_fup ? PACKET_HAS_FUP : 0), 0, 0);
	fup_if(unit, has_fup, ip);
}

static void trigger(struct unit *unit, uint64_t ip)
{
	bool has_count = coin(unit), has_fup = coin(unit);
	unsigned int flags = (has_count ? TRIG_HAS_COUNT : 0) | (has_fup ? PACKET_HAS_FUP : 0);

	packets_plain(&unit->packets, PACKET_TRIG, 1 << 8 | flags, has_count ? 4 : 2);
	fup_if(unit, has_fup, ip);
}

static void maintenance(struct unit *unit, uint64_t ip G_GNUC_UNUSED)
{
	packets_extended(&unit->packets, PACKET_MNT, MNT_SUBCODE, 1);
	packets_append(&unit->packets, DECOY_PAYLOAD, 8);
	packets_plain(&unit->packets, PACKET_PAD, 0, 0);
}

/* Into state C6, and out of it on an interrupt. Only traced code shows its mwait. */
static void doze(struct unit *unit, uint64_t ip)
{
	if (unit->flowing)
		packets_extended(&unit->packets, PACKET_MWAIT, MWAIT_C6, 8);
	packets_extended(&unit->packets, PACKET_PWRE, MWAIT_C6 << 8, 2);
	packets_extended(&unit->packets, PACKET_EXSTOP | (unit->flowing ? PACKET_HAS_FUP : 0), 0,
			 0);
	fup_if(unit, unit->flowing, ip);
	packets_extended(&unit->packets, PACKET_PWRX, PWRX_INTERRUPT_FROM_C6, 5);
	packets_extended(&unit->packets, PACKET_CBR, BUS_RATIO, 2);
}

static void event_with_own_fup(struct unit *unit, uint64_t ip)
{
	packets_extended(&unit->packets, PACKET_CFE, CFE_IRET | PACKET_HAS_FUP, 2);
	packets_ip(&unit->packets, PACKET_FUP, ip);
}

bool optional_wanted(const struct settings *settings)
{
	const struct parameters *parameters = &settings->parameters;

	return parameters->tsx || parameters->pebs || parameters->trig || parameters->vmx ||
	       settings->config & (CONFIG_PWR_EVT | CONFIG_EVENT);
}

void optional_write_random(struct unit *unit, uint64_t ip)
{
	const struct settings *settings = unit->packets.settings;
	const struct {
		bool wanted;
		void (*write)(struct unit *unit, uint64_t ip);
	} kinds[] = {
		{ settings->parameters.tsx, transact },
		{ settings->parameters.pebs, pebs_block },
		{ settings->parameters.trig, trigger },
		{ settings->parameters.vmx, maintenance },
		{ settings->config & CONFIG_PWR_EVT, doze },
		{ settings->config & CONFIG_EVENT, event_with_own_fup },
	};
	size_t i = random_between(unit->packets.random, 0, G_N_ELEMENTS(kinds) - 1);

	if (kinds[i].wanted && unit->flowing && !unit->overflow)
		kinds[i].write(unit, ip);
}

void optional_ptwrite(struct unit *unit, uint64_t ip, uint64_t value, size_t size)
{
	const struct settings *settings = unit->packets.settings;
	bool has_fup = settings->config & CONFIG_FUP_ON_PTW;

	/* Unlike the others, PTW does not need branch tracing. */
	if (!(settings->config & CONFIG_PTW) || !unit->enabled || unit->overflow ||
	    (!unit->flowing && settings->config & CONFIG_BRANCH))
		return;
	packets_cyc(&unit->packets);
	packets_extended(&unit->packets,
			 (size == 8 ? PACKET_PTW_8 : PACKET_PTW_4) | (has_fup ? PACKET_HAS_FUP : 0),
			 value, size);
	fup_if(unit, has_fup, ip);
}

void optional_interrupt(struct unit *unit, uint64_t ip)
{
	if (!(unit->packets.settings->config & CONFIG_EVENT))
		return;
	packets_extended(&unit->packets, PACKET_EVD, EVD_FAULT_ADDRESS, 1);
	packets_append(&unit->packets, ip, 8);
	packets_extended(&unit->packets, PACKET_CFE, VECTOR_PAGE_FAULT << 8 | CFE_INTERRUPT, 2);
}

void optional_sleep(struct unit *unit)
{
	if (unit->packets.settings->config & CONFIG_PWR_EVT)
		doze(unit, KERNEL_TEXT);
}

void optional_paging(struct unit *unit)
{
	const struct settings *settings = unit->packets.settings;

	if (settings->traces_kernel || settings->parameters.vmx)
		packets_extended(&unit->packets, PACKET_PIP, unit->address_space << 8, 6);
	if (settings->parameters.vmx)
		packets_extended(&unit->packets, PACKET_VMCS, 0x12345, 5);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/scan/scan.h"

#define OPCODE_INT3 "\xcc"
#define OPCODE_INT "\xcd"
#define OPCODE_VMLAUNCH "\x0f\x01\xc2"
#define OPCODE_VMRESUME "\x0f\x01\xc3"

void scanner_init(struct scanner *scanner, struct traced_system *system,
		  enum decode_vectors vectors)
{
	*scanner = (struct scanner){
		.missing = g_hash_table_new(NULL, NULL),
	};
	if (vectors == VECTORS_AVX512 && cpu_has_avx512())
		scanner->scan_common_packets = scan_avx512;
	else if (vectors != VECTORS_NONE && cpu_has_avx2_and_bmi2())
		scanner->scan_common_packets = scan_avx2;
	locator_init(&scanner->locator, system);
}

void scanner_clear(struct scanner *scanner)
{
	locator_clear(&scanner->locator);
	g_hash_table_unref(scanner->missing);
}

static void lose(struct scanner *scanner, enum loss_cause cause, uint64_t events, uint64_t bytes)
{
	if (scanner->locator.label)
		loss_add(&scanner->loss, cause, events, bytes);
}

static struct branch_event *emit(struct scanner *scanner, enum event_kind kind, location_t location,
				 size_t at)
{
	return branch_log_add_event(scanner->log, kind, location, at - scanner->start);
}

static struct event_details *emit_labelled(struct scanner *scanner, enum event_kind kind,
					   location_t location, size_t at)
{
	struct event_details *details =
		event_details(scanner->log, emit(scanner, kind, location, at));
	GPtrArray *labels = scanner->log->labels;
	const char *label = scanner->locator.label;
	guint index = labels->len - 1;

	if (!labels->len || labels->pdata[index] != label) {
		if (labels->len < BRANCH_LOG_MAX_LABELS) {
			g_ptr_array_add(labels, (void *)label);
			index++;
		} else {
			lose(scanner, LOSS_AMBIGUOUS, 1, 0);
		}
	}
	details->label = index;
	return details;
}

/* Ends the stretch of unknown code, if there is one. */
static void leave_unknown_code(struct scanner *scanner, size_t at)
{
	if (scanner->state != TRACING_UNKNOWN_CODE)
		return;
	lose(scanner, scanner->unknown.cause, 0, at - scanner->state_offset);
	scanner->state = TRACING_OFF;
}

static void enter_unknown_code(struct scanner *scanner, const struct place *place, size_t at)
{
	if (scanner->state == TRACING_UNKNOWN_CODE && scanner->unknown.cause == place->cause &&
	    scanner->unknown.file == place->file)
		return;
	leave_unknown_code(scanner, at);
	scanner->state = TRACING_UNKNOWN_CODE;
	scanner->state_offset = at;
	scanner->unknown = *place;
	/* An overflow was counted at its packet. */
	lose(scanner, place->cause, place->cause != LOSS_OVERFLOW, 0);

	/* The kernel returns from all that it calls, which leaves the return stack as it was. */
	if (place->cause != LOSS_KERNEL)
		scanner->stack_loss = place->cause;
	if (place->cause == LOSS_MISSING_IMAGE && scanner->locator.label) {
		size_t entries =
			GPOINTER_TO_SIZE(g_hash_table_lookup(scanner->missing, place->file));

		g_hash_table_insert(scanner->missing, (void *)place->file,
				    GSIZE_TO_POINTER(entries + 1));
	}
}

static void lose_the_way(struct scanner *scanner, enum loss_cause cause, size_t at)
{
	enter_unknown_code(scanner, &(struct place){ .cause = cause }, at);
}

/* Counts the instruction before which the last run stopped, if it starts with @opcode. */
static void credit_last_instruction(struct scanner *scanner, const char *opcode)
{
	struct branch_event *last = &scanner->log->events[scanner->log->event_count - 1];
	const struct code_region *region;
	const uint8_t *code;
	size_t left;

	if (event_kind(scanner->log, last) != EVENT_STOP || last->location == NOWHERE)
		return;
	region = code_space_region(scanner->locator.system->code, last->location);
	code = image_code_at(region->image, code_region_address(region, last->location), &left);
	if (code && left >= strlen(opcode) && !memcmp(code, opcode, strlen(opcode))) {
		event_details(scanner->log, last)->kind = EVENT_SYSTEM;
		last->location = NOWHERE;
	}
}

/*
 * A CPU reports an int instruction like an interrupt that came before it. If the next run begins
 * just after the instruction, it has run.
 */
static void credit_software_interrupt(struct scanner *scanner, location_t resumed)
{
	location_t size = resumed - scanner->log->events[scanner->log->event_count - 1].location;

	if (size == 1 || size == 2)
		credit_last_instruction(scanner, size == 1 ? OPCODE_INT3 : OPCODE_INT);
}

/* Starts a run at @ip, if that is known code. */
static void enter(struct scanner *scanner, uint64_t ip, size_t at)
{
	struct place place = locator_find(&scanner->locator, ip, at);

	if (!place.region) {
		enter_unknown_code(scanner, &place, at);
		return;
	}
	leave_unknown_code(scanner, at);
	if (scanner->stack_loss == STACK_INTACT && scanner->stack_space &&
	    scanner->stack_space != scanner->locator.space)
		scanner->stack_loss = LOSS_AMBIGUOUS;
	if (scanner->stack_loss == STACK_INTACT && scanner->log->event_count)
		credit_software_interrupt(scanner, place_location(&place, ip));
	emit_labelled(scanner, EVENT_ENTER, place_location(&place, ip), at)->stack_loss =
		scanner->stack_loss;
	scanner->stack_space = scanner->locator.space;
	scanner->stack_loss = STACK_INTACT;
	scanner->state = TRACING_KNOWN_CODE;
}

/* A packet that only comes while tracing is on confirms what a FUP stated. */
static void confirm_tracing(struct scanner *scanner)
{
	if (scanner->state == TRACING_STATED)
		enter(scanner, scanner->stated_ip, scanner->state_offset);
}

static void require_tracing(struct scanner *scanner, size_t at)
{
	confirm_tracing(scanner);
	if (scanner->state == TRACING_OFF)
		lose_the_way(scanner, LOSS_MISMATCH, at);
	else if (scanner->state == TRACING_OFF_OR_LOST) /* erratum SKD010 drops the FUP */
		lose_the_way(scanner, LOSS_OVERFLOW, at);
}

/* Ends whatever is going on, with nothing known about what follows the last packet. */
static void cut(struct scanner *scanner, enum loss_cause cause, size_t at)
{
	if (scanner->state == TRACING_KNOWN_CODE)
		emit(scanner, EVENT_CUT, NOWHERE, at);
	leave_unknown_code(scanner, at);
	locator_note_gap(&scanner->locator);
	scanner->state = TRACING_OFF;
	scanner->stack_loss = cause;
	scanner->interrupted = false;
}

static void reject_run(struct scanner *scanner, size_t at)
{
	lose(scanner, LOSS_MISMATCH, 1, 0);
	cut(scanner, LOSS_MISMATCH, at);
}

/* Ends the run before the instruction at @ip. */
static void stop_before(struct scanner *scanner, enum event_kind kind, uint64_t ip, size_t at)
{
	struct place place = locator_find(&scanner->locator, ip, at);

	if (!place.region) {
		lose(scanner, place.cause == LOSS_KERNEL ? LOSS_MISMATCH : place.cause, 1, 0);
		cut(scanner, LOSS_MISMATCH, at);
		return;
	}
	emit(scanner, kind, place_location(&place, ip), at);
	scanner->log->needs_libipt |= kind == EVENT_ABORT;
	scanner->state = TRACING_OFF;
}

static void on_tnt(struct scanner *scanner, const struct packet *packet, size_t at)
{
	require_tracing(scanner, at);
	scanner->interrupted = false;
	if (scanner->state == TRACING_KNOWN_CODE)
		branch_log_add_outcomes(scanner->log, packet->payload, packet->detail);
}

static void on_tip_in_unknown_code(struct scanner *scanner, uint64_t ip, size_t at)
{
	struct place place = locator_find(&scanner->locator, ip, at);

	/* A return from the kernel changes the privilege level, so is taken not to be deferred. */
	if (!place.region)
		enter_unknown_code(scanner, &place, at);
	else if (scanner->unknown.cause == LOSS_KERNEL ||
		 branch_log_may_resume_at(scanner->log, at - scanner->start))
		enter(scanner, ip, at);
}

static void on_tip(struct scanner *scanner, uint64_t ip, size_t at)
{
	struct place place;

	if (scanner->interrupted) {
		scanner->interrupted = false;
		enter(scanner, ip, at);
		return;
	}
	require_tracing(scanner, at);
	if (scanner->state == TRACING_UNKNOWN_CODE) {
		on_tip_in_unknown_code(scanner, ip, at);
		return;
	}

	place = locator_find(&scanner->locator, ip, at);
	emit(scanner, EVENT_TARGET, place_location(&place, ip), at);
	if (!place.region) {
		emit(scanner, EVENT_STOP, NOWHERE, at);
		enter_unknown_code(scanner, &place, at);
	}
}

static void on_enable(struct scanner *scanner, uint64_t ip, size_t at)
{
	/* A FUP just before this was wrong to say that tracing is on: errata BDM70 and APL12. */
	if (scanner->state == TRACING_KNOWN_CODE)
		reject_run(scanner, at);
	leave_unknown_code(scanner, at);
	locator_note_stop(&scanner->locator, 0);
	scanner->interrupted = false;
	enter(scanner, ip, at);
}

/* While tracing is off, as after an overflow under erratum APL11, this changes nothing. */
static void on_disable(struct scanner *scanner, const struct packet *packet, size_t at)
{
	confirm_tracing(scanner);
	if (scanner->state == TRACING_KNOWN_CODE && packet->detail) {
		struct place place = locator_find(&scanner->locator, scanner->last_ip, at);

		emit(scanner, EVENT_EXIT, place_location(&place, scanner->last_ip), at);
	} else if (scanner->state == TRACING_KNOWN_CODE) {
		emit(scanner, EVENT_SYSTEM, NOWHERE, at);
	} else if (scanner->interrupted && scanner->stack_loss == STACK_INTACT &&
		   scanner->log->event_count && !scanner->locator.system->store) {
		/* Under erratum SKD022, a VM entry looks like an interrupt before it. */
		credit_last_instruction(scanner, OPCODE_VMLAUNCH);
		credit_last_instruction(scanner, OPCODE_VMRESUME);
	}
	leave_unknown_code(scanner, at);
	if (packet->detail)
		locator_note_gap(&scanner->locator); /* the thread goes on unseen */
	else
		locator_note_stop(&scanner->locator, scanner->interrupted ? scanner->stated_ip : 0);
	scanner->state = TRACING_OFF;
	scanner->interrupted = false;
}

static void on_fup(struct scanner *scanner, uint64_t ip, size_t at)
{
	bool misreported = scanner->aborting && scanner->locator.system->errata.bdm64;

	if (scanner->in_psb || scanner->state == TRACING_OFF_OR_LOST) {
		if (scanner->state == TRACING_KNOWN_CODE)
			reject_run(scanner, at);
		leave_unknown_code(scanner, at);
		scanner->state = TRACING_STATED;
		scanner->state_offset = at;
		scanner->stated_ip = ip;
	} else if (!scanner->status_fup) {
		confirm_tracing(scanner);
		if (scanner->state == TRACING_KNOWN_CODE)
			stop_before(scanner, misreported ? EVENT_ABORT : EVENT_STOP, ip, at);
		scanner->interrupted = true;
		scanner->stated_ip = ip;
	}
}

static void on_overflow(struct scanner *scanner, size_t at)
{
	cut(scanner, LOSS_OVERFLOW, at);
	/* Whoever was running, the gap may hide selected code. */
	loss_add(&scanner->loss, LOSS_OVERFLOW, 1, 0);
	scanner->state = TRACING_OFF_OR_LOST;
	scanner->last_ip = 0;
	scanner->in_psb = false;
}

static void on_ptwrite(struct scanner *scanner, uint64_t operand, size_t at)
{
	if (!labeller_splits_by_ptwrite(scanner->locator.system->labeller))
		return;
	confirm_tracing(scanner);
	locator_note_ptwrite(&scanner->locator, operand, at);
	if (scanner->state == TRACING_KNOWN_CODE) {
		emit_labelled(scanner, EVENT_PTWRITE, NOWHERE, at);
		scanner->log->needs_libipt = true;
	}
}

static void on_address(struct scanner *scanner, const struct packet *packet, size_t at)
{
	if (packet->detail)
		scanner->last_ip = packet_address(packet, scanner->last_ip);

	if (packet->type == PACKET_TIP_PGD)
		on_disable(scanner, packet, at);
	else if (!packet->detail && !(packet->type == PACKET_FUP && scanner->status_fup))
		reject_run(scanner, at);
	else if (packet->type == PACKET_TIP)
		on_tip(scanner, scanner->last_ip, at);
	else if (packet->type == PACKET_TIP_PGE)
		on_enable(scanner, scanner->last_ip, at);
	else
		on_fup(scanner, scanner->last_ip, at);
}

static void on_packet(struct scanner *scanner, const struct packet *packet, size_t at)
{
	struct locator *locator = &scanner->locator;

	switch (packet->type) {
	case PACKET_TNT:
		on_tnt(scanner, packet, at);
		scanner->status_fup = scanner->aborting = false;
		break;
	case PACKET_TIP:
	case PACKET_TIP_PGE:
	case PACKET_TIP_PGD:
	case PACKET_FUP:
		on_address(scanner, packet, at);
		scanner->status_fup = scanner->aborting = false;
		break;
	case PACKET_MODE_EXEC:
		/* The mode is that of the next address, not of one stated before. */
		if (!scanner->in_psb && scanner->state == TRACING_STATED && locator->mode &&
		    packet->payload != locator->mode)
			confirm_tracing(scanner);
		locator_set_mode(locator, packet->payload, locator->in_guest);
		scanner->status_fup = true;
		break;
	case PACKET_MODE_TSX:
		scanner->status_fup = packet->owns_fup;
		scanner->aborting = packet->payload;
		break;
	case PACKET_TSC:
		if (scanner->state == TRACING_OFF && !scanner->reader.block_item_size)
			clock_skip_to_tsc(&locator->clock, at);
		break;
	case PACKET_CYC:
		scanner->has_cyc = true;
		break;
	case PACKET_PIP:
		locator_set_mode(locator, locator->mode, packet->payload);
		break;
	case PACKET_PSBEND:
		scanner->in_psb = scanner->status_fup = scanner->aborting = false;
		break;
	case PACKET_OVF:
		on_overflow(scanner, at);
		scanner->status_fup = scanner->aborting = false;
		break;
	case PACKET_PTW:
		on_ptwrite(scanner, packet->payload, at);
		scanner->status_fup = packet->owns_fup;
		break;
	default:
		scanner->status_fup |= packet->owns_fup;
		break;
	}
}

/* Damage may have passed for outcomes before it showed, so those since the last event go too. */
static void on_bad_packet(struct scanner *scanner, size_t at)
{
	struct branch_log *log = scanner->log;
	size_t from = at;

	if (scanner->state == TRACING_KNOWN_CODE) {
		const struct branch_event *last = &log->events[log->event_count - 1];

		log->outcome_count = last->outcomes;
		from = scanner->start + event_offset(log, last);
	}
	cut(scanner, LOSS_BAD_PACKET, from);
	loss_add(&scanner->loss, LOSS_BAD_PACKET, 1, scanner->reader.size - from);
}

/* The period owns the code up to the address in the next PSB+, if there is one. */
static void finish_at_next_psb(struct scanner *scanner, size_t at)
{
	struct packet_reader reader = {
		.data = scanner->reader.data,
		.size = MIN(scanner->readable, scanner->reader.size + SLICE_LOOKAHEAD),
		.offset = scanner->reader.size,
	};
	struct packet packet;

	do
		packet = packet_next(&reader);
	while (packet.size && packet.type != PACKET_FUP && packet.type != PACKET_PSBEND &&
	       packet.type != PACKET_OVF);

	if (packet.type == PACKET_FUP && packet.detail) {
		confirm_tracing(scanner);
		if (scanner->state == TRACING_KNOWN_CODE)
			stop_before(scanner, EVENT_STOP, packet_address(&packet, 0), at);
	} else if (packet.type == PACKET_PSBEND && scanner->state == TRACING_KNOWN_CODE) {
		reject_run(scanner, at); /* tracing went off without a word */
	}
	cut(scanner, LOSS_MISMATCH, at);
}

static void start_period(struct scanner *scanner, const struct slice *slice, size_t start,
			 size_t end, struct branch_log *log)
{
	branch_log_reset(log, slice->data + start, end - start, slice->owner);
	locator_start_period(&scanner->locator, slice, start, end);
	scanner->reader = (struct packet_reader){
		.data = slice->data,
		.size = end,
		.offset = start + PSB_SIZE,
		.skd007 = scanner->locator.system->errata.skd007,
	};
	log->never_defers = scanner->locator.system->never_defers;
	scanner->log = log;
	scanner->start = start;
	scanner->readable = slice->size + slice->lookahead;
	scanner->last_ip = 0;
	scanner->state = TRACING_OFF;
	scanner->in_psb = true;
	scanner->status_fup = scanner->aborting = scanner->interrupted = false;
	scanner->stack_loss = STACK_INTACT;
	scanner->stack_space = NULL;
}

/*
 * The kernel restarts a full buffer without a PSB, but the CPU then sends a TIP.PGE with a whole
 * address. That is all that decoding needs, given an empty return stack. Moves on to that packet,
 * and returns false if the period has none.
 */
static bool find_restart(struct scanner *scanner)
{
	struct packet_reader *reader = &scanner->reader;
	bool knows_ip = false, found = false, passed_branches = false;

	reader->offset = 0;
	while (!found && reader->offset < reader->size) {
		struct packet packet = packet_next(reader);

		if (packet_has_address(&packet)) {
			knows_ip |= packet_has_whole_address(&packet);
			scanner->last_ip = packet_address(&packet, scanner->last_ip);
		}
		found = knows_ip && packet.type == PACKET_TIP_PGE && packet.detail;
		if (found) {
			reader->offset -= packet.size;
		} else if (!packet.size) {
			reader->offset = reader->size;
			passed_branches = true;
		} else if (packet.type == PACKET_OVF) {
			loss_add(&scanner->loss, LOSS_OVERFLOW, 1, 0);
			knows_ip = false;
		} else if (packet.type >= PACKET_TNT && packet.type <= PACKET_TIP_PGD) {
			passed_branches = true;
		}
	}
	if (passed_branches)
		loss_add(&scanner->loss, LOSS_NO_PSB, 1, reader->offset);
	scanner->in_psb = false;
	cut(scanner, LOSS_NO_PSB, 0);
	return found;
}

static void scan_packets(struct scanner *scanner)
{
	struct packet_reader *reader = &scanner->reader;

	for (;;) {
		struct packet packet;
		size_t at;

		if (scanner->state == TRACING_KNOWN_CODE && scanner->scan_common_packets &&
		    !(scanner->status_fup | scanner->aborting | reader->block_item_size))
			scanner->scan_common_packets(scanner);

		packet_skip_idle(reader);
		at = reader->offset;
		packet = packet_next(reader);
		if (packet.size && packet.type != PACKET_PSB)
			on_packet(scanner, &packet, at);
		else if (at == reader->size ||
			 (packet.type == PACKET_INCOMPLETE && reader->size == scanner->readable))
			return finish_at_next_psb(scanner, reader->size);
		else
			return on_bad_packet(scanner, at);
	}
}

size_t scan_period(struct scanner *scanner, const struct slice *slice, size_t start,
		   struct branch_log *log)
{
	size_t end = psb_find(slice->data, slice->size, start + PSB_SIZE);

	start_period(scanner, slice, start, end, log);
	if ((scanner->locator.label || !scanner->locator.settled) &&
	    (!slice->lacks_psb || find_restart(scanner)))
		scan_packets(scanner);
	emit(scanner, EVENT_END, NOWHERE, end);
	return end;
}

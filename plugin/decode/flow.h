/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_FLOW_H
#define PTCOV_DECODE_FLOW_H

#include "base/loss.h"
#include "decode/code.h"
#include "decode/deferral.h"

#include <string.h>

/* A run is FLOW_ENTER, then targets and ptwrites, then one of the kinds from FLOW_STOP on. */
enum flow_kind {
	FLOW_TARGET,  /* of an indirect branch. After NOWHERE comes a FLOW_STOP at NOWHERE */
	FLOW_PTWRITE, /* the label changes after the next ptwrite instruction */
	FLOW_ENTER,
	FLOW_STOP,   /* before the instruction at the location: an interrupt, or the next PSB */
	FLOW_ABORT,  /* the same, on a CPU that may misreport the branch before a TSX abort */
	FLOW_SYSTEM, /* the next branch that needs a packet, usually a syscall, turns tracing off */
	FLOW_EXIT,   /* a branch to the location, which may be NOWHERE, leaves an address filter */
	FLOW_CUT,    /* nothing is known after the last outcome or target */
	FLOW_END,    /* of the flow */
};

/* Either NO_DOUBT, or the enum loss_cause for which the return stack is incomplete. */
#define NO_DOUBT 15

struct flow_event {
	uint32_t outcomes; /* how many precede it */
	location_t location;
	uint32_t offset; /* of its packet in the period */
	union {
		struct {
			uint32_t label : 20; /* of FLOW_ENTER and FLOW_PTWRITE */
			uint32_t doubt : 8;  /* of FLOW_ENTER: all but NO_DOUBT empty the return
						stack */
			uint32_t kind : 4;
		};
		uint32_t tag; /* of other kinds: the kind in the top four bits, and zeros */
	};
};

#define FLOW_MAX_LABELS (1u << 20)

/*
 * The control flow of one PSB period through known code, free of packets, time and processes:
 * what the scanner gives an engine.
 */
struct flow {
	uint8_t *outcomes; /* TNT bits, oldest lowest, with 8 spare bytes */
	uint32_t outcome_count;
	struct flow_event *events;
	size_t event_count;
	GPtrArray *labels;    /* NULL stands for code that was not selected */
	bool needs_reference; /* it has events that only the libipt engine follows */

	size_t trace_size;
	GBytes *trace_owner;
	bool never_defers; /* the CPU */
	struct deferral deferral;

	size_t outcome_capacity, event_capacity;
};

struct flow *flow_new(void);
void flow_free(struct flow *flow);

/* Empties @flow for the period in @trace. @owner, unless NULL, keeps those bytes alive. */
void flow_reset(struct flow *flow, const uint8_t *trace, size_t size, GBytes *owner);

void flow_grow_events(struct flow *flow);

/* Makes room for the events of one packet or of one window of the vector scanner. */
static inline void flow_reserve_events(struct flow *flow)
{
	if (flow->event_capacity - flow->event_count < 32)
		flow_grow_events(flow);
}

struct flow_event *flow_add_event(struct flow *flow, enum flow_kind kind, location_t location,
				  size_t offset);
void flow_add_outcomes(struct flow *flow, uint64_t bits, unsigned int count);

/* The outcomes from number @first on, in the low 57 bits or more. */
static inline uint64_t outcomes_from(const uint8_t *outcomes, uint32_t first)
{
	uint64_t word;

	memcpy(&word, outcomes + first / 8, sizeof(word));
	return word >> (first % 8);
}

/* Whether decoding can start afresh at the TIP at @offset in the period. */
bool flow_may_resume_at(struct flow *flow, size_t offset);

/*
 * Gives up on the way to @event. Returns where to go on with an empty return stack, which is a
 * FLOW_TARGET, a FLOW_ENTER or the FLOW_END, and stores how much trace that passes over in @bytes.
 * Updates @label on the way.
 */
const struct flow_event *flow_skip(struct flow *flow, const struct flow_event *event,
				   const char **label, uint64_t *bytes);

#endif /* PTCOV_DECODE_FLOW_H */

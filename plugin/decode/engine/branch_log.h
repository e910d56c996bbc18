/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_DECODE_ENGINE_BRANCH_LOG_H
#define PTCOV_DECODE_ENGINE_BRANCH_LOG_H

#include "base/loss.h"
#include "decode/engine/code.h"
#include "pt/deferral.h"

#include <string.h>

/*
 * A run is a time in which known code is traced without a break. Its events are an EVENT_ENTER, any
 * number of targets and ptwrites, and then one of the kinds from EVENT_STOP on.
 */
enum event_kind {
	EVENT_TARGET,  /* of an indirect branch. After NOWHERE comes a EVENT_STOP at NOWHERE */
	EVENT_PTWRITE, /* the label changes after the next ptwrite instruction */
	EVENT_ENTER,
	EVENT_STOP,   /* before the instruction at the location: an interrupt, or the next PSB */
	EVENT_ABORT,  /* the same, on a CPU that may misreport the branch before a TSX abort */
	EVENT_SYSTEM, /* the next branch that needs a packet, as a syscall does, ends tracing */
	EVENT_EXIT,   /* a branch to the location, which may be NOWHERE, leaves an address filter */
	EVENT_CUT,    /* nothing is known after the last outcome or target */
	EVENT_END,    /* of the log */
};

/*
 * A stack loss is the enum loss_cause for which calls may be missing from the return stack, or
 * this.
 */
#define STACK_INTACT 255

/* Nearly all events are targets, and all that an engine needs of those is here. */
struct branch_event {
	uint32_t outcomes : 31;	  /* how many precede it */
	uint32_t has_details : 1; /* it is not an EVENT_TARGET */
	location_t location;
};

struct event_details {
	uint32_t label : 20;	 /* of EVENT_ENTER and EVENT_PTWRITE */
	uint32_t stack_loss : 8; /* of EVENT_ENTER; a loss empties the stack */
	uint32_t kind : 4;
};

#define BRANCH_LOG_MAX_LABELS (1u << 20)

/*
 * The control flow of one PSB period through known code, free of packets, time and processes:
 * what the scanner gives an engine.
 */
struct branch_log {
	uint8_t *outcomes; /* TNT bits, oldest lowest, with 8 spare bytes */
	uint32_t outcome_count;
	struct branch_event *events;
	uint32_t *offsets;	       /* by event: where its packet lies in the period */
	struct event_details *details; /* by event; undefined for targets */
	size_t event_count;
	GPtrArray *labels; /* NULL stands for code that was not selected */
	bool needs_libipt; /* it has events that only the libipt engine follows */

	size_t trace_size;
	GBytes *trace_owner;
	bool never_defers; /* the CPU */
	struct deferral deferral;

	size_t outcome_capacity, event_capacity;
};

struct branch_log *branch_log_new(void);
void branch_log_free(struct branch_log *log);

/* Empties @log for the period in @trace. @owner, unless NULL, keeps those bytes alive. */
void branch_log_reset(struct branch_log *log, const uint8_t *trace, size_t size, GBytes *owner);

#define FIRST_EVENT_CAPACITY 1024

/* So many events may be read beyond the last. */
#define EVENTS_READ_AHEAD 8

void branch_log_grow_events(struct branch_log *log);

/* Makes room for @count more, which may be up to FIRST_EVENT_CAPACITY. */
static inline void branch_log_reserve_events(struct branch_log *log, size_t count)
{
	if (log->event_capacity - log->event_count < count)
		branch_log_grow_events(log);
}

struct branch_event *branch_log_add_event(struct branch_log *log, enum event_kind kind,
					  location_t location, size_t offset);
void branch_log_add_outcomes(struct branch_log *log, uint64_t bits, unsigned int count);

static inline uint32_t event_offset(const struct branch_log *log, const struct branch_event *event)
{
	return log->offsets[event - log->events];
}

static inline struct event_details *event_details(const struct branch_log *log,
						  const struct branch_event *event)
{
	return &log->details[event - log->events];
}

static inline enum event_kind event_kind(const struct branch_log *log,
					 const struct branch_event *event)
{
	return event->has_details ? event_details(log, event)->kind : EVENT_TARGET;
}

/* The label from an EVENT_ENTER or an EVENT_PTWRITE on. */
static inline const char *event_label(const struct branch_log *log,
				      const struct branch_event *event)
{
	return log->labels->pdata[event_details(log, event)->label];
}

/* The outcomes from number @first on, in the low 57 bits or more. */
static inline uint64_t outcomes_from(const uint8_t *outcomes, uint32_t first)
{
	uint64_t word;

	memcpy(&word, outcomes + first / 8, sizeof(word));
	return word >> (first % 8);
}

/* Whether decoding can start afresh at the TIP at @offset in the period. */
bool branch_log_may_resume_at(struct branch_log *log, size_t offset);

/*
 * Gives up on the way to @event. Returns where to go on with an empty return stack, which is a
 * EVENT_TARGET, a EVENT_ENTER or the EVENT_END, and stores how much trace that passes over in
 * @bytes. Updates @label on the way.
 */
const struct branch_event *branch_log_skip(struct branch_log *log, const struct branch_event *event,
					   const char **label, uint64_t *bytes);

#endif /* PTCOV_DECODE_ENGINE_BRANCH_LOG_H */

// SPDX-License-Identifier: GPL-2.0-only
#include "decode/engine/branch_log.h"

G_STATIC_ASSERT(LOSS_CAUSES <= STACK_INTACT);

struct branch_log *branch_log_new(void)
{
	struct branch_log *log = g_new0(struct branch_log, 1);

	log->labels = g_ptr_array_new();
	return log;
}

void branch_log_free(struct branch_log *log)
{
	g_bytes_unref(log->trace_owner);
	g_ptr_array_unref(log->labels);
	g_free(log->outcomes);
	g_free(log->events);
	g_free(log->offsets);
	g_free(log->details);
	g_free(log);
}

void branch_log_reset(struct branch_log *log, const uint8_t *trace, size_t size, GBytes *owner)
{
	/* A byte of trace holds at most six outcomes. The vector scanner overruns by one window. */
	size_t capacity = size + 128;

	if (log->outcome_capacity < capacity) {
		g_free(log->outcomes);
		log->outcome_capacity = capacity + capacity / 8;
		log->outcomes = g_malloc0(log->outcome_capacity);
	}
	if (log->trace_owner != owner) {
		g_bytes_unref(log->trace_owner);
		log->trace_owner = owner ? g_bytes_ref(owner) : NULL;
	}
	log->outcome_count = 0;
	log->event_count = 0;
	g_ptr_array_set_size(log->labels, 0);
	log->needs_libipt = false;
	log->trace_size = size;
	deferral_start(&log->deferral, trace, size);
}

void branch_log_grow_events(struct branch_log *log)
{
	log->event_capacity = MAX(FIRST_EVENT_CAPACITY, log->event_capacity * 2);
	log->events =
		g_renew(struct branch_event, log->events, log->event_capacity + EVENTS_READ_AHEAD);
	log->offsets = g_renew(uint32_t, log->offsets, log->event_capacity);
	log->details = g_renew(struct event_details, log->details, log->event_capacity);
}

struct branch_event *branch_log_add_event(struct branch_log *log, enum event_kind kind,
					  location_t location, size_t offset)
{
	branch_log_reserve_events(log, 1);
	log->events[log->event_count] = (struct branch_event){
		.outcomes = log->outcome_count,
		.location = location,
		.has_details = kind != EVENT_TARGET,
	};
	log->offsets[log->event_count] = offset;
	log->details[log->event_count] = (struct event_details){ .kind = kind };
	return &log->events[log->event_count++];
}

void branch_log_add_outcomes(struct branch_log *log, uint64_t bits, unsigned int count)
{
	uint8_t *at = log->outcomes + log->outcome_count / 8;
	unsigned int used = log->outcome_count % 8;
	uint64_t word = (*at & ((1u << used) - 1)) | bits << used;

	memcpy(at, &word, sizeof(word));
	log->outcome_count += count;
}

bool branch_log_may_resume_at(struct branch_log *log, size_t offset)
{
	return log->never_defers || deferral_ruled_out(&log->deferral, offset);
}

const struct branch_event *branch_log_skip(struct branch_log *log, const struct branch_event *event,
					   const char **label, uint64_t *bytes)
{
	uint32_t from = event_offset(log, event - 1);

	for (; event_kind(log, event) < EVENT_STOP; event++) {
		if (event_kind(log, event) == EVENT_PTWRITE)
			*label = event_label(log, event);
		else if (event->location != NOWHERE &&
			 branch_log_may_resume_at(log, event_offset(log, event)))
			break;
	}
	*bytes = event_offset(log, event) - from;
	return event_kind(log, event) == EVENT_TARGET ? event : event + 1;
}

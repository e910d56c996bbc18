// SPDX-License-Identifier: GPL-2.0-only
#include "decode/flow.h"

G_STATIC_ASSERT(LOSS_CAUSES <= NO_DOUBT);

struct flow *flow_new(void)
{
	struct flow *flow = g_new0(struct flow, 1);

	flow->labels = g_ptr_array_new();
	return flow;
}

void flow_free(struct flow *flow)
{
	g_bytes_unref(flow->trace_owner);
	g_ptr_array_unref(flow->labels);
	g_free(flow->outcomes);
	g_free(flow->events);
	g_free(flow);
}

void flow_reset(struct flow *flow, const uint8_t *trace, size_t size, GBytes *owner)
{
	/* A byte of trace holds at most six outcomes. The vector scanner overruns by one window. */
	size_t capacity = size + 128;

	if (flow->outcome_capacity < capacity) {
		g_free(flow->outcomes);
		flow->outcome_capacity = capacity + capacity / 8;
		flow->outcomes = g_malloc0(flow->outcome_capacity);
	}
	if (flow->trace_owner != owner) {
		g_bytes_unref(flow->trace_owner);
		flow->trace_owner = owner ? g_bytes_ref(owner) : NULL;
	}
	flow->outcome_count = 0;
	flow->event_count = 0;
	g_ptr_array_set_size(flow->labels, 0);
	flow->needs_reference = false;
	flow->trace_size = size;
	deferral_start(&flow->deferral, trace, size);
}

void flow_grow_events(struct flow *flow)
{
	flow->event_capacity = MAX(1024, flow->event_capacity * 2);
	flow->events = g_renew(struct flow_event, flow->events, flow->event_capacity);
}

struct flow_event *flow_add_event(struct flow *flow, enum flow_kind kind, location_t location,
				  size_t offset)
{
	flow_reserve_events(flow);
	flow->events[flow->event_count] = (struct flow_event){
		.outcomes = flow->outcome_count,
		.location = location,
		.offset = offset,
		.kind = kind,
	};
	return &flow->events[flow->event_count++];
}

void flow_add_outcomes(struct flow *flow, uint64_t bits, unsigned int count)
{
	uint8_t *at = flow->outcomes + flow->outcome_count / 8;
	unsigned int used = flow->outcome_count % 8;
	uint64_t word = (*at & ((1u << used) - 1)) | bits << used;

	memcpy(at, &word, sizeof(word));
	flow->outcome_count += count;
}

bool flow_may_resume_at(struct flow *flow, size_t offset)
{
	return flow->never_defers || deferral_ruled_out(&flow->deferral, offset);
}

const struct flow_event *flow_skip(struct flow *flow, const struct flow_event *event,
				   const char **label, uint64_t *bytes)
{
	uint32_t from = event[-1].offset;

	for (; event->kind < FLOW_STOP; event++) {
		if (event->kind == FLOW_PTWRITE)
			*label = flow->labels->pdata[event->label];
		else if (event->location != NOWHERE && flow_may_resume_at(flow, event->offset))
			break;
	}
	*bytes = event->offset - from;
	return event->kind == FLOW_TARGET ? event : event + 1;
}

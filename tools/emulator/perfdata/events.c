// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/perfdata/events.h"

#define FIRST_ID 1000
#define SAMPLE_PERIOD 100000
/* What perf 6.1 writes, and so the most that it reads. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER7

static struct event *add_event(struct events *events, const struct settings *settings,
			       const char *name, uint32_t type, uint64_t config)
{
	const struct record_request *request = settings->request;
	struct event *event = &events->list[events->count];
	bool from_exec = !settings->system_wide && !settings->parameters.attach_after;

	event->name = name;
	event->first_id = FIRST_ID + events->count++ * events->queues;
	event->attr = (struct perf_event_attr){
		.type = type,
		.size = ATTR_SIZE,
		.config = config,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER,
		.read_format = PERF_FORMAT_ID,
		.disabled = 1,
		.inherit = !request->per_thread,
		.exclude_kernel = !settings->traces_kernel,
		.exclude_hv = !settings->traces_kernel,
		.enable_on_exec = from_exec,
		.sample_id_all = 1,
		.exclude_guest = 1,
	};
	if (!request->per_thread)
		event->attr.sample_type |= PERF_SAMPLE_CPU;
	if (!request->per_thread || request->timestamp)
		event->attr.sample_type |= PERF_SAMPLE_TIME;
	return event;
}

static const struct event *add_cycles(struct events *events, const struct settings *settings,
				      const char *name, uint64_t pmu)
{
	struct event *event = add_event(events, settings, name, PERF_TYPE_HARDWARE,
					pmu << 32 | PERF_COUNT_HW_CPU_CYCLES);

	event->attr.sample_period = SAMPLE_PERIOD;
	event->attr.sample_type |= PERF_SAMPLE_PERIOD;
	if (settings->request->aux_sample) {
		event->attr.sample_type |= PERF_SAMPLE_AUX;
		event->attr.aux_sample_size = settings->parameters.sample_size;
	}
	return event;
}

static struct event *add_dummy(struct events *events, const struct settings *settings)
{
	return add_event(events, settings, "dummy:u", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
}

static const struct event *add_switches(struct events *events, const struct settings *settings)
{
	struct event *event;

	if (settings->parameters.switch_mode == SWITCHES_TRACEPOINT) {
		event = add_event(events, settings, "sched:sched_switch", PERF_TYPE_TRACEPOINT,
				  SCHED_SWITCH_ID);
		event->attr.sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
		event->attr.exclude_kernel = 0;
	} else {
		event = add_dummy(events, settings);
		event->attr.context_switch = 1;
	}
	event->attr.disabled = 0;
	event->attr.enable_on_exec = 0;
	return event;
}

static const struct event *add_tracking(struct events *events, const struct settings *settings)
{
	struct event *event = add_dummy(events, settings);

	event->attr.mmap = 1;
	event->attr.mmap2 = 1;
	event->attr.comm = 1;
	event->attr.comm_exec = 1;
	event->attr.task = 1;
	event->attr.build_id = !!settings->request->buildid_mmap;
	event->attr.cgroup = !!settings->request->cgroup;
	event->attr.context_switch = settings->parameters.switch_mode == SWITCHES_TASK;
	return event;
}

void events_init(struct events *events, const struct settings *settings)
{
	struct event *pt;

	*events = (struct events){
		.queues = settings->request->per_thread ? 1 : settings->parameters.cpus,
	};
	pt = add_event(events, settings, settings->pt_event, PMU_TYPE_INTEL_PT, settings->config);
	if (!settings_windowed(settings))
		pt->attr.aux_watermark = settings->aux_size / 4;
	events->pt = pt;

	if (settings->sampled_event && settings->parameters.hybrid) {
		events->sampled = add_cycles(events, settings, "cpu_core/cycles/", PERF_TYPE_RAW);
		events->sampled_on_atom =
			add_cycles(events, settings, "cpu_atom/cycles/", PMU_TYPE_CPU_ATOM);
	} else if (settings->sampled_event) {
		events->sampled = add_cycles(events, settings, settings->sampled_event, 0);
	}

	if (settings->parameters.switch_mode == SWITCHES_TRACEPOINT ||
	    settings->parameters.switch_mode == SWITCHES_CPU_WIDE)
		events->switches = add_switches(events, settings);
	events->tracking = add_tracking(events, settings);
	if (settings->parameters.switch_mode == SWITCHES_TASK)
		events->switches = events->tracking;
}

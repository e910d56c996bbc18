/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_METADATA_H
#define PTCOV_PERFDATA_METADATA_H

#include "base/build_id.h"
#include "perfdata/container.h"
#include "perfdata/events.h"
#include "pt/trace_config.h"

/* Bits of the intel_pt event's config. */
enum config_bit {
	CONFIG_PT = 0,
	CONFIG_CYC = 1,
	CONFIG_PWR_EVT = 4,
	CONFIG_FUP_ON_PTW = 5,
	CONFIG_MTC = 9,
	CONFIG_TSC = 10,
	CONFIG_NORETCOMP = 11,
	CONFIG_PTW = 12,
	CONFIG_BRANCH = 13,
	CONFIG_MTC_PERIOD = 14, /* four bits */
	CONFIG_PSB_PERIOD = 24, /* four bits */
	CONFIG_EVENT = 31,
	CONFIG_NOTNT = 55,
};

enum switch_source {
	SWITCHES_NONE,
	SWITCHES_TRACEPOINT,
	SWITCHES_TASK,
	SWITCHES_CPU_WIDE,
};

/* What a recording says about itself. */
struct metadata {
	struct event_table events;
	GHashTable *build_ids; /* path to struct build_id */
	struct sched_switch *sched_switch;
	char *perf_version, *host, *kernel, *cpu_name, *command; /* any may be NULL */
	bool emulated;
	bool switches_output; /* --switch-output */
	bool pauses;	      /* --control, or an aux-action, could pause the trace */

	/* From AUXTRACE_INFO on: */
	const struct perf_event_attr *trace_event;
	struct trace_config config;
	enum switch_source switches;
	bool per_cpu;
	bool snapshots;
	bool sampled;
};

void metadata_init(struct metadata *metadata);
void metadata_clear(struct metadata *metadata);

/* Read the sections of the file format. Both fail if some are damaged or cut off. */
bool metadata_read_events(struct metadata *metadata, const struct container *container);
bool metadata_read_features(struct metadata *metadata, const struct container *container);

/* Takes in the records that stand for those sections in a pipe, and ignores others. */
bool metadata_read_record(struct metadata *metadata, struct record *record);

/* The error does not name the file. */
bool metadata_read_auxtrace_info(struct metadata *metadata, struct record *record, GError **error);

/* Fails if the trace cannot hold control flow. The error does not name the file. */
bool metadata_check_control_flow(const struct metadata *metadata, GError **error);

static inline bool config_has(const struct trace_config *config, enum config_bit bit)
{
	return config->event_config >> bit & 1;
}

/* Without the "pt" bit, the kernel turns branch tracing on regardless. */
static inline bool config_has_branches(const struct trace_config *config)
{
	return !config_has(config, CONFIG_PT) || config_has(config, CONFIG_BRANCH);
}

static inline unsigned int config_period(const struct trace_config *config, enum config_bit bit)
{
	return config->event_config >> bit & 0xf;
}

#endif /* PTCOV_PERFDATA_METADATA_H */

/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PT_TRACE_CONFIG_H
#define PTCOV_PT_TRACE_CONFIG_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum address_filter_kind {
	FILTER_RANGE, /* trace inside only */
	FILTER_STOP,  /* "tracestop": tracing ends here */
};

struct address_filter {
	enum address_filter_kind kind;
	char *path;	 /* NULL for a kernel filter */
	uint64_t offset; /* in the file */
	uint64_t size;
};

/* All that a decoder needs to know about how a trace was made. */
struct trace_config {
	uint16_t cpu_family; /* 0 if unknown */
	uint8_t cpu_model;
	uint8_t cpu_stepping;
	uint64_t event_config; /* the intel_pt event's config bits */

	/* Whether side-band records carry a time. If not, their numbers stand for it. */
	bool has_times;
	/* Whether TSC packets can be compared with the times of side-band records. */
	bool timed;
	uint16_t time_shift;
	uint32_t time_mult;
	uint64_t time_zero;
	uint8_t mtc_period;
	uint32_t tsc_ctc_numerator; /* both 0 if the CPU has no MTC */
	uint32_t tsc_ctc_denominator;

	bool traces_kernel;
	GArray *filters; /* struct address_filter; may be NULL */
};

static inline uint64_t trace_config_time(const struct trace_config *config, uint64_t tsc)
{
	uint64_t low = tsc & ((UINT64_C(1) << config->time_shift) - 1);

	return config->time_zero + (tsc >> config->time_shift) * config->time_mult +
	       ((low * config->time_mult) >> config->time_shift);
}

#endif /* PTCOV_PT_TRACE_CONFIG_H */

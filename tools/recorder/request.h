/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_REQUEST_H
#define PTCOV_RECORDER_REQUEST_H

/*
 * The recorder. A struct record_request goes in, and hardware.c has perf write a recording of it;
 * tools/emulator takes the same request. probe.c asks perf what this machine allows, runner.c has
 * the tests of a suite named, and doctor.c and self_test.c report on the machine.
 */

#include "base/error.h"

#define DEFAULT_SAMPLED_EVENT "cycles:u"

/* The command line of "record". Names are those of perf record's options. */
struct record_request {
	char **command;
	char *program; /* the path of command[0]; NULL if there is none, with @pids */
	gboolean program_only;
	gboolean name_tests, no_name_tests;
	char *output;
	char **events;
	char *filter;
	char *mmap_pages;
	char *cpu_list;
	char *cgroup;
	char *pids;
	char *switch_output;
	gboolean all_cpus, per_thread, timestamp, snapshot, aux_sample, compress, kcore;
	gboolean buildid_mmap, no_buildid_mmap, no_buildid_cache, no_switch_events;

	/* For the emulator alone. */
	char *engine;
	char *tally;
	char **parameters;
};

/* Options that cannot be used at once. */
struct clash {
	bool given;
	const char *options;
};

/* Fails on the first that is given. */
bool request_refuse_clashes(const struct clash *clashes, size_t count, GError **error);

/* Fills in the defaults, the program and the filter of @program_only. Refuses what perf would. */
bool request_complete(struct record_request *request, GError **error);

static inline bool request_is_system_wide(const struct record_request *request)
{
	return request->all_cpus || request->cpu_list || request->cgroup;
}

/* The first intel_pt event that was asked for, or the default one. */
const char *request_pt_event(const struct record_request *request);

/* Spells out the events and options for perf record, but neither the output nor the command. */
void request_add_perf_options(const struct record_request *request, GStrvBuilder *words);

#endif /* PTCOV_RECORDER_REQUEST_H */

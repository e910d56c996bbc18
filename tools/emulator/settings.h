/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_SETTINGS_H
#define PTCOV_EMULATOR_SETTINGS_H

#include "emulator/code/filter.h"
#include "recorder/request.h"

#define MAX_CPUS 512

/* The emulated clocks: a 3.4 GHz TSC and a crystal 142 times slower. */
#define BUS_RATIO 34
#define TICKS_PER_MICROSECOND (BUS_RATIO * 100)
#define TICKS_PER_CRYSTAL 142

#define KERNEL_PATH "[kernel.kallsyms]"
#define KERNEL_TEXT 0xffffffff81000000
#define KERNEL_TEXT_SIZE (16 << 20)

/* The intel_pt event's config word. */
#define CONFIG_PT (1ULL << 0)
#define CONFIG_CYC (1ULL << 1)
#define CONFIG_PWR_EVT (1ULL << 4)
#define CONFIG_FUP_ON_PTW (1ULL << 5)
#define CONFIG_MTC (1ULL << 9)
#define CONFIG_TSC (1ULL << 10)
#define CONFIG_NORETCOMP (1ULL << 11)
#define CONFIG_PTW (1ULL << 12)
#define CONFIG_BRANCH (1ULL << 13)
#define CONFIG_MTC_PERIOD (0xfULL << 14)
#define CONFIG_CYC_THRESH (0xfULL << 19)
#define CONFIG_PSB_PERIOD (0xfULL << 24)
#define CONFIG_EVENT (1ULL << 31)
#define CONFIG_NOTNT (1ULL << 55)

/* As AUXTRACE_INFO numbers them. */
enum switch_mode {
	SWITCHES_NONE,
	SWITCHES_TRACEPOINT,
	SWITCHES_TASK,
	SWITCHES_CPU_WIDE,
};

/* What the machine does of its own accord. The table in parameters.c explains each. */
struct parameters {
	uint64_t seed, cpus, model, hybrid, cycles, migrate, switch_mode, reuse_pids;
	uint64_t interrupt_every, switch_every, sample_every, window_every, sample_size;
	uint64_t overflow_every, truncate_every, lost_every, lose_mmap, attach_after, kill_after;
	uint64_t keep_returns, defer_tips, long_tnt, all_ip_forms;
	uint64_t tsx, pebs, trig, vmx;
	uint64_t bdm64, bdm70, skd007, skd010, skl014, apl11, apl12;
};

struct settings {
	const struct record_request *request;
	struct parameters parameters;
	uint64_t config;
	bool traces_kernel;
	bool system_wide;
	bool to_pipe;
	bool traced_cpus[MAX_CPUS];
	const char *pt_event;	   /* as the user spelled it */
	const char *sampled_event; /* or NULL */
	uint64_t aux_size;
	uint64_t switch_output_size; /* or 0 */
	struct filters filters;
};

static inline unsigned int config_field(uint64_t config, uint64_t mask)
{
	return (config & mask) >> __builtin_ctzll(mask);
}

/* Whether only windows of the trace are saved: snapshots or AUX samples. */
static inline bool settings_windowed(const struct settings *settings)
{
	return settings->request->snapshot || settings->request->aux_sample;
}

/* Call filters_clear() on its filters whether or not this succeeds. */
bool settings_init(struct settings *settings, const struct record_request *request, GError **error);

/* @assignments holds comma-separated lists of NAME[=VALUE], and may be NULL. */
bool parameters_parse(struct parameters *parameters, char **assignments, GError **error);

/* Reads a decimal or 0x number with an optional B, K, M or G. */
bool parse_quantity(const char *text, uint64_t *value);

#endif /* PTCOV_EMULATOR_SETTINGS_H */

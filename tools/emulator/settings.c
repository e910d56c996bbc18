// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/settings.h"

#include <string.h>

#define DEFAULT_CONFIG                                                                             \
	(CONFIG_PT | CONFIG_TSC | CONFIG_MTC | CONFIG_BRANCH | 3ULL << 14 | 3ULL << 24)
#define DEFAULT_AUX_SIZE (4 << 20)
#define MODEL_BROADWELL 0x3d
#define MODEL_GOLDMONT 0x5c
#define MODEL_SKYLAKE 0x5e
#define MODEL_ALDER_LAKE 0x97

static const struct term {
	const char *name;
	uint64_t mask;
} terms[] = {
	{ "pt", CONFIG_PT },
	{ "cyc", CONFIG_CYC },
	{ "pwr_evt", CONFIG_PWR_EVT },
	{ "fup_on_ptw", CONFIG_FUP_ON_PTW },
	{ "mtc", CONFIG_MTC },
	{ "tsc", CONFIG_TSC },
	{ "noretcomp", CONFIG_NORETCOMP },
	{ "ptw", CONFIG_PTW },
	{ "branch", CONFIG_BRANCH },
	{ "mtc_period", CONFIG_MTC_PERIOD },
	{ "cyc_thresh", CONFIG_CYC_THRESH },
	{ "psb_period", CONFIG_PSB_PERIOD },
	{ "event", CONFIG_EVENT },
	{ "notnt", CONFIG_NOTNT },
};

static bool apply_term(uint64_t *config, const char *text, GError **error)
{
	g_auto(GStrv) sides = g_strsplit(text, "=", 2);
	uint64_t value = 1;

	for (const struct term *term = terms; term < terms + G_N_ELEMENTS(terms); term++) {
		unsigned int max = config_field(term->mask, term->mask);

		if (g_strcmp0(term->name, sides[0]) != 0)
			continue;
		if ((sides[1] && !parse_quantity(sides[1], &value)) || value > max)
			return fail(error, ERROR_USAGE, "-e: %s: give a number from 0 to %u", text,
				    max);
		*config = (*config & ~term->mask) | value << __builtin_ctzll(term->mask);
		return true;
	}
	return fail(error, ERROR_USAGE, "-e: %s: intel_pt has no such term; see perf-intel-pt(1)",
		    text);
}

static bool parse_pt_event(struct settings *settings, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(settings->pt_event, "/", -1);
	g_auto(GStrv) list = NULL;

	if (g_strv_length(parts) != 3 || strcmp(parts[0], "intel_pt") != 0 ||
	    !g_strv_contains((const char *[]){ "", "u", "uk", "ku", NULL }, parts[2]))
		return fail(
			error, ERROR_USAGE,
			"-e %s: write intel_pt/TERMS/u, or intel_pt/TERMS/ to trace the kernel too",
			settings->pt_event);
	settings->traces_kernel = strcmp(parts[2], "u") != 0;
	settings->config = DEFAULT_CONFIG;
	/* As perf does, so that a sample holds a PSB. */
	if (settings->request->aux_sample)
		settings->config &= ~CONFIG_PSB_PERIOD;
	list = g_strsplit(parts[1], ",", -1);
	for (char **term = list; *term; term++)
		if (!apply_term(&settings->config, g_strstrip(*term), error))
			return false;
	/* Without the pt bit, the driver turns branch tracing on by itself. */
	if (!(settings->config & CONFIG_PT))
		return fail(error, ERROR_USAGE, "-e %s: pt=0 is not emulated; leave it out",
			    settings->pt_event);
	return true;
}

static bool parse_events(struct settings *settings, GError **error)
{
	settings->pt_event = request_pt_event(settings->request);
	for (char **event = settings->request->events; event && *event; event++) {
		if (g_strv_contains((const char *[]){ "cycles", "cycles:u", NULL }, *event))
			settings->sampled_event = *event;
		else if (*event != settings->pt_event)
			return fail(error, ERROR_USAGE,
				    "-e %s: the emulator has one intel_pt/TERMS/ event, and cycles",
				    *event);
	}
	if (!settings->sampled_event && settings->request->aux_sample)
		settings->sampled_event = DEFAULT_SAMPLED_EVENT;
	return parse_pt_event(settings, error);
}

static bool parse_sizes(struct settings *settings, GError **error)
{
	const struct record_request *request = settings->request;
	const char *aux = request->mmap_pages ? strchr(request->mmap_pages, ',') : NULL;
	uint64_t size = DEFAULT_AUX_SIZE;

	if (aux) {
		bool valid = parse_quantity(aux + 1, &size);

		if (valid && g_ascii_isdigit(aux[strlen(aux) - 1]))
			valid = g_uint64_checked_mul(&size, size, PAGE_BYTES);
		if (!valid || size < PAGE_BYTES || size > 1 << 30 || size & (size - 1))
			return fail(error, ERROR_USAGE,
				    "-m %s: after the comma, give a power of two from 4K to 1G",
				    request->mmap_pages);
	}
	settings->aux_size = size;
	if (request->switch_output &&
	    (!parse_quantity(request->switch_output, &settings->switch_output_size) ||
	     !settings->switch_output_size))
		return fail(error, ERROR_USAGE, "--switch-output %s: give a size, such as 64K",
			    request->switch_output);
	return true;
}

/* Takes a list such as 0,2-3. libperf's calls for this differ between its releases. */
static bool parse_cpu_list(struct settings *settings, const char *list)
{
	g_auto(GStrv) ranges = g_strsplit(list, ",", -1);
	uint64_t first, last, highest = settings->parameters.cpus - 1;

	for (char **range = ranges; *range; range++) {
		g_auto(GStrv) ends = g_strsplit(*range, "-", 2);

		if (!ends[0] ||
		    !g_ascii_string_to_unsigned(ends[0], 10, 0, highest, &first, NULL) ||
		    !g_ascii_string_to_unsigned(ends[1] ?: ends[0], 10, first, highest, &last,
						NULL))
			return false;
		memset(&settings->traced_cpus[first], true, last - first + 1);
	}
	return *list;
}

static bool choose_cpus(struct settings *settings, GError **error)
{
	const char *list = settings->request->cpu_list;

	if (settings->request->per_thread) {
		/* No record names a CPU: the traced thread gets one, and all others share one. */
		settings->parameters.cpus = 2;
		settings->traced_cpus[0] = true;
		return true;
	}
	if (!list) {
		memset(settings->traced_cpus, true, settings->parameters.cpus);
		return true;
	}
	return parse_cpu_list(settings, list) ||
	       fail(error, ERROR_USAGE,
		    "-C %s: list CPUs from 0 to %d, or add more with --set cpus=N", list,
		    (int)settings->parameters.cpus - 1);
}

static bool check_combination(const struct settings *settings, GError **error)
{
	const struct record_request *request = settings->request;
	const struct clash clashes[] = {
		{ request->filter && settings->traces_kernel, "--filter and kernel trace" },
		{ settings_windowed(settings) && settings->parameters.truncate_every,
		  "truncate-every and --snapshot or --aux-sample" },
		{ settings_windowed(settings) &&
			  (request->switch_output || settings->parameters.kill_after),
		  "--switch-output or kill-after, and --snapshot or --aux-sample" },
		{ settings->to_pipe && (request->kcore || request->switch_output),
		  "-o - and --kcore or --switch-output" },
		{ request->kcore && request->switch_output, "--kcore and --switch-output" },
	};

	return request_refuse_clashes(clashes, G_N_ELEMENTS(clashes), error);
}

static enum switch_mode choose_switch_mode(const struct settings *settings)
{
	if (settings->request->per_thread || settings->request->no_switch_events ||
	    !(settings->config & CONFIG_TSC))
		return SWITCHES_NONE;
	if (settings->system_wide && settings->parameters.switch_mode == SWITCHES_TASK)
		return SWITCHES_CPU_WIDE;
	return settings->parameters.switch_mode;
}

static uint64_t choose_model(const struct parameters *parameters)
{
	if (parameters->bdm64)
		return MODEL_BROADWELL;
	if (parameters->apl11 || parameters->apl12)
		return MODEL_GOLDMONT;
	/* No recording from a Skylake has a deferred TIP. */
	return parameters->hybrid || parameters->defer_tips ? MODEL_ALDER_LAKE : MODEL_SKYLAKE;
}

bool settings_init(struct settings *settings, const struct record_request *request, GError **error)
{
	*settings = (struct settings){
		.request = request,
		.system_wide = request_is_system_wide(request),
		.to_pipe = !strcmp(request->output, "-"),
	};
	if (!parameters_parse(&settings->parameters, request->parameters, error) ||
	    !parse_events(settings, error) || !parse_sizes(settings, error) ||
	    !check_combination(settings, error) || !choose_cpus(settings, error))
		return false;
	settings->parameters.switch_mode = choose_switch_mode(settings);
	if (!settings->parameters.model)
		settings->parameters.model = choose_model(&settings->parameters);
	return !request->filter || filters_parse(&settings->filters, request->filter, error);
}

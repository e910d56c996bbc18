// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/metadata.h"

#define AUXTRACE_TYPE_INTEL_PT 1

/* The words of the record. Older versions of perf stop after @per_cpu, or anywhere later. */
struct intel_pt_info {
	uint64_t pmu_type;
	uint64_t time_shift, time_mult, time_zero, time_is_valid;
	uint64_t tsc_mask, noretcomp_mask;
	uint64_t switches, snapshots, per_cpu;
	uint64_t mtc_mask, mtc_period_mask, tsc_ctc_numerator, tsc_ctc_denominator, cyc_mask;
	uint64_t max_nonturbo_ratio;
	uint64_t filter_length;
};

static void clear_filter(void *filter)
{
	g_free(((struct address_filter *)filter)->path);
}

static uint64_t fetch_number(const GMatchInfo *match, int group)
{
	g_autofree char *digits = g_match_info_fetch(match, group);

	return digits ? g_ascii_strtoull(digits, NULL, 16) : 0;
}

/*
 * perf writes "filter 0x1000/0x20@/path,stop 0x1400@/path". The kernel refuses "start" for Intel
 * PT, and makes "stop" and "tracestop" the same thing.
 */
static GArray *parse_filters(const char *text)
{
	g_autoptr(GRegex) regex = g_regex_new("\\G(filter|start|stop|tracestop) 0x([[:xdigit:]]+)"
					      "(?:/0x([[:xdigit:]]+))?(?:@(.+?))?"
					      "(?:\\z|[, ]+(?=(?:filter|start|stop|tracestop) 0x))",
					      G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	GArray *filters = g_array_new(FALSE, FALSE, sizeof(struct address_filter));
	g_autoptr(GMatchInfo) match = NULL;
	int end = 0;

	g_array_set_clear_func(filters, clear_filter);
	for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *action = g_match_info_fetch(match, 1);
		g_autofree char *path = g_match_info_fetch(match, 4);
		struct address_filter filter = {
			.kind = g_str_has_suffix(action, "stop") ? FILTER_STOP : FILTER_RANGE,
			.path = path && *path ? g_strdup(path) : NULL,
			.offset = fetch_number(match, 2),
			.size = fetch_number(match, 3),
		};

		g_array_append_val(filters, filter);
		g_match_info_fetch_pos(match, 0, NULL, &end);
	}
	if (text[end])
		g_clear_pointer(&filters, g_array_unref);
	return filters;
}

static bool read_filters(struct trace_config *config, struct cursor *rest, uint64_t length)
{
	g_autofree char *text = NULL;
	struct cursor bytes;

	if (!cursor_take(rest, length, &bytes))
		return false;
	text = g_strndup((const char *)bytes.data, length);
	config->filters = parse_filters(text);
	return config->filters;
}

/* Linux 6.13 calls the word after aux_sample_size aux_action: start paused, pause, resume. */
static bool has_aux_action(const struct perf_event_attr *attr)
{
	uint32_t action;

	memcpy(&action, (const char *)attr + offsetof(struct perf_event_attr, aux_sample_size) + 4,
	       4);
	return action;
}

static void survey_events(struct metadata *metadata)
{
	const GPtrArray *attrs = metadata->events.attrs;

	metadata->config.has_times = true;
	for (guint i = 0; i < attrs->len; i++) {
		const struct perf_event_attr *attr = attrs->pdata[i];

		if ((attr->mmap || attr->mmap2 || attr->context_switch) &&
		    !(attr->sample_id_all && attr->sample_type & PERF_SAMPLE_TIME))
			metadata->config.has_times = false;
		if (attr->sample_type & PERF_SAMPLE_AUX)
			metadata->sampled = true;
		metadata->pauses |= has_aux_action(attr);
		/* With --switch-events there are switches although perf asked for none itself. */
		if (attr->context_switch && metadata->switches == SWITCHES_NONE)
			metadata->switches = SWITCHES_TASK;
	}
	/* A killed perf has not written the tracepoint's layout. */
	if (metadata->switches == SWITCHES_TRACEPOINT && !metadata->sched_switch)
		metadata->switches = SWITCHES_NONE;
}

static void set_clocks(struct metadata *metadata, const struct intel_pt_info *info)
{
	struct trace_config *config = &metadata->config;

	config->mtc_period = config_period(config, CONFIG_MTC_PERIOD);
	if ((uint32_t)info->tsc_ctc_numerator && (uint32_t)info->tsc_ctc_denominator) {
		config->tsc_ctc_numerator = info->tsc_ctc_numerator;
		config->tsc_ctc_denominator = info->tsc_ctc_denominator;
	}
	if (!info->time_is_valid || info->time_shift > 32 || !(uint32_t)info->time_mult)
		return;
	config->time_shift = info->time_shift;
	config->time_mult = info->time_mult;
	config->time_zero = info->time_zero;
	config->timed = metadata->config.has_times && config_has(config, CONFIG_TSC) &&
			!metadata->trace_event->use_clockid;
}

static bool fail_damaged(GError **error)
{
	return fail(error, ERROR_MALFORMED,
		    "the description of the trace is damaged; copy it again, or record again");
}

bool metadata_read_auxtrace_info(struct metadata *metadata, struct record *record, GError **error)
{
	struct cursor *rest = &record->bytes;
	struct perf_record_auxtrace_info head;
	struct intel_pt_info info = { 0 };

	if (!record_read(record, &head, sizeof(head)))
		return fail_damaged(error);
	if (head.type != AUXTRACE_TYPE_INTEL_PT)
		return fail(error, ERROR_UNSUPPORTED,
			    "holds another kind of hardware trace, not Intel PT; record with "
			    "`perf record -e intel_pt//u -- COMMAND`");
	if (cursor_left(rest) < offsetof(struct intel_pt_info, mtc_mask))
		return fail_damaged(error);
	cursor_read(rest, &info, MIN(cursor_left(rest), sizeof(info)));

	metadata->trace_event = events_find(&metadata->events, info.pmu_type);
	if (!metadata->trace_event || info.switches > SWITCHES_CPU_WIDE ||
	    (info.filter_length && !read_filters(&metadata->config, rest, info.filter_length)))
		return fail_damaged(error);
	metadata->config.event_config = metadata->trace_event->config;
	metadata->config.traces_kernel = !metadata->trace_event->exclude_kernel;
	metadata->switches = info.switches;
	metadata->per_cpu = info.per_cpu;
	metadata->snapshots = info.snapshots;
	survey_events(metadata);
	set_clocks(metadata, &info);
	return true;
}

bool metadata_check_control_flow(const struct metadata *metadata, GError **error)
{
	const struct trace_config *config = &metadata->config;
	const char *cause;

	if (!config_has_branches(config))
		cause = "recorded with branch=0, so the trace holds no control flow";
	else if (config_has(config, CONFIG_NOTNT))
		cause = "recorded with notnt, so the trace lacks the outcomes of branches";
	else if (metadata->trace_event->exclude_user)
		cause = "only the kernel was traced, and kernel code is not counted";
	else
		return true;
	return fail(error, ERROR_UNSUPPORTED, "%s; record with `-e intel_pt//u`", cause);
}

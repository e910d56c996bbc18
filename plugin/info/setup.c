// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/text.h"
#include "info/parts.h"

#include <inttypes.h>

static void append_field(GString *out, const char *name, const char *value)
{
	if (value && *value)
		text_append_line(out, "  %-12s%s", name, value);
}

static char *format_text(const struct reader *reader)
{
	GString *text = g_string_new(reader->container.pipe_format ? "pipe" : "file");

	if (reader->container.inflater)
		g_string_append(text, ", compressed");
	if (reader->files > 1)
		g_string_append_printf(text, ", a series of %u", reader->files);
	return g_string_free(text, FALSE);
}

static char *cpu_text(const struct metadata *metadata)
{
	const struct trace_config *config = &metadata->config;

	if (!config->cpu_family)
		return g_strdup("unknown");
	return g_strdup_printf("family %u, model %u, stepping %u%s%s", config->cpu_family,
			       config->cpu_model, config->cpu_stepping,
			       metadata->cpu_name ? ": " : "",
			       metadata->cpu_name ? metadata->cpu_name : "");
}

/* The event as `perf record -e` would take it. */
static char *event_text(const struct metadata *metadata)
{
	static const struct {
		enum config_bit bit;
		const char *name;
	} extras[] = {
		{ CONFIG_CYC, "cyc" },	       { CONFIG_NORETCOMP, "noretcomp" },
		{ CONFIG_PTW, "ptw" },	       { CONFIG_FUP_ON_PTW, "fup_on_ptw" },
		{ CONFIG_PWR_EVT, "pwr_evt" }, { CONFIG_EVENT, "event" },
		{ CONFIG_NOTNT, "notnt" },
	};
	const struct trace_config *config = &metadata->config;
	GString *text = g_string_new(NULL);

	g_string_printf(text, "intel_pt/branch=%d,tsc=%d,mtc=%d", config_has_branches(config),
			config_has(config, CONFIG_TSC), config_has(config, CONFIG_MTC));
	if (config_has(config, CONFIG_MTC))
		g_string_append_printf(text, ",mtc_period=%u", config->mtc_period);
	g_string_append_printf(text, ",psb_period=%u", config_period(config, CONFIG_PSB_PERIOD));
	for (size_t i = 0; i < G_N_ELEMENTS(extras); i++)
		if (config_has(config, extras[i].bit))
			g_string_append_printf(text, ",%s", extras[i].name);
	g_string_append_printf(text, "/%s%s", metadata->trace_event->exclude_user ? "" : "u",
			       config->traces_kernel ? "k" : "");
	if (metadata->events.attrs->len > 1)
		g_string_append_printf(text, " (1 of %u events)", metadata->events.attrs->len);
	return g_string_free(text, FALSE);
}

static char *buffers_text(const struct metadata *metadata)
{
	const char *mode = metadata->snapshots ? "snapshots" : "full trace";

	return g_strdup_printf("per %s, %s", metadata->per_cpu ? "CPU" : "thread",
			       metadata->sampled ? "samples" : mode);
}

static void describe_filters(const GArray *filters, GString *out)
{
	FOR_EACH(const struct address_filter, filter, filters) {
		g_autofree char *text = g_strdup_printf(
			"%s 0x%" PRIx64 "/0x%" PRIx64 " in %s",
			filter->kind == FILTER_STOP ? "stop at" : "only", filter->offset,
			filter->size, filter->path ? filter->path : "the kernel");

		append_field(out, "filter", text);
	}
}

void describe_setup(const struct reader *reader, GString *out)
{
	static const char *const switches[] = {
		[SWITCHES_NONE] = "not recorded, so threads that share a CPU cannot be told apart",
		[SWITCHES_TRACEPOINT] = "from the sched_switch tracepoint",
		[SWITCHES_TASK] = "of the traced tasks",
		[SWITCHES_CPU_WIDE] = "of all tasks",
	};
	const struct metadata *metadata = &reader->metadata;
	g_autofree char *format = format_text(reader), *cpu = cpu_text(metadata);
	g_autofree char *event = event_text(metadata), *buffers = buffers_text(metadata);

	g_string_append(out, "Intel PT recording\n");
	append_field(out, "format", format);
	append_field(out, "command", metadata->command);
	append_field(out, "perf", metadata->perf_version);
	append_field(out, "kernel", metadata->kernel);
	append_field(out, "CPU", cpu);
	append_field(out, "event", event);
	append_field(out, "buffers", buffers);
	if (metadata->per_cpu)
		append_field(out, "switches", switches[metadata->switches]);
	append_field(out, "trace time",
		     metadata->config.timed ? "from timing packets" : "from AUX records only");
	if (metadata->config.filters)
		describe_filters(metadata->config.filters, out);
}

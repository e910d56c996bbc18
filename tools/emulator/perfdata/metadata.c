// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/perfdata/metadata.h"

#include "base/append.h"
#include "base/array.h"

#include <perf/event.h>
#include <string.h>

#define STRING_ALIGNMENT 64
#define AUXTRACE_INTEL_PT 1
#define CPU_STEPPING 3
#define COMPRESSION_ZSTD 1
#define TYPICAL_COMPRESSION_RATIO 5

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_PMU_MAPPINGS = 16,
	FEATURE_AUXTRACE = 18,
	FEATURE_COMPRESSED = 27,
	FEATURE_HYBRID_TOPOLOGY = 30,
};

/* Keeps perf from decoding the made-up kernel trace against the kernel that it runs on. */
static const struct build_id kernel_build_id = { BUILD_ID_MAX, "emulated, no kernel" };

static size_t padded_size(const char *text, size_t alignment)
{
	return (strlen(text) + alignment) / alignment * alignment;
}

static void append_padded(GString *out, const char *text, size_t size)
{
	size_t end = out->len + size;

	g_string_append(out, text);
	while (out->len < end)
		g_string_append_c(out, 0);
}

static G_GNUC_PRINTF(2, 3) void append_header_string(GString *out, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	append_u32(out, padded_size(text, STRING_ALIGNMENT));
	append_padded(out, text, padded_size(text, STRING_ALIGNMENT));
}

static void append_build_id(GString *out, uint16_t mode, const struct build_id *id,
			    const char *path)
{
	size_t start = record_begin(out, 0, mode | PERF_RECORD_MISC_BUILD_ID_SIZE);

	append_u32(out, -1); /* the host's, not a guest's */
	append_bytes(out, id->bytes, sizeof(id->bytes));
	append_u32(out, id->size);
	append_padded(out, path, padded_size(path, STRING_ALIGNMENT));
	record_end(out, start);
}

static bool is_replaced(const struct binary *binary)
{
	AUTO(binary) now = binary_open(binary->path, binary->path);

	return !now || memcmp(&now->build_id, &binary->build_id, sizeof(now->build_id)) != 0;
}

static void append_build_ids(const struct metadata *metadata, GString *out)
{
	const struct record_request *request = metadata->settings->request;

	if (request->compress || request->buildid_mmap || metadata->settings->to_pipe)
		return;
	if (metadata->settings->traces_kernel)
		append_build_id(out, PERF_RECORD_MISC_KERNEL, &kernel_build_id, KERNEL_PATH);
	FOR_EACH_VALUE(const struct binary, binary, metadata->binaries) {
		if (!binary || !binary->build_id.size)
			continue;
		if (!strcmp(binary->path, VDSO_PATH)) {
			append_build_id(out, PERF_RECORD_MISC_USER, &binary->build_id,
					binary->is_64_bit ? VDSO_PATH : "[vdso32]");
			if (!request->no_buildid_cache)
				binary_cache_vdso(binary);
		} else if (!is_replaced(binary)) {
			append_build_id(out, PERF_RECORD_MISC_USER, &binary->build_id,
					binary->path);
		}
	}
}

/* The perf command that would have made this recording, as far as readers look at it. */
static void append_command_line(const struct metadata *metadata, GString *out)
{
	const struct settings *settings = metadata->settings;
	const struct record_request *request = settings->request;
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *pid = g_strdup_printf("%d", metadata->target);
	g_auto(GStrv) words = NULL;

	g_strv_builder_add_many(builder, "perf", "record", NULL);
	request_add_perf_options(request, builder);
	if (settings->parameters.attach_after && !settings->system_wide) {
		g_strv_builder_add_many(builder, "-p", pid, NULL);
	} else {
		g_strv_builder_add(builder, "--");
		g_strv_builder_addv(builder, (const char **)request->command);
	}
	words = g_strv_builder_end(builder);
	append_u32(out, g_strv_length(words));
	for (char **word = words; *word; word++)
		append_header_string(out, "%s", *word);
}

void metadata_append_ids(const struct metadata *metadata, const struct event *event, GString *out)
{
	for (unsigned int i = 0; i < metadata->events->queues; i++)
		append_u64(out, event->first_id + i);
}

static void append_event_names(const struct metadata *metadata, GString *out)
{
	const struct events *events = metadata->events;

	append_u32(out, events->count);
	append_u32(out, events->pt->attr.size);
	for (const struct event *event = events->list; event < events->list + events->count;
	     event++) {
		append_bytes(out, &event->attr, event->attr.size);
		append_u32(out, events->queues);
		append_header_string(out, "%s", event->name);
		metadata_append_ids(metadata, event, out);
	}
}

static void append_pmus(const struct settings *settings, GString *out)
{
	const struct {
		uint32_t type;
		const char *name;
	} pmus[] = {
		{ PERF_TYPE_SOFTWARE, "software" },
		{ PERF_TYPE_TRACEPOINT, "tracepoint" },
		{ PERF_TYPE_RAW, settings->parameters.hybrid ? "cpu_core" : "cpu" },
		{ PMU_TYPE_INTEL_PT, "intel_pt" },
		{ PMU_TYPE_CPU_ATOM, "cpu_atom" },
	};
	size_t count = G_N_ELEMENTS(pmus) - !settings->parameters.hybrid;

	append_u32(out, count);
	for (size_t i = 0; i < count; i++) {
		append_u32(out, pmus[i].type);
		append_header_string(out, "%s", pmus[i].name);
	}
}

static void append_hybrid_topology(const struct settings *settings, GString *out)
{
	unsigned int first_atom = first_atom_cpu(settings), last = settings->parameters.cpus - 1;

	append_u32(out, 2);
	append_header_string(out, "cpu_core");
	append_header_string(out, "0-%u", first_atom - 1);
	append_header_string(out, "cpu_atom");
	append_header_string(out, "%u-%u", MIN(first_atom, last), last);
}

static void append_compression(GString *out)
{
	append_u32(out, 0); /* version */
	append_u32(out, COMPRESSION_ZSTD);
	append_u32(out, COMPRESSION_LEVEL);
	append_u32(out, TYPICAL_COMPRESSION_RATIO);
	append_u32(out, RING_BUFFER_SIZE);
}

void metadata_append_feature(const struct metadata *metadata, unsigned int feature, GString *out)
{
	const struct settings *settings = metadata->settings;

	switch (feature) {
	case FEATURE_TRACING_DATA:
		if (settings->parameters.switch_mode == SWITCHES_TRACEPOINT)
			append_tracing_data(out);
		break;
	case FEATURE_BUILD_ID:
		append_build_ids(metadata, out);
		break;
	case FEATURE_HOSTNAME:
		append_header_string(out, "emulator");
		break;
	case FEATURE_VERSION:
		/* Readers know an emulated recording by this. */
		append_header_string(out, "ptcov-perf " PTCOV_VERSION);
		break;
	case FEATURE_ARCH:
		append_header_string(out, "x86_64");
		break;
	case FEATURE_NRCPUS:
		append_u32(out, settings->parameters.cpus);
		append_u32(out, settings->parameters.cpus);
		break;
	case FEATURE_CPUDESC:
		append_header_string(out, "Emulated CPU @ 3.40GHz");
		break;
	case FEATURE_CPUID:
		append_header_string(out, "GenuineIntel,6,%d,%d", (int)settings->parameters.model,
				     CPU_STEPPING);
		break;
	case FEATURE_CMDLINE:
		append_command_line(metadata, out);
		break;
	case FEATURE_EVENT_DESC:
		append_event_names(metadata, out);
		break;
	case FEATURE_PMU_MAPPINGS:
		append_pmus(settings, out);
		break;
	case FEATURE_AUXTRACE:
		if (settings->to_pipe)
			break;
		append_u64(out, metadata->chunk_index->len / (2 * sizeof(uint64_t)));
		append_bytes(out, metadata->chunk_index->str, metadata->chunk_index->len);
		break;
	case FEATURE_COMPRESSED:
		if (settings->request->compress)
			append_compression(out);
		break;
	case FEATURE_HYBRID_TOPOLOGY:
		if (settings->parameters.hybrid)
			append_hybrid_topology(settings, out);
		break;
	default:
		break;
	}
}

/* One record for each event: a single one could outgrow its 16-bit size. */
static void append_id_index(const struct metadata *metadata, const struct event *event,
			    GString *out)
{
	size_t start = record_begin(out, PERF_RECORD_ID_INDEX, 0);

	append_u64(out, metadata->events->queues);
	for (unsigned int i = 0; i < metadata->events->queues; i++) {
		const struct id_index_entry entry = {
			.id = event->first_id + i,
			.idx = i,
			.cpu = metadata->settings->request->per_thread ? UINT64_MAX : i,
			.tid = metadata->target,
		};

		append_bytes(out, &entry, sizeof(entry));
	}
	record_end(out, start);
}

static void append_time_conversion(GString *out)
{
	const struct perf_record_time_conv record = {
		.header = { .type = PERF_RECORD_TIME_CONV, .size = sizeof(record) },
		.time_shift = TIME_SHIFT,
		.time_mult = TIME_MULT,
		.time_zero = TIME_ZERO,
		.cap_user_time_zero = 1,
	};

	append_bytes(out, &record, sizeof(record));
}

static void append_auxtrace_info(const struct settings *settings, GString *out)
{
	g_autoptr(GString) filters = filters_format(&settings->filters);
	const uint64_t words[] = {
		AUXTRACE_INTEL_PT,
		PMU_TYPE_INTEL_PT,
		TIME_SHIFT,
		TIME_MULT,
		TIME_ZERO,
		true, /* those three are valid */
		CONFIG_TSC,
		CONFIG_NORETCOMP,
		settings->parameters.switch_mode,
		!!settings->request->snapshot,
		!settings->request->per_thread,
		CONFIG_MTC,
		CONFIG_MTC_PERIOD,
		TICKS_PER_CRYSTAL * 2,
		2,
		CONFIG_CYC,
		BUS_RATIO,
		filters->len,
	};
	size_t start = record_begin(out, PERF_RECORD_AUXTRACE_INFO, 0);

	append_bytes(out, words, sizeof(words));
	if (filters->len)
		append_padded(out, filters->str, padded_size(filters->str, sizeof(uint64_t)));
	append_u64(out, !!(settings->config & CONFIG_EVENT));
	record_end(out, start);
}

static void append_thread_map(const struct metadata *metadata, GString *out)
{
	const struct perf_record_thread_map_entry entry = { .pid = metadata->target };
	size_t start = record_begin(out, PERF_RECORD_THREAD_MAP, 0);

	append_u64(out, 1);
	append_bytes(out, &entry, sizeof(entry));
	record_end(out, start);
}

static void append_cpu_map(const struct settings *settings, GString *out)
{
	g_autoptr(GString) cpus = g_string_new(NULL);
	size_t start = record_begin(out, PERF_RECORD_CPU_MAP, 0);

	for (unsigned int i = 0; i < settings->parameters.cpus; i++)
		if (settings->traced_cpus[i])
			append_u16(cpus, settings->request->per_thread ? UINT16_MAX : i);
	append_u16(out, PERF_CPU_MAP__CPUS);
	append_u16(out, cpus->len / sizeof(uint16_t));
	append_bytes(out, cpus->str, cpus->len);
	append_padding(out, sizeof(uint64_t));
	record_end(out, start);
}

void metadata_append_preamble(const struct metadata *metadata, GString *out)
{
	for (unsigned int i = 0; i < metadata->events->count; i++)
		append_id_index(metadata, &metadata->events->list[i], out);
	append_time_conversion(out);
	append_auxtrace_info(metadata->settings, out);
	append_thread_map(metadata, out);
	append_cpu_map(metadata->settings, out);
}

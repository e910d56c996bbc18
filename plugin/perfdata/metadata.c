// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/metadata.h"

#include "perfdata/tracepoint.h"

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
};

#define EMULATOR_VERSION_PREFIX "ptcov-perf"

void metadata_init(struct metadata *metadata)
{
	*metadata = (struct metadata){
		.build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
	};
	events_init(&metadata->events);
}

void metadata_clear(struct metadata *metadata)
{
	events_clear(&metadata->events);
	g_hash_table_unref(metadata->build_ids);
	g_clear_pointer(&metadata->sched_switch, sched_switch_free);
	g_clear_pointer(&metadata->config.filters, g_array_unref);
	g_free(metadata->perf_version);
	g_free(metadata->host);
	g_free(metadata->kernel);
	g_free(metadata->cpu_name);
	g_free(metadata->command);
}

bool metadata_read_events(struct metadata *metadata, const struct container *container)
{
	const struct file_header *header = &container->header;
	uint64_t id_bytes_left = g_bytes_get_size(container->input.map);
	struct cursor table, attr, ids;
	struct file_section section;

	if (!container_section(container, header->attrs, &table))
		return false;
	while (cursor_left(&table)) {
		/* Sections that overlap would make a small file slow to read. */
		if (!cursor_take(&table, header->attr_size - sizeof(section), &attr) ||
		    !cursor_read(&table, &section, sizeof(section)) ||
		    __builtin_sub_overflow(id_bytes_left, section.size, &id_bytes_left) ||
		    !container_section(container, section, &ids) ||
		    !events_add(&metadata->events, attr, ids))
			return false;
	}
	return true;
}

/* Before Linux 5.11 perf pads an id with zeros. Linkers make them 8, 16 or 20 bytes long. */
static uint8_t unpadded_size(const uint8_t *bytes)
{
	static const uint8_t zeros[BUILD_ID_MAX], sizes[] = { 0, 8, 16 };

	for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
		if (!memcmp(bytes + sizes[i], zeros, BUILD_ID_MAX - sizes[i]))
			return sizes[i];
	return BUILD_ID_MAX;
}

static bool read_build_id(struct metadata *metadata, struct cursor *table)
{
	struct perf_record_header_build_id entry;
	struct build_id id = { 0 };
	struct cursor rest;
	const char *path;

	if (!cursor_read(table, &entry, sizeof(entry)) ||
	    !cursor_take(table, entry.header.size - sizeof(entry), &rest))
		return false;
	path = cursor_string(&rest);
	if (!path)
		return false;
	if ((entry.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_GUEST_USER)
		return true;
	id.size = entry.header.misc & PERF_RECORD_MISC_BUILD_ID_SIZE ? MIN(entry.size, BUILD_ID_MAX)
								     : unpadded_size(entry.data);
	memcpy(id.bytes, entry.data, id.size);
	g_hash_table_insert(metadata->build_ids, g_strdup(path), g_memdup2(&id, sizeof(id)));
	return true;
}

static bool read_build_ids(struct metadata *metadata, struct cursor table)
{
	while (cursor_left(&table))
		if (!read_build_id(metadata, &table))
			return false;
	return true;
}

static bool read_string(struct cursor *body, char **string)
{
	struct cursor text;
	uint32_t size;

	if (!cursor_u32(body, &size) || !cursor_take(body, size, &text))
		return false;
	g_free(*string);
	*string = g_strndup((const char *)text.data, size);
	return true;
}

static bool read_cpuid(struct trace_config *config, struct cursor body)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) parts = NULL;

	if (!read_string(&body, &text))
		return false;
	parts = g_strsplit(text, ",", 5);
	if (g_strv_length(parts) == 4 && !strcmp(parts[0], "GenuineIntel")) {
		config->cpu_family = g_ascii_strtoull(parts[1], NULL, 10);
		config->cpu_model = g_ascii_strtoull(parts[2], NULL, 10);
		config->cpu_stepping = g_ascii_strtoull(parts[3], NULL, 10);
	}
	return true;
}

/* perf takes any unique abbreviation of an option, of which @shortest is the shortest. */
static bool is_option(const char *word, const char *name, const char *shortest)
{
	return g_str_has_prefix(word, shortest) && !strncmp(word, name, strcspn(word, "="));
}

/* Some options leave no sign in a recording but their place on its command line. */
static void note_option(struct metadata *metadata, const char *word)
{
	metadata->pauses |= is_option(word, "--control", "--con");
	metadata->switches_output |= g_str_has_prefix(word, "--switch-output");
}

static bool read_command(struct metadata *metadata, struct cursor body)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autofree char *word = NULL;
	bool is_perfs = true;
	uint32_t count;

	if (!cursor_u32(&body, &count))
		return false;
	while (count--) {
		if (!read_string(&body, &word))
			return false;
		is_perfs &= strcmp(word, "--") != 0;
		if (is_perfs)
			note_option(metadata, word);
		g_string_append_printf(line, "%s%s", line->len ? " " : "", word);
	}
	g_free(metadata->command);
	metadata->command = g_strdup(line->str);
	return true;
}

static bool read_feature(struct metadata *metadata, uint64_t feature, struct cursor body)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		if (!metadata->sched_switch)
			metadata->sched_switch = sched_switch_new(body);
		return true;
	case FEATURE_BUILD_ID:
		return read_build_ids(metadata, body);
	case FEATURE_HOSTNAME:
		return read_string(&body, &metadata->host);
	case FEATURE_OSRELEASE:
		return read_string(&body, &metadata->kernel);
	case FEATURE_VERSION:
		if (!read_string(&body, &metadata->perf_version))
			return false;
		metadata->emulated =
			g_str_has_prefix(metadata->perf_version, EMULATOR_VERSION_PREFIX);
		return true;
	case FEATURE_CPUDESC:
		return read_string(&body, &metadata->cpu_name);
	case FEATURE_CPUID:
		return read_cpuid(&metadata->config, body);
	case FEATURE_CMDLINE:
		return read_command(metadata, body);
	default:
		return true;
	}
}

bool metadata_read_features(struct metadata *metadata, const struct container *container)
{
	const struct file_header *header = &container->header;
	struct file_section entry = { header->data.offset + header->data.size, sizeof(entry) };
	bool whole = true;

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		struct file_section section;
		struct cursor bytes;

		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (!container_section(container, entry, &bytes) ||
		    !cursor_read(&bytes, &section, sizeof(section)))
			return false;
		entry.offset += entry.size;
		whole &= container_section(container, section, &bytes) &&
			 read_feature(metadata, feature, bytes);
	}
	return whole;
}

static bool read_attr_record(struct metadata *metadata, struct cursor body)
{
	struct cursor ahead = body, attr;
	uint32_t size;

	return cursor_skip(&ahead, offsetof(struct perf_event_attr, size)) &&
	       cursor_u32(&ahead, &size) && cursor_take(&body, size, &attr) &&
	       events_add(&metadata->events, attr, body);
}

bool metadata_read_record(struct metadata *metadata, struct record *record)
{
	struct cursor body = record->bytes;
	uint64_t feature;

	switch (record->header.type) {
	case PERF_RECORD_HEADER_ATTR:
		return read_attr_record(metadata, body);
	case PERF_RECORD_HEADER_FEATURE:
		return cursor_u64(&body, &feature) && read_feature(metadata, feature, body);
	case PERF_RECORD_HEADER_TRACING_DATA:
		body = (struct cursor){ record->payload.data, record->payload.size, 0 };
		return read_feature(metadata, FEATURE_TRACING_DATA, body);
	case PERF_RECORD_HEADER_BUILD_ID:
		body.offset = 0;
		return read_build_id(metadata, &body);
	case PERF_RECORD_ID_INDEX:
		return events_read_index(&metadata->events, body);
	default:
		return true;
	}
}

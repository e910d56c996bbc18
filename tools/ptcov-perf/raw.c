// SPDX-License-Identifier: GPL-2.0-only
#include "raw.h"

#include "base/file.h"

#include <unistd.h>

struct raw_flags raw_flags;

const GOptionEntry raw_entries[] = {
	{ "raw", 0, 0, G_OPTION_ARG_FILENAME, &raw_flags.trace,
	  "Decode a bare packet stream, not a recording", "TRACE" },
	{ "elf", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw_flags.elf,
	  "With --raw: FILE ran, BIAS above its own addresses", "FILE[@BIAS]" },
	{ "code", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw_flags.code,
	  "With --raw: FILE is bare 64-bit code at ADDR", "FILE@ADDR" },
	{ "code32", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &raw_flags.code32,
	  "Likewise for 32-bit code", "FILE@ADDR" },
	G_OPTION_ENTRY_NULL,
};

/* Decimal, or hexadecimal after 0x. */
static bool parse_number(const char *text, uint64_t max, uint64_t *number)
{
	bool is_hex = !g_ascii_strncasecmp(text, "0x", 2);

	return g_ascii_string_to_unsigned(text + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, max, number,
					  NULL);
}

/* Returns the FILE of FILE@NUMBER, or NULL if @text is not of that form. */
static char *split_address(const char *text, uint64_t *address)
{
	const char *at = strrchr(text, '@');

	return at && parse_number(at + 1, UINT64_MAX, address) ? g_strndup(text, at - text) : NULL;
}

static bool refuse(const char *option, const char *value, const char *wanted, GError **error)
{
	return fail(error, ERROR_USAGE, "--%s: '%s' is not %s", option, value, wanted);
}

static bool set_cpu(struct ptcov_target *target, const char *cpu, GError **error)
{
	g_auto(GStrv) parts = g_strsplit(cpu, "/", 3);
	uint64_t family, model, stepping = 0;

	if (g_strv_length(parts) < 2 || !parse_number(parts[0], UINT16_MAX, &family) ||
	    !parse_number(parts[1], UINT8_MAX, &model) ||
	    (parts[2] && !parse_number(parts[2], UINT8_MAX, &stepping)))
		return refuse("cpu", cpu, "FAMILY/MODEL/STEPPING, such as 6/94/3", error);
	ptcov_target_set_cpu(target, family, model, stepping);
	return true;
}

static bool add_elf(struct ptcov_target *target, const char *text, GError **error)
{
	uint64_t bias = 0;
	g_autofree char *path = split_address(text, &bias);

	if (!path && strchr(text, '@') && access(text, F_OK))
		return refuse("elf", text, "a file or FILE@BIAS, such as app@0x555555554000",
			      error);
	return target_add_elf(target, path ?: text, bias, error);
}

static bool add_code(struct ptcov_target *target, const char *text, unsigned int bits,
		     GError **error)
{
	uint64_t address;
	g_autofree char *path = split_address(text, &address);
	g_autoptr(GBytes) code = NULL;

	if (!path)
		return refuse("code", text, "FILE@ADDR, such as code.bin@0x400000", error);
	code = file_map(path, error);
	return code && target_add_code(target, path, code, address, bits, error);
}

struct ptcov_counts *raw_decode(struct ptcov_session *session, const char *cpu, GError **error)
{
	AUTO(ptcov_target) target = ptcov_target_new();
	g_autoptr(GBytes) trace = NULL;

	if (cpu && !set_cpu(target, cpu, error))
		return NULL;
	for (char **text = raw_flags.elf; text && *text; text++)
		if (!add_elf(target, *text, error))
			return NULL;
	for (char **text = raw_flags.code; text && *text; text++)
		if (!add_code(target, *text, 64, error))
			return NULL;
	for (char **text = raw_flags.code32; text && *text; text++)
		if (!add_code(target, *text, 32, error))
			return NULL;
	trace = file_map(raw_flags.trace, error);
	return trace ? session_decode(session, raw_flags.trace, target, trace, error) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/file_filter.h"

#include "base/file.h"
#include "image/identity.h"
#include "recorder/host.h"

#include <gelf.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SEPARATORS " ,\t\n"

/*
 * In a process that is already running, the kernel binds a filter to the first mapping of the file
 * that overlaps or even touches it, executable or not. So this finds the part of the code that lies
 * past the pages of all earlier segments.
 */
static bool find_attachable_code(const char *path, uint64_t *start, uint64_t *end)
{
	g_autoptr(GBytes) content = file_map(path, NULL);
	g_autoptr(Elf) elf = content ? identity_open_elf(content) : NULL;
	GElf_Phdr segment;

	*start = 0;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		*end = segment.p_offset + segment.p_filesz;
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			*start = MAX(*start, segment.p_offset);
			return *start < *end;
		}
		if (segment.p_type == PT_LOAD)
			*start = *end + -*end % getpagesize() + 1;
	}
	return false;
}

static gboolean spell_range(const GMatchInfo *match, GString *out, void *error)
{
	g_autofree char *path = g_match_info_fetch(match, 1);
	uint64_t start, end;

	if (!find_attachable_code(path, &start, &end))
		return !fail(error, ERROR_UNSUPPORTED,
			     "%s: has no code that a filter can reach in a running process; "
			     "record without a filter",
			     path);
	g_string_append_printf(out, "filter %#" PRIx64 "/%#" PRIx64 " @ %s", start, end - start,
			       path);
	return FALSE;
}

static bool narrow_for_attaching(struct record_request *request, GError **error)
{
	g_autoptr(GRegex) whole_file =
		g_regex_new("filter\\s+\\*\\s*@\\s*([^" SEPARATORS "]+)", G_REGEX_RAW, 0, NULL);
	g_autofree char *filter = request->filter;
	GError *cause = NULL;

	request->filter =
		g_regex_replace_eval(whole_file, filter, -1, 0, 0, spell_range, &cause, NULL);
	if (cause)
		g_propagate_error(error, cause);
	return !cause;
}

/* The one program that all processes of a list such as "12,34" run. */
static char *program_of(const char *pids, GError **error)
{
	g_auto(GStrv) list = g_strsplit(pids, ",", -1);
	g_autofree char *program = NULL;

	for (char **pid = list; *pid; pid++) {
		g_autofree char *link = g_build_filename("/proc", *pid, "exe", NULL);

		program = program ?: g_file_read_link(link, NULL);
		if (!program || !file_is_same(program, link)) {
			g_clear_pointer(&program, g_free);
			break;
		}
	}
	if (!program)
		fail(error, ERROR_USAGE,
		     "--pid %s: no one program that this user can read runs there; name the binary "
		     "with --filter 'filter * @ FILE'",
		     pids);
	return g_steal_pointer(&program);
}

static bool filter_to_program(struct record_request *request, GError **error)
{
	g_autofree char *program =
		request->pids ? program_of(request->pids, error) : g_strdup(request->program);
	/* perf hands the kernel the path without links. */
	g_autofree char *real = program ? realpath(program, NULL) : NULL;
	const char *checked = real && strpbrk(real, SEPARATORS) ? real : program;
	g_autoptr(GBytes) content = program ? file_map(program, NULL) : NULL;

	if (!program)
		return false;
	if (!file_has_magic(content, ELFMAG))
		return fail(
			error, ERROR_USAGE,
			"%s: not a binary; drop --program-only, or name the binary with --filter",
			program);
	if (strpbrk(checked, SEPARATORS))
		return fail(error, ERROR_USAGE,
			    "%s: perf's filters cannot name a path with a space or a comma; "
			    "drop --program-only",
			    checked);
	request->filter = g_strconcat("filter * @ ", program, NULL);
	return true;
}

bool file_filter_complete(struct record_request *request, GError **error)
{
	if (request->program_only && !filter_to_program(request, error))
		return false;
	return !request->filter || !request->pids || narrow_for_attaching(request, error);
}

/* "perf/core: Fix address filter match with backing files" is in 6.18, and in 6.12.122. */
static bool kernel_filters_overlayfs(const char *release)
{
	return strverscmp(release, g_str_has_prefix(release, "6.12.") ? "6.12.122" : "6.18") >= 0;
}

void file_filter_check_overlayfs(const char *filter, const struct warning_sink *warnings)
{
	g_autofree char *release = host_find("proc/sys/kernel/osrelease", "^([\\d.]+)");
	g_auto(GStrv) parts = g_strsplit(filter, "@", -1);
	struct statfs system;

	if (!release || !*parts || kernel_filters_overlayfs(release))
		return;
	for (char **path = parts + 1; *path; path++) {
		g_strchug(*path);
		(*path)[strcspn(*path, SEPARATORS)] = 0;
		if (!statfs(*path, &system) && system.f_type == OVERLAYFS_SUPER_MAGIC)
			warning_emit(
				warnings,
				"%s: lies on overlayfs, where the filters of Linux %s match nothing "
				"unless it has a fix from 6.18; put the file on a volume or a "
				"tmpfs, or record without a filter",
				*path, release);
	}
}

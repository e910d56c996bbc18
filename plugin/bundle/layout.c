// SPDX-License-Identifier: GPL-2.0-only
#include "bundle/layout.h"

#include <inttypes.h>
#include <string.h>

bool bundle_name_is_safe(const char *name)
{
	g_autofree char *enclosed = g_strconcat("/", name, "/", NULL);

	return !strstr(enclosed, "//") && !strstr(enclosed, "/./") && !strstr(enclosed, "/../");
}

void bundle_append_manifest_line(GString *out, const char *name, uint64_t size, uint32_t crc)
{
	g_autofree char *escaped = g_strescape(name, NULL);

	g_string_append_printf(out, "%08" PRIx32 " %" PRIu64 " %s\n", crc, size, escaped);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "select/regex.h"

#include "base/array.h"

#include <string.h>

/*
 * CMake compiles an expression into at most 32,767 bytes, and runs no test if it needs more. Each
 * alternative and each escaped character takes some bytes besides its text.
 */
#define MOST_COMPILED_BYTES 32000
#define ALTERNATIVE_BYTES 8
#define ESCAPE_BYTES 8

void labels_to_regex(const GPtrArray *labels, const struct warning_sink *warnings, GString *out)
{
	g_autoptr(GString) names = g_string_new(NULL);
	bool has_unlabelled = false;
	size_t compiled = 0;

	FOR_EACH_POINTER(const char, label, labels) {
		has_unlabelled |= !*label;
		compiled += strlen(label) + ALTERNATIVE_BYTES;
		g_string_append(names, names->len ? "|" : "");
		for (const char *c = label; *c; c++) {
			if (strchr("\\^$.|?*+()[]{}", *c)) {
				g_string_append_c(names, '\\');
				compiled += ESCAPE_BYTES;
			}
			/* A control character must not reach a terminal; any character will do. */
			g_string_append_c(names, g_ascii_iscntrl(*c) ? '.' : *c);
		}
	}
	if (has_unlabelled || compiled > MOST_COMPILED_BYTES) {
		warning_emit(warnings, "the expression matches every test, since %s",
			     has_unlabelled ? "affected code ran outside the named tests"
					    : "ctest cannot take so many names");
		g_string_append(out, ".\n");
	} else {
		g_string_append_printf(out, names->len ? "^(%s)$\n" : "^%s$\n", names->str);
	}
}

// SPDX-License-Identifier: GPL-2.0-only
#include "base/names.h"

#include "base/text.h"

#include <glib.h>
#include <string.h>

/* Otherwise libiberty declares a basename() of its own. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* as on Fedora */
#endif

#define WITH_PARAMETERS (DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP)

char *name_for_people(const char *linkage_name)
{
	g_autofree char *name = cplus_demangle(linkage_name, WITH_PARAMETERS);

	return text_printable(name ?: linkage_name);
}

/* Drops template arguments and ABI tags from @name, and returns it. */
static char *simplify(char *name)
{
	unsigned int depth = 0;
	char *out = name;

	for (const char *c = name; *c;) {
		bool is_tag = g_str_has_prefix(c, "[abi:");
		size_t length = is_tag ? strcspn(c, "]") : 1;

		/* The brackets in an operator's name open and close nothing. */
		if (g_str_has_prefix(c, "operator"))
			length = strlen("operator") + strspn(c + strlen("operator"), "<>=-");
		length += is_tag && c[length];
		depth += *c == '<';
		if (depth)
			depth -= *c == '>';
		else if (!is_tag)
			out = (char *)memmove(out, c, length) + length;
		c += length;
	}
	*out = 0;
	return g_strchomp(name);
}

char *name_unqualified(const char *linkage_name)
{
	g_autofree char *symbol = g_strndup(linkage_name, strcspn(linkage_name, "."));
	g_autofree char *demangled = cplus_demangle(linkage_name, DMGL_NO_OPTS);
	const char *name = simplify(demangled ?: symbol), *last = name;

	for (const char *at = name; at; at = strstr(at, "::")) {
		last = at += strspn(at, ":~");
		if (g_str_has_prefix(last, "operator") &&
		    !g_ascii_isalnum(last[strlen("operator")]) && last[strlen("operator")] != '_')
			return g_strdup("operator");
	}
	return g_strndup(last, strcspn(last, " ("));
}

static bool ends_with_name(const char *name, const char *wanted)
{
	size_t scope = strlen(name) - strlen(wanted);

	return g_str_has_suffix(name, wanted) && (!scope || name[scope - 1] == ':');
}

bool name_matches(const char *linkage_name, const char *wanted)
{
	static const int styles[] = { DMGL_NO_OPTS, WITH_PARAMETERS };
	bool matches = !strcmp(linkage_name, wanted);

	for (size_t i = 0; !matches && i < G_N_ELEMENTS(styles); i++) {
		g_autofree char *name = cplus_demangle(linkage_name, styles[i]);

		matches = name &&
			  (ends_with_name(name, wanted) || ends_with_name(simplify(name), wanted));
	}
	return matches;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/append.h"
#include "llvm/llvm.h"

#include <string.h>

static void export_proftext(const struct view *view, GString *out)
{
	g_autoptr(GString) text = llvm_profile_text(view->total);

	append_bytes(out, text->str, text->len);
}

static const struct format {
	const char *name;
	bool (*by_address)(const struct export_request *request, GString *out, GError **error);
	void (*by_source)(const struct view *view, GString *out);
} formats[] = {
	{ "insns", .by_address = export_insns },
	{ "branches", .by_address = export_branches },
	{ "drcov", .by_address = export_drcov },
	{ "lcov", .by_source = export_lcov },
	{ "cobertura", .by_source = export_cobertura },
	{ "json", .by_source = export_json },
	{ "proftext", .by_source = export_proftext },
	{ "sample", .by_source = export_sample },
	{ .name = "llvm" },
};

static const struct format *find_format(const char *name, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
		if (!strcmp(formats[i].name, name))
			return &formats[i];
	fail(error, ERROR_USAGE, "unknown format '%s'; choose one of " EXPORT_FORMATS, name);
	return NULL;
}

bool export_check_format(const char *format, GError **error)
{
	return find_format(format, error);
}

static bool render(const struct format *format, const struct export_request *request, GString *out,
		   GError **error)
{
	const struct source_scope *scope = &request->source->scope;
	AUTO(view) view = NULL;

	if (format->by_address && request->patch)
		return fail(error, ERROR_USAGE,
			    "--patch does not apply to the %s format, which has no lines; use lcov",
			    format->name);
	if (format->by_address && (scope->include || scope->exclude || scope->objects))
		warning_emit(request->source->warnings,
			     "--include, --exclude and --object do not apply to the %s format, "
			     "which holds all that ran",
			     format->name);
	if (format->by_address)
		return format->by_address(request, out, error);
	if (!format->by_source)
		return fail(error, ERROR_USAGE,
			    "the llvm format is two files; name them with -o PREFIX");
	view = view_new(request->counts, request->store, request->source, request->patch, error);
	if (!view || !view_check_not_empty(view, error) ||
	    !view_spares_sources(view, request->output, error))
		return false;
	view_warn(view);
	format->by_source(view, out);
	return true;
}

GString *export_render(const struct export_request *request, GError **error)
{
	const struct format *format = find_format(request->format, error);
	g_autoptr(GString) out = g_string_new(NULL);

	return format && render(format, request, out, error) ? g_steal_pointer(&out) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/output.h"
#include "coverage/summary.h"
#include "llvm/llvm.h"

#include <inttypes.h>
#include <string.h>

static void export_proftext(const struct view *view, FILE *out)
{
	g_autoptr(GString) text = llvm_profile_text(view->total);

	fwrite(text->str, 1, text->len, out);
}

static const struct format {
	const char *name;
	bool (*by_address)(const struct export_request *request, FILE *out, GError **error);
	void (*by_source)(const struct view *view, FILE *out);
	bool lacks_unknown; /* it cannot say "cannot tell", and so leaves such code out */
} formats[] = {
	{ "insns", .by_address = export_insns },
	{ "branches", .by_address = export_branches },
	{ "drcov", .by_address = export_drcov },
	{ "lcov", .by_source = export_lcov, .lacks_unknown = true },
	{ "lcov-per-test", .by_source = export_lcov_per_test, .lacks_unknown = true },
	{ "cobertura", .by_source = export_cobertura, .lacks_unknown = true },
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

static void drop_unknown(const struct format *format, struct view *view)
{
	const struct summary summary = summary_of_coverage(view->total);

	if (summary_has_unknown(&summary))
		warning_emit(view->warnings,
			     "%s cannot say \"unknown\", so it lacks %" PRIu64
			     " of the lines, %" PRIu64 " of the functions and %" PRIu64
			     " of the branch outcomes, and its "
			     "percentages are higher than those of 'report'; gate with 'report'",
			     format->name, summary.of[ITEM_LINE].unknown,
			     summary.of[ITEM_FUNCTION].unknown, summary.of[ITEM_BRANCH].unknown);
	coverage_drop_unknown(view->total);
}

static bool render(const struct format *format, const struct export_request *request, FILE *out,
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
	if (!view || !view_check_not_empty(view, error))
		return false;
	view_warn(view);
	if (format->lacks_unknown)
		drop_unknown(format, view);
	format->by_source(view, out);
	return true;
}

bool export_write(const struct export_request *request, const char *path, GError **error)
{
	const struct format *format = find_format(request->format, error);
	AUTO(output_stream) out = format ? output_stream_open(path, error) : NULL;

	return out && render(format, request, out->file, error) && output_stream_commit(out, error);
}

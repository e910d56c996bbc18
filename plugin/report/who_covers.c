// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/names.h"
#include "base/text.h"
#include "counts/gaps.h"
#include "report/labels.h"
#include "report/paths.h"

#define DOUBTFUL_NAMED 5

/* Source that a question is about: one line, or a function. */
struct target {
	const struct coverage_file *file;
	uint32_t first, last;
	const char *function;
	bool shares_lines; /* with another function, so they do not show that this one ran */
	struct source_query *query;
};

static bool find_line(const struct view *view, const char *path, uint32_t line, GArray *targets,
		      GError **error)
{
	AUTO(path_index) index = path_index_new(view->total);
	g_autoptr(GPtrArray) files = path_index_find(index, path);
	const struct coverage_file *file;
	size_t next;

	if (!files->len)
		return fail(error, ERROR_NOT_FOUND,
			    "%s: no such source file has code; 'report' lists those that do", path);
	file = files->pdata[0];
	if (files->len > 1)
		return fail(error, ERROR_NOT_FOUND, "%s: it may be %s or %s; give more of the path",
			    path, file->path, ((struct coverage_file *)files->pdata[1])->path);
	next = first_line_from(file, line);
	if (next == file->lines->len)
		return fail(error, ERROR_NOT_FOUND,
			    "%s:%u: no code was watched on or after this line; check the number",
			    file->path, line);
	if (line_number_at(file, next) != line)
		return fail(error, ERROR_NOT_FOUND,
			    "%s:%u: no code was watched on this line; the next with code is %u",
			    file->path, line, line_number_at(file, next));
	g_array_append_val(targets, ((struct target){ file, line, .last = line }));
	return true;
}

/* Whether no other function has a share in the lines of @function, as instances and lambdas do. */
static bool owns_its_lines(const struct coverage_file *file,
			   const struct coverage_function *function)
{
	FOR_EACH(const struct coverage_function, other, file->functions)
		if (other != function && other->line <= function->end_line &&
		    other->end_line >= function->line)
			return false;
	return true;
}

static void find_matching(const struct view *view, const char *name,
			  bool (*matches)(const char *linkage_name, const char *name),
			  GArray *targets)
{
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files) {
		FOR_EACH(const struct coverage_function, function, file->functions) {
			struct target target = { file, function->line, function->end_line,
						 .function = function->name };

			if (!matches(function->name, name))
				continue;
			target.shares_lines = !owns_its_lines(file, function);
			g_array_append_val(targets, target);
		}
	}
}

/* When it optimises, gcc names a C++ function of internal linkage without scopes or parameters. */
static bool is_bare_name_of(const char *linkage_name, const char *name)
{
	size_t length = strlen(linkage_name);

	for (const char *at = name; length && (at = strstr(at, linkage_name)); at++)
		if ((at == name || at[-1] == ':') && (!at[length] || at[length] == '('))
			return true;
	return false;
}

static bool find_function(const struct view *view, const char *name, GArray *targets,
			  GError **error)
{
	find_matching(view, name, name_matches, targets);
	if (!targets->len) {
		find_matching(view, name, is_bare_name_of, targets);
		if (targets->len)
			warning_emit(view->warnings,
				     "%s: taken for %s, which has no scope or "
				     "parameters in the debug information",
				     name, g_array_index(targets, struct target, 0).function);
	}
	if (targets->len > 1)
		warning_emit(view->warnings, "%s: %u functions have this name, and all are counted",
			     name, targets->len);
	return targets->len ||
	       fail(error, ERROR_NOT_FOUND, "%s: no such function has code; %s, or give FILE:LINE",
		    name, strchr(name, '(') ? "leave out the parameters" : "check the name");
}

/* Notes in @sum whether @target ran in @coverage, or may have. */
static void add_up(const struct target *target, const struct ptcov_coverage *coverage,
		   struct coverage_line *sum)
{
	const struct coverage_file *file = coverage_find(coverage, target->file->path);

	if (!file)
		return;
	FOR_EACH(const struct coverage_function, function, file->functions) {
		if (g_strcmp0(function->name, target->function) != 0)
			continue;
		sum->count |= function->count;
		sum->at_least |= function->at_least;
	}
	/* A snapshot may see a function's lines and not its entry. */
	for (size_t i = first_line_from(file, target->first);
	     !target->shares_lines && i < file->lines->len &&
	     line_number_at(file, i) <= target->last;
	     i++) {
		const struct coverage_line *line =
			&g_array_index(file->lines, struct coverage_line, i);

		sum->count |= line->count;
		sum->at_least |= line->at_least && !target->function;
	}
}

/* A new array of the struct counts_image whose code is missing from the view. */
static GPtrArray *images_left_out(const struct view *view)
{
	GPtrArray *paths = view->total->completeness.left_out_binaries, *images = g_ptr_array_new();

	FOR_EACH_POINTER(struct counts_image, image, view->counts->images)
		if (g_ptr_array_find_with_equal_func(paths, image->path, g_str_equal, NULL))
			g_ptr_array_add(images, image);
	return images;
}

static bool ran_any(const GPtrArray *images, const char *label)
{
	FOR_EACH_POINTER(const struct counts_image, image, images)
		if (counts_image_has_label(image, label))
			return true;
	return false;
}

static enum coverage_state state_under(const struct view *view, const GArray *targets,
				       const char *label)
{
	struct coverage_line sum = { .at_least = counts_label_has_gaps(view->counts, label) };

	FOR_EACH(const struct target, target, targets) {
		AUTO(ptcov_coverage) coverage = source_query_coverage(target->query, label);

		add_up(target, coverage, &sum);
		if (sum.count)
			break;
	}
	return state_of(sum.count, sum.at_least);
}

static bool has_name_in_place(const char *path, const void *place)
{
	uint32_t line;
	g_autofree char *wanted = g_strndup(place, place_split(place, &line));

	return !strcmp(basename(path), basename(wanted));
}

void labels_covering_prepare(const char *place, struct source_options *options)
{
	uint32_t line;

	/* A function can be in any file. */
	if (!place_split(place, &line))
		return;
	options->wants_file = has_name_in_place;
	options->wants_file_context = place;
}

GPtrArray *labels_covering(const struct view *view, const char *place, GError **error)
{
	g_autoptr(GArray) targets = g_array_new(FALSE, FALSE, sizeof(struct target));
	uint32_t line = 0;
	g_autofree char *path = g_strndup(place, place_split(place, &line));
	bool found = *path ? find_line(view, path, line, targets, error)
			   : find_function(view, place, targets, error);
	g_autoptr(GPtrArray) labels = found ? labels_of_counts(view->counts, error) : NULL;
	g_autoptr(GPtrArray) ran = g_ptr_array_new(), doubtful = g_ptr_array_new();
	g_autoptr(GPtrArray) left_out = images_left_out(view);
	g_autofree char *names = NULL;

	if (!labels)
		return NULL;
	FOR_EACH(struct target, target, targets)
		target->query = source_query_new(view->map, target->file->path, target->first,
						 target->last);
	FOR_EACH_POINTER(char, label, labels) {
		enum coverage_state state = state_under(view, targets, label);

		if (state != STATE_MISSED || ran_any(left_out, label))
			g_ptr_array_add(state == STATE_RAN ? ran : doubtful, label);
	}
	FOR_EACH(struct target, target, targets)
		source_query_free(target->query);
	names = text_list(doubtful, DOUBTFUL_NAMED);
	if (doubtful->len)
		warning_emit(view->warnings, "%s: not observed under %s, but it may have run there",
			     place, names);
	else if (!ran->len)
		warning_emit(view->warnings, "no label ran %s", place);
	return g_steal_pointer(&ran);
}

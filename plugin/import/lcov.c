// SPDX-License-Identifier: GPL-2.0-only
/* The format is that of geninfo(1), as lcov 1 and 2, gcovr, grcov and llvm-cov write it. */
#include "import/lcov.h"

#include "base/array.h"
#include "base/input.h"
#include "base/path.h"
#include "base/util.h"
#include "coverage/coverage.h"
#include "llvm/profile/names.h"

/* One BRDA line. */
struct outcome {
	uint32_t line;
	uint64_t block, count;
	bool is_exception;
};

struct tracefile {
	const struct import *import;
	struct input input;
	GHashTable *by_label; /* struct ptcov_coverage */
	char *test_name;
	bool has_conditions, has_relative_paths;

	/* The record that is open. */
	struct coverage_file *file;
	GHashTable *functions; /* from a name to its index in @file, plus one */
	GArray *outcomes;
	struct coverage_function leader; /* the last FNL line */
	uint64_t leader_index;
};

/* Cuts off the text up to the next comma. @rest becomes NULL after the last field. */
static char *next_field(char **rest)
{
	char *field = strsep(rest, ",");

	return field ? g_strstrip(field) : "";
}

static bool parse_count(struct tracefile *trace, const char *field, uint64_t *count)
{
	return parse_u64(field, 10, count) ||
	       input_fail(&trace->input, "'%.40s' is not a count", field);
}

static bool parse_line(struct tracefile *trace, const char *field, uint32_t *line)
{
	uint64_t number;

	if (!parse_u64(field, 10, &number) || !number || number > UINT32_MAX)
		return input_fail(&trace->input, "'%.40s' is not a line number", field);
	*line = number;
	return true;
}

/* "LINE" or "LINE,END". What follows may be a name, which has commas but starts with no digit. */
static bool parse_span(struct tracefile *trace, char **rest, struct coverage_function *function)
{
	if (!parse_line(trace, next_field(rest), &function->line))
		return false;
	function->end_line = 0;
	return !*rest || !g_ascii_isdigit(*g_strchug(*rest)) ||
	       parse_line(trace, next_field(rest), &function->end_line);
}

static bool add_function(struct tracefile *trace, struct coverage_function function, char *name)
{
	if (!name || !*g_strchug(name))
		return input_fail(&trace->input, "a function has no name");
	function.name = g_strdup(name_without_file(name));
	g_array_append_val(trace->file->functions, function);
	g_hash_table_insert(trace->functions, g_strdup(name),
			    GUINT_TO_POINTER(trace->file->functions->len));
	return true;
}

static bool read_function(struct tracefile *trace, char *rest)
{
	struct coverage_function function = { 0 };

	return parse_span(trace, &rest, &function) && add_function(trace, function, rest);
}

static bool read_function_count(struct tracefile *trace, char *rest)
{
	struct coverage_function *function;
	uint64_t count;
	size_t place;

	if (!parse_count(trace, next_field(&rest), &count))
		return false;
	place = rest ? GPOINTER_TO_UINT(g_hash_table_lookup(trace->functions, g_strchug(rest))) : 0;
	if (!place)
		return input_fail(&trace->input, "no FN line comes before this FNDA");
	function = &g_array_index(trace->file->functions, struct coverage_function, place - 1);
	function->count = saturating_add(function->count, count);
	return true;
}

static bool read_leader(struct tracefile *trace, char *rest)
{
	return parse_count(trace, next_field(&rest), &trace->leader_index) &&
	       parse_span(trace, &rest, &trace->leader);
}

static bool read_alias(struct tracefile *trace, char *rest)
{
	struct coverage_function function = trace->leader;
	uint64_t index;

	if (!parse_count(trace, next_field(&rest), &index))
		return false;
	if (!function.line || index != trace->leader_index)
		return input_fail(&trace->input, "this FNA does not follow its FNL line");
	return parse_count(trace, next_field(&rest), &function.count) &&
	       add_function(trace, function, rest);
}

static bool read_line_count(struct tracefile *trace, char *rest)
{
	struct coverage_line line = { 0 };

	if (!parse_line(trace, next_field(&rest), &line.line) ||
	    !parse_count(trace, next_field(&rest), &line.count))
		return false;
	g_array_append_val(trace->file->lines, line);
	return true;
}

static bool read_outcome(struct tracefile *trace, char *rest)
{
	struct outcome outcome = { 0 };
	char *block, *taken;

	if (!parse_line(trace, next_field(&rest), &outcome.line))
		return false;
	block = next_field(&rest);
	outcome.is_exception = *block == 'e';
	/* The branch's own name, which comes between, may be an expression with commas. */
	taken = rest ? strrchr(rest, ',') : NULL;
	if (!taken || !parse_u64(block + strspn(block, "efU"), 10, &outcome.block))
		return input_fail(&trace->input, "expected BRDA:LINE,BLOCK,BRANCH,TAKEN");
	taken = g_strchug(taken + 1);
	if (strcmp(taken, "-") != 0 && !parse_count(trace, taken, &outcome.count))
		return false;
	g_array_append_val(trace->outcomes, outcome);
	return true;
}

static bool read_condition(struct tracefile *trace, char *rest G_GNUC_UNUSED)
{
	trace->has_conditions = true;
	return true;
}

static int compare_outcomes(const void *left, const void *right)
{
	const struct outcome *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->block, b->block);
}

/* A call that may throw has two outcomes, the return and the exception. It is no branch. */
static void drop_exceptions(GArray *array)
{
	struct outcome *outcomes = (struct outcome *)array->data;
	size_t kept = 0;

	for (size_t i = 0; i < array->len; i++)
		if (!outcomes[i].is_exception)
			outcomes[kept++] = outcomes[i];
		else if (kept && !compare_outcomes(&outcomes[kept - 1], &outcomes[i]))
			kept--;
	g_array_set_size(array, kept);
}

/* Our branches have two outcomes. Of three, the first is set against the sum of the others. */
static void add_block(GArray *branches, const struct outcome *outcomes, size_t count,
		      uint32_t *ordinal)
{
	for (size_t i = 0; i + 1 < count; i += count - i == 3 ? 1 : 2) {
		struct coverage_branch branch = {
			.line = outcomes[i].line,
			.ordinal = (*ordinal)++,
			.true_count = outcomes[i].count,
			.false_count = saturating_add(outcomes[i + 1].count,
						      count - i == 3 ? outcomes[i + 2].count : 0),
		};

		g_array_append_val(branches, branch);
	}
}

static void close_record(struct tracefile *trace)
{
	const struct outcome *outcomes = (const struct outcome *)trace->outcomes->data;
	uint32_t ordinal = 0;

	g_array_sort(trace->outcomes, compare_outcomes);
	drop_exceptions(trace->outcomes);
	for (size_t first = 0, end = 0; first < trace->outcomes->len; first = end) {
		while (end < trace->outcomes->len &&
		       !compare_outcomes(&outcomes[first], &outcomes[end]))
			end++;
		if (first && outcomes[first].line != outcomes[first - 1].line)
			ordinal = 0;
		add_block(trace->file->branches, outcomes + first, end - first, &ordinal);
	}
	g_array_set_size(trace->outcomes, 0);
	g_hash_table_remove_all(trace->functions);
	trace->leader.line = 0;
	trace->file = NULL;
}

static bool read_test_name(struct tracefile *trace, char *rest)
{
	g_free(trace->test_name);
	trace->test_name = g_strdup(next_field(&rest));
	return true;
}

static bool open_record(struct tracefile *trace, char *rest)
{
	const char *label = trace->import->label ?: trace->test_name ?: "";
	struct ptcov_coverage *coverage = g_hash_table_lookup(trace->by_label, label);
	g_autofree char *path = path_resolve(trace->import->directory, rest);

	if (!*rest)
		return input_fail(&trace->input, "SF names no file");
	if (!coverage) {
		coverage = coverage_new();
		g_hash_table_insert(trace->by_label, g_strdup(label), coverage);
	}
	trace->has_relative_paths |= *path != '/';
	trace->file = coverage_file(coverage, path);
	return true;
}

static const struct tag {
	const char *name;
	bool (*read)(struct tracefile *trace, char *rest); /* NULL for totals and versions */
	bool in_record;
} tags[] = {
	{ "DA", read_line_count, true },
	{ "BRDA", read_outcome, true },
	{ "FN", read_function, true },
	{ "FNDA", read_function_count, true },
	{ "FNL", read_leader, true },
	{ "FNA", read_alias, true },
	{ "MCDC", read_condition, true },
	{ "TN", read_test_name, false },
	{ "SF", open_record, false },
	{ "KF", open_record, false },
	{ "VER", NULL, true },
	{ "LF", NULL, true },
	{ "LH", NULL, true },
	{ "FNF", NULL, true },
	{ "FNH", NULL, true },
	{ "BRF", NULL, true },
	{ "BRH", NULL, true },
	{ "MCF", NULL, true },
	{ "MCH", NULL, true },
};

static bool read_entry(struct tracefile *trace, char *rest)
{
	const char *name = g_strchomp(strsep(&rest, ":"));

	if (!strcmp(name, "end_of_record") && trace->file) {
		close_record(trace);
		return true;
	}
	for (const struct tag *tag = tags; rest && tag < tags + G_N_ELEMENTS(tags); tag++) {
		if (strcmp(name, tag->name) != 0)
			continue;
		if (tag->in_record != (trace->file != NULL))
			return input_fail(&trace->input, "%s is missing before this line",
					  tag->in_record ? "SF" : "end_of_record");
		return !tag->read || tag->read(trace, g_strchug(rest));
	}
	if (!g_hash_table_size(trace->by_label))
		trace->input.remedy = "name an lcov tracefile, or a binary and its profile";
	return input_fail(&trace->input, "not a line of an lcov tracefile");
}

static bool read_entries(struct tracefile *trace)
{
	g_autoptr(GString) line = g_string_new(NULL);

	while (input_line(&trace->input, line))
		if (!read_entry(trace, line->str))
			return false;
	return !trace->file || input_fail(&trace->input, "the file ends before end_of_record");
}

/* lcov 1 does not say where a function ends. Like lcov 2, take the last line before the next. */
static void find_end_lines(struct coverage_file *file)
{
	struct coverage_function *functions = (void *)file->functions->data;
	uint64_t next_start = UINT64_MAX;

	for (size_t i = file->functions->len; i--;) {
		struct coverage_function *function = &functions[i];
		size_t after = first_line_from(file, next_start);

		if (!function->end_line && after)
			function->end_line = line_number_at(file, after - 1);
		function->end_line = MAX(function->line, function->end_line);
		if (i && functions[i - 1].line != function->line)
			next_start = function->line;
	}
}

static bool add_to_counts(const struct tracefile *trace)
{
	GHashTableIter iterator;
	bool has_counts = false;
	void *label, *value;

	g_hash_table_iter_init(&iterator, trace->by_label);
	while (g_hash_table_iter_next(&iterator, &label, &value)) {
		struct ptcov_coverage *coverage = value;

		coverage_settle(coverage);
		FOR_EACH_POINTER(struct coverage_file, file, coverage->files)
			find_end_lines(file);
		has_counts |= coverage->files->len != 0;
		counts_add_imported(trace->import->counts, label, coverage);
	}
	if (trace->has_relative_paths)
		warning_emit(trace->import->warnings,
			     "%s: has relative source paths, which will not meet a traced run's "
			     "absolute ones; say where they start with --base-directory",
			     trace->input.path);
	if (trace->has_conditions)
		warning_emit(trace->import->warnings,
			     "%s: its MCDC lines are left out; no report of ours shows them",
			     trace->input.path);
	return has_counts || fail(trace->input.error, ERROR_EMPTY,
				  "%s: holds no counts; capture it again after the program has run",
				  trace->input.path);
}

bool import_tracefile(const struct import *import, const char *path, GBytes *bytes, GError **error)
{
	g_autoptr(GHashTable) by_label = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							       (GDestroyNotify)coverage_free);
	g_autoptr(GHashTable) functions =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
	struct tracefile trace = {
		.import = import,
		.input = input_of(path, bytes,
				  "the tracefile is cut short or damaged, so capture it again",
				  error),
		.by_label = by_label,
		.functions = functions,
		.outcomes = outcomes,
	};
	bool ok = input_check_lines(&trace.input) && read_entries(&trace) && add_to_counts(&trace);

	g_free(trace.test_name);
	return ok;
}

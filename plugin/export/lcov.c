// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/text.h"
#include "coverage/summary.h"

#include <inttypes.h>

/*
 * genhtml 2 refuses a file whose function or branch records disagree with its lines, summed over
 * the tests. True counts can: a snapshot sees a function's lines but not its entry, and a line can
 * end before its branch. No count is changed. A function is written at its first line that has a
 * count or, like a lambda, at that of the function around it. Other such records are left out.
 */
struct agreement {
	GHashTable *function_lines; /* a function's line to the one at which it may be written */
	GHashTable *branch_lines;   /* where records may be written */
	bool written;		    /* some test has every record of the file */
};

struct lcov {
	const struct view *view;
	GHashTable *agreements; /* by path */
	size_t left_out;
	GString *out;
};

static void free_agreement(void *pointer)
{
	struct agreement *agreement = pointer;

	g_hash_table_unref(agreement->function_lines);
	g_hash_table_unref(agreement->branch_lines);
	g_free(agreement);
}

/* To genhtml, functions on one line are one, and it ends where the next begins. */
static void agree_on_starts(const struct coverage_file *file, GHashTable *agreed)
{
	const struct coverage_function *functions = (void *)file->functions->data;
	const struct coverage_line *lines = (void *)file->lines->data;
	size_t next_line = file->lines->len;
	bool has_lines = false, a_line_ran = false;

	for (size_t end = file->functions->len, first; end; end = first) {
		uint32_t start = functions[end - 1].line;
		bool entered = false;

		for (first = end; first && functions[first - 1].line == start; first--)
			entered |= functions[first - 1].count > 0;
		for (; next_line && lines[next_line - 1].line >= start; next_line--) {
			has_lines = true;
			a_line_ran |= lines[next_line - 1].count > 0;
		}
		if (has_lines && entered == a_line_ran) {
			g_hash_table_insert(agreed, GUINT_TO_POINTER(start),
					    GUINT_TO_POINTER(lines[next_line].line));
			has_lines = a_line_ran = false;
		}
	}
}

static size_t agree_on_functions(const struct coverage_file *file, GHashTable *agreed)
{
	const struct coverage_function *outer = NULL;
	void *outer_place = NULL;
	size_t left_out = 0;

	agree_on_starts(file, agreed);
	FOR_EACH(const struct coverage_function, function, file->functions) {
		void *line = GUINT_TO_POINTER(function->line);
		void *place = g_hash_table_lookup(agreed, line);
		bool is_inner = outer && outer->count && function->line <= outer->end_line;

		if (place && !is_inner) {
			outer = function;
			outer_place = place;
		} else if (!place && is_inner) {
			g_hash_table_insert(agreed, line, outer_place);
		} else if (!place) {
			left_out++;
		}
	}
	return left_out;
}

static size_t agree_on_branches(const struct coverage_file *file, GHashTable *agreed)
{
	const struct coverage_branch *branches = (void *)file->branches->data;
	size_t left_out = 0;

	for (size_t first = 0, end; first < file->branches->len; first = end) {
		uint32_t line = branches[first].line;
		const struct coverage_line *counted = coverage_line_at(file, line);
		bool evaluated = false;

		for (end = first; end < file->branches->len && branches[end].line == line; end++)
			evaluated |= branches[end].true_count || branches[end].false_count;
		if (counted && evaluated == (counted->count > 0))
			g_hash_table_add(agreed, GUINT_TO_POINTER(line));
		else
			left_out += end - first;
	}
	return left_out;
}

static void agree_on_file(struct lcov *lcov, const struct coverage_file *file)
{
	struct agreement *agreement = g_new0(struct agreement, 1);

	agreement->function_lines = g_hash_table_new(NULL, NULL);
	agreement->branch_lines = g_hash_table_new(NULL, NULL);
	lcov->left_out += agree_on_functions(file, agreement->function_lines) +
			  agree_on_branches(file, agreement->branch_lines);
	g_hash_table_insert(lcov->agreements, file->path, agreement);
}

/* A name must have no comma, and stand for one function of its file. */
static char *function_name(const struct coverage_function *function, GHashTable *taken)
{
	g_autofree char *printable = text_printable(function->name);
	GString *name = g_string_new(printable);

	g_string_replace(name, ",", "\\x2c", 0);
	if (!g_hash_table_add(taken, function->name) || !name->len)
		g_string_append_printf(name, "@%u", function->line);
	return g_string_free(name, FALSE);
}

static void append_totals(GString *out, const char *kind, struct ratio ratio)
{
	g_string_append_printf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", kind, ratio.total, kind,
			       ratio.covered);
}

static void append_functions(GString *out, const struct coverage_file *file, GHashTable *agreed,
			     bool as_zero)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) counts = g_string_new(NULL);
	struct ratio ratio = { 0 };

	FOR_EACH(const struct coverage_function, function, file->functions) {
		g_autofree char *name = function_name(function, taken);
		uint64_t count = as_zero ? 0 : function->count;
		void *line = g_hash_table_lookup(agreed, GUINT_TO_POINTER(function->line));

		if (!line)
			continue;
		g_string_append_printf(out, "FN:%u,%s\n", GPOINTER_TO_UINT(line), name);
		g_string_append_printf(counts, "FNDA:%" PRIu64 ",%s\n", count, name);
		ratio_add(&ratio, count, false);
	}
	g_string_append(out, counts->str);
	append_totals(out, "FN", ratio);
}

static void append_branches(GString *out, const struct coverage_file *file, GHashTable *agreed,
			    bool as_zero)
{
	struct ratio ratio = { 0 };
	uint32_t line = 0, block = 0;

	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		uint64_t counts[] = { as_zero ? 0 : branch->true_count,
				      as_zero ? 0 : branch->false_count };

		block = branch->line == line ? block + 1 : 0;
		line = branch->line;
		if (!g_hash_table_contains(agreed, GUINT_TO_POINTER(line)))
			continue;
		for (size_t side = 0; side < G_N_ELEMENTS(counts); side++) {
			g_string_append_printf(out, "BRDA:%u,%u,%zu,", line, block, side);
			if (counts[0] || counts[1])
				g_string_append_printf(out, "%" PRIu64 "\n", counts[side]);
			else
				g_string_append(out, "-\n");
			ratio_add(&ratio, counts[side], false);
		}
	}
	append_totals(out, "BR", ratio);
}

static void append_record(GString *out, const char *test, const struct coverage_file *file,
			  const struct agreement *agreement, bool as_zero)
{
	g_autofree char *path = text_printable(file->path);
	struct ratio ratio = { 0 };

	g_string_append_printf(out, "TN:%s\nSF:%s\n", test, path);
	append_functions(out, file, agreement->function_lines, as_zero);
	append_branches(out, file, agreement->branch_lines, as_zero);
	FOR_EACH(const struct coverage_line, line, file->lines) {
		uint64_t count = as_zero ? 0 : line->count;

		g_string_append_printf(out, "DA:%u,%" PRIu64 "\n", line->line, count);
		ratio_add(&ratio, count, false);
	}
	append_totals(out, "L", ratio);
	g_string_append(out, "end_of_record\n");
}

/* Writes only the files in which the test ran something, which keeps many tests small. */
static void append_test(struct lcov *lcov, const char *test, const struct ptcov_coverage *coverage)
{
	FOR_EACH_POINTER(const struct coverage_file, file, coverage->files) {
		const struct coverage_file *whole = coverage_find(lcov->view->total, file->path);
		struct agreement *agreement = g_hash_table_lookup(lcov->agreements, file->path);

		if (!whole || !file_ran(file))
			continue;
		append_record(lcov->out, test, file, agreement, false);
		agreement->written |= file->lines->len == whole->lines->len &&
				      file->functions->len == whole->functions->len &&
				      file->branches->len == whole->branches->len;
	}
}

/* lcov allows letters, digits and underscores. @uses counts the labels that came to each name. */
static char *test_name(const char *label, GHashTable *uses)
{
	g_autofree char *plain =
		g_strcanon(g_strdup(label), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	unsigned int number = GPOINTER_TO_UINT(g_hash_table_lookup(uses, plain));
	char *name = g_strdup(plain);

	while (strcmp(plain, label) != 0 && g_hash_table_contains(uses, name)) {
		g_free(name);
		name = g_strdup_printf("%s_%u", plain, ++number);
	}
	g_hash_table_insert(uses, g_strdup(name), GUINT_TO_POINTER(1));
	g_hash_table_insert(uses, g_steal_pointer(&plain), GUINT_TO_POINTER(MAX(number, 1)));
	return name;
}

static void append_tests(struct lcov *lcov)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) labels = counts_labels(lcov->view->counts);

	/* A label that is already a valid name keeps it. */
	FOR_EACH_POINTER(const char, label, labels)
		g_hash_table_insert(uses, g_strdup(label), GUINT_TO_POINTER(1));
	FOR_EACH_POINTER(const char, label, labels) {
		AUTO(ptcov_coverage) share =
			labels->len > 1 ? view_of_label(lcov->view, label) : NULL;
		g_autofree char *test = test_name(label, uses);

		append_test(lcov, test, share ?: lcov->view->total);
	}
}

void export_lcov(const struct view *view, GString *out)
{
	g_autoptr(GHashTable) agreements =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_agreement);
	struct lcov lcov = { view, agreements, 0, out };

	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		agree_on_file(&lcov, file);
	append_tests(&lcov);
	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files) {
		const struct agreement *agreement = g_hash_table_lookup(agreements, file->path);

		if (!agreement->written)
			append_record(out, "", file, agreement, true);
	}
	if (lcov.left_out)
		warning_emit(view->warnings,
			     "left out %zu function and branch records that genhtml would refuse "
			     "as disagreeing with their lines; the json format has them all",
			     lcov.left_out);
}

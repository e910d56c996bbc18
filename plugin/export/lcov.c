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
};

struct lcov {
	const struct view *view;
	GHashTable *agreements; /* by path */
	size_t left_out;
	FILE *out;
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

static void write_totals(FILE *out, const char *kind, struct ratio ratio)
{
	fprintf(out, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", kind, ratio.total, kind, ratio.covered);
}

static void write_functions(FILE *out, const struct coverage_file *file, GHashTable *agreed)
{
	g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GString) counts = g_string_new(NULL);
	struct ratio ratio = { 0 };

	FOR_EACH(const struct coverage_function, function, file->functions) {
		g_autofree char *name = function_name(function, taken);
		void *line = g_hash_table_lookup(agreed, GUINT_TO_POINTER(function->line));

		if (!line || is_unknown_count(function->count, function->at_least))
			continue;
		fprintf(out, "FN:%u,%s\n", GPOINTER_TO_UINT(line), name);
		g_string_append_printf(counts, "FNDA:%" PRIu64 ",%s\n", function->count, name);
		ratio_add(&ratio, function->count, false);
	}
	fputs(counts->str, out);
	write_totals(out, "FN", ratio);
}

static void write_branches(FILE *out, const struct coverage_file *file, GHashTable *agreed)
{
	struct ratio ratio = { 0 };
	uint32_t line = 0, block = 0;

	FOR_EACH(const struct coverage_branch, branch, file->branches) {
		uint64_t counts[] = { branch->true_count, branch->false_count };
		bool at_least[] = { branch->true_at_least, branch->false_at_least };

		block = branch->line == line ? block + 1 : 0;
		line = branch->line;
		if (!g_hash_table_contains(agreed, GUINT_TO_POINTER(line)))
			continue;
		for (size_t side = 0; side < G_N_ELEMENTS(counts); side++) {
			if (is_unknown_count(counts[side], at_least[side]))
				continue;
			fprintf(out, "BRDA:%u,%u,%zu,", line, block, side);
			if (counts[0] || counts[1])
				fprintf(out, "%" PRIu64 "\n", counts[side]);
			else
				fputs("-\n", out);
			ratio_add(&ratio, counts[side], false);
		}
	}
	write_totals(out, "BR", ratio);
}

static void write_record(const struct lcov *lcov, const char *test,
			 const struct coverage_file *file)
{
	const struct agreement *agreement = g_hash_table_lookup(lcov->agreements, file->path);
	g_autofree char *path = text_printable(file->path);
	struct ratio ratio = { 0 };
	FILE *out = lcov->out;

	fprintf(out, "TN:%s\nSF:%s\n", test, path);
	write_functions(out, file, agreement->function_lines);
	write_branches(out, file, agreement->branch_lines);
	FOR_EACH(const struct coverage_line, line, file->lines) {
		if (is_unknown_count(line->count, line->at_least))
			continue;
		fprintf(out, "DA:%u,%" PRIu64 "\n", line->line, line->count);
		ratio_add(&ratio, line->count, false);
	}
	write_totals(out, "L", ratio);
	fputs("end_of_record\n", out);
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

static void write_sum(const struct lcov *lcov)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) labels = counts_labels(lcov->view->counts);
	g_autofree char *test = test_name(labels->len == 1 ? labels->pdata[0] : "", uses);

	FOR_EACH_POINTER(const struct coverage_file, file, lcov->view->total->files)
		write_record(lcov, test, file);
}

static void take_count(const GArray *items, size_t *next, struct item key, uint64_t *count,
		       bool *at_least)
{
	const struct item *match = items_seek(items, next, &key);

	*at_least = is_unknown_count(*count, *at_least) || (match && match->at_least);
	*count = match ? match->count : 0;
}

/*
 * Readers add up the tests, so a test must not give a 0 for what is unknown in the sum. This takes
 * the records of @whole and gives them the counts of the test's @share. What
 * is unknown for this test alone is then left out.
 */
static void write_share(const struct lcov *lcov, const char *test,
			const struct coverage_file *whole, const struct coverage_file *share)
{
	AUTO(ptcov_coverage) record = coverage_new();
	struct coverage_file *file = coverage_file(record, whole->path);
	g_autoptr(GArray) items = items_of_file(share);
	size_t next = 0;

	coverage_file_append(file, whole);
	FOR_EACH(struct coverage_line, line, file->lines)
		take_count(items, &next, (struct item){ ITEM_LINE, .line = line->line },
			   &line->count, &line->at_least);
	FOR_EACH(struct coverage_function, function, file->functions)
		take_count(items, &next,
			   (struct item){ ITEM_FUNCTION, function->line, .function = function },
			   &function->count, &function->at_least);
	FOR_EACH(struct coverage_branch, branch, file->branches) {
		struct item key = { ITEM_BRANCH, branch->line, .branch = branch, .outcome = true };

		take_count(items, &next, key, &branch->true_count, &branch->true_at_least);
		key.outcome = false;
		take_count(items, &next, key, &branch->false_count, &branch->false_at_least);
	}
	write_record(lcov, test, file);
}

static void write_tests(const struct lcov *lcov)
{
	g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GPtrArray) labels = counts_labels(lcov->view->counts);
	const GPtrArray *files = lcov->view->total->files;

	/* A label that is already a valid name keeps it. */
	FOR_EACH_POINTER(const char, label, labels)
		g_hash_table_insert(uses, g_strdup(label), GUINT_TO_POINTER(1));
	FOR_EACH_POINTER(const char, label, labels) {
		AUTO(ptcov_coverage) share = view_of_label(lcov->view, label);
		g_autofree char *test = test_name(label, uses);

		/* Writing only the files in which the test ran something keeps many tests small. */
		FOR_EACH_POINTER(const struct coverage_file, whole, files)
			if (file_ran(coverage_find(share, whole->path)))
				write_share(lcov, test, whole, coverage_find(share, whole->path));
	}
	FOR_EACH_POINTER(const struct coverage_file, whole, files)
		if (!file_ran(whole))
			write_record(lcov, "", whole);
}

static void write_tracefile(const struct view *view, void (*write_records)(const struct lcov *),
			    FILE *out)
{
	g_autoptr(GHashTable) agreements =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_agreement);
	struct lcov lcov = { view, agreements, 0, out };

	FOR_EACH_POINTER(const struct coverage_file, file, view->total->files)
		agree_on_file(&lcov, file);
	write_records(&lcov);
	if (lcov.left_out)
		warning_emit(view->warnings,
			     "left out %zu function and branch records that genhtml would refuse "
			     "as disagreeing with their lines; the json format has them all",
			     lcov.left_out);
}

void export_lcov(const struct view *view, FILE *out)
{
	write_tracefile(view, write_sum, out);
}

void export_lcov_per_test(const struct view *view, FILE *out)
{
	write_tracefile(view, write_tests, out);
}

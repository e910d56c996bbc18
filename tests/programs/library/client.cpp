// SPDX-License-Identifier: GPL-2.0-only
#include <ptcov.h>

#include <cstdio>

static int print_item(const ptcov_item *item, void *)
{
	std::printf("%s:%u-%u:%u %d\n", item->file, item->line, item->end_line, item->column,
		    item->source_sense);
	return 0;
}

int main(int, char **argv)
{
	ptcov_session *session = ptcov_session_new();
	ptcov_error *error = nullptr;

	if (ptcov_session_set(session, "jobs", "many", &error) &&
	    ptcov_error_kind(error) == PTCOV_ERROR_USAGE)
		std::puts(ptcov_error_message(error));
	ptcov_error_free(error);

	ptcov_counts *counts = ptcov_read(session, argv[1], nullptr);
	ptcov_coverage *coverage = ptcov_coverage_new(session, counts, nullptr);

	ptcov_coverage_walk(coverage, PTCOV_FUNCTION, print_item, nullptr);
	ptcov_coverage_walk(coverage, PTCOV_BRANCH, print_item, nullptr);
	ptcov_coverage_free(coverage);
	ptcov_counts_free(counts);
	ptcov_session_free(session);
}

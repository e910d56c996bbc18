// SPDX-License-Identifier: GPL-2.0-only
#include "coverage/combine.h"
#include "import/lcov.h"
#include "llvm/llvm.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GBytes) bytes = g_bytes_new(data, size);
	AUTO(ptcov_counts) counts = counts_new();
	AUTO(ptcov_coverage) all = NULL;
	AUTO(ptcov_coverage) unlabelled = NULL;
	struct llvm_files files;

	if (!import_tracefile(&(struct import){ .counts = counts }, "fuzz", bytes, NULL))
		return 0;
	all = counts_imported(counts, NULL);
	unlabelled = counts_imported(counts, "");
	coverage_add_imported(unlabelled, all);
	llvm_files_build(&files, unlabelled, NULL);
	llvm_files_clear(&files);
	return 0;
}

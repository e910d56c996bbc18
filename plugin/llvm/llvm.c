// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/llvm.h"

#include "llvm/mapping/sidecar.h"
#include "llvm/rebuild/rebuild.h"

void llvm_files_build(struct llvm_files *files, const struct ptcov_coverage *coverage,
		      const struct llvm_trace *trace)
{
	AUTO(profile) profile = profile_new();
	AUTO(profile_sum) sum = NULL;

	*files = (struct llvm_files){ .mapping = sidecar_build(coverage, profile) };
	sum = trace ? rebuild_profiles(trace, profile, &files->instrumented) : NULL;
	if (!sum)
		profile_sort(profile);
	files->profile = profile_write_indexed(sum ? profile_sum_finish(sum) : profile);
}

void llvm_files_clear(struct llvm_files *files)
{
	if (files->mapping)
		g_string_free(files->mapping, TRUE);
	if (files->profile)
		g_string_free(files->profile, TRUE);
	g_strfreev(files->instrumented);
	*files = (struct llvm_files){ 0 };
}

GString *llvm_profile_text(const struct ptcov_coverage *coverage)
{
	AUTO(profile) profile = profile_new();

	g_string_free(sidecar_build(coverage, profile), TRUE);
	profile_sort(profile);
	return profile_write_text(profile);
}

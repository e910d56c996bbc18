// SPDX-License-Identifier: GPL-2.0-only
#include "library.h"

#include <stdio.h>
#include <string.h>

static int run_test(const char *name, int n)
{
	if (!strcmp(name, "clamp"))
		return use_clamp();
	if (!strcmp(name, "folded"))
		return use_folded();
	if (!strcmp(name, "hook"))
		return use_hook();
	if (!strcmp(name, "limit"))
		return limit + margins[1];
	if (!strcmp(name, "macro"))
		return use_macro();
	if (!strcmp(name, "pasted"))
		return use_pasted();
	if (!strcmp(name, "twin"))
		return second_twin(n);
	return n > 2 ? first_twin(n) : 0;
}

int main(int argc, char **argv)
{
	puts(argv[1]);
	printf("%d\n", run_test(argv[1], argc));
	return 0;
}

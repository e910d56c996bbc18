// SPDX-License-Identifier: GPL-2.0-only
/* A shared library appends a profile of its own to that of the program. */
static volatile int loads;

__attribute__((constructor)) static void on_load(void)
{
	if (!loads)
		loads++;
}

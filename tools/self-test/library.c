// SPDX-License-Identifier: GPL-2.0-only
/* The shared library of program.c. */

__attribute__((visibility("default"))) void library_call(void (*function)(void));

void library_call(void (*function)(void))
{
	function();
}

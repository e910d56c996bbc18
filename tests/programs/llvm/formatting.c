// SPDX-License-Identifier: GPL-2.0-only
/* Real code, full of macros, gotos and switches. */
#define STB_SPRINTF_IMPLEMENTATION
#include "/usr/include/stb/stb_sprintf.h"

int main(void)
{
	char text[256];

	for (int i = -3; i < 40; i++)
		stbsp_snprintf(text, sizeof(text), "%d %#08x %-9s|%'ld %g %.3f %e %a %c %b%%", i, i,
			       "word", 1234567L * i, 0.1 * i, 1e6 / (i + 4), 3e-9 * i, 0.25 * i,
			       'c', i);
	return 0;
}

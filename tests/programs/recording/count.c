// SPDX-License-Identifier: GPL-2.0-only
/* Built twice, with different optimisation, for remap.c. */
int count(int limit)
{
	volatile int odd = 0;

	for (int i = 0; i < limit; i++)
		if (i & 1)
			odd++;
	return odd;
}

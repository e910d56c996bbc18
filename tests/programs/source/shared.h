/* SPDX-License-Identifier: GPL-2.0-only */
int other(int x);

static inline int clamp(int x)
{
	if (x > 9)	  // = 4
		return 9; // = 1
	return x;	  // = 3
}

static inline int never_used(int x)
{
	return x - 1; // blank
}

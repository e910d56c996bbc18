// SPDX-License-Identifier: GPL-2.0-only
#include "../source/shared.h"

static int same_name(int x)
{
	return x + 2; // = 1
}

int other(int x)
{
	return clamp(same_name(x)); // = 1
}

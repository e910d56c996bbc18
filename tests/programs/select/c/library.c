// SPDX-License-Identifier: GPL-2.0-only
/* An optimiser leaves nothing of the calls in this file. */
#include "library.h"

int limit = 10;
TABLE(margins){ 0, 1 };

int is_set(const int *item)
{
	if (!item)
		return 0; /* null */
	return *item == 5;
}

static int is_unset(const int *item)
{
	return !is_set(item);
}

int use_folded(void)
{
	return is_unset(0) + is_set(0) * 2;
}

static int on_event(void)
{
	return 3; /* hook */
}

static int (*const hooks[])(void) = { on_event };

int use_hook(void)
{
	return hooks[0]();
}

static int handle_five(void)
{
	return 5; /* pasted */
}

int use_pasted(void)
{
	return CALL(five);
}

int first_twin(int n)
{
	return n * 11 + 1;
}

int second_twin(int n)
{
	return n * 11 + 1; /* twin */
}

int use_clamp(void)
{
	return clamp(CLAMPED);
}

int use_macro(void)
{
	return SCALED(21);
}

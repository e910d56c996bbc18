// SPDX-License-Identifier: GPL-2.0-only
/* A library for reload.c whose resolver runs before its DT_INIT does. */
typedef int function(int);

static int twice(int number)
{
	return 2 * number;
}

static __attribute__((used)) function *resolve(void)
{
	return twice;
}

static int chosen(int number) __attribute__((ifunc("resolve")));

int count(int limit)
{
	return chosen(limit);
}

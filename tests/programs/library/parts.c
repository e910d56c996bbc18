// SPDX-License-Identifier: GPL-2.0-only
/* Two units, with -DFIRST and without, in which inlined code is spread over several ranges. */
static volatile int sink;

static inline int step(int n)
{
	if (n % 3 == 0)
		sink += n;
	if (__builtin_expect(n == 77, 0))
		__builtin_abort();
	return sink ^ n;
}

int walk(int limit);

#ifdef FIRST
int main(int argc, char **argv __attribute__((unused)))
{
	sink = step(argc);
	return walk(argc + 9) == -1;
}
#else
int walk(int limit)
{
	int total = 0;

	for (int i = 0; i < limit; i++)
		total += step(i) + step(total & 15);
	return total;
}
#endif

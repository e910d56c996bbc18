// SPDX-License-Identifier: GPL-2.0-only
/* Two equal functions, of which only the second runs. */
#ifndef LINKAGE
#define LINKAGE
#endif

volatile int sink;

LINKAGE __attribute__((noinline)) int first_twin(int x)
{
	sink = x;     // not missed
	return x * 7; // not missed
}

LINKAGE __attribute__((noinline)) int second_twin(int x)
{
	sink = x;     // not missed
	return x * 7; // not missed
}

int main(void)
{
	if (sink)			 // = 1
		return first_twin(sink); // = 0
	sink = second_twin(sink);	 // = 1
	return 0;
}

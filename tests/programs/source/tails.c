// SPDX-License-Identifier: GPL-2.0-only
/* Both arms end in the same call, which compilers merge. Only the first arm runs. */
volatile int sink, before, after;

__attribute__((noinline)) void note(int x)
{
	sink = x;
}

int main(void)
{
	if (!sink) {	    // = 1
		before = 1; // = 1
		note(5);    // maybe 1
	} else {
		after = 2; // = 0
		note(5);   // maybe 0
	}
	return sink - 5;
}

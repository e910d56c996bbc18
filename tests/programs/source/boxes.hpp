// SPDX-License-Identifier: GPL-2.0-only
#pragma once

extern volatile int sink;
int elsewhere(int x);

struct Guard {
	~Guard()
	{
		sink = sink + 1; // = 4
	}
};

template <typename T> void store(T value)
{
	sink = value + sizeof(T); // = 5
}

// Both units have a copy, of which the linker keeps one.
__attribute__((noinline)) inline int outlined(int x)
{
	sink = x; // = 2
	return x + 1;
}

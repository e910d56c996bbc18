// SPDX-License-Identifier: GPL-2.0-only
#include <cstdio>

template <typename T> static T larger(T a, T b)
{
	if (a < b)
		return b;
	return a;
}

struct guard {
	int &count;
	explicit guard(int &total) : count(total)
	{
		count++;
	}
	~guard()
	{
		count--;
	}
	int unused() const
	{
		return count;
	}
};

static int checked(int x)
{
	if (x == 3)
		throw x;
	return x;
}

int main()
{
	int total = 0;
	auto add = [&](int x) {
		if (x % 2)
			total += x;
	};

	for (int i = 0; i < 5; i++) {
		try {
			guard held(total);
			add(larger(checked(i), 2));
		} catch (int) {
			total += (int)larger(1.5, 0.5);
		}
	}
	std::printf("%d\n", total);
}

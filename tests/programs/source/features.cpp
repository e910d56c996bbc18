// SPDX-License-Identifier: GPL-2.0-only
// "= N" is a line's count. "maybe N" allows "cannot tell" too.
#include "boxes.hpp"

#include <stdexcept>

volatile int sink, three = 3;

__attribute__((noinline)) static void may_throw(int x)
{
	if (x == 2)				 // = 3
		throw std::runtime_error("two"); // = 1
}

__attribute__((noinline)) static int guarded(int x)
{
	Guard guard;

	may_throw(x);	 // = 3
	sink = sink + x; // = 2
	return x;
} // not missed

__attribute__((noinline)) static int never_unwound(int x)
{
	Guard guard;

	sink = elsewhere(x); // = 1
	return x;
} // not missed

int main()
{
	auto add = [](int x) {
		sink = sink + x; // = 3
	};

	for (int i = 0; i < three; i++) {
		add(i);
		try {
			guarded(i); // = 3
		} catch (const std::logic_error &) {
			sink = 17; // maybe 0
		} catch (const std::runtime_error &) {
			sink = three; // = 1
		}
		store<long>(i);
	}
	store<char>(1);
	return never_unwound(outlined(1)) - 2;
}

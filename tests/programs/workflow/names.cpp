// SPDX-License-Identifier: GPL-2.0-only
#include <string>

namespace shop
{

template <class T> struct Box {
	T value;
	Box(T given) : value(given)
	{
	}
	T get() const
	{
		return value;
	}
	bool operator<(const Box &other) const
	{
		return value < other.value;
	}
};

std::string name()
{
	return "box";
}
int price(int count)
{
	return count;
}
int price(const char *)
{
	return 0;
}

} // namespace shop

int main(int argc, char **)
{
	auto twice = [](int number) { return number * 2; };
	if (argc > 2)
		return twice(argc);
	if (argc > 1)
		return shop::Box<long>(0).get() + shop::price("") + shop::name().empty();
	return (shop::Box<int>(2) < shop::Box<int>(1)) + shop::price(0);
}

// For clang, a large C++ program, to parse, instantiate and optimise.
#include <array>
#include <utility>

template <typename T, std::size_t N> std::pair<T, T> extremes(const std::array<T, N> &values)
{
	std::pair<T, T> found{ values.front(), values.front() };

	for (const T &value : values)
		found = { value < found.first ? value : found.first,
			  value > found.second ? value : found.second };
	return found;
}

double spread(const std::array<int, 5> &whole, const std::array<double, 3> &real)
{
	return extremes(whole).second - extremes(real).first;
}

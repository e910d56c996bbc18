// SPDX-License-Identifier: GPL-2.0-only
#include <cstdio>
#include <cstring>

int add(), guard(), dispatch(), constant(), overload();

int main(int, char **argv)
{
	static const struct {
		const char *name;
		int (*run)();
	} tests[] = { { "operator", add },
		      { "guard", guard },
		      { "virtual", dispatch },
		      { "constant", constant },
		      { "overload", overload } };

	for (const auto &test : tests)
		if (!std::strcmp(test.name, argv[1]))
			std::printf("%d\n", test.run());
}

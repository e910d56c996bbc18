// SPDX-License-Identifier: GPL-2.0-only
/* Loads, calls and unloads each library in turn. Linux gives them all one address. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], RTLD_NOW);
		int (*count)(int) = dlsym(library, "count");

		count(10 + i);
		dlclose(library);
	}
	return 0;
}

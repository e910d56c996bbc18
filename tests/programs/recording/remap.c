// SPDX-License-Identifier: GPL-2.0-only
/* Puts different code at one address, in each way there is. The operands are two libraries. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 4096

typedef int (*function)(int);

static function load(const char *path, void **library)
{
	*library = dlopen(path, RTLD_NOW);
	return (function)dlsym(*library, "count");
}

int main(int argc, char **argv)
{
	function count, first = NULL;
	void *library, *page;
	Dl_info place;
	int moved = argc != 3;

	for (int i = 0; i < 3; i++) {
		count = load(argv[1 + i % 2], &library);
		moved |= first && count != first;
		first = count;
		count(10 + i);
		dlclose(library);
	}

	count = load(argv[1], &library);
	page = (void *)((uintptr_t)count & -(uintptr_t)PAGE);
	dladdr(page, &place);
	mprotect(page, PAGE, PROT_READ);
	mprotect(page, PAGE, PROT_READ | PROT_EXEC);
	count(20);
	if (mmap(page, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
		 open(argv[2], O_RDONLY), (char *)page - (char *)place.dli_fbase) != page)
		abort();
	count(30);
	/* Linux gives the second library the address of the first; qemu does not. */
	_exit(moved);
}

// SPDX-License-Identifier: GPL-2.0-only
/* Tests the shape that its argument names, or else the one in $SHAPE. */
#include "shapes.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	const char *shape = argc > 1 ? argv[1] : getenv("SHAPE");

	/* A test must find its environment as it would be without the recorder. */
	if (!shape || getenv("LD_PRELOAD") || getenv("PTCOV_TESTS"))
		return 1;
	if (!strcmp(shape, "square"))
		return square_area(3) != 9;
	if (!strcmp(shape, "triangle"))
		return triangle_area(3, 4) != 6;
	return cube_volume(2) != 8;
}

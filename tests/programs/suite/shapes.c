// SPDX-License-Identifier: GPL-2.0-only
/* The code under test in the suites of this folder. */
#include "shapes.h"

int square_area(int side)
{
	return side * side;
}

int triangle_area(int base, int height)
{
	return base * height / 2;
}

int cube_volume(int side)
{
	return square_area(side) * side;
}

/* SPDX-License-Identifier: GPL-2.0-only */
int square_area(int side);
int triangle_area(int base, int height);
int cube_volume(int side);

// SPDX-License-Identifier: GPL-2.0-only
#include "boxes.hpp"

int elsewhere(int x)
{
	store<long>(x);
	return outlined(x);
}

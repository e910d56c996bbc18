// SPDX-License-Identifier: GPL-2.0-only
void call_twice(void (*function)(void))
{
	function();
	function();
}

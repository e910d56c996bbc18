/* SPDX-License-Identifier: GPL-2.0-only */
/* No debug information names this file. */
#define BASE 2
#define SCALED(n) (BASE * (n))
#define CALL(name) handle_##name()
#define TABLE(name) const int name[] =
#define GREETING_FILE "greeting.md"

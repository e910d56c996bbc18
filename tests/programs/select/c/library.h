/* SPDX-License-Identifier: GPL-2.0-only */
#include "settings.h"

enum {
	CLAMPED = 50
};

static inline int clamp(int n)
{
	return n > 9 ? 9 : n;
}

extern int limit;
extern const int margins[];

int is_set(const int *item);
int first_twin(int n);
int second_twin(int n);
int use_clamp(void);
int use_folded(void);
int use_hook(void);
int use_macro(void);
int use_pasted(void);

// SPDX-License-Identifier: GPL-2.0-only
#include "spelling.h"

#include "base/array.h"

#include <glib.h>
#include <stdbool.h>

/* The number of insertions, deletions, changes and swaps of neighbours that turn @a into @b. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a) + 1, columns = strlen(b) + 1;
	g_autofree size_t *table = g_new(size_t, rows * columns);

	for (size_t i = 0; i < rows; i++) {
		for (size_t j = 0; j < columns; j++) {
			size_t *cell = &table[i * columns + j];

			*cell = i + j;
			if (!i || !j)
				continue;
			*cell = MIN(*(cell - 1), *(cell - columns)) + 1;
			*cell = MIN(*cell, *(cell - columns - 1) + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				*cell = MIN(*cell, *(cell - 2 * columns - 2) + 1);
		}
	}
	return table[rows * columns - 1];
}

const char *spelling_nearest(const char *word, const GPtrArray *names)
{
	size_t length = strlen(word), too_far = length / 3 + 2;
	const char *nearest = NULL;

	FOR_EACH_POINTER(const char, name, names) {
		bool shortened = length > 2 && g_str_has_prefix(name, word);
		size_t distance = shortened ? 1 : edit_distance(word, name);

		if (distance < too_far && distance < length) {
			too_far = distance;
			nearest = name;
		}
	}
	return nearest;
}

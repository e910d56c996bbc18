// SPDX-License-Identifier: GPL-2.0-only
/* Gives each named file to a fuzz target, without libFuzzer. */
#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		g_autofree char *content = NULL;
		g_autofree uint8_t *input = NULL;
		size_t size;

		g_printerr("%s\n", argv[i]);
		if (!g_file_get_contents(argv[i], &content, &size, NULL))
			return 1;
		/* Without the NUL that GLib adds, which would hide a read past the end. */
		input = g_memdup2(content, size);
		LLVMFuzzerTestOneInput(input, size);
	}
	return 0;
}

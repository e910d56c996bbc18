// SPDX-License-Identifier: GPL-2.0-only
#include "emulator/qemu/launch.h"

#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As in the kernel. */
#define HEAD_SIZE 256

static void read_head(const char *path, char head[HEAD_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	memset(head, 0, HEAD_SIZE);
	if (fd < 0)
		return;
	if (read(fd, head, HEAD_SIZE - 1) < 0)
		*head = 0;
	close(fd);
}

static const char *qemu_for(const char *head)
{
	Elf32_Ehdr header;

	memcpy(&header, head, sizeof(header));
	if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return NULL;
	if (header.e_machine == EM_386)
		return "qemu-i386";
	return header.e_machine == EM_X86_64 ? "qemu-x86_64" : NULL;
}

/* In qemu's options a comma is doubled. */
static char *option_value(const char *text)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", -1);

	return g_strjoinv(",,", parts);
}

static char *plugin_option(const struct launcher *launcher, const char *path, const char *binary)
{
	g_autofree char *name = g_path_get_basename(path), *real = realpath(binary, NULL);
	g_autofree char *file = option_value(launcher->plugin), *comm = option_value(name);
	g_autofree char *folder = option_value(launcher->qemu_folder);
	g_autofree char *executable = option_value(real ?: binary);

	return g_strdup_printf("file=%s,self=%s,channel=%s,qemu=%s,comm=%s,executable=%s,api=%d",
			       file, file, launcher->channel, folder, comm, executable,
			       launcher->api_version);
}

/*
 * LD_PRELOAD and its kin are meant for the program's loader, not for qemu's. They reach the program
 * through -E instead, which cannot take a comma.
 */
static bool is_for_loader(const char *entry)
{
	return g_str_has_prefix(entry, "LD_") && strchr(entry, '=') && !strchr(entry, ',');
}

char **launch_command(const struct launcher *launcher, const char *path, const char *const *argv,
		      char **environment)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_auto(GStrv) interpreter = NULL;
	g_autofree char *qemu = NULL, *option = NULL;
	char head[HEAD_SIZE];

	read_head(path, head);
	if (g_str_has_prefix(head, "#!")) {
		head[strcspn(head, "\n")] = 0;
		interpreter = g_strsplit_set(g_strstrip(head + 2), " \t", 2);
		read_head(interpreter[0] ?: "", head);
	}
	if (!qemu_for(head))
		return NULL;

	qemu = g_build_filename(launcher->qemu_folder, qemu_for(head), NULL);
	option = plugin_option(launcher, path, interpreter ? interpreter[0] : path);
	g_strv_builder_add_many(words, qemu, "-plugin", option, NULL);
	for (char **entry = environment; *entry; entry++)
		if (is_for_loader(*entry))
			g_strv_builder_add_many(words, "-E", *entry, NULL);
	if (!g_environ_getenv(environment, "G_SLICE"))
		g_strv_builder_add_many(words, "-U", "G_SLICE", NULL);
	if (interpreter)
		g_strv_builder_add_many(words, "--", interpreter[0],
					interpreter[1] ? g_strchug(interpreter[1]) : NULL, NULL);
	else
		g_strv_builder_add_many(words, "-0", argv[0] ?: "", "--", NULL);
	g_strv_builder_add(words, path);
	g_strv_builder_addv(words, (const char **)argv + !!argv[0]);
	return g_strv_builder_end(words);
}

/*
 * Before GLib 2.76, qemu's forked child can inherit a held lock of the slice allocator, and hang.
 * qemu itself goes by the first G_SLICE, and gives the program the last.
 */
char **launch_environment(char **environment)
{
	g_autoptr(GStrvBuilder) entries = g_strv_builder_new();

	if (glib_check_version(2, 76, 0))
		g_strv_builder_add(entries, "G_SLICE=always-malloc");
	for (char **entry = environment; *entry; entry++)
		if (!is_for_loader(*entry))
			g_strv_builder_add(entries, *entry);
	return g_strv_builder_end(entries);
}

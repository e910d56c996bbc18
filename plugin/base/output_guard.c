// SPDX-License-Identifier: GPL-2.0-only
#include "base/output_guard.h"

#include "base/file.h"
#include "base/util.h"

static GMutex lock;
static GTree *inputs; /* a set of struct stat; NULL while the guard is off */

static int compare_files(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
	const struct stat *first = a, *second = b;

	return COMPARE(first->st_ino, second->st_ino) ?: COMPARE(first->st_dev, second->st_dev);
}

void output_guard_enable(void)
{
	inputs = inputs ?: g_tree_new_full(compare_files, NULL, g_free, NULL);
}

static void add(const struct stat *status)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	/* Writing destroys no pipe or device, and a file without a name is one of our own. */
	if (S_ISREG(status->st_mode) && status->st_nlink)
		g_tree_insert(inputs, g_memdup2(status, sizeof(*status)), NULL);
}

void output_guard_add(const char *path)
{
	struct stat status;

	if (inputs && !stat(path, &status))
		add(&status);
}

void output_guard_add_fd(int fd)
{
	struct stat status;

	if (inputs && !fstat(fd, &status))
		add(&status);
}

static bool refuse(const char *output, GError **error)
{
	return fail(error, ERROR_USAGE,
		    "%s: this output would overwrite an input; choose another name", output);
}

bool output_guard_allows(const char *output, const struct stat *status, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);

	return !inputs || !g_tree_lookup_node(inputs, status) || refuse(output, error);
}

mode_t output_guard_widest_mode(gid_t group)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	mode_t mode = ALLPERMS;

	for (GTreeNode *node = inputs ? g_tree_node_first(inputs) : NULL; node;
	     node = g_tree_node_next(node)) {
		const struct stat *input = g_tree_node_key(node);

		if ((input->st_mode & S_IRGRP) && (input->st_mode & S_IROTH))
			continue;
		mode &= ~S_IRWXO;
		if (!(input->st_mode & S_IRGRP) || input->st_gid != group)
			mode &= ~S_IRWXG;
	}
	return mode;
}

bool output_must_differ(const char *output, const char *input, GError **error)
{
	return !output || !file_is_same(output, input) || refuse(output, error);
}

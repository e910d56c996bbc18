/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_INSTALLED_H
#define PTCOV_RECORDER_INSTALLED_H

#include "base/error.h"

/*
 * The absolute path of one of the files that come with the command: beside it in a build tree, or
 * where "make install" puts it. Free it with g_free().
 */
char *installed_file(const char *name, GError **error);

#endif /* PTCOV_RECORDER_INSTALLED_H */

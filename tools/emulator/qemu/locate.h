/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_LOCATE_H
#define PTCOV_EMULATOR_QEMU_LOCATE_H

#include "base/error.h"

/* A qemu-user that can load our plugin. */
struct qemu {
	char *folder;	 /* that holds qemu-x86_64 and qemu-i386; free it with g_free() */
	int api_version; /* of its plugin interface, as far as api.h tells them apart */
};

/* Looks in PATH, and then where scripts/build-qemu puts one. The error says what to install. */
bool qemu_locate(struct qemu *qemu, GError **error);

#endif /* PTCOV_EMULATOR_QEMU_LOCATE_H */

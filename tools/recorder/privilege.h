/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_PRIVILEGE_H
#define PTCOV_RECORDER_PRIVILEGE_H

#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Whether executing @path changes the user or the group. The kernel then detaches perf's events. */
static inline bool program_changes_user(const char *path)
{
	struct statvfs system;
	struct stat file;

	if (stat(path, &file) || statvfs(path, &system) || system.f_flag & ST_NOSUID ||
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0)
		return false;
	return (file.st_mode & S_ISUID && file.st_uid != geteuid()) ||
	       (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getegid());
}

#endif /* PTCOV_RECORDER_PRIVILEGE_H */

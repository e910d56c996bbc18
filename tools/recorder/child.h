/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_RECORDER_CHILD_H
#define PTCOV_RECORDER_CHILD_H

#include "base/error.h"

#include <sys/types.h>

/* A shell reports the death of a program by a signal as this plus the signal's number. */
#define STATUS_SIGNAL_BASE 128

/*
 * Starts the program at @path. @prepare, if not NULL, runs in the child just before exec. Until
 * child_finish(), signals that ask this process to stop go to the child instead, so that the
 * recording ends in good order. There is one child at a time. Returns -1 on failure.
 */
pid_t child_start(const char *path, char **argv, void (*prepare)(void), GError **error);

/* From now on, this signal too goes to the child. */
void child_relay(int number);

/* Pass on every end of a process. Once the child has gone, such a signal interrupts wait(). */
void child_reaped(pid_t pid, int wait_status);

/* Whether one has come since then: the child's descendants are to be killed. */
bool child_descendants_unwanted(void);

/* Returns the child's exit status, as a shell would report it. */
int child_finish(void);

/* Whether a signal ended the child. perf ends itself with the signal that ended its command. */
bool child_was_killed(void);

/* Runs a helper program to its end. Returns its standard output, or NULL if it fails. */
char *child_output(const char *const *argv);

/* The word after "version" in what @program --version prints, or NULL. */
char *child_version(const char *program);

#endif /* PTCOV_RECORDER_CHILD_H */

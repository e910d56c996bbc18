/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * With --switch-output, perf closes its file from time to time and renames it to NAME.TIMESTAMP.
 * The files are parts of one recording: the trace and the zstd stream run on from one to the next.
 */
#ifndef PTCOV_PERFDATA_SWITCH_OUTPUT_H
#define PTCOV_PERFDATA_SWITCH_OUTPUT_H

#include "perfdata/container.h"

/* Whether there are files @path.TIMESTAMP. */
bool switch_output_exists(const char *path);

/* Whether there are such files, and @path itself is the one that perf had yet to finish. */
bool switch_output_was_killed(const char *path);

/* Whether @path ends in such a time stamp. */
bool switch_output_is_part(const char *path);

/*
 * Appends to @files the paths that hold the recording called @path, in order. Those are @path
 * itself, the file in a --kcore directory, or the files @path.TIMESTAMP of --switch-output. Returns
 * true if the last is the file that such a perf was writing when it was killed.
 */
bool switch_output_list(const char *path, GQueue *files);

/* What a first look at one file of --switch-output shows. */
struct part_survey {
	bool follows_gap; /* trace is missing between the files before it and this one */
	bool is_empty;	  /* perf wrote no round of buffers to it */
};

/*
 * Reads through the records of @container, which must be called for each file in order. @ends is a
 * table of direct keys and values, empty at first, in which it keeps how far each buffer has come.
 */
struct part_survey switch_output_survey(struct container *container, GHashTable *ends);

#endif /* PTCOV_PERFDATA_SWITCH_OUTPUT_H */

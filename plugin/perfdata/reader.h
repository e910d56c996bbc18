/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * This folder reads what perf record writes: a file, a pipe, or the files of --switch-output. A
 * path goes in. What comes out is the recording's metadata and then one item for each record that
 * bears on coverage, in the order in which perf wrote them.
 *
 * The bytes come through byte_source.c, container.c cuts them into records, and records.c says what
 * each type of record means. To support a new type, start in records.c.
 */
#ifndef PTCOV_PERFDATA_READER_H
#define PTCOV_PERFDATA_READER_H

#include "base/util.h"
#include "perfdata/metadata.h"
#include "perfdata/sideband.h"
#include "perfdata/switch_output.h"

#define CPUS_MAX 65536

/* An AUX buffer: a CPU's, or with @cpu at -1, a thread's. */
struct trace_source {
	int32_t cpu, tid;
};

/* Trace that perf copied out of an AUX buffer. */
struct trace_chunk {
	struct extent bytes;
	uint64_t offset;    /* in all that the buffer has held; unknown for a sample */
	uint64_t reference; /* a TSC value soon after it, or 0 */
};

enum item_kind {
	ITEM_SIDEBAND,
	ITEM_CHUNK,	   /* a sample's has a time */
	ITEM_PROGRESS,	   /* an AUX record: the buffer has been filled up to an offset */
	ITEM_ROUND,	   /* perf has emptied every buffer once more */
	ITEM_MISSING_PART, /* a file of --switch-output is missing here */
};

/* What one record means for coverage. The caller owns the side band and the chunk. */
struct item {
	enum item_kind kind;
	bool has_time;
	uint64_t time;
	struct trace_source source;
	union {
		struct sideband sideband;
		struct trace_chunk chunk;
		struct {
			uint64_t offset;
			bool gap; /* trace was lost there */
		} progress;
	};
};

/* What has come from one of the kernel's buffers of records. */
struct record_buffer {
	uint64_t time;	  /* of the last record */
	uint64_t dropped; /* records known to be lost */
	uint64_t tallied; /* the sum of perf's closing counts of them */
};

/* One file of a recording. Only --switch-output makes several. */
struct part {
	char *path;
	bool is_unfinished; /* perf was still writing it, so it has no header */
	uint64_t size;
	struct part_survey survey;
};

/* Reads a recording from front to back. Its users may read the first group of fields. */
struct reader {
	char *name; /* printable */
	struct metadata metadata;
	struct container container; /* the file being read */
	unsigned int files;	    /* how many have been opened */
	uint64_t size;		    /* of all files; 0 for a pipe */
	uint64_t lost_records;
	bool wants_digest; /* for its user to set */
	uint64_t digest;   /* of the records so far */
	bool lacks_features;
	bool lacks_mappings;	   /* perf gave up on reading some from /proc */
	bool begins_with_mappings; /* the first file states mappings that predate it */

	GArray *parts;	      /* struct part */
	uint64_t data_offset; /* where the records begin in each */
	uint64_t records;
	GArray *buffers; /* struct record_buffer: the one of no CPU, then each CPU's */
};

/*
 * Reads up to the description of the trace, and fails if there is none. @path is a file, a --kcore
 * directory, the stem of a --switch-output series, a FIFO or "-".
 */
struct reader *reader_open(const char *path, const volatile sig_atomic_t *stop, GError **error);
void reader_close(struct reader *reader);
DEFINE_AUTO(reader, reader_close)

/* Returns 1, or -1 on failure, or 0 at the end; see container.flaw for whether that came early. */
int reader_next(struct reader *reader, struct item *item, GError **error);

/* How many bytes the recording is known to have had beyond the records that were read. */
uint64_t reader_unread(const struct reader *reader);

/* Or 0 if @cpu has had none. */
uint64_t reader_last_record_time(const struct reader *reader, int cpu);

/*
 * Word of dropped records comes with a buffer's next record, any number of rounds later, and is
 * dated back to its last one. Returns the earliest date that such word about a CPU could still
 * have.
 */
uint64_t reader_earliest_drop(const struct reader *reader);

/* Whether there are several files, the last of which has nothing from the kernel. */
bool reader_ends_in_empty_part(const struct reader *reader);

#endif /* PTCOV_PERFDATA_READER_H */

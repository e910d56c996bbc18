/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_PERFDATA_CONTAINER_H
#define PTCOV_PERFDATA_CONTAINER_H

#include "base/cursor.h"
#include "perfdata/byte_source.h"

#include <perf/event.h>

#define FEATURE_BITS 256

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	/* A pipe's header ends here. */
	uint64_t attr_size;
	struct file_section attrs, data, unused;
	uint64_t features[FEATURE_BITS / 64];
};

/* One perf.data, in file or pipe format, as a sequence of records. */
struct container {
	struct byte_source input;
	bool pipe_format;
	struct file_header header;
	uint64_t record_offset; /* of the last record, or of the one that could not be read */
	const char *flaw;	/* why the records ended early, or NULL */
	struct inflater *inflater;
	bool inflating;
	bool continues_stream; /* the flaw is that its zstd stream began in another file */
};

struct record {
	struct perf_event_header header;
	struct cursor bytes;   /* with the header; valid until the next record */
	struct extent payload; /* what follows AUXTRACE and TRACING_DATA; the caller's to free */
};

/* Whether @bytes begin like a perf.data. */
bool container_recognise(GBytes *bytes);

/* Call container_close() even after a failure. */
bool container_open(struct container *container, const char *path,
		    const volatile sig_atomic_t *stop, GError **error);
/* Opens a file that has records from @data_offset on, but no header yet. */
bool container_open_unfinished(struct container *container, const char *path, uint64_t data_offset,
			       GError **error);
void container_close(struct container *container);

/* In the file format: fails if the section reaches past the end of the file. */
bool container_section(const struct container *container, struct file_section section,
		       struct cursor *bytes);

/* Returns false after the last record. Compressed records are replaced by their contents. */
bool container_next(struct container *container, struct record *record);

/* The same, but compressed records stay as they are stored. */
bool container_next_stored(struct container *container, struct record *record);

/* How many bytes of records a file states or has beyond those that were read; 0 for a pipe. */
uint64_t container_unread(const struct container *container);

/* Makes @part of the last record outlive it. */
struct extent container_keep(const struct container *container, const struct record *record,
			     struct cursor part);

/* Reads @size bytes from the start of a record, and leaves its cursor after them. */
static inline bool record_read(struct record *record, void *out, size_t size)
{
	record->bytes.offset = 0;
	return cursor_read(&record->bytes, out, size);
}

#endif /* PTCOV_PERFDATA_CONTAINER_H */

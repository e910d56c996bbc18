/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_H
#define PTCOV_H

/**
 * DOC: Conventions
 *
 * libptcov turns Intel PT traces into exact execution counts and source coverage. It never
 * prints, installs no signal handler and has no global state. It aborts if memory runs out.
 *
 * A call that can fail returns NULL or -1 and, unless its last argument is NULL, stores an error
 * there that the caller frees. Arguments are borrowed for the length of the call unless the call
 * says otherwise. Every function that frees accepts NULL.
 *
 * Use a handle from one thread at a time; any number of threads may use it as a const argument.
 * Different handles are independent. Input files are mapped, so a file that shrinks while it is
 * in use raises SIGBUS.
 */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct ptcov_counts;	   /* how often each instruction ran, and what was lost */
struct ptcov_coverage;	   /* counts by source line, function and branch */
struct ptcov_edge_decoder; /* decodes raw traces for a fuzzer */
struct ptcov_error;
struct ptcov_session; /* options, and the binaries that were found with them */
struct ptcov_target;  /* the CPU and the code behind a raw trace */

/**
 * ptcov_version() - The version of the library.
 *
 * Return: Static text, such as "1.2.3".
 */
const char *ptcov_version(void);

/**
 * enum ptcov_error_code - Kinds of failure. Later versions may add more.
 */
enum ptcov_error_code {
	PTCOV_ERROR_IO,		 /* the system refused a read or a write */
	PTCOV_ERROR_NOT_FOUND,	 /* a file is not there */
	PTCOV_ERROR_MISMATCH,	 /* a file is there, but is another build */
	PTCOV_ERROR_MALFORMED,	 /* the input is damaged or of another kind */
	PTCOV_ERROR_UNSUPPORTED, /* the input is of no use for coverage */
	PTCOV_ERROR_LIMIT,	 /* the input is past a stated limit */
	PTCOV_ERROR_EMPTY,	 /* there is nothing to count or to report */
	PTCOV_ERROR_USAGE,	 /* an argument makes no sense */
};

/**
 * ptcov_error_kind() - What kind of failure this is.
 */
enum ptcov_error_code ptcov_error_kind(const struct ptcov_error *error);

/**
 * ptcov_error_message() - The file, the cause and the remedy.
 *
 * Return: One printable line, which lives as long as @error.
 */
const char *ptcov_error_message(const struct ptcov_error *error);

/**
 * ptcov_error_free() - Free an error.
 */
void ptcov_error_free(struct ptcov_error *error);

/**
 * ptcov_session_new() - Make a session with the default options.
 *
 * Return: A handle to pass to ptcov_session_free(). What it makes may outlive it.
 */
struct ptcov_session *ptcov_session_new(void);

/**
 * ptcov_session_free() - Free a session and unmap its binaries.
 */
void ptcov_session_free(struct ptcov_session *session);

/**
 * ptcov_session_set() - Set an option.
 * @name: That of an option of ptcov-perf, without the dashes: symfs, jobs, decoder, shard, label,
 *	split-by, pid, tid, comm, cpu, time or patch; or one that adds up when it is set again:
 *	binary, search-dir, include, exclude, path-map or object.
 * @value: Spelled as on the command line. It is copied, and a patch is read at once.
 */
int ptcov_session_set(struct ptcov_session *session, const char *name, const char *value,
		      struct ptcov_error **error);

/**
 * enum ptcov_log_level - Kinds of message. Ignore those that you do not know.
 */
enum ptcov_log_level {
	PTCOV_LOG_WARNING, /* the result may not be what was expected */
	PTCOV_LOG_LOSS,	   /* from ptcov_log_loss() and ptcov_write(): what the counts lack */
	PTCOV_LOG_SUMMARY, /* from ptcov_write(): what was written */
	PTCOV_LOG_STATS,   /* the time of each stage */
};

/**
 * ptcov_session_on_log() - Receive messages, which are otherwise dropped.
 * @log: Gets one printable line, on any thread but on one at a time.
 */
void ptcov_session_on_log(struct ptcov_session *session,
			  void (*log)(enum ptcov_log_level level, const char *line, void *context),
			  void *context);

/**
 * ptcov_session_on_progress() - Hear how far decoding has come.
 * @progress: Gets bytes of trace, on the calling thread. Its total is 0 for a pipe.
 */
void ptcov_session_on_progress(struct ptcov_session *session,
			       void (*progress)(uint64_t done, uint64_t total, void *context),
			       void *context);

/**
 * ptcov_session_stop() - Make this and any later decoding end with what has been read.
 *
 * Safe from a signal handler while @session is in use. The counts record the interruption.
 */
void ptcov_session_stop(struct ptcov_session *session);

/**
 * ptcov_decode() - Count the instructions of a recording.
 * @path: A perf.data file or directory, a FIFO, or "-" for standard input.
 *
 * Lost trace is no failure, unless nothing at all could be decoded.
 *
 * Return: Counts to pass to ptcov_counts_free().
 */
struct ptcov_counts *ptcov_decode(struct ptcov_session *session, const char *path,
				  struct ptcov_error **error);

/**
 * ptcov_decode_raw() - Count the instructions of a bare packet stream.
 * @name: What messages call the trace.
 *
 * Return: Counts to pass to ptcov_counts_free().
 */
struct ptcov_counts *ptcov_decode_raw(struct ptcov_session *session,
				      const struct ptcov_target *target, const char *name,
				      const void *trace, size_t size, struct ptcov_error **error);

/**
 * ptcov_read() - Decode a recording or load a counts file, whichever @path is.
 *
 * Warns of the options that have no effect on a counts file. A pipe must hold a recording.
 *
 * Return: Counts to pass to ptcov_counts_free().
 */
struct ptcov_counts *ptcov_read(struct ptcov_session *session, const char *path,
				struct ptcov_error **error);

/**
 * ptcov_counts_load() - Read a counts file.
 *
 * Return: Counts to pass to ptcov_counts_free().
 */
struct ptcov_counts *ptcov_counts_load(const char *path, struct ptcov_error **error);

/**
 * ptcov_counts_save() - Write a counts file. A failure leaves an earlier one whole.
 */
int ptcov_counts_save(const struct ptcov_counts *counts, const char *path,
		      struct ptcov_error **error);

/**
 * ptcov_counts_merge() - Add other counts to these.
 *
 * The order makes no difference. Fails, and changes nothing, if both hold the same shard.
 */
int ptcov_counts_merge(struct ptcov_counts *counts, const struct ptcov_counts *other,
		       struct ptcov_error **error);

/**
 * ptcov_counts_loss_percent() - The share of the trace that was lost, from 0 to 100.
 *
 * Each gap of unknown size, such as an overflow, is taken as 16 KiB, so that only a run without
 * loss gives 0. A missing shard is taken to be as large as the others. What was never watched, as
 * outside a snapshot, is no loss.
 */
double ptcov_counts_loss_percent(const struct ptcov_counts *counts);

/**
 * ptcov_log_loss() - Log each way in which counts fall short of the whole run, with its remedy.
 *
 * Return: The number of lines, which is 0 only if the whole run was watched and counted.
 */
size_t ptcov_log_loss(struct ptcov_session *session, const struct ptcov_counts *counts);

/**
 * struct ptcov_instruction - An instruction that ran. Later versions may append members.
 */
struct ptcov_instruction {
	const char *image;    /* the recorded path, which several builds may share */
	const char *image_id; /* in hex: its build id or, without one, a digest of its code */
	uint64_t address;     /* the ELF virtual address */
	uint64_t count;
	uint64_t taken, not_taken; /* of a conditional branch */
	uint32_t size;		   /* in bytes */
};

/**
 * ptcov_counts_walk() - Visit the instructions that ran, image by image and by address.
 * @visit: What it gets is valid during the call. It returns 0 to go on.
 *
 * Return: 0, or the value with which @visit ended the walk.
 */
int ptcov_counts_walk(const struct ptcov_counts *counts,
		      int (*visit)(const struct ptcov_instruction *instruction, void *context),
		      void *context);

/**
 * ptcov_counts_free() - Free counts.
 */
void ptcov_counts_free(struct ptcov_counts *counts);

/**
 * ptcov_coverage_new() - Map counts to source through the binaries' debug information.
 *
 * Return: Coverage to pass to ptcov_coverage_free(). It does not borrow @counts.
 */
struct ptcov_coverage *ptcov_coverage_new(struct ptcov_session *session,
					  const struct ptcov_counts *counts,
					  struct ptcov_error **error);

/**
 * enum ptcov_item_kind - What a struct ptcov_item counts.
 */
enum ptcov_item_kind {
	PTCOV_LINE,
	PTCOV_FUNCTION,
	PTCOV_BRANCH,
	PTCOV_REGION, /* a stretch of source with one count; regions nest, and the innermost counts
		       */
	PTCOV_UNLINKED, /* a function of the source that is in no binary, and so has no count */
};

/**
 * struct ptcov_item - A place in the source that has code. Later versions may append members.
 */
struct ptcov_item {
	const char *file;
	const char *name; /* of a function: its linkage name */
	uint32_t line;
	uint32_t end_line;    /* of a function or a region; of a branch, or 0 */
	uint32_t column;      /* of a region; of a branch, or 0 */
	int source_sense;     /* of a branch: if 0, it is not known which outcome is the true one */
	uint64_t count;	      /* of a branch: how often it was true */
	uint64_t false_count; /* of a branch */
	uint32_t end_column;  /* of a region; of a branch, or 0. The end is exclusive. */
	int at_least;	      /* count is only a lower bound; if it is 0, we cannot tell */
	int false_at_least;   /* the same for false_count */
	int from_line_table; /* of a function: its source could not be used, so it has only lines */
	int is_gap; /* of a region: it is the space between statements, and holds no code */
};

/**
 * ptcov_coverage_walk() - Visit the items of one kind, run or not, by file and line.
 * @visit: What it gets is valid during the call. It returns 0 to go on.
 *
 * Return: 0, or the value with which @visit ended the walk.
 */
int ptcov_coverage_walk(const struct ptcov_coverage *coverage, enum ptcov_item_kind kind,
			int (*visit)(const struct ptcov_item *item, void *context), void *context);

/**
 * enum ptcov_shortfall - Ways in which coverage falls short. Later versions may add more.
 */
enum ptcov_shortfall {
	PTCOV_SHORTFALL_PARTIAL = 1 << 0, /* part of the run was not seen: 0 means "not observed" */
	PTCOV_SHORTFALL_BINARIES = 1 << 1, /* code in scope was left out, so the totals lack it */
	PTCOV_SHORTFALL_SOURCES = 1 << 2,  /* a source is missing, or is not what was built */
};

/**
 * ptcov_coverage_shortfalls() - What to know before concluding anything from coverage.
 *
 * Return: A set of enum ptcov_shortfall. A gate should not pass with any but the first.
 */
unsigned int ptcov_coverage_shortfalls(const struct ptcov_coverage *coverage);

/**
 * ptcov_coverage_free() - Free coverage.
 */
void ptcov_coverage_free(struct ptcov_coverage *coverage);

/**
 * enum ptcov_output - The files that ptcov_write() can write.
 */
enum ptcov_output {
	PTCOV_OUTPUT_COUNTS = 1 << 0, /* PREFIX.counts */
	PTCOV_OUTPUT_LLVM = 1 << 1,   /* PREFIX.covmap and PREFIX.profdata */
};

/**
 * ptcov_write() - Write the files of ptcov-perf's main job, and log a summary.
 * @prefix: A trailing ".profdata" is dropped; after a trailing slash, "ptcov" is added.
 * @outputs: A set of enum ptcov_output.
 * @coverage: Unless it is NULL, receives the coverage that was written, or NULL.
 *
 * The files are replaced together or not at all. The exception is that if the counts cannot be
 * mapped to source, the call fails but still writes them: as PREFIX.counts.new, if one of the
 * files is there from before.
 */
int ptcov_write(struct ptcov_session *session, const struct ptcov_counts *counts,
		const char *prefix, unsigned int outputs, struct ptcov_coverage **coverage,
		struct ptcov_error **error);

/**
 * ptcov_export() - Write counts in another tool's format.
 * @format: As for "ptcov-perf export --format", such as "lcov" or "json".
 * @path: The file to replace or, for "llvm", the prefix.
 *
 * Most formats have no room for the loss: call ptcov_log_loss() too.
 */
int ptcov_export(struct ptcov_session *session, const struct ptcov_counts *counts,
		 const char *format, const char *path, struct ptcov_error **error);

/**
 * ptcov_target_new() - Make a target with no code and an unknown CPU.
 *
 * Return: A handle to pass to ptcov_target_free().
 */
struct ptcov_target *ptcov_target_new(void);

/**
 * ptcov_target_free() - Free a target, after the edge decoders that were made from it.
 */
void ptcov_target_free(struct ptcov_target *target);

/**
 * ptcov_target_set_cpu() - Name the CPU that made the trace, so that its errata apply.
 */
void ptcov_target_set_cpu(struct ptcov_target *target, uint16_t family, uint8_t model,
			  uint8_t stepping);

/**
 * ptcov_target_add_elf() - Add the code of an ELF file.
 * @bias: What was added to the file's addresses when it was loaded; 0 unless it is a PIE or a
 *	shared library.
 *
 * Fails if it overlaps code that the target has.
 */
int ptcov_target_add_elf(struct ptcov_target *target, const char *path, uint64_t bias,
			 struct ptcov_error **error);

/**
 * ptcov_target_add_code() - Add code from memory.
 * @name: What counts and messages call it.
 * @code: It is copied.
 * @bits: 32 or 64.
 *
 * Fails if it overlaps code that the target has.
 */
int ptcov_target_add_code(struct ptcov_target *target, const char *name, const void *code,
			  size_t size, uint64_t address, unsigned int bits,
			  struct ptcov_error **error);

/**
 * struct ptcov_range - Addresses as in the trace, from start up to but without end.
 */
struct ptcov_range {
	uint64_t start, end;
};

/**
 * struct ptcov_edge - An outcome of a conditional branch, or an indirect jump or call.
 */
struct ptcov_edge {
	uint64_t from, to; /* addresses as in the trace */
	uint64_t count;
};

/**
 * ptcov_edge_decoder_new() - Make a decoder that keeps its caches from trace to trace.
 * @target: Must outlive the decoder. Code that is added to it later is not seen.
 * @ranges: Only edges that start in one of these are counted; all are if @range_count is 0.
 *
 * Return: A handle to pass to ptcov_edge_decoder_free().
 */
struct ptcov_edge_decoder *ptcov_edge_decoder_new(const struct ptcov_target *target,
						  const struct ptcov_range *ranges,
						  size_t range_count, struct ptcov_error **error);

/**
 * ptcov_edge_decoder_free() - Free an edge decoder.
 */
void ptcov_edge_decoder_free(struct ptcov_edge_decoder *decoder);

/**
 * ptcov_edge_decoder_run() - Add the edges of a raw trace to those since the last reset.
 * @trace: Packets. Decoding begins at the first PSB.
 *
 * Return: How many stretches of the trace could not be counted; 0 if the edges are complete.
 */
uint64_t ptcov_edge_decoder_run(struct ptcov_edge_decoder *decoder, const void *trace, size_t size);

/**
 * ptcov_edge_decoder_edges() - The exact edges since the last reset.
 *
 * Return: @count edges in no order, valid until the next call on @decoder.
 */
const struct ptcov_edge *ptcov_edge_decoder_edges(struct ptcov_edge_decoder *decoder,
						  size_t *count);

/**
 * ptcov_edge_decoder_fill_map() - Add the edges since the last reset to an AFL-style map.
 * @map: The caller's counters, which stop at 255. It is not cleared first.
 * @size: A power of two.
 *
 * An edge's place depends on its addresses and on @size, and may differ in another version.
 */
int ptcov_edge_decoder_fill_map(struct ptcov_edge_decoder *decoder, uint8_t *map, size_t size,
				struct ptcov_error **error);

/**
 * ptcov_edge_decoder_reset() - Forget the edges, in time proportional to their number.
 */
void ptcov_edge_decoder_reset(struct ptcov_edge_decoder *decoder);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* PTCOV_H */

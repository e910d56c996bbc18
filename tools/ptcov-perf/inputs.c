// SPDX-License-Identifier: GPL-2.0-only
#include "inputs.h"

#include "base/each.h"
#include "base/file.h"
#include "bundle/bundle.h"
#include "cli.h"
#include "counts/describe.h"
#include "scratch.h"
#include "source_flags.h"

#include <errno.h>
#include <stdio.h>

#define MAX_PATCH_SIZE (256 << 20)

const char *cli_unbundle(const char *path, struct image_store *store, GError **error)
{
	g_autofree char *folder = NULL, *inside = NULL;

	if (store)
		image_store_leave_root(store);
	if (!strcmp(path, "-") || !bundle_recognise(path))
		return path;
	folder = cli_scratch_folder(error);
	inside = folder ? bundle_open(path, folder, store, error) : NULL;
	return g_intern_string(inside);
}

static bool spare(const struct inputs *inputs, const char *input, GError **error)
{
	return !inputs->output || !file_is_same(inputs->output, input) ||
	       fail(error, ERROR_USAGE,
		    "%s: this output would overwrite an input; choose another name with -o",
		    inputs->output);
}

static bool spare_all(const struct inputs *inputs, char *const *paths, GError **error)
{
	for (; paths && *paths; paths++)
		if (!spare(inputs, *paths, error))
			return false;
	return true;
}

/* Reads rather than maps, as a diff often comes through a pipe. */
static GBytes *read_patch(const char *path, GError **error)
{
	g_autoptr(GByteArray) text = g_byte_array_new();
	FILE *stream = fopen(path, "re");
	uint8_t block[BUFSIZ];
	size_t size;
	bool ok;

	while (stream && text->len <= MAX_PATCH_SIZE && (size = fread(block, 1, BUFSIZ, stream)))
		g_byte_array_append(text, block, size);
	if (!stream || ferror(stream))
		ok = fail(error, ERROR_IO, "%s: %s; check the path and its permissions", path,
			  g_strerror(errno));
	else
		ok = text->len <= MAX_PATCH_SIZE ||
		     fail(error, ERROR_LIMIT,
			  "%s: over 256 MiB; leave generated files out of the diff", path);
	if (stream)
		fclose(stream);
	return ok ? g_byte_array_free_to_bytes(g_steal_pointer(&text)) : NULL;
}

static bool load_patch(struct inputs *inputs, GError **error)
{
	const char *path = strcmp(inputs->patch_path, "-") != 0 ? inputs->patch_path : "/dev/stdin";
	g_autoptr(GBytes) text = spare(inputs, path, error) ? read_patch(path, error) : NULL;

	inputs->patch = text ? patch_parse(path, text, error) : NULL;
	return inputs->patch;
}

static bool is_recording(const char *path)
{
	g_autoptr(GBytes) bytes = file_map(path, NULL);

	/* perf record --kcore and --threads write a folder. */
	if (!bytes)
		return g_file_test(path, G_FILE_TEST_IS_DIR);
	return g_bytes_get_size(bytes) >= 8 &&
	       !memcmp(g_bytes_get_data(bytes, NULL), "PERFILE2", 8);
}

static int add_operand(struct inputs *inputs, const char *operand)
{
	AUTO(ptcov_counts) counts = NULL;
	AUTO(ptcov_error) error = NULL;
	g_autoptr(GError) cause = NULL;
	const char *path = cli_unbundle(operand, session_store(inputs->session), &cause);

	if (!path)
		return cli_fail(cause);
	inputs->last_path = path;
	counts = is_recording(path) ? ptcov_decode(inputs->session, path, &error)
				    : ptcov_counts_load(path, &error);
	if (!counts)
		return cli_session_fail(error);
	if (!inputs->counts) {
		inputs->counts = g_steal_pointer(&counts);
	} else if (ptcov_counts_merge(inputs->counts, counts, &error)) {
		fail(&cause, ERROR_MISMATCH, "%s: %s", operand, ptcov_error_message(error));
		return cli_fail(cause);
	}
	return STATUS_DONE;
}

int inputs_load(struct inputs *inputs, char *const *operands)
{
	static char *const default_operands[] = { "ptcov.counts", NULL };
	AUTO(ptcov_error) error = NULL;
	g_autoptr(GError) cause = NULL;
	int status = STATUS_DONE;

	if (!*operands)
		operands = default_operands;
	inputs->session = cli_session_new(false);
	if (cli_session_set(inputs->session, image_search_entries, &error) ||
	    cli_session_set(inputs->session, source_scope_entries, &error))
		return cli_session_fail(error);
	if (!spare_all(inputs, operands, &cause) ||
	    !spare_all(inputs, image_search_flags.binaries, &cause) ||
	    !spare_all(inputs, source_flags.scope.objects, &cause) ||
	    (inputs->patch_path && !load_patch(inputs, &cause)))
		return cli_fail(cause);
	for (; *operands && !status; operands++)
		status = add_operand(inputs, *operands);
	if (status)
		return status;
	FOR_EACH_POINTER(const struct counts_image, image, inputs->counts->images)
		if (!spare(inputs, image->path, &cause))
			return cli_fail(cause);
	return STATUS_DONE;
}

int inputs_map(struct inputs *inputs, char *const *operands, bool only_added)
{
	g_autoptr(GError) error = NULL;
	int status = inputs_load(inputs, operands);

	if (status)
		return status;
	inputs->view =
		view_new(inputs->counts, session_store(inputs->session), &inputs->session->source,
			 only_added ? inputs->patch : NULL, &error);
	return inputs->view ? STATUS_DONE : cli_fail(error);
}

int inputs_write(const struct inputs *inputs, const GString *content)
{
	g_autoptr(GError) error = NULL;

	return cli_write(inputs->output, content, &error) ? STATUS_DONE : cli_fail(error);
}

void inputs_print_loss(const struct inputs *inputs)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct ptcov_counts seen = *inputs->counts;

	/* That alone is no loss, and not worth a line on every run. */
	seen.watch &= ~WATCH_EMULATED;
	if (counts_loss_percent(&seen) > 0)
		counts_describe_trace(&seen, text);
	counts_describe_loss(&seen, text);
	fputs(text->str, stderr);
}

void inputs_clear(struct inputs *inputs)
{
	view_free(inputs->view);
	patch_free(inputs->patch);
	ptcov_counts_free(inputs->counts);
	ptcov_session_free(inputs->session);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "api/api.h"

#include <inttypes.h>

/* Ranges that overlap compare as equal. */
static int compare_spans(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
	const struct address_range *first = a, *second = b;

	return first->end <= second->start ? -1 : second->end <= first->start;
}

static void placed_image_clear(void *placed)
{
	image_free((struct image *)((struct placed_image *)placed)->image);
}

struct ptcov_target *ptcov_target_new(void)
{
	struct ptcov_target *target = g_new0(struct ptcov_target, 1);

	target->placed = g_array_new(FALSE, FALSE, sizeof(struct placed_image));
	g_array_set_clear_func(target->placed, placed_image_clear);
	target->spans = g_tree_new_full(compare_spans, NULL, g_free, NULL);
	return target;
}

void ptcov_target_free(struct ptcov_target *target)
{
	if (!target)
		return;
	g_tree_unref(target->spans);
	g_array_unref(target->placed);
	g_free(target);
}

void ptcov_target_set_cpu(struct ptcov_target *target, uint16_t family, uint8_t model,
			  uint8_t stepping)
{
	target->raw.cpu_family = family;
	target->raw.cpu_model = model;
	target->raw.cpu_stepping = stepping;
}

static struct address_range span_of(const struct code_segment *segment, uint64_t bias)
{
	return (struct address_range){ segment->address + bias,
				       segment->address + bias + segment->size };
}

static bool has_room(const struct ptcov_target *target, const struct image *image, uint64_t bias,
		     GError **error)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		struct address_range span = span_of(&image->segments[i], bias);
		const struct image *other = g_tree_lookup(target->spans, &span);

		if (span.end <= span.start)
			return fail(error, ERROR_USAGE,
				    "%s: no code, or no room for it at 0x%" PRIx64
				    "; check the file and its address",
				    image->path, span.start);
		if (other)
			return fail(error, ERROR_USAGE,
				    "%s: at 0x%" PRIx64
				    " it overlaps %s; give each the address at which it was loaded",
				    image->path, span.start, other->path);
	}
	return true;
}

/* Takes @image. */
static bool place(struct ptcov_target *target, struct image *image, uint64_t bias, GError **error)
{
	if (!has_room(target, image, bias, error)) {
		image_free(image);
		return false;
	}
	for (size_t i = 0; i < image->segment_count; i++) {
		struct address_range span = span_of(&image->segments[i], bias);

		g_tree_insert(target->spans, g_memdup2(&span, sizeof(span)), image);
	}
	g_array_append_vals(target->placed, &(struct placed_image){ image, bias }, 1);
	target->raw.images = &g_array_index(target->placed, struct placed_image, 0);
	target->raw.image_count = target->placed->len;
	return true;
}

bool target_add_elf(struct ptcov_target *target, const char *path, uint64_t bias, GError **error)
{
	/* The counts keep this path, and may be mapped to source from another folder. */
	g_autofree char *absolute = g_path_is_absolute(path) ? NULL : realpath(path, NULL);
	struct image *image = image_open(absolute ?: path, error);

	return image && place(target, image, bias, error);
}

bool target_add_code(struct ptcov_target *target, const char *name, GBytes *code, uint64_t address,
		     unsigned int bits, GError **error)
{
	if (bits != 32 && bits != 64)
		return fail(error, ERROR_USAGE, "%s: code has 32 or 64 bits, not %u", name, bits);
	return place(target, image_from_code(name, code, address, bits == 64), 0, error);
}

int ptcov_target_add_elf(struct ptcov_target *target, const char *path, uint64_t bias,
			 struct ptcov_error **error)
{
	GError *cause = NULL;

	target_add_elf(target, path, bias, &cause);
	return api_result(cause, error);
}

int ptcov_target_add_code(struct ptcov_target *target, const char *name, const void *code,
			  size_t size, uint64_t address, unsigned int bits,
			  struct ptcov_error **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(code, size);
	GError *cause = NULL;

	target_add_code(target, name, bytes, address, bits, &cause);
	return api_result(cause, error);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "export/formats.h"

#include "base/append.h"
#include "base/text.h"
#include "base/util.h"
#include "image/identity.h"

#include <gelf.h>
#include <inttypes.h>

#define PAGE_MASK 0xfffULL
#define BLOCK_SIZE 8

struct drcov {
	GString *modules, *blocks;
	unsigned int module_count;
	uint64_t free_address;
};

/* A block's offset counts from the first page of the image, which need not hold code. */
static struct address_range loaded_range(const struct image *image)
{
	g_autoptr(Elf) elf = identity_open_elf(image->contents);
	struct address_range range = { UINT64_MAX, 0 };
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type != PT_LOAD)
			continue;
		range.start = MIN(range.start, header.p_vaddr & ~PAGE_MASK);
		range.end = MAX(range.end, saturating_add(header.p_vaddr, header.p_memsz));
	}
	return range;
}

static void add_blocks(struct drcov *drcov, const GArray *instructions, uint64_t base)
{
	const struct instruction_count *at = (void *)instructions->data;

	for (size_t i = 0; i < instructions->len;) {
		const struct instruction_count *first = &at[i], *last = &at[i++];

		while (i < instructions->len && at[i].address == last->address + last->size &&
		       at[i].count == last->count && !last->taken && !last->not_taken &&
		       at[i].address + at[i].size - first->address <= UINT16_MAX)
			last = &at[i++];
		append_u32(drcov->blocks, first->address - base);
		append_u16(drcov->blocks, last->address + last->size - first->address);
		append_u16(drcov->blocks, drcov->module_count);
	}
}

static bool add_module(struct drcov *drcov, const struct export_request *request,
		       const struct counts_image *counted, GError **error)
{
	g_autoptr(GArray) instructions = counts_instructions(counted, NULL);
	g_autofree char *path = text_printable(counted->path);
	struct address_range range;
	const struct image *image;
	uint64_t base;

	if (!instructions->len)
		return true;
	image = image_store_find(request->store, counted->path, &counted->id, error);
	if (!image)
		return false;
	range = loaded_range(image);
	if (range.end - range.start > UINT32_MAX || drcov->module_count > UINT16_MAX)
		return fail(error, ERROR_LIMIT, "%s: past drcov's 65,536 modules of 4 GiB",
			    counted->path);

	/* Load addresses differ from run to run and are not kept: lay the modules end to end. */
	base = MAX(range.start, drcov->free_address);
	drcov->free_address = (base + range.end - range.start + PAGE_MASK) & ~PAGE_MASK;
	g_string_append_printf(drcov->modules,
			       "%3u, 0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64
			       ", 0x00000000, 0x00000000, %s\n",
			       drcov->module_count, base, drcov->free_address,
			       image->entry ? base + image->entry - range.start : 0, path);
	add_blocks(drcov, instructions, range.start);
	drcov->module_count++;
	return true;
}

bool export_drcov(const struct export_request *request, FILE *out, GError **error)
{
	g_autoptr(GString) modules = g_string_new(NULL);
	g_autoptr(GString) blocks = g_string_new(NULL);
	struct drcov drcov = { .modules = modules, .blocks = blocks };

	FOR_EACH_POINTER(const struct counts_image, image, request->counts->images) {
		g_autoptr(GError) absence = NULL;

		if (!add_module(&drcov, request, image, &absence))
			warning_emit(request->source->warnings, "left out %s", absence->message);
	}
	if (!drcov.module_count)
		return fail(error, ERROR_EMPTY,
			    "drcov needs the binaries that ran, and none was found; "
			    "say where they are with --symfs, --binary or --search-dir");
	fprintf(out,
		"DRCOV VERSION: 2\n"
		"DRCOV FLAVOR: drcov\n"
		"Module Table: version 2, count %u\n"
		"Columns: id, base, end, entry, checksum, timestamp, path\n"
		"%sBB Table: %zu bbs\n",
		drcov.module_count, modules->str, blocks->len / BLOCK_SIZE);
	fwrite(blocks->str, 1, blocks->len, out);
	return true;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "image/image.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/util.h"
#include "image/identity.h"

#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>

static struct image *image_new(const char *name, GBytes *contents)
{
	struct image *image = g_new0(struct image, 1);

	image->path = g_strdup(name);
	image->contents = g_bytes_ref(contents);
	return image;
}

void image_free(struct image *image)
{
	if (!image)
		return;
	g_bytes_unref(image->contents);
	g_free(image->segments);
	g_free(image->path);
	g_free(image);
}

/* A separate debug file keeps the headers and the build id of its binary, but not the code. */
static bool is_debug_file(Elf *elf)
{
	bool lacks_code = false;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
			continue;
		if (header.sh_type != SHT_NOBITS)
			return false;
		lacks_code = true;
	}
	return lacks_code;
}

static bool segment_bytes(const struct image *image, const GElf_Phdr *header, struct cursor *bytes)
{
	struct cursor file = cursor_of(image->contents);

	return cursor_seek(&file, header->p_offset) && cursor_take(&file, header->p_filesz, bytes);
}

static void read_dynamic(struct image *image, struct cursor dynamic, size_t word_size)
{
	uint64_t tag = 0, value = 0;

	while (cursor_read(&dynamic, &tag, word_size) && cursor_read(&dynamic, &value, word_size) &&
	       tag != DT_NULL) {
		if (tag == DT_INIT)
			image->init = value;
		if (tag == DT_FINI)
			image->fini = value;
		if (tag == DT_FLAGS_1 && (value & DF_1_PIE))
			image->is_program = true;
	}
}

static int compare_segments(const void *a, const void *b)
{
	return COMPARE(((const struct code_segment *)a)->address,
		       ((const struct code_segment *)b)->address);
}

static bool segments_are_apart(const struct image *image)
{
	uint64_t end = 0;

	for (size_t i = 0; i < image->segment_count; i++) {
		const struct code_segment *segment = &image->segments[i];

		if (segment->address < end ||
		    __builtin_add_overflow(segment->address, segment->size, &end))
			return false;
	}
	return true;
}

static bool read_segments(struct image *image, Elf *elf, GError **error)
{
	g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(struct code_segment));
	struct cursor bytes, dynamic = { 0 };
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
		if (header.p_type == PT_DYNAMIC)
			segment_bytes(image, &header, &dynamic);
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) || !header.p_filesz)
			continue;
		if (!segment_bytes(image, &header, &bytes))
			return fail(error, ERROR_MALFORMED,
				    "%s: the file ends inside its code; copy it again",
				    image->path);
		g_array_append_vals(segments,
				    &(struct code_segment){ header.p_vaddr, header.p_offset,
							    bytes.size, bytes.data },
				    1);
	}
	read_dynamic(image, dynamic, gelf_fsize(elf, ELF_T_ADDR, 1, EV_CURRENT));
	g_array_sort(segments, compare_segments);
	image->segments = g_array_steal(segments, &image->segment_count);
	if (!image->segment_count)
		return fail(error, ERROR_MALFORMED,
			    "%s: no executable segment; use the binary that ran", image->path);
	return segments_are_apart(image) ||
	       fail(error, ERROR_MALFORMED, "%s: its executable segments overlap; copy it again",
		    image->path);
}

static bool read_elf(struct image *image, GError **error)
{
	g_autoptr(Elf) elf = identity_open_elf(image->contents);
	GElf_Ehdr header;

	if (!identity_is_loadable(elf) || !gelf_getehdr(elf, &header))
		return fail(error, ERROR_MALFORMED,
			    "%s: not an ELF executable or shared library; use the binary that ran",
			    image->path);
	if (header.e_machine != EM_X86_64 && header.e_machine != EM_386)
		return fail(error, ERROR_UNSUPPORTED, "%s: not x86 code; use the binary that ran",
			    image->path);
	if (is_debug_file(elf))
		return fail(error, ERROR_UNSUPPORTED,
			    "%s: a debug file, which holds no code; use the binary that ran",
			    image->path);
	image->is_64_bit = header.e_machine == EM_X86_64;
	image->is_program = header.e_type == ET_EXEC;
	image->entry = header.e_entry;
	identity_of_elf(elf, &image->id);
	return read_segments(image, elf, error);
}

struct image *image_from_elf(const char *name, GBytes *contents, GError **error)
{
	AUTO(image) image = image_new(name, contents);

	return read_elf(image, error) ? g_steal_pointer(&image) : NULL;
}

struct image *image_open(const char *path, GError **error)
{
	g_autoptr(GBytes) contents = file_map(path, error);

	return contents ? image_from_elf(path, contents, error) : NULL;
}

struct image *image_open_vdso(GError **error)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	g_autoptr(GBytes) contents = NULL;

	if (!header) {
		fail(error, ERROR_NOT_FOUND, "[vdso]: this kernel maps none; use perf's copy");
		return NULL;
	}
	/* The kernel maps the whole file, which ends with its section headers. */
	contents =
		g_bytes_new_static(header, header->e_shoff + header->e_shnum * header->e_shentsize);
	return image_from_elf("[vdso]", contents, error);
}

struct image *image_from_code(const char *name, GBytes *code, uint64_t address, bool is_64_bit)
{
	struct image *image = image_new(name, code);

	image->is_64_bit = is_64_bit;
	image->segment_count = 1;
	image->segments = g_new(struct code_segment, 1);
	*image->segments = (struct code_segment){
		.address = address,
		.size = MIN(g_bytes_get_size(code), UINT64_MAX - address),
		.bytes = g_bytes_get_data(code, NULL),
	};
	identity_of_code(image->segments, &image->id);
	return image;
}

static int compare_address(const void *key, const void *element)
{
	const struct code_segment *segment = element;
	uint64_t address = *(const uint64_t *)key;

	return address < segment->address ? -1 : address - segment->address >= segment->size;
}

const uint8_t *image_code_at(const struct image *image, uint64_t address, size_t *size)
{
	const struct code_segment *segment = bsearch(
		&address, image->segments, image->segment_count, sizeof(*segment), compare_address);

	if (!segment)
		return NULL;
	*size = segment->size - (address - segment->address);
	return segment->bytes + (address - segment->address);
}

bool image_address_of(const struct image *image, uint64_t file_offset, uint64_t *address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct code_segment *segment = &image->segments[i];

		if (file_offset - segment->file_offset < segment->size) {
			*address = segment->address + (file_offset - segment->file_offset);
			return true;
		}
	}
	return false;
}

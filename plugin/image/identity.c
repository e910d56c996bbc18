// SPDX-License-Identifier: GPL-2.0-only
#include "image/identity.h"

#include "base/cursor.h"
#include "base/util.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

Elf *identity_open_elf(GBytes *contents)
{
	size_t size;
	char *bytes = (char *)g_bytes_get_data(contents, &size);
	g_autoptr(Elf) elf = NULL;
	GElf_Ehdr header;

	elf_version(EV_CURRENT);
	elf = elf_memory(bytes, size);
	if (!gelf_getehdr(elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return NULL;
	return g_steal_pointer(&elf);
}

bool identity_is_loadable(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

bool identity_build_id(Elf *elf, struct image_id *id)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	if (size <= 0)
		return false;
	*id = (struct image_id){ .value.size = MIN(size, BUILD_ID_MAX) };
	memcpy(id->value.bytes, bytes, id->value.size);
	return true;
}

static void digest_add(GChecksum *digest, uint64_t address, const uint8_t *bytes, uint64_t size)
{
	const uint64_t place[] = { address, size };

	g_checksum_update(digest, (const uint8_t *)place, sizeof(place));
	g_checksum_update(digest, bytes, size);
}

static void digest_finish(GChecksum *digest, struct image_id *id)
{
	size_t size = BUILD_ID_MAX;

	*id = (struct image_id){ .value.size = size, .is_digest = true };
	g_checksum_get_digest(digest, id->value.bytes, &size);
}

/* The parts of a file that go into its digest. */
struct file_digest {
	GChecksum *checksum;
	struct cursor file;
	size_t added; /* kept within the file's size, since damaged headers may overlap */
};

static void add_part(struct file_digest *digest, uint64_t address, uint64_t offset, uint64_t size)
{
	struct cursor part;

	if (size > digest->file.size - digest->added || !cursor_seek(&digest->file, offset) ||
	    !cursor_take(&digest->file, size, &part))
		return;
	digest_add(digest->checksum, address, part.data, size);
	digest->added += size;
}

/* Sections come first, because strip rewrites the headers and the padding within segments. */
static void add_sections(struct file_digest *digest, Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    (header.sh_flags & SHF_ALLOC) && header.sh_size)
			add_part(digest, header.sh_addr, header.sh_offset, header.sh_size);
}

static void add_segments(struct file_digest *digest, Elf *elf)
{
	GElf_Phdr header;

	for (int i = 0; gelf_getphdr(elf, i, &header); i++)
		if (header.p_type == PT_LOAD)
			add_part(digest, header.p_vaddr, header.p_offset, header.p_filesz);
}

void identity_of_elf(Elf *elf, struct image_id *id)
{
	g_autoptr(GChecksum) checksum = NULL;
	struct file_digest digest = { 0 };

	if (identity_build_id(elf, id))
		return;
	digest.checksum = checksum = g_checksum_new(G_CHECKSUM_SHA1);
	digest.file.data = (const uint8_t *)elf_rawfile(elf, &digest.file.size);
	add_sections(&digest, elf);
	if (!digest.added)
		add_segments(&digest, elf);
	digest_finish(checksum, id);
}

bool identity_matches(Elf *elf, const struct image_id *wanted)
{
	struct image_id id;

	identity_of_elf(elf, &id);
	return identity_equal(&id, wanted);
}

void identity_of_code(const struct code_segment *code, struct image_id *id)
{
	g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);

	digest_add(checksum, code->address, code->bytes, code->size);
	digest_finish(checksum, id);
}

static size_t unpadded_size(const struct build_id *id)
{
	size_t size = id->size;

	while (size && !id->bytes[size - 1])
		size--;
	return size;
}

guint identity_hash(gconstpointer id)
{
	const struct build_id *value = &((const struct image_id *)id)->value;
	g_autoptr(GBytes) bytes = g_bytes_new_static(value->bytes, unpadded_size(value));

	return g_bytes_hash(bytes);
}

gboolean identity_equal(gconstpointer a, gconstpointer b)
{
	const struct image_id *first = a, *second = b;
	size_t size = unpadded_size(&first->value);

	return first->is_digest == second->is_digest && size == unpadded_size(&second->value) &&
	       !memcmp(first->value.bytes, second->value.bytes, size);
}

int image_id_compare(const struct image_id *a, const struct image_id *b)
{
	return COMPARE(a->is_digest, b->is_digest)
		       ?: COMPARE(a->value.size, b->value.size)
			  ?: memcmp(a->value.bytes, b->value.bytes, a->value.size);
}

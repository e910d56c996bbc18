// SPDX-License-Identifier: GPL-2.0-only
#include "llvm/rebuild/instrumented.h"

#include "image/identity.h"
#include "llvm/mapping/format.h"
#include "llvm/mapping/sections.h"

#include <gelf.h>

#define POINTER_SIZE sizeof(uint64_t)

void instrumented_free(struct instrumented *binary)
{
	g_array_unref(binary->functions);
	g_hash_table_unref(binary->names);
	g_hash_table_unref(binary->relocated);
	elf_end(binary->elf);
	g_free(binary);
}

static void read_relocations(struct instrumented *binary, const struct input *file)
{
	struct llvm_section section;
	Elf64_Rela entry;
	size_t counter;

	if (!llvm_section_find(binary->elf, file, ".rela.dyn", &section))
		return;
	while (cursor_read(&section.input.cursor, &entry, sizeof(entry)))
		if (ELF64_R_TYPE(entry.r_info) == R_X86_64_RELATIVE &&
		    instrumented_counter_at(binary, entry.r_addend, &counter))
			g_hash_table_add(binary->relocated, g_memdup2(&entry, sizeof(entry)));
}

uint64_t instrumented_pointer_at(const struct instrumented *binary, uint64_t address)
{
	const Elf64_Rela *entry = g_hash_table_lookup(binary->relocated, &address);
	struct input file = input_of(NULL, binary->image->contents, NULL, NULL);
	uint64_t pointer;
	GElf_Phdr segment;

	if (entry)
		return entry->r_addend;
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz &&
		    cursor_seek(&file.cursor, segment.p_offset + (address - segment.p_vaddr)) &&
		    cursor_u64(&file.cursor, &pointer))
			return pointer;
	return 0;
}

/* Turns the pointer of the record at @address into an index, if the record makes sense. */
static bool place_record(const struct instrumented *binary, uint64_t address,
			 struct raw_record *record)
{
	uint64_t start = binary->version >= RAW_RELATIVE
				 ? address + record->counters
				 : instrumented_pointer_at(binary, address + 2 * sizeof(uint64_t));
	size_t first;

	if (!instrumented_counter_at(binary, start, &first) || start % sizeof(uint64_t))
		return false;
	record->counters = first;
	return record->counter_count && record->counter_count <= binary->counter_count - first &&
	       !record->site_counts[VALUE_VTABLE] && names_find(binary->names, record->name_hash);
}

static bool read_records(struct instrumented *binary, const struct llvm_section *section)
{
	size_t size = raw_record_size(binary->version, POINTER_SIZE);
	/* The counters are in the file, so this bounds the memory that the records ask for. */
	uint64_t budget = g_bytes_get_size(binary->image->contents);

	g_array_set_size(binary->functions, 0);
	if (input_left(&section->input) != section->size || section->size % size)
		return false;
	for (size_t offset = 0; offset < section->size; offset += size) {
		struct raw_record record;

		raw_record_decode(&record, input_here(&section->input) + offset, binary->version,
				  POINTER_SIZE);
		if (!place_record(binary, section->address + offset, &record) ||
		    __builtin_sub_overflow(
			    budget, (uint64_t)record.counter_count + record.bitmap_size, &budget))
			return false;
		g_array_append_val(binary->functions, record);
	}
	return true;
}

static bool read_instrumentation(struct instrumented *binary, const struct input *file,
				 const struct llvm_section *records)
{
	struct llvm_section counters;
	GElf_Ehdr header;

	if (!binary->image->is_64_bit || gelf_getclass(binary->elf) != ELFCLASS64)
		return fail(
			file->error, ERROR_UNSUPPORTED,
			"%s: its own counters cannot be rebuilt, as it is not an x86-64 binary; %s",
			file->path, file->remedy);
	if (!llvm_sections_read_names(binary->elf, file, binary->names))
		return false;
	if (llvm_section_find(binary->elf, file, SECTION_COUNTERS, &counters)) {
		binary->address = counters.address;
		binary->counter_count = MIN(counters.size, file->cursor.size) / sizeof(uint64_t);
	}
	binary->has_fixed_addresses =
		gelf_getehdr(binary->elf, &header) && header.e_type == ET_EXEC;
	read_relocations(binary, file);
	/* A stripped binary does not state its version, but only one layout fits all records. */
	for (binary->version = RAW_NEWEST; binary->version >= RAW_OLDEST; binary->version--)
		if (read_records(binary, records))
			return true;
	return fail(file->error, ERROR_UNSUPPORTED,
		    "%s: its own counters cannot be rebuilt, as they are not 64-bit counters in a "
		    "layout of LLVM 13 to 23; %s",
		    file->path, file->remedy);
}

struct instrumented *instrumented_open(const struct image *image, GError **error)
{
	g_autoptr(Elf) elf = identity_open_elf(image->contents);
	struct input file = input_of(image->path, image->contents,
				     "give llvm-cov the .covmap file in its place", error);
	AUTO(instrumented) binary = NULL;
	struct llvm_section mapping, records;

	if (!elf || !llvm_section_find(elf, &file, SECTION_FILES, &mapping) ||
	    !llvm_section_find(elf, &file, SECTION_RECORDS, &records))
		return NULL;
	binary = g_new(struct instrumented, 1);
	*binary = (struct instrumented){
		.image = image,
		.functions = g_array_new(FALSE, FALSE, sizeof(struct raw_record)),
		.names = names_new(),
		.elf = g_steal_pointer(&elf),
		.relocated = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
	};
	return read_instrumentation(binary, &file, &records) ? g_steal_pointer(&binary) : NULL;
}

// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/landing_pads.h"

#include "base/array.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

struct pad_reader {
	struct section frames, tables;
	const unsigned char *ident;
	size_t budget; /* call sites left, in case many frames share one table */
	GArray *pads;
};

/* How the frames that refer to one CIE write their addresses. */
struct encodings {
	uint8_t code, table;
};

static bool read_integer(struct cursor *cursor, size_t size, bool is_signed, uint64_t *value)
{
	*value = 0;
	if (!cursor_read(cursor, value, size))
		return false;
	if (is_signed && size < sizeof(*value) && *value >> (8 * size - 1))
		*value |= UINT64_MAX << 8 * size;
	return true;
}

/* @cursor's offsets are those of a section at @base. */
static bool read_encoded(const struct pad_reader *reader, struct cursor *cursor, uint64_t base,
			 uint8_t encoding, uint64_t *value)
{
	uint64_t here = base + cursor->offset;
	bool is_signed = encoding & DW_EH_PE_signed, ok;

	switch (encoding & 7) {
	case DW_EH_PE_absptr:
		ok = read_integer(cursor, reader->ident[EI_CLASS] == ELFCLASS64 ? 8 : 4, is_signed,
				  value);
		break;
	case DW_EH_PE_uleb128:
		ok = is_signed ? cursor_sleb(cursor, (int64_t *)value) : cursor_uleb(cursor, value);
		break;
	case DW_EH_PE_udata2 ... DW_EH_PE_udata8:
		ok = read_integer(cursor, 1 << ((encoding & 7) - 1), is_signed, value);
		break;
	default:
		return false;
	}
	if (ok && *value && (encoding & 0x70) == DW_EH_PE_pcrel)
		*value += here;
	return ok;
}

/* Fails if such frames have no exception table. */
static bool read_encodings(const struct pad_reader *reader, Dwarf_Off offset,
			   struct encodings *encodings)
{
	Dwarf_CFI_Entry entry;
	struct cursor data;
	uint64_t personality;
	uint8_t encoding;
	bool ok = true;

	if (dwarf_next_cfi(reader->ident, reader->frames.data, true, offset, &offset, &entry) ||
	    !dwarf_cfi_cie_p(&entry) || entry.cie.augmentation[0] != 'z')
		return false;
	data = (struct cursor){ entry.cie.augmentation_data, entry.cie.augmentation_data_size, 0 };
	*encodings = (struct encodings){ DW_EH_PE_absptr, DW_EH_PE_omit };
	for (const char *letter = entry.cie.augmentation; ok && *letter; letter++) {
		if (*letter == 'L')
			ok = cursor_u8(&data, &encodings->table);
		else if (*letter == 'R')
			ok = cursor_u8(&data, &encodings->code);
		else if (*letter == 'P')
			ok = cursor_u8(&data, &encoding) &&
			     read_encoded(reader, &data, 0, encoding, &personality);
	}
	return ok && encodings->table != DW_EH_PE_omit;
}

static void read_table(struct pad_reader *reader, uint64_t address, uint64_t pad_base)
{
	struct cursor table = reader->tables.bytes, sites;
	uint64_t base = reader->tables.address, length, start, pad, action;
	uint8_t encoding;

	if (!cursor_seek(&table, address - base) || !cursor_u8(&table, &encoding) ||
	    (encoding != DW_EH_PE_omit && !read_encoded(reader, &table, base, encoding, &pad_base)))
		return;
	if (!cursor_u8(&table, &encoding) ||
	    (encoding != DW_EH_PE_omit && !cursor_uleb(&table, &length)))
		return;
	if (!cursor_u8(&table, &encoding) || !cursor_uleb(&table, &length) ||
	    !cursor_take(&table, length, &sites))
		return;
	while (reader->budget && read_encoded(reader, &sites, 0, encoding, &start) &&
	       read_encoded(reader, &sites, 0, encoding, &length) &&
	       read_encoded(reader, &sites, 0, encoding, &pad) && cursor_uleb(&sites, &action)) {
		reader->budget--;
		if (pad) {
			pad += pad_base;
			g_array_append_val(reader->pads, pad);
		}
	}
}

static void read_frame(struct pad_reader *reader, const Dwarf_FDE *frame)
{
	struct cursor fields = reader->frames.bytes;
	uint64_t base = reader->frames.address, start, size, table;
	struct encodings encodings;

	if (read_encodings(reader, frame->CIE_pointer, &encodings) &&
	    cursor_seek(&fields, frame->start - fields.data) &&
	    read_encoded(reader, &fields, base, encodings.code, &start) &&
	    read_encoded(reader, &fields, base, encodings.code, &size) &&
	    cursor_uleb(&fields, &size) &&
	    read_encoded(reader, &fields, base, encodings.table, &table) && table)
		read_table(reader, table, start);
}

GArray *landing_pads_read(Elf *elf)
{
	struct pad_reader reader = {
		.frames = section_find(elf, "eh_frame"),
		.tables = section_find(elf, "gcc_except_table"),
		.ident = (const unsigned char *)elf_getident(elf, NULL),
		.pads = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	Dwarf_CFI_Entry entry;
	Dwarf_Off offset = 0;

	reader.budget = reader.frames.data ? reader.tables.bytes.size : 0;
	while (reader.budget &&
	       !dwarf_next_cfi(reader.ident, reader.frames.data, true, offset, &offset, &entry))
		if (!dwarf_cfi_cie_p(&entry))
			read_frame(&reader, &entry.fde);
	g_array_sort(reader.pads, array_compare_addresses);
	return reader.pads;
}

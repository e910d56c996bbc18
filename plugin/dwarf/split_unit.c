// SPDX-License-Identifier: GPL-2.0-only
#include "dwarf/split_unit.h"

#include "counts/counts.h"
#include "dwarf/sections.h"
#include "image/split_search.h"

#include <dwarf.h>

struct split_unit {
	struct split_dwarf *dwo;
	uint16_t version;
	uint8_t address_size, offset_size;
	Dwarf_Addr base;	 /* the unit's own address */
	struct cursor addresses; /* the unit's part of .debug_addr */
	struct cursor lists;	 /* of ranges: in the .dwo file or, before DWARF 5, in the binary */
};

/* libdw would follow an offset into its section, which is not where it looks. */
static bool read_number(Dwarf_Attribute *attribute, uint8_t offset_size, Dwarf_Word *value)
{
	if (attribute && attribute->form == DW_FORM_sec_offset) {
		attribute->code = DW_AT_byte_size;
		attribute->form = offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
	}
	return !dwarf_formudata(attribute, value);
}

/* The section @name from the offset in the attribute @base of @skeleton on. */
static struct cursor units_part(const struct split_unit *split, Dwarf_Die *skeleton,
				const char *name, unsigned int base)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton->cu));
	struct cursor section = section_find(elf, name).bytes, part = { 0 };
	Dwarf_Attribute attribute;
	Dwarf_Word offset = 0;

	read_number(dwarf_attr(skeleton, base, &attribute), split->offset_size, &offset);
	if (section.data && cursor_seek(&section, offset))
		cursor_take(&section, cursor_left(&section), &part);
	return part;
}

struct split_unit *split_open(struct image_debug *debug, Dwarf_Die *unit)
{
	struct split_unit split = { .dwo = split_search_open(debug, unit) };

	if (!split.dwo)
		return NULL;
	dwarf_cu_info(unit->cu, &split.version, NULL, NULL, NULL, NULL, &split.address_size,
		      &split.offset_size);
	dwarf_lowpc(unit, &split.base);
	split.addresses = units_part(&split, unit, "debug_addr",
				     split.version < 5 ? DW_AT_GNU_addr_base : DW_AT_addr_base);
	split.lists = split.version < 5
			      ? units_part(&split, unit, "debug_ranges", DW_AT_GNU_ranges_base)
			      : section_find(split.dwo->file->elf, "debug_rnglists.dwo").bytes;
	*unit = split.dwo->unit;
	return g_memdup2(&split, sizeof(split));
}

void split_close(struct split_unit *split)
{
	if (split)
		split_dwarf_close(split->dwo);
	g_free(split);
}

static bool read_sized(struct cursor *cursor, uint8_t size, uint64_t *value)
{
	*value = 0;
	return size <= sizeof(*value) && cursor_read(cursor, value, size);
}

static bool read_element(struct cursor array, uint64_t index, uint8_t size, uint64_t *value)
{
	return index < array.size && cursor_skip(&array, index * size) &&
	       read_sized(&array, size, value);
}

static bool read_indexed(const struct split_unit *split, struct cursor *list, uint64_t *address)
{
	uint64_t index;

	return cursor_uleb(list, &index) &&
	       read_element(split->addresses, index, split->address_size, address);
}

bool split_read_address(const struct split_unit *split, Dwarf_Die *die, unsigned int name,
			uint64_t *address)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;

	if (!dwarf_attr(die, name, &attribute))
		return false;
	if (!split)
		return !dwarf_formaddr(&attribute, address);
	return !dwarf_formudata(&attribute, &index) &&
	       read_element(split->addresses, index, split->address_size, address);
}

static void read_old_list(const struct split_unit *split, struct cursor list, GArray *ranges)
{
	uint64_t base = split->base, start, end;

	while (read_sized(&list, split->address_size, &start) &&
	       read_sized(&list, split->address_size, &end) && (start || end)) {
		if (start == (split->address_size == 4 ? UINT32_MAX : UINT64_MAX))
			base = end;
		else
			g_array_append_val(ranges,
					   ((struct address_range){ base + start, base + end }));
	}
}

static void read_list(const struct split_unit *split, struct cursor list, GArray *ranges)
{
	uint64_t base = split->base, start, end;
	uint8_t kind;

	while (cursor_u8(&list, &kind)) {
		struct address_range range;

		if (kind == DW_RLE_base_addressx && read_indexed(split, &list, &base))
			continue;
		if (kind == DW_RLE_offset_pair && cursor_uleb(&list, &start) &&
		    cursor_uleb(&list, &end))
			range = (struct address_range){ base + start, base + end };
		else if (kind == DW_RLE_startx_length && read_indexed(split, &list, &start) &&
			 cursor_uleb(&list, &end))
			range = (struct address_range){ start, start + end };
		else if (kind != DW_RLE_startx_endx || !read_indexed(split, &list, &range.start) ||
			 !read_indexed(split, &list, &range.end))
			return;
		g_array_append_val(ranges, range);
	}
}

static void read_split_ranges(const struct split_unit *split, Dwarf_Die *die, GArray *ranges)
{
	size_t header_size = split->offset_size == 8 ? 20 : 12;
	struct cursor list = split->lists;
	struct address_range range;
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	if (split_read_address(split, die, DW_AT_low_pc, &range.start) &&
	    !dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &attribute), &value)) {
		range.end = range.start + value;
		g_array_append_val(ranges, range);
	}
	if (!read_number(dwarf_attr(die, DW_AT_ranges, &attribute), split->offset_size, &value))
		return;
	if (attribute.form == DW_FORM_rnglistx &&
	    !(cursor_skip(&list, header_size) &&
	      read_element(list, value, split->offset_size, &value)))
		return;
	if (cursor_skip(&list, value))
		(split->version < 5 ? read_old_list : read_list)(split, list, ranges);
}

void split_read_ranges(const struct split_unit *split, Dwarf_Die *die, GArray *ranges)
{
	struct address_range range;
	ptrdiff_t offset = 0;
	Dwarf_Addr base;

	g_array_set_size(ranges, 0);
	if (split)
		read_split_ranges(split, die, ranges);
	else
		while ((offset = dwarf_ranges(die, offset, &base, &range.start, &range.end)) > 0)
			g_array_append_val(ranges, range);
}

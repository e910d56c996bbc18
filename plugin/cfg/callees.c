// SPDX-License-Identifier: GPL-2.0-only
#include "cfg/callees.h"

#include "base/array.h"
#include "dwarf/sections.h"

#include <fnmatch.h>
#include <gelf.h>

#define MODRM_CALL_VIA_RIP 0x15
#define MODRM_JUMP_VIA_RIP 0x25
#define MODRM_JUMP_VIA_EBX 0xa3
#define LOAD_VIA_RIP_SIZE 7

struct known_address {
	uint64_t address; /* of a function, or of a GOT slot that points to it */
	enum callee_role role;
};

struct callees {
	const struct image *image;
	uint64_t got;  /* what %ebx holds in 32-bit stubs */
	GArray *known; /* struct known_address, sorted */
};

static const struct known_name {
	const char *glob;
	enum callee_role role;
} known_names[] = {
	{ "abort", CALLEE_NO_RETURN },
	{ "exit", CALLEE_NO_RETURN },
	{ "_exit", CALLEE_NO_RETURN },
	{ "longjmp", CALLEE_NO_RETURN },
	{ "__assert_fail", CALLEE_NO_RETURN },
	{ "__stack_chk_fail*", CALLEE_CHECK_FAILED },
	/* C++ */
	{ "_Unwind_Resume", CALLEE_NO_RETURN },
	{ "__cxa_throw", CALLEE_NO_RETURN },
	{ "__cxa_rethrow", CALLEE_NO_RETURN },
	{ "__clang_call_terminate", CALLEE_NO_RETURN },
	{ "_ZSt9terminatev", CALLEE_NO_RETURN },
	{ "_ZSt[0-9][0-9]__throw_*", CALLEE_NO_RETURN },
	{ "__cxa_throw_bad_array_new_length", CALLEE_CHECK_FAILED },
	{ "__cxa_guard_acquire", CALLEE_SLOW_PATH },
	{ "__cxa_begin_catch", CALLEE_BEGIN_CATCH },
	/* Rust, in either mangling */
	{ "_[RZ]*4core9panicking18panic_bounds_check*", CALLEE_CHECK_FAILED },
	{ "_[RZ]*4core9panicking11panic_const*", CALLEE_CHECK_FAILED },
	{ "_[RZ]*4core9panicking*", CALLEE_NO_RETURN },
	/* Go */
	{ "runtime.morestack*", CALLEE_GROW_STACK },
	{ "runtime.panic[IBS]*", CALLEE_CHECK_FAILED },
	{ "runtime.panicdivide", CALLEE_CHECK_FAILED },
	{ "runtime.panicshift", CALLEE_CHECK_FAILED },
	{ "runtime.panicdottype?", CALLEE_CHECK_FAILED },
	{ "runtime.gopanic", CALLEE_NO_RETURN },
	{ "runtime.gcWriteBarrier*", CALLEE_SLOW_PATH },
	{ "runtime.growslice", CALLEE_SLOW_PATH },
};

static enum callee_role role_of_name(const char *name)
{
	for (size_t i = 0; name && i < G_N_ELEMENTS(known_names); i++)
		if (*name == *known_names[i].glob && !fnmatch(known_names[i].glob, name, 0))
			return known_names[i].role;
	return CALLEE_ORDINARY;
}

static enum callee_role role_at(GArray *known, uint64_t address)
{
	size_t index = array_rank(known, address);

	if (index < known->len &&
	    g_array_index(known, struct known_address, index).address == address)
		return g_array_index(known, struct known_address, index).role;
	return CALLEE_ORDINARY;
}

static void add_known(GArray *known, uint64_t address, enum callee_role role)
{
	struct known_address entry = { address, role };

	if (role != CALLEE_ORDINARY)
		g_array_append_val(known, entry);
}

static bool read_relocation(Elf_Data *entries, int index, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (!entries || entries->d_type != ELF_T_REL)
		return gelf_getrela(entries, index, entry);
	if (!gelf_getrel(entries, index, &plain))
		return false;
	*entry = (GElf_Rela){ plain.r_offset, plain.r_info, 0 };
	return true;
}

static void add_slots(GArray *slots, GArray *functions, Elf *elf, Elf_Scn *relocations,
		      size_t symbol_section)
{
	Elf_Scn *table = elf_getscn(elf, symbol_section);
	Elf_Data *entries = elf_getdata(relocations, NULL), *symbols = elf_getdata(table, NULL);
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	/* i386 gives these types the same numbers. */
	for (int i = 0; read_relocation(entries, i, &entry); i++) {
		unsigned int type = GELF_R_TYPE(entry.r_info);

		if (type == R_X86_64_RELATIVE)
			add_known(slots, entry.r_offset, role_at(functions, entry.r_addend));
		else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
			 gelf_getshdr(table, &header) &&
			 gelf_getsym(symbols, GELF_R_SYM(entry.r_info), &symbol))
			add_known(slots, entry.r_offset,
				  role_of_name(elf_strptr(elf, header.sh_link, symbol.st_name)));
	}
}

struct callees *callees_new(const struct image *image, Elf *elf, GArray *symbols)
{
	g_autoptr(GArray) slots = g_array_new(FALSE, FALSE, sizeof(struct known_address));
	struct callees *callees = g_new(struct callees, 1);
	GElf_Shdr header;

	callees->image = image;
	callees->got = section_find(elf, "got.plt").address ?: section_find(elf, "got").address;
	callees->known = g_array_new(FALSE, FALSE, sizeof(struct known_address));
	FOR_EACH(struct image_symbol, symbol, symbols)
		add_known(callees->known, symbol->address, role_of_name(symbol->name));
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL) &&
		    (header.sh_flags & SHF_ALLOC))
			add_slots(slots, callees->known, elf, section, header.sh_link);
	g_array_append_vals(callees->known, slots->data, slots->len);
	g_array_sort(callees->known, array_compare_addresses);
	return callees;
}

void callees_free(struct callees *callees)
{
	if (!callees)
		return;
	g_array_unref(callees->known);
	g_free(callees);
}

static bool skip_bytes(struct cursor *code, const void *bytes, size_t size)
{
	return cursor_left(code) >= size && !memcmp(code->data + code->offset, bytes, size) &&
	       cursor_skip(code, size);
}

/* The role of the GOT slot that the code at @address branches through, after endbr and bnd. */
static enum callee_role role_via_slot(const struct callees *callees, uint64_t address,
				      uint8_t modrm)
{
	bool is_64_bit = callees->image->is_64_bit;
	struct cursor code = { 0 };
	int32_t displacement;
	uint8_t found;

	code.data = image_code_at(callees->image, address, &code.size);
	if (!code.data)
		return CALLEE_ORDINARY;
	skip_bytes(&code, is_64_bit ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb", 4);
	/* mold's stubs first load their index into r11. */
	if (skip_bytes(&code, "\x41\xbb", 2))
		cursor_skip(&code, 4);
	skip_bytes(&code, "\xf2", 1);
	if (!skip_bytes(&code, "\xff", 1) || !cursor_u8(&code, &found) ||
	    !cursor_read(&code, &displacement, sizeof(displacement)))
		return CALLEE_ORDINARY;
	if (!is_64_bit && found == MODRM_JUMP_VIA_EBX)
		return role_at(callees->known, callees->got + displacement);
	if (found != modrm)
		return CALLEE_ORDINARY;
	/* In 32-bit code, the same encoding means an absolute address. */
	return role_at(callees->known,
		       is_64_bit ? address + code.offset + displacement : (uint32_t)displacement);
}

/* Unoptimised Rust calls through %rax, which the instruction before loads with lea or mov. */
static enum callee_role role_via_rax(const struct callees *callees, uint64_t address)
{
	struct cursor code = { 0 };
	int32_t displacement;

	code.data = image_code_at(callees->image, address - LOAD_VIA_RIP_SIZE, &code.size);
	if (code.data &&
	    (skip_bytes(&code, "\x48\x8d\x05", 3) || skip_bytes(&code, "\x48\x8b\x05", 3)) &&
	    cursor_read(&code, &displacement, sizeof(displacement)) &&
	    skip_bytes(&code, "\xff\xd0", 2))
		return role_at(callees->known, address + displacement);
	return CALLEE_ORDINARY;
}

enum callee_role callees_role(const struct callees *callees, uint64_t address,
			      const struct instruction *call)
{
	uint64_t target = address + call->size + call->displacement;

	if (call->kind == INSTRUCTION_INDIRECT_CALL)
		return role_via_slot(callees, address, MODRM_CALL_VIA_RIP)
			       ?: role_via_rax(callees, address);
	return role_at(callees->known, target)
		       ?: role_via_slot(callees, target, MODRM_JUMP_VIA_RIP);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "image/store.h"

#include <elf.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#define CODE_ADDRESS 0x1610

/* An ELF file with no sections, in which code does not lie at its file offset, as with lld. */
struct sample {
	Elf64_Ehdr header;
	Elf64_Phdr code_header, dynamic_header, note_header;
	Elf64_Dyn dynamic[3];
	Elf64_Nhdr note;
	char owner[4];
	uint8_t id[8];
	uint8_t code[16];
};

#define PART(member)                                                                               \
	.p_offset = offsetof(struct sample, member),                                               \
	.p_filesz = sizeof(((struct sample *)0)->member)

static const struct sample sample = {
	.header = { .e_ident = { 0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		    .e_type = ET_DYN,
		    .e_machine = EM_X86_64,
		    .e_entry = CODE_ADDRESS + 1,
		    .e_phoff = sizeof(Elf64_Ehdr),
		    .e_phentsize = sizeof(Elf64_Phdr),
		    .e_phnum = 3 },
	.code_header = { .p_type = PT_LOAD, .p_flags = PF_X, .p_vaddr = CODE_ADDRESS, PART(code) },
	.dynamic_header = { .p_type = PT_DYNAMIC, PART(dynamic) },
	.note_header = { .p_type = PT_NOTE,
			 .p_offset = offsetof(struct sample, note),
			 .p_filesz = sizeof(Elf64_Nhdr) + 4 + 8 },
	.dynamic = { { DT_INIT, { CODE_ADDRESS + 2 } }, { DT_FLAGS_1, { DF_1_PIE } } },
	.note = { 4, 8, NT_GNU_BUILD_ID },
	.owner = "GNU",
	.id = { 1, 2, 3, 4, 5, 6, 7, 0 },
	.code = { [15] = 0xc3 },
};

static struct image *parse(const struct sample *elf, size_t size, GError **error)
{
	g_autoptr(GBytes) bytes = g_bytes_new(elf, size);

	return image_from_elf("sample", bytes, error);
}

static void test_reads_code_and_entry_points(void **state G_GNUC_UNUSED)
{
	AUTO(image) image = parse(&sample, sizeof(sample), NULL);
	g_autofree char *id = build_id_text(&image->id.value);
	uint64_t address;
	size_t size;

	assert_string_equal(id, "0102030405060700");
	assert_true(image->is_64_bit && image->is_program && !image->id.is_digest);
	assert_int_equal(image->entry, CODE_ADDRESS + 1);
	assert_int_equal(image->init, CODE_ADDRESS + 2);
	assert_int_equal(*image_code_at(image, CODE_ADDRESS + 15, &size), 0xc3);
	assert_int_equal(size, 1);
	assert_null(image_code_at(image, CODE_ADDRESS + 16, &size));
	assert_null(image_code_at(image, CODE_ADDRESS - 1, &size));
	assert_true(image_address_of(image, offsetof(struct sample, code) + 3, &address));
	assert_int_equal(address, CODE_ADDRESS + 3);
	assert_false(image_address_of(image, offsetof(struct sample, code) - 1, &address));
}

static void expect_refusal(const struct sample *elf, size_t size, const char *cause)
{
	g_autoptr(GError) error = NULL;

	assert_null(parse(elf, size, &error));
	assert_true(g_str_has_prefix(error->message, "sample: "));
	assert_non_null(strstr(error->message, cause));
}

static void test_refuses_what_it_cannot_trust(void **state G_GNUC_UNUSED)
{
	struct sample foreign = sample, object = sample, wrapping = sample, overlapping = sample;

	for (size_t size = 0; size < offsetof(struct sample, code) + sizeof(sample.code); size++)
		expect_refusal(&sample, size, "; ");
	foreign.header.e_machine = EM_AARCH64;
	expect_refusal(&foreign, sizeof(sample), "not x86");
	object.header.e_type = ET_REL;
	expect_refusal(&object, sizeof(sample), "not an ELF executable");
	wrapping.code_header.p_offset = UINT64_MAX - 1;
	expect_refusal(&wrapping, sizeof(sample), "ends inside");
	overlapping.dynamic_header = sample.code_header;
	expect_refusal(&overlapping, sizeof(sample), "overlap");
}

static char *memory_file(const struct sample *elf)
{
	int fd = memfd_create("sample", 0);

	assert_int_equal(write(fd, elf, sizeof(*elf)), sizeof(*elf));
	return g_strdup_printf("/proc/self/fd/%d", fd);
}

static void test_ids_match_with_and_without_padding(void **state G_GNUC_UNUSED)
{
	AUTO(image_store) store = image_store_new(NULL, NULL);
	g_autofree char *path = memory_file(&sample), *copy = memory_file(&sample);
	struct image_id padded = { .value = { 20, { 1, 2, 3, 4, 5, 6, 7 } } }, other = padded;
	const struct image *image = image_store_find(store, path, &padded, NULL);
	g_autoptr(GError) error = NULL;

	assert_int_equal(image->id.value.size, 8);
	assert_ptr_equal(image_store_find(store, copy, &image->id, NULL), image);
	assert_ptr_equal(image_store_find(store, copy, &(struct image_id){ 0 }, NULL), image);
	other.value.bytes[19] = 1;
	assert_null(image_store_find(store, path, &other, &error));
	assert_int_equal(error->code, ERROR_MISMATCH);
	padded.is_digest = true;
	assert_null(image_store_find(store, path, &padded, NULL));
}

static void count_warning(const char *message G_GNUC_UNUSED, void *count)
{
	++*(int *)count;
}

static void test_unverified_files_do_not_flood(void **state G_GNUC_UNUSED)
{
	int warnings = 0;
	AUTO(image_store) store =
		image_store_new(NULL, &(struct warning_sink){ count_warning, &warnings });

	for (int i = 0; i < 10; i++) {
		g_autofree char *path = memory_file(&sample);

		assert_non_null(image_store_find(store, path, &(struct image_id){ 0 }, NULL));
		assert_non_null(image_store_find(store, path, &(struct image_id){ 0 }, NULL));
		assert_int_equal(warnings, MIN(i + 1, 4));
	}
}

static void test_this_kernels_vdso_needs_a_matching_id(void **state G_GNUC_UNUSED)
{
	if (!getauxval(AT_SYSINFO_EHDR))
		skip(); /* qemu gives its guests none */

	AUTO(image_store) store = image_store_new(NULL, NULL);
	AUTO(image) own = image_open_vdso(NULL);
	struct image_id other = own->id;
	const struct image *found;

	other.value.bytes[0]++;
	assert_null(image_store_find(store, "[vdso]", &other, NULL));
	assert_null(image_store_find(store, "[vdso]", &(struct image_id){ 0 }, NULL));
	found = image_store_find(store, "[vdso]", &own->id, NULL);
	assert_memory_equal(found->segments->bytes,
			    (const char *)getauxval(AT_SYSINFO_EHDR) + found->segments->file_offset,
			    found->segments->size);
}

static void test_another_kernels_vdso_comes_from_perfs_cache(void **state G_GNUC_UNUSED)
{
	AUTO(image_store) store = image_store_new(NULL, NULL);
	g_autofree char *cache = g_dir_make_tmp(NULL, NULL);
	g_autofree char *path = g_build_filename(cache, ".build-id/01/02030405060700/vdso", NULL);
	g_autofree char *folder = g_path_get_dirname(path);
	struct image_id id = { .value = { 8, { 1, 2, 3, 4, 5, 6, 7 } } };

	g_mkdir_with_parents(folder, 0700);
	g_file_set_contents(path, (const char *)&sample, sizeof(sample), NULL);
	g_setenv("PERF_BUILDID_DIR", cache, TRUE);
	assert_string_equal(image_store_find(store, "[vdso]", &id, NULL)->path, path);
	while (strlen(path) >= strlen(cache) && !remove(path))
		*strrchr(path, '/') = 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_reads_code_and_entry_points),
		cmocka_unit_test(test_refuses_what_it_cannot_trust),
		cmocka_unit_test(test_ids_match_with_and_without_padding),
		cmocka_unit_test(test_unverified_files_do_not_flood),
		cmocka_unit_test(test_this_kernels_vdso_needs_a_matching_id),
		cmocka_unit_test(test_another_kernels_vdso_comes_from_perfs_cache),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

// SPDX-License-Identifier: GPL-2.0-only
#include "image/dwarf_file.h"

#include "base/file.h"
#include "image/elf_sections.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
#define COMPRESSED_WITH_ZSTD 2
/* A file may grow to this many times its size, which is the most that zlib can do. */
#define GROWTH_MAX 1032
/* Enough for one binary's debug file, dwz file and .dwp package, and a .dwo file. */
#define FILES_KEPT 4

struct kept_sections {
	struct stat file;
	GPtrArray *sections;
};

struct decompressor {
	GMutex lock;
	GQueue kept; /* the most recently used first */
};

static void free_kept(void *kept)
{
	g_ptr_array_unref(((struct kept_sections *)kept)->sections);
	g_free(kept);
}

struct decompressor *decompressor_new(void)
{
	struct decompressor *decompressor = g_new0(struct decompressor, 1);

	g_mutex_init(&decompressor->lock);
	return decompressor;
}

void decompressor_free(struct decompressor *decompressor)
{
	g_queue_clear_full(&decompressor->kept, free_kept);
	g_mutex_clear(&decompressor->lock);
	g_free(decompressor);
}

/* These sections describe variables, macros and indexes of names, none of which coverage needs. */
static bool is_unused(const char *name)
{
	static const char *const prefixes[] = { ".debug_loc", ".debug_mac", ".debug_names",
						".debug_pub", ".debug_gnu_pub" };

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return true;
	return false;
}

/* madvise() for the whole pages within @size bytes at @start. */
static void advise(char *start, size_t size, int advice)
{
	size_t page = sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)start % page;

	if (size > skipped)
		madvise(start + skipped, (size - skipped) / page * page, advice);
}

/* This is most of the time of a question about one file, and zlib takes over twice as long. */
static bool inflate_whole(const void *in, size_t in_size, void *out, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool ok = inflater && libdeflate_zlib_decompress(inflater, in, in_size, out, size, NULL) ==
				      LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return ok;
}

/* Returns the contents of @section for g_free(), or NULL. */
static void *decompress(Elf *elf, Elf_Scn *section, const GElf_Chdr *method)
{
	size_t size = method->ch_size, skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
	const Elf_Data *data = elf_getdata(section, NULL);
	char *in = (char *)data->d_buf + skipped;
	size_t in_size = data->d_size - skipped;
	g_autofree char *out = g_try_malloc(size ?: 1);
	bool ok;

	if (!out)
		return NULL;
	/* Faulting small pages in takes nearly as long as inflating into them. */
	advise(out, size, MADV_HUGEPAGE);
	if (method->ch_type == COMPRESSED_WITH_ZSTD)
		ok = ZSTD_decompress(out, size, in, in_size) == size;
	else
		ok = method->ch_type == ELFCOMPRESS_ZLIB && inflate_whole(in, in_size, out, size);
	advise(in, in_size, MADV_DONTNEED);
	return ok ? g_steal_pointer(&out) : NULL;
}

static int compare_files(const void *kept, const void *status)
{
	const struct stat *a = &((const struct kept_sections *)kept)->file, *b = status;

	return a->st_dev != b->st_dev || a->st_ino != b->st_ino ||
	       a->st_ctim.tv_sec != b->st_ctim.tv_sec || a->st_ctim.tv_nsec != b->st_ctim.tv_nsec;
}

/* A reference to the sections of the file with @status, as far as they have been decompressed. */
static GPtrArray *sections_of(struct decompressor *decompressor, const struct stat *status)
{
	GQueue *queue = &decompressor->kept;
	GList *known = g_queue_find_custom(queue, status, compare_files);

	if (known) {
		g_queue_unlink(queue, known);
		g_queue_push_head_link(queue, known);
	} else {
		struct kept_sections kept = { *status, g_ptr_array_new_with_free_func(g_free) };

		g_queue_push_head(queue, g_memdup2(&kept, sizeof(kept)));
	}
	if (queue->length > FILES_KEPT)
		free_kept(g_queue_pop_tail(queue));
	return g_ptr_array_ref(((struct kept_sections *)queue->head->data)->sections);
}

void decompressor_forget(struct decompressor *decompressor, const struct dwarf_file *file)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&decompressor->lock);

	for (GList *link = decompressor->kept.head; link; link = link->next) {
		if (((struct kept_sections *)link->data)->sections == file->sections) {
			free_kept(link->data);
			g_queue_delete_link(&decompressor->kept, link);
			return;
		}
	}
}

/* Points libelf's data for @section at its decompressed bytes, and takes their size off @budget. */
static bool expand(struct dwarf_file *file, Elf_Scn *section, GElf_Shdr *header, uint64_t *budget)
{
	size_t index = elf_ndxscn(section);
	GElf_Chdr method;
	void **bytes;

	if (!gelf_getchdr(section, &method) ||
	    __builtin_sub_overflow(*budget, method.ch_size, budget))
		return false;
	g_ptr_array_set_size(file->sections, MAX(file->sections->len, index + 1));
	bytes = &file->sections->pdata[index];
	*bytes = *bytes ?: decompress(file->elf, section, &method);
	header->sh_size = method.ch_size;
	elf_section_replace(section, *bytes, method.ch_size);
	return *bytes;
}

static bool expand_all(struct dwarf_file *file, struct decompressor *decompressor,
		       const struct stat *status)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&decompressor->lock);
	uint64_t budget = GROWTH_MAX * status->st_size;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header = { 0 };
		const char *name = elf_section_name(file->elf, section, &header);

		if (!(header.sh_flags & SHF_COMPRESSED))
			continue;
		file->sections = file->sections ?: sections_of(decompressor, status);
		if (is_unused(name))
			header.sh_type = SHT_NOBITS;
		else if (!expand(file, section, &header, &budget))
			return false;
		header.sh_flags &= ~SHF_COMPRESSED;
		gelf_update_shdr(section, &header);
	}
	return true;
}

struct dwarf_file *dwarf_file_open(const char *path, struct decompressor *decompressor,
				   GError **error)
{
	int fd = file_open_regular(path, error);
	struct stat status = { 0 };
	struct dwarf_file *file;

	if (fd < 0)
		return NULL;
	file = g_new0(struct dwarf_file, 1);
	elf_version(EV_CURRENT);
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* This tells libelf to do without the descriptor from now on. */
	elf_cntl(file->elf, ELF_C_FDREAD);
	fstat(fd, &status);
	close(fd);
	if (expand_all(file, decompressor, &status))
		return file;

	/* libdw would skip the sections that it cannot read, in silence. */
	fail(error, ERROR_MALFORMED,
	     "%s: its debug information cannot be decompressed, as it is damaged or memory is "
	     "short; build or copy it again",
	     path);
	dwarf_file_close(file);
	return NULL;
}

Dwarf *dwarf_file_begin(struct dwarf_file *file)
{
	if (!file->dwarf && file->elf)
		file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return file->dwarf;
}

void dwarf_file_close(struct dwarf_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	g_clear_pointer(&file->sections, g_ptr_array_unref);
	g_free(file);
}

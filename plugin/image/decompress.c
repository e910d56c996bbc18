// SPDX-License-Identifier: GPL-2.0-only
#include "image/decompress.h"

#include "base/cursor.h"
#include "base/file.h"
#include "image/elf_sections.h"
#include "image/identity.h"

#include <fcntl.h>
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
#define COPIES_KEPT 4

struct copy {
	struct stat original;
	int fd;
};

struct decompressor {
	GMutex lock;
	GQueue copies; /* the most recently used first */
};

/* The copy has each plain section where the original has it, and the expanded ones at its end. */
struct copier {
	Elf *elf;
	GElf_Ehdr header;
	struct cursor file;
	int fd;
	uint64_t end;
	uint64_t budget; /* bytes that may yet be written */
};

static void copy_free(void *data)
{
	close(((struct copy *)data)->fd);
	g_free(data);
}

struct decompressor *decompressor_new(void)
{
	struct decompressor *decompressor = g_new0(struct decompressor, 1);

	g_mutex_init(&decompressor->lock);
	return decompressor;
}

void decompressor_free(struct decompressor *decompressor)
{
	g_queue_clear_full(&decompressor->copies, copy_free);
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

static bool write_at(struct copier *copier, const void *data, uint64_t size, uint64_t offset)
{
	return !__builtin_sub_overflow(copier->budget, size, &copier->budget) &&
	       file_write_at(copier->fd, data, size, offset);
}

static bool take(struct cursor file, uint64_t offset, uint64_t size, struct cursor *part)
{
	return cursor_seek(&file, offset) && cursor_take(&file, size, part);
}

static bool copy_range(struct copier *copier, uint64_t offset, uint64_t size)
{
	struct cursor part;

	return take(copier->file, offset, size, &part) && write_at(copier, part.data, size, offset);
}

/* This is most of the time of a question about one file, and zlib takes over twice as long. */
static bool inflate_whole(struct cursor in, void *out, size_t size)
{
	struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
	bool ok = inflater && libdeflate_zlib_decompress(inflater, in.data, in.size, out, size,
							 NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(inflater);
	return ok;
}

static bool decompress(const GElf_Chdr *method, struct cursor in, void *out)
{
	size_t size = method->ch_size;

	if (method->ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(out, size, in.data, in.size) == size;
	return method->ch_type == ELFCOMPRESS_ZLIB && inflate_whole(in, out, size);
}

/* Appends the contents of a compressed section to the copy, and points @header at them. */
static bool expand(struct copier *copier, Elf_Scn *section, GElf_Shdr *header)
{
	size_t skipped = gelf_fsize(copier->elf, ELF_T_CHDR, 1, EV_CURRENT);
	uint64_t start = copier->end + -copier->end % sysconf(_SC_PAGESIZE);
	struct cursor in;
	GElf_Chdr method;
	void *out;
	bool ok;

	if (!gelf_getchdr(section, &method) ||
	    !take(copier->file, header->sh_offset + skipped, header->sh_size - skipped, &in) ||
	    __builtin_sub_overflow(copier->budget, method.ch_size, &copier->budget) ||
	    ftruncate(copier->fd, start + method.ch_size))
		return false;
	out = mmap(NULL, method.ch_size, PROT_READ | PROT_WRITE, MAP_SHARED, copier->fd, start);
	if (out == MAP_FAILED)
		return false;
	ok = decompress(&method, in, out);
	munmap(out, method.ch_size);
	header->sh_offset = start;
	header->sh_size = method.ch_size;
	header->sh_addralign = method.ch_addralign;
	copier->end = start + method.ch_size;
	return ok;
}

static bool write_section_header(struct copier *copier, size_t index, const GElf_Shdr *header)
{
	const Elf32_Shdr narrow = { header->sh_name,   header->sh_type,	  header->sh_flags,
				    header->sh_addr,   header->sh_offset, header->sh_size,
				    header->sh_link,   header->sh_info,	  header->sh_addralign,
				    header->sh_entsize };

	if (gelf_getclass(copier->elf) == ELFCLASS32)
		return write_at(copier, &narrow, sizeof(narrow),
				copier->header.e_shoff + index * sizeof(narrow));
	return write_at(copier, header, sizeof(*header),
			copier->header.e_shoff + index * sizeof(*header));
}

static bool copy_section(struct copier *copier, size_t index)
{
	Elf_Scn *section = elf_getscn(copier->elf, index);
	GElf_Shdr header;
	bool ok = true;

	if (!gelf_getshdr(section, &header))
		return false;
	if (is_unused(elf_section_name(copier->elf, section, &header)))
		header.sh_type = SHT_NOBITS;
	else if (header.sh_flags & SHF_COMPRESSED)
		ok = expand(copier, section, &header);
	else if (index && header.sh_type != SHT_NOBITS)
		ok = copy_range(copier, header.sh_offset, header.sh_size);
	header.sh_flags &= ~SHF_COMPRESSED;
	return ok && write_section_header(copier, index, &header);
}

static int make_copy(Elf *elf)
{
	struct copier copier = { .elf = elf, .fd = memfd_create("debug sections", MFD_CLOEXEC) };
	const GElf_Ehdr *header = gelf_getehdr(elf, &copier.header);
	size_t count;
	bool ok;

	copier.file.data = (const uint8_t *)elf_rawfile(elf, &copier.file.size);
	copier.end = copier.file.size;
	copier.budget = GROWTH_MAX * copier.file.size;
	ok = !elf_getshdrnum(elf, &count) && !ftruncate(copier.fd, copier.end) &&
	     copy_range(&copier, 0, header->e_ehsize) &&
	     copy_range(&copier, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize);
	for (size_t i = 0; ok && i < count; i++)
		ok = copy_section(&copier, i);
	if (!ok && copier.fd >= 0)
		close(copier.fd);
	return ok ? copier.fd : -1;
}

static bool has_compressed_section(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_COMPRESSED))
			return true;
	return false;
}

static int compare_originals(const void *copy, const void *status)
{
	const struct stat *a = &((const struct copy *)copy)->original, *b = status;

	return a->st_dev != b->st_dev || a->st_ino != b->st_ino ||
	       a->st_ctim.tv_sec != b->st_ctim.tv_sec || a->st_ctim.tv_nsec != b->st_ctim.tv_nsec;
}

static int open_copy(struct decompressor *decompressor, Elf *elf, const struct stat *status)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&decompressor->lock);
	GQueue *copies = &decompressor->copies;
	GList *known = g_queue_find_custom(copies, status, compare_originals);
	struct copy copy = { *status, known ? ((struct copy *)known->data)->fd : make_copy(elf) };

	if (copy.fd < 0)
		return -1;
	if (known) {
		g_queue_unlink(copies, known);
		g_queue_push_head_link(copies, known);
	} else {
		g_queue_push_head(copies, g_memdup2(&copy, sizeof(copy)));
	}
	if (copies->length > COPIES_KEPT)
		copy_free(g_queue_pop_tail(copies));
	return fcntl(copy.fd, F_DUPFD_CLOEXEC, 0);
}

int decompressor_open(struct decompressor *decompressor, const char *path, GError **error)
{
	int fd = file_open_regular(path, error);
	struct stat status;
	g_autoptr(GBytes) contents =
		fd < 0 || fstat(fd, &status) ? NULL : file_map_fd(fd, path, NULL);
	g_autoptr(Elf) elf = contents ? identity_open_elf(contents) : NULL;

	if (!elf || !has_compressed_section(elf))
		return fd;
	close(fd);
	fd = open_copy(decompressor, elf, &status);
	/* Given the original, libdw would skip the sections that it cannot read, in silence. */
	if (fd < 0)
		fail(error, ERROR_MALFORMED,
		     "%s: its debug information cannot be decompressed, as it is damaged or "
		     "memory is short; build or copy it again",
		     path);
	return fd;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Uses libiberty's demanglers, its heap, its tree and its hash function. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/fibheap.h>
#include <libiberty/hashtab.h>
#include <libiberty/splay-tree.h>

static const char *const names[] = {
	"_ZNSt6vectorISt4pairImmESaIS1_EE17_M_realloc_insertIJS1_EEEvN9__gnu_cxx17__normal_iteratorIPS1_S3_EEDpOT_",
	"_ZZ4mainENKUliPKcE_clEiS0_.constprop.0",
	"_ZN12_GLOBAL__N_13BoxILi3ELb1EEcvPFivEEv",
	"_Z3sumIiEDTplfp_fp0_ET_RA4_KS1_",
	"_ZThn16_N4Leaf4nameB5cxx11Ev",
	"_ZTVN5outer5InnerE",
	"_ZGVZN1A3getEvE5value",
	"_ZN1AC2EMS_FvdEz",
	"_ZN3broken",
	"_ZN4core3fmt5write17h0123456789abcdefE",
	"_ZN50_$LT$json..Value$u20$as$u20$core..fmt..Display$GT$3fmt17hfedcba9876543210E",
	"_RINvNtCs1234_4core3mem4swapTjRShEEB4_",
	"_RNCNvCs5678_4demo4main0B3_",
	"_D8demangle4testFAiPaKdZv",
	"_D8demangle__T4listTiVii3Z4nextMxFNaNbZAya",
};

#define COUNT (sizeof(names) / sizeof(*names))

static void demangle(unsigned char *hashes)
{
	for (size_t i = 0; i < COUNT; i++) {
		char *text = rust_demangle(names[i], DMGL_PARAMS)
				     ?: cplus_demangle_v3(names[i], DMGL_PARAMS | DMGL_ANSI)
				     ?: dlang_demangle(names[i], DMGL_PARAMS);

		hashes[i] = text ? iterative_hash(text, strlen(text), 0) : 0;
		free(text);
	}
}

static void sort(const unsigned char *bytes, size_t count)
{
	splay_tree tree = splay_tree_new(splay_tree_compare_ints, NULL, NULL);
	fibheap_t heap = fibheap_new();

	for (size_t i = 0; i < count; i++) {
		splay_tree_insert(tree, bytes[i], i);
		fibheap_insert(heap, bytes[i], tree);
	}
	for (size_t i = 0; i < count / 2; i++) {
		splay_tree_remove(tree, fibheap_min_key(heap));
		fibheap_extract_min(heap);
		splay_tree_successor(tree, bytes[i]);
	}
	fibheap_delete(heap);
	splay_tree_delete(tree);
}

int main(void)
{
	unsigned char hashes[COUNT];

	demangle(hashes);
	sort(hashes, COUNT);
	return 0;
}

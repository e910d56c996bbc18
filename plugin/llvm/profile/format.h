/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_LLVM_PROFILE_FORMAT_H
#define PTCOV_LLVM_PROFILE_FORMAT_H

/* The constants of LLVM's profile formats, for their readers and writers. */

#define INDEXED_MAGIC 0x8169666f72706cffULL
#define RAW_MAGIC_64 0xff6c70726f667281ULL
#define RAW_MAGIC_32 0xff6c70726f665281ULL

/* The bytes "ptcovids". We put them before the binary ids in versions with no place for those. */
#define INDEXED_IDS_MARK 0x736469766f637470ULL

#define SUMMARY_FIELDS 6

#define TEXT_UNKNOWN_TARGET "** External Symbol **"

#define NAME_SEPARATOR '\x01'

#endif /* PTCOV_LLVM_PROFILE_FORMAT_H */

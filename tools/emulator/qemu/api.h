/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_API_H
#define PTCOV_EMULATOR_QEMU_API_H

/*
 * The part of qemu's plugin interface that we use. It is declared here because one build of the
 * plugin serves every qemu from 7.2 on, and because Debian ships no header for it.
 */

#include <stddef.h>
#include <stdint.h>

/* The versions of the interface that changed something of that part. */
enum qemu_api {
	QEMU_API_FIRST = 1,
	QEMU_API_NO_INLINE_ADD = 2, /* translated code no longer adds to a counter of ours */
	QEMU_API_COPIED_CODE = 3,   /* qemu_plugin_insn_data() fills a buffer */
	QEMU_API_NO_IDS = 7,	    /* callbacks take no plugin id first, and user data last */
};

#define QEMU_PLUGIN_EXPORT __attribute__((visibility("default")))
#define QEMU_PLUGIN_CB_NO_REGS 0
#define QEMU_PLUGIN_INLINE_ADD_U64 0

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* Its first member only. */
struct qemu_info {
	const char *target_name;
};

QEMU_PLUGIN_EXPORT int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc,
					   char **argv);

/* The types of these callbacks depend on the version. Older versions ignore @data. */
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void *callback, void *data);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, void *callback, void *data);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, void *callback, void *data);

typedef void qemu_exec_callback(unsigned int vcpu, void *data);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_callback *callback,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    qemu_exec_callback *callback, int flags, void *data);
__attribute__((weak)) void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *insn,
								      int operation, void *counter,
								      uint64_t operand);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);

/* Before QEMU_API_COPIED_CODE, this ignores the buffer and returns the address of the code. */
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *buffer, size_t size);

#endif /* PTCOV_EMULATOR_QEMU_API_H */

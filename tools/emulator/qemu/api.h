/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PTCOV_EMULATOR_QEMU_API_H
#define PTCOV_EMULATOR_QEMU_API_H

/* The part of qemu's plugin interface, version 1, that we use. Debian ships no header for it. */

#include <stddef.h>
#include <stdint.h>

#define QEMU_PLUGIN_EXPORT __attribute__((visibility("default")))
#define QEMU_PLUGIN_VERSION 1
#define QEMU_PLUGIN_CB_NO_REGS 0
#define QEMU_PLUGIN_INLINE_ADD_U64 0

struct qemu_plugin_tb;
struct qemu_plugin_insn;

/* Its first member only. */
struct qemu_info {
	const char *target_name;
};

typedef void qemu_exec_callback(unsigned int vcpu, void *data);
typedef void qemu_vcpu_callback(uint64_t id, unsigned int vcpu);
typedef void qemu_translate_callback(uint64_t id, struct qemu_plugin_tb *tb);
typedef void qemu_syscall_callback(uint64_t id, unsigned int vcpu, int64_t number, uint64_t a1,
				   uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6,
				   uint64_t a7, uint64_t a8);
typedef void qemu_return_callback(uint64_t id, unsigned int vcpu, int64_t number, int64_t result);

QEMU_PLUGIN_EXPORT int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc,
					   char **argv);

void qemu_plugin_register_vcpu_init_cb(uint64_t id, qemu_vcpu_callback *callback);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_translate_callback *callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t id, qemu_syscall_callback *callback);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id, qemu_return_callback *callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *tb, qemu_exec_callback *callback,
					  int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn,
					    qemu_exec_callback *callback, int flags, void *data);
void qemu_plugin_register_vcpu_insn_exec_inline(struct qemu_plugin_insn *insn, int operation,
						void *counter, uint64_t operand);

size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *tb);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *tb);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *tb, size_t index);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *insn);
size_t qemu_plugin_insn_size(const struct qemu_plugin_insn *insn);
void *qemu_plugin_insn_haddr(const struct qemu_plugin_insn *insn);
uint64_t qemu_plugin_start_code(void);

#endif /* PTCOV_EMULATOR_QEMU_API_H */

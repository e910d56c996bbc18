// SPDX-License-Identifier: GPL-2.0-only
/* Runs inside qemu-user, and reports every block and system call to the recorder. */
#include "emulator/qemu/api.h"
#include "emulator/qemu/guest.h"
#include "emulator/qemu/launch.h"
#include "emulator/qemu/sender.h"
#include "recorder/privilege.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PAGE_BYTES 4096
#define MAX_CODE_SIZE (2 * PAGE_BYTES)
#define UNUSED G_GNUC_UNUSED

QEMU_PLUGIN_EXPORT int qemu_plugin_version;

static char *arguments[ARGUMENTS];
static struct channel *channel;
static bool is_64_bit, announced;

/* A new thread cannot tell which made it, so threads are made one at a time, by @creator. */
static sem_t may_create, thread_announced;
static struct slot *creator;

/*
 * qemu translates everything afresh just once: when the program first starts a thread or shares
 * memory. From then on code may run on any thread, and must count in that thread's slot.
 */
static bool threaded;
static uint8_t *guest_base;

/*
 * A second view of the first thread's slot. Translated code counts instructions at a fixed address,
 * which is fast, and after a fork this page is pointed at the child's slot.
 */
static struct slot *counted_slot;

static __thread struct slot *own_slot __attribute__((tls_model("initial-exec")));
static __thread struct syscall call;
static __thread bool making_thread;

static void claim_counted_slot(void)
{
	own_slot = sender_claim_slot(channel);
	counted_slot = mremap(own_slot, 0, PAGE_BYTES,
			      MREMAP_MAYMOVE | (counted_slot ? MREMAP_FIXED : 0), counted_slot);
	if (counted_slot == MAP_FAILED)
		sender_refuse(channel, "mremap failed");
}

static void announce_fork(const struct slot *parent)
{
	const struct message message = { .kind = MESSAGE_FORK,
					 .fork = { getpid(), gettid(), parent - channel->slots } };

	sender_send(channel, own_slot, message, NULL, 0);
}

static inline struct slot *slot_of_thread(void)
{
	if (G_UNLIKELY(!own_slot)) {
		own_slot = sender_claim_slot(channel);
		announce_fork(creator);
		sem_post(&thread_announced);
	}
	return own_slot;
}

static void at_block(unsigned int vcpu UNUSED, void *id)
{
	struct slot *slot = slot_of_thread();
	uint64_t written = atomic_load_explicit(&slot->written, memory_order_relaxed);

	slot->steps[written++ % SLOT_STEPS] = (struct step){ GPOINTER_TO_UINT(id), slot->started };
	atomic_store_explicit(&slot->written, written, memory_order_release);
	if (!(written % SLOT_STEPS))
		sender_flush(channel, slot);
}

static void at_first_block(unsigned int vcpu, void *id)
{
	static bool has_run;

	if (!has_run)
		guest_hide_vdso(GUEST_REGISTERS(), guest_base, is_64_bit);
	has_run = true;
	at_block(vcpu, id);
}

static void at_block_with_realignment(unsigned int vcpu, void *id)
{
	guest_realign_signal_frame(GUEST_REGISTERS(), guest_base);
	at_block(vcpu, id);
}

static void at_instruction(unsigned int vcpu UNUSED, void *data UNUSED)
{
	own_slot->started++;
}

static void announce_exec(const struct qemu_plugin_tb *tb)
{
	struct message message = { .kind = MESSAGE_EXEC, .wants_answer = true };

	announced = true;
	message.exec.pid = getpid();
	message.exec.is_64_bit = is_64_bit;
	message.exec.entry = qemu_plugin_tb_vaddr(tb);
	guest_base = (uint8_t *)qemu_plugin_insn_haddr(qemu_plugin_tb_get_insn(tb, 0)) -
		     message.exec.entry;
	message.exec.guest_base = (uint64_t)guest_base;
	g_strlcpy(message.exec.comm, arguments[ARGUMENT_COMM], sizeof(message.exec.comm));
	claim_counted_slot();
	sender_send(channel, own_slot, message, arguments[ARGUMENT_EXECUTABLE],
		    strlen(arguments[ARGUMENT_EXECUTABLE]) + 1);
}

static size_t copy_code(const struct qemu_plugin_insn *insn, uint8_t *buffer, size_t room)
{
	size_t size = MIN(qemu_plugin_insn_size(insn), room);
	const void *code = qemu_plugin_insn_data(insn, buffer, size);

	if (size && qemu_plugin_version < QEMU_API_COPIED_CODE)
		memcpy(buffer, code, size);
	return size;
}

static void at_translation(struct qemu_plugin_tb *tb)
{
	bool misaligns = is_64_bit && qemu_plugin_version < QEMU_API_COPIED_CODE;
	qemu_exec_callback *at_entry = misaligns ? at_block_with_realignment : at_block;
	const struct message message = {
		.kind = MESSAGE_BLOCK,
		.block = { channel->block_count++, qemu_plugin_tb_vaddr(tb) },
	};
	uint8_t code[MAX_CODE_SIZE];
	size_t size = 0;

	if (!announced) {
		announce_exec(tb);
		at_entry = at_first_block;
	}
	qemu_plugin_register_vcpu_tb_exec_cb(tb, at_entry, QEMU_PLUGIN_CB_NO_REGS,
					     GUINT_TO_POINTER(message.block.id));
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);

		size += copy_code(insn, code + size, sizeof(code) - size);
		if (threaded || qemu_plugin_version >= QEMU_API_NO_INLINE_ADD)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, at_instruction,
							       QEMU_PLUGIN_CB_NO_REGS, NULL);
		else
			qemu_plugin_register_vcpu_insn_exec_inline(insn, QEMU_PLUGIN_INLINE_ADD_U64,
								   &counted_slot->started, 1);
	}
	sender_send(channel, slot_of_thread(), message, code, size);
}

/* An array of the program's pointers, as ours. */
static GPtrArray *guest_strings(uint64_t address)
{
	GPtrArray *strings = g_ptr_array_new();

	for (size_t i = 0; address && guest_word(guest_base + address, i, is_64_bit); i++)
		g_ptr_array_add(strings,
				guest_base + guest_word(guest_base + address, i, is_64_bit));
	g_ptr_array_add(strings, NULL);
	return strings;
}

/* qemu would run the new program natively. Returns if the program's own exec is going to fail. */
static void exec_under_qemu(const char *path, uint64_t guest_argv, uint64_t guest_environment)
{
	const struct launcher launcher = { qemu_plugin_version, arguments[ARGUMENT_SELF],
					   arguments[ARGUMENT_CHANNEL], arguments[ARGUMENT_QEMU] };
	g_autoptr(GPtrArray) argv = NULL, environment = NULL;
	g_auto(GStrv) command = NULL;

	if (!strcmp(path, "/proc/self/exe"))
		path = arguments[ARGUMENT_EXECUTABLE];
	/* A set-user-ID program runs natively: with its privileges, and untraced as under perf. */
	if (access(path, X_OK) || program_changes_user(path))
		return;
	argv = guest_strings(guest_argv);
	environment = guest_strings(guest_environment);
	command = launch_command(&launcher, path, (const char **)argv->pdata,
				 (char **)environment->pdata);
	if (!command)
		return;
	execve(command[0], command, launch_environment((char **)environment->pdata));
	sender_refuse(channel, "qemu cannot be started for the program that it executes");
}

/* The descriptor may close on exec, so qemu gets the file's own path. */
static void execveat_under_qemu(int fd, const char *name, uint64_t argv, uint64_t environment)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d%s%s", fd, *name ? "/" : "", name);
	g_autofree char *path = realpath(link, NULL);

	if (*name == '/' || fd == AT_FDCWD)
		exec_under_qemu(name, argv, environment);
	else if (path)
		exec_under_qemu(path, argv, environment);
	else if (!access(link, X_OK))
		sender_refuse(channel, "it executes a file that has no name");
}

static uint64_t clone_flags(void)
{
	uint64_t flags = call.kind == SYSCALL_CLONE ? call.arguments[0] : 0;

	if (call.kind == SYSCALL_CLONE3 && call.arguments[0])
		memcpy(&flags, guest_base + call.arguments[0], sizeof(flags));
	return flags;
}

static void at_syscall(unsigned int vcpu UNUSED, int64_t number, uint64_t a1, uint64_t a2,
		       uint64_t a3, uint64_t a4)
{
	uint64_t mask = is_64_bit ? UINT64_MAX : UINT32_MAX;

	call = (struct syscall){ syscall_kind(number, is_64_bit),
				 { a1 & mask, a2 & mask, a3 & mask },
				 0 };
	making_thread = clone_flags() & CLONE_THREAD;
	if (making_thread) {
		while (!channel_wait(&may_create))
			;
		creator = own_slot;
	}
	if (making_thread || call.kind == SYSCALL_SHMAT ||
	    (call.kind == SYSCALL_MMAP && a4 & MAP_SHARED))
		threaded = true;
	/* Other threads' steps must not come after the end of the code that they ran. */
	if (threaded && syscall_has_record(&call))
		sender_flush_process(channel);
	else
		sender_flush(channel, own_slot);
	sender_send(channel, own_slot, (struct message){ .kind = MESSAGE_SYSCALL, .call = call },
		    NULL, 0);

	if (call.kind == SYSCALL_EXECVE)
		exec_under_qemu((char *)guest_base + (a1 & mask), a2 & mask, a3 & mask);
	else if (call.kind == SYSCALL_EXECVEAT)
		execveat_under_qemu(a1, (char *)guest_base + (a2 & mask), a3 & mask, a4 & mask);
}

static void allow_threads(void)
{
	sem_init(&may_create, false, 1);
	sem_init(&thread_announced, false, 0);
}

static void after_clone(int64_t result)
{
	struct slot *parent = own_slot;

	if (making_thread) {
		while (result > 0 && !channel_wait(&thread_announced))
			;
		sem_post(&may_create);
	} else if (!result) {
		claim_counted_slot();
		announce_fork(parent);
		sem_post(&parent->child_announced);
		allow_threads();
	} else if (result > 0) {
		/* The child inherits the mappings of this moment. */
		while (!channel_wait(&parent->child_announced) && !kill(result, 0))
			;
	}
}

static void at_return(unsigned int vcpu UNUSED, int64_t number UNUSED, int64_t result)
{
	call.result = is_64_bit || (result < 0 && result > -PAGE_BYTES) ? result : (uint32_t)result;
	if (call.kind == SYSCALL_CLONE || call.kind == SYSCALL_CLONE3 || call.kind == SYSCALL_FORK)
		after_clone(result);
	else if (syscall_has_record(&call))
		sender_send(channel, own_slot,
			    (struct message){
				    .kind = MESSAGE_RETURN, .wants_answer = true, .call = call },
			    NULL, 0);
}

/* The callbacks as qemu calls them before QEMU_API_NO_IDS. */

static void at_translation_with_id(uint64_t id UNUSED, struct qemu_plugin_tb *tb)
{
	at_translation(tb);
}

static void at_syscall_with_id(uint64_t id UNUSED, unsigned int vcpu, int64_t number, uint64_t a1,
			       uint64_t a2, uint64_t a3, uint64_t a4)
{
	at_syscall(vcpu, number, a1, a2, a3, a4);
}

static void at_return_with_id(uint64_t id UNUSED, unsigned int vcpu, int64_t number, int64_t result)
{
	at_return(vcpu, number, result);
}

/*
 * qemu checks qemu_plugin_version before it passes any argument, so take the number from qemu's own
 * command line, where launch_command() puts it at the end of the first option's value.
 */
static __attribute__((constructor)) void set_version(int argc, char **argv)
{
	if (argc > 2 && strchr(argv[2], '='))
		qemu_plugin_version = g_ascii_strtoll(strrchr(argv[2], '=') + 1, NULL, 10);
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	bool has_ids = qemu_plugin_version < QEMU_API_NO_IDS;

	if (argc != ARGUMENTS)
		return -1;
	for (int i = 0; i < argc; i++)
		arguments[i] = g_strdup(strchr(argv[i], '=') + 1);
	channel = sender_open(arguments[ARGUMENT_CHANNEL]);
	if (!channel)
		return -1;
	allow_threads();
	is_64_bit = !strcmp(info->target_name, "x86_64");
	qemu_plugin_register_vcpu_tb_trans_cb(
		id, has_ids ? (void *)at_translation_with_id : (void *)at_translation, NULL);
	qemu_plugin_register_vcpu_syscall_cb(
		id, has_ids ? (void *)at_syscall_with_id : (void *)at_syscall, NULL);
	qemu_plugin_register_vcpu_syscall_ret_cb(
		id, has_ids ? (void *)at_return_with_id : (void *)at_return, NULL);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* The qemu engine: the recorder's end of the channel. */
#include "base/array.h"
#include "emulator/qemu/follower.h"
#include "emulator/qemu/launch.h"
#include "recorder/child.h"
#include "recorder/installed.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLUGIN_NAME "ptcov-qemu.so"

struct receiver {
	struct machine *machine;
	struct channel *channel;
	struct follower *followers; /* by slot */
	GPtrArray *blocks;	    /* by id */
};

static struct follower *follow(struct receiver *receiver, uint32_t slot, struct task *task,
			       const struct follower *like)
{
	struct follower *follower = &receiver->followers[slot];

	*follower = (struct follower){
		.task = task,
		.pid = task->id.pid,
		.is_64_bit = like->is_64_bit,
		.guest_base = like->guest_base,
		.held_up = g_ptr_array_new(),
	};
	return follower;
}

/* Takes the steps that an ended thread left in its slot, and frees the slot. */
static void end_thread(struct receiver *receiver, struct follower *follower)
{
	struct slot *slot = &receiver->channel->slots[follower - receiver->followers];
	uint64_t first = follower->steps;

	if (follower->task) {
		follower_take(follower, receiver->blocks, &slot->steps[first % SLOT_STEPS], first,
			      slot->written - first);
		follower_end(follower, slot->started);
	}
	g_ptr_array_unref(follower->held_up);
	*follower = (struct follower){ 0 };
	slot->pid = 0;
}

static struct follower *followers_end(const struct receiver *receiver)
{
	return receiver->followers + receiver->channel->slot_count;
}

/* qemu itself loads the program and its interpreter. @found is any mapping of one of them. */
static void map_loaded_file(struct follower *follower, const GArray *mappings,
			    const struct mapping *found)
{
	const struct mapping *lowest = found;
	struct task *task = follower->task;
	const struct binary *binary;
	const GElf_Phdr *segments;

	binary = found ? binaries_get(task->machine->binaries, task->id.tid, found) : NULL;
	if (!binary || !binary->segments->len)
		return;
	/* Stop at another file, since qemu's own loader may be the same file as the program's. */
	for (const struct mapping *other = found; other-- > (struct mapping *)mappings->data;) {
		if (other->path == found->path)
			lowest = other;
		else if (other->inode)
			break;
	}
	segments = (GElf_Phdr *)binary->segments->data;
	for (unsigned int i = 0; i < binary->segments->len; i++) {
		uint64_t bias = lowest->start - (segments[0].p_vaddr & -PAGE_BYTES);
		uint64_t end = segments[i].p_vaddr + segments[i].p_filesz;
		struct mapping mapping = *found;

		if (!(segments[i].p_flags & PF_X))
			continue;
		mapping.start = bias + (segments[i].p_vaddr & -PAGE_BYTES) - follower->guest_base;
		mapping.end = bias + end + -end % PAGE_BYTES - follower->guest_base;
		mapping.offset = segments[i].p_offset & -PAGE_BYTES;
		mapping.protection = PROT_READ | PROT_EXEC;
		task_map(task, mapping);
	}
}

static const struct mapping *find_file(const GArray *mappings, const char *path)
{
	FOR_EACH(const struct mapping, mapping, mappings)
		if (!strcmp(mapping->path, path))
			return mapping;
	return NULL;
}

/* Ends the threads that an exec has ended, and returns the task that called it. */
static struct task *task_at_exec(struct receiver *receiver, pid_t pid)
{
	struct task *task = NULL;

	if (!receiver->machine->first_pid)
		return machine_start(receiver->machine, pid);
	for (struct follower *old = receiver->followers; old < followers_end(receiver); old++) {
		if (old->pid != pid)
			continue;
		if (!task &&
		    (old->last_call == SYSCALL_EXECVE || old->last_call == SYSCALL_EXECVEAT))
			task = g_steal_pointer(&old->task);
		end_thread(receiver, old);
	}
	return task;
}

static void at_exec(struct receiver *receiver, const struct message *message)
{
	const struct follower like = { .is_64_bit = message->exec.is_64_bit,
				       .guest_base = message->exec.guest_base };
	struct task *task = task_at_exec(receiver, message->exec.pid);
	g_autoptr(GArray) mappings = mappings_read(message->exec.pid);
	const struct mapping *program = find_file(mappings, (const char *)message->payload);
	const struct mapping *start =
		mappings_find(mappings, like.guest_base + message->exec.entry);
	struct follower *follower;

	if (!task)
		return;
	follower = follow(receiver, message->slot, task, &like);
	task_exec(task, message->exec.comm);
	if (program && start && program->path != start->path)
		map_loaded_file(follower, mappings, program);
	map_loaded_file(follower, mappings, start);
}

static void at_fork(struct receiver *receiver, const struct message *message)
{
	const struct follower *parent = &receiver->followers[message->fork.parent_slot];
	const struct task_id id = { message->fork.pid, message->fork.tid };

	if (parent->task)
		follow(receiver, message->slot, task_fork(parent->task, id), parent);
	else
		engine_fail(receiver->machine, ERROR_UNSUPPORTED,
			    "%s: a parent ended as its child started; use --engine ptrace",
			    receiver->machine->settings->request->command[0]);
}

static void at_block(struct receiver *receiver, const struct follower *follower,
		     const struct message *message)
{
	GPtrArray *blocks = receiver->blocks;

	if (message->block.id >= blocks->len)
		g_ptr_array_set_size(blocks, message->block.id + 1);
	blocks->pdata[message->block.id] =
		task_block(follower->task, message->block.address, message->payload,
			   message->payload_size, follower->is_64_bit);
}

static void at_syscall(struct receiver *receiver, struct follower *follower, enum syscall_kind kind)
{
	follower_syscall(follower, kind);
	if (kind == SYSCALL_EXIT || kind == SYSCALL_EXIT_GROUP)
		end_thread(receiver, follower);
}

static void dispatch(struct receiver *receiver, const struct message *message)
{
	struct follower *follower = &receiver->followers[message->slot];

	if (message->kind == MESSAGE_EXEC)
		at_exec(receiver, message);
	else if (message->kind == MESSAGE_FORK)
		at_fork(receiver, message);
	else if (message->kind == MESSAGE_REFUSAL)
		engine_fail(receiver->machine, ERROR_UNSUPPORTED,
			    "%s: the qemu engine cannot follow it: %s; use --engine ptrace",
			    receiver->machine->settings->request->command[0], message->payload);
	else if (!follower->task)
		return;
	else if (message->kind == MESSAGE_BLOCK)
		at_block(receiver, follower, message);
	else if (message->kind == MESSAGE_STEPS)
		follower_take(follower, receiver->blocks, (const struct step *)message->payload,
			      message->first_step, message->payload_size / sizeof(struct step));
	else if (message->kind == MESSAGE_SYSCALL)
		at_syscall(receiver, follower, message->call.kind);
	else
		engine_record_syscall(follower->task, &message->call, follower->guest_base);
}

/* Takes the messages that are in the queue now. */
static void drain(struct receiver *receiver)
{
	struct channel *channel = receiver->channel;

	for (uint64_t head = channel->head; channel->tail < head && !receiver->machine->error;) {
		size_t offset = channel->tail % CHANNEL_QUEUE_SIZE;
		const struct message *message = (struct message *)&channel->queue[offset];

		if (message->kind == MESSAGE_WRAP) {
			channel->tail += CHANNEL_QUEUE_SIZE - offset;
			continue;
		}
		dispatch(receiver, message);
		if (message->wants_answer)
			sem_post(&channel->slots[message->slot].answered);
		channel->tail += message_size(message->payload_size);
		if (channel->head - channel->tail < CHANNEL_QUEUE_SIZE / 2)
			channel_wake(&channel->drained);
	}
}

/* Returns whether any process is left. */
static bool reap(void)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		child_reaped(pid, status);
	return !pid;
}

/* A process that a signal ends sends no word of it. */
static void end_killed_threads(struct receiver *receiver)
{
	for (struct follower *other = receiver->followers; other < followers_end(receiver);
	     other++) {
		pid_t pid = other->pid;

		if (!pid || !kill(pid, 0) || errno != ESRCH)
			continue;
		drain(receiver);
		if (other->pid == pid && !receiver->machine->error)
			end_thread(receiver, other);
	}
}

static void kill_all(const struct receiver *receiver)
{
	for (struct follower *other = receiver->followers; other < followers_end(receiver); other++)
		if (other->pid)
			kill(other->pid, SIGKILL);
}

/* After a failure, when nothing more is read from the slots. */
static void forget_all(struct receiver *receiver)
{
	for (struct follower *other = receiver->followers; other < followers_end(receiver);
	     other++) {
		if (!other->pid)
			continue;
		other->block = NULL;
		if (other->task)
			follower_end(other, 0);
		end_thread(receiver, other);
	}
}

static void receive(struct receiver *receiver)
{
	struct channel *channel = receiver->channel;
	bool more = true;

	while (more && !receiver->machine->error) {
		if (channel->head == channel->tail)
			channel_wait(&channel->filled);
		more = reap();
		drain(receiver);
		end_killed_threads(receiver);
		if (receiver->machine->error || child_descendants_unwanted())
			kill_all(receiver);
	}
	forget_all(receiver);
}

static void init_mutex(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

static struct channel *create_channel(int fd)
{
	struct channel *channel;

	if (fd < 0 || ftruncate(fd, sizeof(*channel)))
		return NULL;
	channel = mmap(NULL, sizeof(*channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (channel == MAP_FAILED)
		return NULL;
	init_mutex(&channel->lock);
	init_mutex(&channel->alive);
	sem_init(&channel->filled, true, 0);
	sem_init(&channel->drained, true, 0);
	return channel;
}

/* The plugin opens the channel through /proc, so that the program sees no extra descriptor. */
static char **qemu_command(struct machine *machine, const struct qemu *qemu, int channel_fd)
{
	const struct record_request *request = machine->settings->request;
	g_autofree char *channel = g_strdup_printf("/proc/%d/fd/%d", getpid(), channel_fd);
	g_autofree char *plugin = installed_file(PLUGIN_NAME, &machine->error);
	const struct launcher launcher = { qemu->api_version, plugin, channel, qemu->folder };
	char **command;

	if (!plugin)
		return NULL;
	command = launch_command(&launcher, request->program, (const char **)request->command,
				 environ);
	if (!command)
		engine_fail(machine, ERROR_UNSUPPORTED,
			    "%s: did not start; give an x86 program, or a script with a #! line",
			    request->program);
	return command;
}

static void prepare_environment(void)
{
	environ = launch_environment(environ);
}

static int run(struct machine *machine, struct channel *channel, char **command)
{
	g_autofree struct follower *followers = g_new0(struct follower, CHANNEL_SLOTS);
	g_autoptr(GPtrArray) blocks = g_ptr_array_new();
	struct receiver receiver = { machine, channel, followers, blocks };
	int status = -1;

	/* Orphans become our children, so that we learn when the last has ended. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	pthread_mutex_lock(&channel->alive);
	if (child_start(command[0], command, prepare_environment, &machine->error) > 0) {
		receive(&receiver);
		status = child_finish();
	}
	pthread_mutex_unlock(&channel->alive);
	if (!machine->first_pid)
		engine_fail(machine, ERROR_UNSUPPORTED,
			    "%s: could not run the program with our plugin; use --engine ptrace",
			    command[0]);
	return status;
}

int qemu_engine_run(struct machine *machine, const struct qemu *qemu)
{
	int fd = memfd_create("ptcov-perf", MFD_CLOEXEC);
	struct channel *channel = create_channel(fd);
	g_auto(GStrv) command = NULL;
	int status = -1;

	if (channel) {
		command = qemu_command(machine, qemu, fd);
		if (command)
			status = run(machine, channel, command);
		munmap(channel, sizeof(*channel));
	} else {
		engine_fail(machine, ERROR_IO, "shared memory: %s; use --engine ptrace",
			    g_strerror(errno));
	}
	if (fd >= 0)
		close(fd);
	return status;
}

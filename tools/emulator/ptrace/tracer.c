// SPDX-License-Identifier: GPL-2.0-only
/* The ptrace engine. One thread at a time runs user code; any number may wait in the kernel. */
#include "base/array.h"
#include "emulator/ptrace/tracee.h"
#include "recorder/child.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#define STOPS_PER_TURN 100
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define OPTIONS                                                                                    \
	(PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |    \
	 PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT)

struct tracer {
	struct machine *machine;
	GHashTable *tracees; /* by tid */
	GQueue ready;
	struct tracee *running; /* in user code */
	unsigned int stops;
};

static struct tracee *tracee_of(struct tracer *tracer, pid_t tid)
{
	struct tracee *tracee = g_hash_table_lookup(tracer->tracees, GINT_TO_POINTER(tid));

	if (!tracee) {
		tracee = g_new0(struct tracee, 1);
		tracee->tid = tid;
		g_hash_table_insert(tracer->tracees, GINT_TO_POINTER(tid), tracee);
	}
	return tracee;
}

static void unschedule(struct tracer *tracer, struct tracee *tracee)
{
	if (tracer->running == tracee)
		tracer->running = NULL;
	else
		g_queue_remove(&tracer->ready, tracee);
}

static void forget(struct tracer *tracer, struct tracee *tracee)
{
	unschedule(tracer, tracee);
	tracee_at_exit(tracee);
	g_hash_table_remove(tracer->tracees, GINT_TO_POINTER(tracee->tid));
}

static void make_ready(struct tracer *tracer, struct tracee *tracee)
{
	if (tracee->in_syscall)
		tracee_resume(tracee);
	else if (++tracer->stops % STOPS_PER_TURN)
		g_queue_push_head(&tracer->ready, tracee);
	else
		g_queue_push_tail(&tracer->ready, tracee);
}

static pid_t event_tid(pid_t tid)
{
	unsigned long message = 0;

	ptrace(PTRACE_GETEVENTMSG, tid, NULL, &message);
	return message;
}

/* The child's first stop may come before or after this. */
static void at_fork(struct tracer *tracer, struct tracee *parent)
{
	pid_t tid = event_tid(parent->tid);
	g_autofree char *pid = engine_task_status(tid, "Tgid");
	struct tracee *child;

	if (!pid)
		return;
	child = tracee_of(tracer, tid);
	child->task =
		task_fork(parent->task, (struct task_id){ g_ascii_strtoll(pid, NULL, 10), tid });
	if (child->started)
		g_queue_push_tail(&tracer->ready, child);
}

/* Another thread that calls exec takes the place of the leader, @tracee. */
static void at_exec(struct tracer *tracer, struct tracee *tracee)
{
	struct tracee *caller = tracee_of(tracer, event_tid(tracee->tid) ?: tracee->tid);

	if (caller != tracee) {
		tracee_at_exit(tracee);
		tracee->task = g_steal_pointer(&caller->task);
		tracee->call = caller->call;
		forget(tracer, caller);
	}
	tracee_at_exec(tracee);
}

static void at_stop(struct tracer *tracer, struct tracee *tracee, int signal, int event)
{
	unschedule(tracer, tracee);
	tracee->started = true;
	switch (event) {
	case PTRACE_EVENT_CLONE:
	case PTRACE_EVENT_FORK:
	case PTRACE_EVENT_VFORK:
		at_fork(tracer, tracee);
		break;
	case PTRACE_EVENT_EXEC:
		at_exec(tracer, tracee);
		break;
	case PTRACE_EVENT_EXIT:
		tracee_at_exit(tracee);
		ptrace(PTRACE_CONT, tracee->tid, NULL, 0);
		return;
	case PTRACE_EVENT_STOP:
		/* Stopped by job control: leave it so until SIGCONT. */
		if (signal != SIGTRAP) {
			ptrace(PTRACE_LISTEN, tracee->tid, NULL, 0);
			return;
		}
		break;
	default:
		if (signal == SYSCALL_STOP)
			tracee_at_syscall(tracee);
		else
			tracee_at_signal(tracee, signal);
	}
	if (tracee->task)
		make_ready(tracer, tracee);
}

static void follow(struct tracer *tracer)
{
	int status;
	pid_t tid;

	while ((tid = waitpid(-1, &status, __WALL)) > 0 || errno == EINTR) {
		if (tid > 0 && WIFSTOPPED(status)) {
			at_stop(tracer, tracee_of(tracer, tid), WSTOPSIG(status), status >> 16);
		} else if (tid > 0) {
			forget(tracer, tracee_of(tracer, tid));
			child_reaped(tid, status);
		}
		if (tracer->machine->error || child_descendants_unwanted()) {
			FOR_EACH_VALUE(const struct tracee, tracee, tracer->tracees)
				kill(tracee->tid, SIGKILL);
		} else if (!tracer->running && tracer->ready.length) {
			tracer->running = g_queue_pop_head(&tracer->ready);
			tracee_resume(tracer->running);
		}
	}
}

static void stop_self(void)
{
	raise(SIGSTOP);
}

/* Takes hold of the stopped child, and returns once it is stopped in its exec. */
static bool seize(struct machine *machine, pid_t pid, const char *program)
{
	int status;

	waitpid(pid, &status, WUNTRACED);
	if (ptrace(PTRACE_SEIZE, pid, NULL, OPTIONS)) {
		engine_fail(machine, ERROR_IO, "%s: ptrace: %s; try --engine qemu", program,
			    g_strerror(errno));
		kill(pid, SIGKILL);
	}
	kill(pid, SIGCONT);
	while (waitpid(pid, &status, 0) > 0 && WIFSTOPPED(status)) {
		if (status >> 16 == PTRACE_EVENT_EXEC)
			return true;
		ptrace(PTRACE_CONT, pid, NULL, status >> 16 ? 0 : WSTOPSIG(status));
	}
	engine_fail(machine, ERROR_UNSUPPORTED,
		    "%s: did not start; give an x86 program, or a script with a #! line", program);
	return false;
}

/* Each step is a switch between tracer and tracee, which is far cheaper within one CPU. */
static void stay_on_this_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

int ptrace_engine_run(struct machine *machine)
{
	const char *program = machine->settings->request->program;
	g_autoptr(GHashTable) tracees = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	struct tracer tracer = { .machine = machine, .tracees = tracees };
	pid_t pid;

	stay_on_this_cpu();
	pid = child_start(program, machine->settings->request->command, stop_self, &machine->error);
	if (pid < 0)
		return -1;
	if (seize(machine, pid, program)) {
		struct tracee *first = tracee_of(&tracer, pid);

		first->task = machine_start(machine, pid);
		at_stop(&tracer, first, SIGTRAP, PTRACE_EVENT_EXEC);
		follow(&tracer);
	}
	return child_finish();
}

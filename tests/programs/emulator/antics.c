// SPDX-License-Identifier: GPL-2.0-only
/*
 * Does, in order, each of the things that its arguments name. Every act calls mark() a known number
 * of times, which is what the tests look for in the tally.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define THREADS 3

static char *self, **rest;
static volatile int sink, alarms;
static sigjmp_buf escape;
static char *page;

static __attribute__((noinline)) void mark(void)
{
	__asm__ volatile("");
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static __attribute__((noinline)) int descend(int depth)
{
	return depth ? descend(depth - 1) + sink : 0;
}

/* Conditional and indirect branches, and calls deeper than the CPU's return stack. */
static void work(void)
{
	int numbers[40];

	for (int i = 0; i < 40; i++)
		numbers[i] = i * 7919 % 101;
	qsort(numbers, 40, sizeof(*numbers), compare);
	sink = descend(70);
	mark();
}

static void labour(void)
{
	for (int i = 0; i < 10; i++) {
		work();
		getppid();
	}
}

static void *work_in_thread(void *unused)
{
	work();
	return unused;
}

static void threads(void)
{
	pthread_t ids[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&ids[i], NULL, work_in_thread, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(ids[i], NULL);
}

/* The first thread ends before the process does. */
static void hand_over(void)
{
	pthread_t id;

	pthread_create(&id, NULL, work_in_thread, NULL);
	syscall(SYS_exit, 0);
}

static void share(void)
{
	page = mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

/* Only a child goes on, once its parent has been reaped. */
static void orphan(void)
{
	pid_t parent = getpid();

	if (fork())
		_exit(0);
	while (!kill(parent, 0))
		usleep(1000);
}

static void job_control(void)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		mark();
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
}

static void fork_child(void)
{
	pid_t child = fork();

	work();
	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
}

static void crowd(void)
{
	for (int left = atoi(*rest++); left; left--) {
		if (!fork()) {
			mark();
			_exit(0);
		}
		wait(NULL);
	}
}

static void spawn(void)
{
	pid_t child;

	posix_spawn(&child, self, NULL, NULL, (char *[]){ self, "work", NULL }, environ);
	waitpid(child, NULL, 0);
}

/* Executes the next argument, with all that follow it. */
static void exec(void)
{
	execv(*rest, rest);
}

static void exec_self(void)
{
	execv("/proc/self/exe", rest - 1);
}

static void exec_descriptor(void)
{
	syscall(SYS_execveat, open(*rest, O_RDONLY | O_CLOEXEC), "", rest, environ, AT_EMPTY_PATH);
}

static void *exec_in_thread(void *unused)
{
	exec();
	return unused;
}

static void thread_exec(void)
{
	pthread_t id;

	pthread_create(&id, NULL, exec_in_thread, NULL);
	pthread_join(id, NULL);
}

static void *spin(void *unused)
{
	while (!alarms)
		sink++;
	return unused;
}

/* The process will end with this thread in the middle of its loop. */
static void abandon(void)
{
	pthread_t id;

	sink = 0;
	pthread_create(&id, NULL, spin, NULL);
	while (!sink)
		usleep(100);
}

static void on_alarm(int number __attribute__((unused)))
{
	alarms = 1;
}

static void set_alarm(void)
{
	alarms = 0;
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 }, NULL);
}

static void on_fault(int number)
{
	mark();
	if (number == SIGSEGV)
		mprotect(page, 1, PROT_WRITE);
	else if (number == SIGILL)
		siglongjmp(escape, 1);
}

static void signals(void)
{
	static const int numbers[] = { SIGUSR1, SIGSEGV, SIGILL, SIGTRAP };

	for (size_t i = 0; i < sizeof(numbers) / sizeof(*numbers); i++)
		sigaction(numbers[i], &(struct sigaction){ .sa_handler = on_fault }, NULL);
	raise(SIGUSR1);
	page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	*(volatile char *)page = 1;
	if (!sigsetjmp(escape, 1))
		__builtin_trap();
	__asm__ volatile("int3");

	signal(SIGALRM, on_alarm);
	set_alarm();
	spin(NULL);

	/* Traced, even an ignored signal breaks a sleep off, and the kernel starts it again. */
	signal(SIGALRM, SIG_IGN);
	set_alarm();
	usleep(30000);
}

/* Marks if the stack is aligned as the ABI says, and the frame's parts are where they should be. */
static void check_frame(int number, siginfo_t *info, void *context)
{
	ucontext_t *interrupted = context;

	if (!((long)__builtin_frame_address(0) % 16) && info->si_signo == number &&
	    info->si_pid == getpid() && !sigismember(&interrupted->uc_sigmask, SIGUSR2))
		mark();
	sigaddset(&interrupted->uc_sigmask, SIGUSR2);
}

/* Marks a second time if the handler's change to its context has taken effect. */
static void signal_frame(void)
{
	const struct sigaction action = { .sa_sigaction = check_frame, .sa_flags = SA_SIGINFO };
	sigset_t blocked;

	sigaction(SIGUSR1, &action, NULL);
	raise(SIGUSR1);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	if (sigismember(&blocked, SIGUSR2))
		mark();
}

static void load(void)
{
	void *library = dlopen(*rest++, RTLD_NOW);

	((void (*)(void (*)(void)))dlsym(library, "call_twice"))(mark);
	dlclose(library);
}

static void vdso(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	mark();
}

static void rename_self(void)
{
	prctl(PR_SET_NAME, "renamed");
}

static void jit(void)
{
	char *code = mmap(NULL, 2, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	code[0] = (char)0x90; /* nop */
	code[1] = (char)0xc3; /* ret */
	mprotect(code, 2, PROT_READ | PROT_EXEC);
	((void (*)(void))code)();
	mark();
}

static void ptwrite(void)
{
	static volatile unsigned int in_memory = 0x5678;

	__asm__ volatile("ptwrite %0" : : "r"(0x1234UL));
	__asm__ volatile("ptwritel %0" : : "m"(in_memory));
	mark();
}

static void crash(void)
{
	*(volatile char *)page = 1;
	mark();
}

static void killed(void)
{
	raise(SIGKILL);
}

static void wait_for_signal(void)
{
	if (write(STDOUT_FILENO, "\n", 1) == 1)
		pause();
}

static const struct {
	const char *name;
	void (*run)(void);
} acts[] = {
	{ "work", work },
	{ "labour", labour },
	{ "threads", threads },
	{ "fork", fork_child },
	{ "crowd", crowd },
	{ "hand-over", hand_over },
	{ "share", share },
	{ "orphan", orphan },
	{ "job-control", job_control },
	{ "spawn", spawn },
	{ "exec", exec },
	{ "exec-self", exec_self },
	{ "exec-descriptor", exec_descriptor },
	{ "signal-frame", signal_frame },
	{ "thread-exec", thread_exec },
	{ "abandon", abandon },
	{ "signals", signals },
	{ "load", load },
	{ "vdso", vdso },
	{ "rename", rename_self },
	{ "jit", jit },
	{ "ptwrite", ptwrite },
	{ "crash", crash },
	{ "killed", killed },
	{ "wait", wait_for_signal },
};

int main(int argc __attribute__((unused)), char **argv)
{
	self = argv[0];
	for (rest = argv + 1; *rest;) {
		const char *name = *rest++;

		for (size_t i = 0; i < sizeof(acts) / sizeof(*acts); i++)
			if (!strcmp(name, acts[i].name))
				acts[i].run();
	}
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-only
/* Tries an instruction of AVX-IFMA, and steps over it on a CPU that lacks that. */
#include <signal.h>
#include <ucontext.h>

#define SIZE 5

static void step_over(int number, siginfo_t *info, void *context)
{
	(void)number;
	(void)info;
	((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += SIZE;
}

int main(void)
{
	sigaction(SIGILL, &(struct sigaction){ .sa_sigaction = step_over, .sa_flags = SA_SIGINFO },
		  0);
	/* {vex} vpmadd52luq %ymm1,%ymm2,%ymm3 */
	__asm__ volatile("nop; .byte 0xc4, 0xe2, 0xed, 0xb4, 0xd9; nop" ::: "xmm3");
	return 0;
}

/* SPDX-License-Identifier: GPL-2.0-only */
/* Never run: perf_writer.py makes up traces of it. */
	.globl _start
	.type _start, @function
_start:
	jnz _start
	syscall
	.size _start, . - _start
	.section .note.GNU-stack, "", @progbits

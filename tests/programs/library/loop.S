/* SPDX-License-Identifier: GPL-2.0-only */
/* Code for traces that the tests make up. It is never run. */
	.text
	.globl _text, _stext, _start
	.type _start, @function
_text:
_stext:
_start:
	mov $3, %ecx
1:	dec %ecx	/* BODY */
	jnz 1b
	jmp *%rax
	ud2		/* MISSED */
	.size _start, . - _start

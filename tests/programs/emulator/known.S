/* SPDX-License-Identifier: GPL-2.0-only */
/* A label's name ends with how often its instruction runs, and for a branch how often it is taken. */
	.globl _start
_start:
	mov $50, %ebx
loop_50:
	call leaf_50
	test $1, %bl
odd_50_25:
	jnz next_50
even_25:
	cmp %eax, %eax
to_next_25_0:
	jz next_50
next_50:
	dec %ebx
again_50_49:
	jnz loop_50

	mov $3, %ecx
counted_3_2:
	loop counted_3_2

	lea -256(%rsp), %rdi
	mov $200, %ecx
repeated_1:
	rep stosb
not_repeated_1:
	rep stosb

	mov $60, %eax
	mov $7, %edi
exit_1:
	syscall
never_0:
	ud2

	/* This instruction straddles two pages. */
	.balign 4096
	.skip 4093
leaf_50:
	nop
straddling_50:
	mov $0x12345678, %edx
	ret

/* SPDX-License-Identifier: GPL-2.0-only */
	.globl	_start
_start:
	mov	$5, %ecx	// = 1
again:
	call	helper		// = 5
	dec	%ecx		// = 5
	jnz	again		// = 5, branch 4 1
	jmp	done		// = 1
	.byte	0x48, 0xb8	// blank
done:
	mov	$60, %eax	// = 1
	xor	%edi, %edi	// = 1
	syscall			// = 1
	ud2			// = 0

	.type	helper, @function
helper:
	nop			// = 5
	ret			// = 5
	.size	helper, . - helper
	.section .note.GNU-stack, "", @progbits

//! Copying and filling in 60 bytes of Arm code, where the compiler's own unrolled routines take 3 KiB.
//!
//! They replace its weak symbols for the whole firmware. The instructions are all in ARMv6-M.
#![allow(unsafe_code)]

core::arch::global_asm!(
    r#"
    .macro exported names:vararg
    .irp name, \names
        .global \name
        .type \name, %function
        .thumb_func
    \name:
    .endr
    .endm
    .section .text.aego_small_copies, "ax", %progbits

    exported __aeabi_memmove, __aeabi_memmove4, __aeabi_memmove8
        subs r3, r0, r1
        cmp r3, r2
        bhs 2f
    1:  subs r2, #1
        ldrb r3, [r1, r2]
        strb r3, [r0, r2]
        bne 1b
        bx lr

    exported __aeabi_memcpy, __aeabi_memcpy4, __aeabi_memcpy8
    2:  movs r3, r0
        orrs r3, r1
        lsls r3, r3, #30
        beq 4f
        b 6f
    3:  ldmia r1!, {{r3}}
        stmia r0!, {{r3}}
    4:  subs r2, #4
        bhs 3b
        adds r2, #4
        b 6f
    5:  ldrb r3, [r1]
        strb r3, [r0]
        adds r0, #1
        adds r1, #1
    6:  subs r2, #1
        bhs 5b
        bx lr

    exported __aeabi_memclr, __aeabi_memclr4, __aeabi_memclr8
        movs r2, #0
        b 8f
    7:  strb r2, [r0, r1]
    exported __aeabi_memset, __aeabi_memset4, __aeabi_memset8
    8:  subs r1, #1
        bhs 7b
        bx lr
    "#
);

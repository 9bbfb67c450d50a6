//! Jumps and loops.

use super::*;
use crate::interp::cpu::{Ahead, Back, Cost};
use crate::isa::Op;

macro_rules! jumps {
    ($($name:ident $(<$when:ident>)? ($c:ident $(, $operand:ident: $kind:ty)*) = $taken:expr;)*) => {$(
        #[inline(always)]
        pub fn $name $(<const $when: bool>)? ($c: &mut Cpu, $($operand: $kind,)* to: Ahead) -> Flow {
            $c.jump_if($taken, to)
        }
    )*};
}

jumps! {
    jump(c) = true;
    jump_if(c, a: Word) = c.bool(a);
    jump_if_not(c, a: Word) = !c.bool(a);
    jump_eq(c, a: Pair, b: Pair) = c.int(a) == c.int(b);
    jump_ne(c, a: Pair, b: Pair) = c.int(a) != c.int(b);
    jump_lt(c, a: Pair, b: Pair) = c.int(a) < c.int(b);
    jump_le(c, a: Pair, b: Pair) = c.int(a) <= c.int(b);
    jump_eq_i(c, a: Pair, k: i64) = c.int(a) == k;
    jump_ne_i(c, a: Pair, k: i64) = c.int(a) != k;
    jump_lt_i(c, a: Pair, k: i64) = c.int(a) < k;
    jump_gt_i(c, a: Pair, k: i64) = c.int(a) > k;
    jump_feq<WHEN>(c, a: Word, b: Word) = (c.float(a) == c.float(b)) == WHEN;
    jump_flt<WHEN>(c, a: Word, b: Word) = (c.float(a) < c.float(b)) == WHEN;
    jump_fle<WHEN>(c, a: Word, b: Word) = (c.float(a) <= c.float(b)) == WHEN;
    jump_flt_i<WHEN>(c, a: Word, k: f32) = (c.float(a) < k) == WHEN;
    jump_fgt_i<WHEN>(c, a: Word, k: f32) = (c.float(a) > k) == WHEN;
    jump_fle_i<WHEN>(c, a: Word, k: f32) = (c.float(a) <= k) == WHEN;
    jump_fge_i<WHEN>(c, a: Word, k: f32) = (c.float(a) >= k) == WHEN;
}

macro_rules! loops {
    ($($name:ident($c:ident $(, $operand:ident: $kind:ty)*) = $taken:expr;)*) => {$(
        #[inline(always)]
        pub fn $name($c: &mut Cpu, $($operand: $kind,)* to: Back, cost: Cost) -> Flow {
            $c.loop_if($taken, to, cost)
        }
    )*};
}

loops! {
    repeat(c) = true;
    loop_lt(c, a: Pair, b: Pair) = c.int(a) < c.int(b);
    loop_le(c, a: Pair, b: Pair) = c.int(a) <= c.int(b);
    loop_ne(c, a: Pair, b: Pair) = c.int(a) != c.int(b);
    loop_ne_i(c, a: Pair, k: i64) = c.int(a) != k;
    loop_lt_i(c, a: Pair, k: i64) = c.int(a) < k;
    loop_gt_i(c, a: Pair, k: i64) = c.int(a) > k;
    step_lt(c, i: Pair, step: i64, limit: Pair) = stepped(c, i, step) < c.int(limit);
    step_le(c, i: Pair, step: i64, limit: Pair) = stepped(c, i, step) <= c.int(limit);
    step_lt_i(c, i: Pair, step: i64, limit: i64) = stepped(c, i, step) < limit;
}

meanings! {
    fn stepped(c: &Cpu, i: Pair, step: i64) -> i64 {
        let next = c.int(i).wrapping_add(step);
        c.reg(i).set_int(next);
        next
    }

    pub fn charge(c: &mut Cpu, cost: Cost) -> Flow {
        c.charge(cost)
    }

    pub fn switch(c: &mut Cpu, a: Pair, low: i64, count: u32) -> Flow {
        const JUMP: usize = Op::Jump.size();
        let case = c.int(a).wrapping_sub(low) as u64;
        if case >= count.into() {
            c.pc = c.pc.wrapping_add(count as usize * JUMP);
            return Flow::Jumped;
        }
        // That many jumps follow (V5). Taking one here saves its dispatch.
        c.pc = c.pc.wrapping_add((predicted(case as usize) + 1) * JUMP);
        c.jump_if(true, Ahead(c.pc.wrapping_sub(4)))
    }
}

/// `case` itself, but by way of a branch. The processor then guesses it and runs on. As data, it would
/// hold up `pc`, and with that every operand of every instruction after the `Switch`.
#[inline(always)]
fn predicted(case: usize) -> usize {
    #[cfg(tail_calls)]
    {
        macro_rules! branch_to {
            ($($known:literal)*) => {
                match case {
                    $($known => {
                        let mut known = $known;
                        // SAFETY: it is no instruction. It keeps LLVM from seeing that `known` is `case`.
                        unsafe { core::arch::asm!("/* {} {} */", inout(reg) known, const $known, options(nomem, nostack)) };
                        return known;
                    })*
                    _ => {}
                }
            };
        }
        branch_to!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    case
}

//! Ints, floats, vectors and comparisons that give a value.

use core::array::from_fn;

use super::*;
use crate::machine::Trap;
use crate::memory::unpack_key;
use crate::num::{self, Reciprocal};

macro_rules! values {
    ($($name:ident($c:ident, $($operand:ident: $kind:ty),*) -> $dst:ty = $give:ident($value:expr);)*) => {$(
        #[inline(always)]
        pub fn $name($c: &mut Cpu, dst: $dst, $($operand: $kind),*) -> Flow {
            $c.$give(dst, $value)
        }
    )*};
}

values! {
    const_int(c, k: i64) -> Pair = give_int(k);
    const8(c, bits: i64) -> Pair = give_int(bits);
    add(c, a: Pair, b: Pair) -> Pair = give_int(c.int(a).wrapping_add(c.int(b)));
    sub(c, a: Pair, b: Pair) -> Pair = give_int(c.int(a).wrapping_sub(c.int(b)));
    mul(c, a: Pair, b: Pair) -> Pair = give_int(c.int(a).wrapping_mul(c.int(b)));
    add_i(c, a: Pair, k: i64) -> Pair = give_int(c.int(a).wrapping_add(k));
    mul_i(c, a: Pair, k: i64) -> Pair = give_int(c.int(a).wrapping_mul(k));
    sub_from_i(c, a: Pair, k: i64) -> Pair = give_int(k.wrapping_sub(c.int(a)));
    div_pow2(c, a: Pair, shift: u32) -> Pair = give_int(num::div_pow2(c.int(a), shift));
    rem_pow2(c, a: Pair, shift: u32) -> Pair =
        give_int(c.int(a).wrapping_sub(num::div_pow2(c.int(a), shift).wrapping_shl(shift)));
    div_i(c, a: Pair, magic: i64, shift: u32) -> Pair = give_int(Reciprocal { magic, shift }.divide(c.int(a)));
    rem_i(c, a: Pair, magic: i64, shift: u32, k: u32) -> Pair =
        give_int(c.int(a).wrapping_sub(Reciprocal { magic, shift }.divide(c.int(a)).wrapping_mul(k.into())));
    abs_int(c, a: Pair) -> Pair = give_int(c.int(a).wrapping_abs());
    min_int(c, a: Pair, b: Pair) -> Pair = give_int(c.int(a).min(c.int(b)));
    max_int(c, a: Pair, b: Pair) -> Pair = give_int(c.int(a).max(c.int(b)));
    clamp_int(c, a: Pair, low: Pair, high: Pair) -> Pair = give_int(num::clamp(c.int(a), c.int(low), c.int(high)));
    float_to_int(c, a: Word) -> Pair = give_int(num::float_to_int(c.float(a)));
    len(c, a: Pair) -> Pair = give_int(unpack_key(c.key(a)).1.into());

    fadd_i(c, a: Word, k: f32) -> Word = give_float(c.float(a) + k);
    fdiv_i(c, a: Word, k: f32) -> Word = give_float(c.float(a) / k);
    fsub_from_i(c, a: Word, k: f32) -> Word = give_float(k - c.float(a));
    sqrt(c, a: Word) -> Word = give_float(num::sqrt(c.float(a)));
    floor(c, a: Word) -> Word = give_float(num::floor(c.float(a)));
    abs(c, a: Word) -> Word = give_float(num::abs(c.float(a)));
    min(c, a: Word, b: Word) -> Word = give_float(num::min(c.float(a), c.float(b)));
    max(c, a: Word, b: Word) -> Word = give_float(num::max(c.float(a), c.float(b)));
    clamp(c, a: Word, low: Word, high: Word) -> Word = give_float(num::clamp(c.float(a), c.float(low), c.float(high)));
    int_to_float(c, a: Pair) -> Word = give_float(num::int_to_float(c.int(a)));
    dot2(c, a: Pair, b: Pair) -> Word = give_float(num::dot2(first_lanes(c, a), first_lanes(c, b)));
    dot3(c, a: Quad, b: Quad) -> Word = give_float(num::dot3(first_lanes(c, a), first_lanes(c, b)));
    make_v2(c, x: Word, y: Word) -> Pair =
        give_int(i64::from(c.reg(y).word()) << 32 | i64::from(c.reg(x).word()));

    not(c, a: Word) -> Word = give_bool(!c.bool(a));
    bool_eq(c, a: Word, b: Word) -> Word = give_bool(c.bool(a) == c.bool(b));
    eq(c, a: Pair, b: Pair) -> Word = give_bool(c.int(a) == c.int(b));
    ne(c, a: Pair, b: Pair) -> Word = give_bool(c.int(a) != c.int(b));
    lt(c, a: Pair, b: Pair) -> Word = give_bool(c.int(a) < c.int(b));
    le(c, a: Pair, b: Pair) -> Word = give_bool(c.int(a) <= c.int(b));
    flt(c, a: Word, b: Word) -> Word = give_bool(c.float(a) < c.float(b));
    fle(c, a: Word, b: Word) -> Word = give_bool(c.float(a) <= c.float(b));
}

meanings! {
    fn first_lanes<const COUNT: usize, const N: usize>(c: &Cpu, a: Reg<N>) -> [f32; COUNT] {
        from_fn(|lane| c.reg(a).lane(lane))
    }

    pub fn make_v4(c: &mut Cpu, dst: Quad, x: Word, y: Word, z: Word, w: Word) -> Flow {
        c.reg(dst).set_whole([c.float(x), c.float(y), c.float(z), c.float(w)]);
        Flow::Next
    }

    pub fn const4(c: &mut Cpu, dst: Word, bits: u32) -> Flow {
        c.reg(dst).set_word(bits);
        Flow::Next
    }

    pub fn const16(c: &mut Cpu, dst: Quad, low: i64, high: i64) -> Flow {
        let lane = |bits: i64| f32::from_bits(bits as u32);
        c.reg(dst).set_whole([lane(low), lane(low >> 32), lane(high), lane(high >> 32)]);
        Flow::Next
    }

    fn divide(c: &mut Cpu, dst: Pair, result: Option<i64>) -> Flow {
        match result {
            Some(n) => c.give_int(dst, n),
            None => c.trap(Trap::DivideByZero),
        }
    }

    pub fn div(c: &mut Cpu, dst: Pair, a: Pair, b: Pair) -> Flow {
        divide(c, dst, num::div(c.int(a), c.int(b)))
    }

    pub fn rem(c: &mut Cpu, dst: Pair, a: Pair, b: Pair) -> Flow {
        divide(c, dst, num::rem(c.int(a), c.int(b)))
    }

    pub fn lanes_add<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>, b: Reg<N>) -> Flow {
        c.give_lanes(dst, |lane| c.reg(a).lane(lane) + c.reg(b).lane(lane))
    }

    pub fn lanes_sub<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>, b: Reg<N>) -> Flow {
        c.give_lanes(dst, |lane| c.reg(a).lane(lane) - c.reg(b).lane(lane))
    }

    pub fn lanes_scale_i<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>, k: f32) -> Flow {
        c.give_lanes(dst, |lane| c.reg(a).lane(lane) * k)
    }

    pub fn lanes_scale<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>, b: Word) -> Flow {
        lanes_scale_i(c, dst, a, c.float(b))
    }

    pub fn lanes_div<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>, b: Word) -> Flow {
        c.give_lanes(dst, |lane| c.reg(a).lane(lane) / c.float(b))
    }

    pub fn lanes_neg<const N: usize>(c: &mut Cpu, dst: Reg<N>, a: Reg<N>) -> Flow {
        c.give_lanes(dst, |lane| -c.reg(a).lane(lane))
    }

    pub fn text_eq(c: &mut Cpu, dst: Word, a: Pair, b: Pair) -> Flow {
        let (a, b) = (c.key(a), c.key(b));
        if unpack_key(a).1 != unpack_key(b).1 {
            return c.give_bool(dst, false);
        }
        c.outside(|m| m.compare_text(a, b)).map_or(Flow::Trap, |order| c.give_bool(dst, order.is_eq()))
    }

    pub fn text_lt(c: &mut Cpu, dst: Word, a: Pair, b: Pair) -> Flow {
        let (a, b) = (c.key(a), c.key(b));
        c.outside(|m| m.compare_text(a, b)).map_or(Flow::Trap, |order| c.give_bool(dst, order.is_lt()))
    }
}

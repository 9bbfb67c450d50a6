//! Elementary functions, worked out in `f64` and rounded once.
//!
//! `libm`'s `f32` forms miss by a bit where scripts would notice: `Acos(-1)` must be `Pi`. Three of its
//! `f64` functions have so many bits to spare that the rest follow from them, in 4 KiB less flash.

use crate::num::{floor, sqrt};

#[inline(never)]
pub fn exp(x: f32) -> f32 {
    libm::exp(x.into()) as f32
}

#[inline(never)]
pub fn log(x: f32) -> f32 {
    libm::log(x.into()) as f32
}

#[inline(never)]
pub fn atan2(y: f32, x: f32) -> f32 {
    libm::atan2(y.into(), x.into()) as f32
}

/// The other side of a right triangle whose longest is 1.
#[inline(never)]
fn other_side(side: f32) -> f64 {
    let square = 1.0 - f64::from(side) * f64::from(side);
    match sqrt(square as f32) {
        0.0 => 0.0,
        // One of Newton's steps doubles the bits that are right.
        root => (f64::from(root) + square / f64::from(root)) * 0.5,
    }
}

pub fn asin(x: f32) -> f32 {
    libm::atan2(x.into(), other_side(x)) as f32
}

pub fn acos(x: f32) -> f32 {
    libm::atan2(other_side(x), x.into()) as f32
}

/// With the special cases of C's `pow`.
#[inline(never)]
pub fn pow(x: f32, y: f32) -> f32 {
    let size = x.abs();
    if y == 0.0 || x == 1.0 || size == 1.0 && y.is_infinite() {
        return 1.0;
    }
    let power = libm::exp(f64::from(y) * libm::log(size.into())) as f32;
    let (is_whole, is_even) = (floor(y) == y, floor(y * 0.5) == y * 0.5);
    match is_whole {
        true if !is_even => power.copysign(x),
        false if x < 0.0 && x.is_finite() => f32::NAN,
        _ => power,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::num::canonical_bits;

    const INF: f32 = f32::INFINITY;

    fn edges() -> impl Iterator<Item = f32> + Clone {
        let sizes = [0.0, 1e-45, 0.5, 0.999_999_94, 1.0, 2.0, 2.5, 3.0, 16_777_215.0, 1e30, INF];
        sizes.into_iter().flat_map(|x| [x, -x]).chain([f32::NAN])
    }

    fn spread(step: usize) -> impl Iterator<Item = f32> + Clone {
        (0..=u32::MAX).step_by(step).map(f32::from_bits)
    }

    #[test]
    fn asin_and_acos_agree_with_libm() {
        for x in spread(65_521).chain(edges()) {
            assert_eq!(canonical_bits(asin(x)), canonical_bits(libm::asin(x.into()) as f32), "{x}");
            assert_eq!(canonical_bits(acos(x)), canonical_bits(libm::acos(x.into()) as f32), "{x}");
        }
    }

    #[test]
    fn pow_agrees_with_libm_but_for_ties() {
        let small = (-24..=24).map(|n| n as f32 / 2.0);
        for x in spread(4_000_037).chain(edges()).chain(small.clone()) {
            for y in spread(100_000_007).chain(edges()).chain(small.clone()) {
                let exact = libm::pow(x.into(), y.into());
                let either_side = [exact, exact * (1.0 - 1e-13), exact * (1.0 + 1e-13)];
                let allowed = either_side.map(|power| canonical_bits(power as f32));
                assert!(allowed.contains(&canonical_bits(pow(x, y))), "{x} to the {y}");
            }
        }
    }
}

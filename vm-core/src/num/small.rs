//! The digits of numbers in little code and no tables, for firmware. They are the same as `ryu` and
//! `itoa` give, which take 14 KiB.

use super::Digits;

/// As `itoa::Buffer`.
pub(crate) struct IntBuffer([u8; 20]);

impl IntBuffer {
    pub fn new() -> Self {
        Self([b'-'; _])
    }

    #[inline(never)]
    pub fn format(&mut self, n: i64) -> &str {
        let (mut rest, mut start) = (n.unsigned_abs(), self.0.len());
        while rest != 0 || start == self.0.len() {
            start -= 1;
            (self.0[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        str::from_utf8(&self.0[start - usize::from(n < 0)..]).unwrap_or_default()
    }
}

/// An integer of 192 bits, highest word first, so that it orders as its words do.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Big([u32; 6]);

impl Big {
    /// `n * 2^shift`
    #[inline(never)]
    fn new(n: u32, shift: u32) -> Self {
        let mut big = Self([0, 0, 0, 0, 0, n]);
        (0..shift).for_each(|_| big.scale_and_add(2, 0, &Self([0; _])));
        big
    }

    /// Makes it `self * scale + sign * other`, which is not negative.
    #[inline(never)]
    fn scale_and_add(&mut self, scale: u32, sign: i32, other: &Self) {
        let mut carry = 0;
        for index in (0..self.0.len()).rev() {
            carry += i64::from(self.0[index]) * i64::from(scale)
                + i64::from(other.0[index]) * i64::from(sign);
            self.0[index] = carry as u32;
            carry >>= 32;
        }
    }
}

/// Steele and White's method: `x` is `rest / unit`, and anything within `below` or `above` of it
/// reads back as `x`.
pub(super) fn shortest_digits(x: f32) -> (Digits, i32) {
    let mut digits = Digits::new();
    let (biased, fraction) = (x.to_bits() >> 23, x.to_bits() & 0x7f_ffff);
    let mantissa = if biased == 0 { fraction } else { fraction | 1 << 23 };
    if mantissa == 0 {
        return (digits, 0);
    }
    let (up, down) = (biased.saturating_sub(150), 150u32.saturating_sub(biased.max(1)));
    let below = if fraction == 0 && biased > 1 { 1 } else { 2 };
    let mut parts = [Big::new(4 * mantissa, up), Big::new(below, up), Big::new(2, up)];
    let mut unit = Big::new(4, down);
    // A tie reads back as the even neighbour.
    let within = |a: &Big, b: &Big| a < b || mantissa % 2 == 0 && a == b;
    let rounds_up = |[rest, _, above]: &[Big; 3], unit: &Big| {
        let mut high = *rest;
        high.scale_and_add(1, 1, above);
        within(unit, &high)
    };
    let mut exponent = -1;
    while rounds_up(&parts, &unit) {
        unit.scale_and_add(10, 0, &parts[0]);
        exponent += 1;
    }
    loop {
        parts.iter_mut().for_each(|part| part.scale_and_add(10, 0, &unit));
        let mut digit = b'0';
        while parts[0] >= unit {
            parts[0].scale_and_add(1, -1, &unit);
            digit += 1;
        }
        let (low, high) = (within(&parts[0], &parts[1]), rounds_up(&parts, &unit));
        if high {
            let twice = &mut parts[0];
            twice.scale_and_add(2, 0, &unit);
            let nearer_above = *twice > unit || *twice == unit && digit % 2 == 1;
            digit += u8::from(!low || nearer_above);
        }
        if digit == b'0' && digits.is_empty() {
            exponent -= 1;
        } else {
            _ = digits.push(digit);
        }
        if low || high {
            return (digits, exponent);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_have_the_digits_that_ryu_gives() {
        let edges = (0..255).flat_map(|exponent| (0..8).map(move |n| (exponent << 23) + n));
        let edges = edges.flat_map(|bits: u32| [bits, bits.saturating_sub(8)]);
        let tens = (-45..=38).map(|power| 10f64.powi(power) as f32).map(f32::to_bits);
        let tens = tens.flat_map(|bits| [bits - 1, bits, bits + 1]);
        let spread = (0..f32::INFINITY.to_bits()).step_by(199_999);
        for x in
            edges.chain(tens).chain(spread).map(f32::from_bits).chain([f32::MAX, 2097152.0 + 0.25])
        {
            assert_eq!(super::shortest_digits(x), crate::num::shortest_digits(x), "{x:e}");
        }
    }

    #[test]
    fn ints_have_the_digits_that_itoa_gives() {
        let tens = (0..19).map(|power| 10i64.pow(power)).flat_map(|n| [n - 1, n, -n, n + 1]);
        for n in tens.chain([i64::MIN, i64::MAX]) {
            assert_eq!(super::IntBuffer::new().format(n), crate::num::int_text(n).as_str());
        }
    }
}

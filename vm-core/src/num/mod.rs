//! The language's arithmetic and number spelling, where they are more than one Rust operator.
//!
//! The interpreter runs these functions and the compiler folds constants with them, so the two
//! agree. `+ - *` on ints wrap; `+ - * /` on floats are Rust's `f32` operators.

#[cfg(any(test, target_os = "none"))]
mod small;

#[cfg(not(target_os = "none"))]
pub(crate) use itoa::Buffer as IntBuffer;
#[cfg(target_os = "none")]
pub(crate) use small::IntBuffer;
#[cfg(target_os = "none")]
use small::shortest_digits;

/// `a / b`, or `None` for a zero divisor. The smallest int divided by -1 is itself.
#[inline(always)]
pub fn div(a: i64, b: i64) -> Option<i64> {
    (b != 0).then(|| a.wrapping_div(b))
}

/// `a % b` with the sign of `a`, or `None` for a zero divisor.
#[inline(always)]
pub fn rem(a: i64, b: i64) -> Option<i64> {
    (b != 0).then(|| a.wrapping_rem(b))
}

/// `a / 2^shift`, rounded towards zero.
#[inline(always)]
pub fn div_pow2(a: i64, shift: u32) -> i64 {
    let bias = (a >> 63) & 1i64.wrapping_shl(shift).wrapping_sub(1);
    a.wrapping_add(bias).wrapping_shr(shift)
}

/// Division by a constant as a multiplication (Granlund and Montgomery's method).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reciprocal {
    /// The multiplier less 2^64.
    pub magic: i64,
    pub shift: u32,
}

impl Reciprocal {
    /// The reciprocal of a divisor of at least 2.
    pub fn of(divisor: i64) -> Option<Self> {
        let divisor = u64::try_from(divisor).ok().filter(|&d| d >= 2)?;
        let shift = (divisor - 1).ilog2();
        let magic = (1u128 << (64 + shift)) / u128::from(divisor) + 1;
        Some(Self { magic: magic as i64, shift })
    }

    #[inline(always)]
    pub fn divide(self, a: i64) -> i64 {
        let high = ((i128::from(a) * i128::from(self.magic)) >> 64) as i64;
        high.wrapping_add(a).wrapping_shr(self.shift).wrapping_sub(a >> 63)
    }
}

/// `int(x)`: truncates, saturates, and takes NaN to 0.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn float_to_int(x: f32) -> i64 {
    x as i64
}

#[inline(always)]
pub fn int_to_float(n: i64) -> f32 {
    n as f32
}

#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    // `libm` does not use the instruction on 32-bit Arm.
    #[cfg(all(target_arch = "arm", target_abi = "eabihf"))]
    #[allow(unsafe_code)]
    // SAFETY: this ABI implies the instruction, which touches only these registers.
    unsafe {
        let mut bits = x.to_bits();
        core::arch::asm!(
            "vmov s0, {0}", "vsqrt.f32 s0, s0", "vmov {0}, s0",
            inout(reg) bits, out("s0") _, options(pure, nomem, nostack),
        );
        f32::from_bits(bits)
    }
    #[cfg(not(all(target_arch = "arm", target_abi = "eabihf")))]
    libm::sqrtf(x)
}

/// The same bits as `libm::floorf`, which is slow where the processor has no instruction for it.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn floor(x: f32) -> f32 {
    // From here on every float is whole, so adding it rounds to the nearest whole number.
    const WHOLE: f32 = 8_388_608.0;
    let shift = WHOLE.copysign(x);
    let nearest = (x + shift) - shift;
    let down = if nearest > x { nearest - 1.0 } else { nearest };
    if x.abs() < WHOLE { down.copysign(x) } else { x }
}

/// Leaves -0 as it is.
#[inline(always)]
pub fn abs(x: f32) -> f32 {
    if x < 0.0 { -x } else { x }
}

/// NaN if either is NaN; -0 is below +0. `f32::min` differs between processors on both counts.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn min(a: f32, b: f32) -> f32 {
    let (first, second) = (if a < b { a } else { b }, if b < a { b } else { a });
    // They differ only for zeros or NaN, and merging their bits keeps the sign or the NaN.
    f32::from_bits(first.to_bits() | second.to_bits())
}

/// NaN if either is NaN; +0 is above -0.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    -min(-a, -b)
}

/// Tests `low` first, so `low > high` is no error.
#[inline(always)]
pub fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    if value < low {
        low
    } else if value > high {
        high
    } else {
        value
    }
}

#[inline(always)]
pub fn dot2(a: [f32; 2], b: [f32; 2]) -> f32 {
    a[0] * b[0] + a[1] * b[1]
}

#[inline(always)]
pub fn dot3(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The bits of `x` with every NaN made the same one, for hashes and stored data.
pub fn canonical_bits(x: f32) -> u32 {
    if x.is_nan() { 0x7fc0_0000 } else { x.to_bits() }
}

/// The text of one number. The longest is the smallest int.
pub type NumberText = heapless::String<20, u8>;

/// `string(n)`.
pub fn int_text(n: i64) -> NumberText {
    NumberText::try_from(IntBuffer::new().format(n)).unwrap_or_default()
}

/// `string(b)`.
pub fn bool_text(b: bool) -> &'static str {
    if b { "true" } else { "false" }
}

/// `string(x)`: the fewest digits that read back as `x`, ties to even; plain from 1e-4 to below 1e6.
pub fn float_text(x: f32) -> NumberText {
    let mut text = NumberText::new();
    // No spelling is longer than 15 bytes.
    let mut put = |byte: u8| _ = text.push(char::from(byte & 0x7f));
    if x.is_nan() {
        b"NaN".iter().copied().for_each(put);
        return text;
    }
    if x.is_sign_negative() {
        put(b'-');
    } else if x.is_infinite() {
        put(b'+');
    }
    if x.is_infinite() {
        b"Inf".iter().copied().for_each(put);
        return text;
    }
    let (digits, exponent) = shortest_digits(x.abs());
    let scientific = !(-4..=5).contains(&exponent);
    let point = if scientific { 0 } else { exponent };
    for place in point.min(0)..=point.max(digits.len() as i32 - 1) {
        if place == point + 1 {
            put(b'.');
        }
        put(digits.get(place as usize).copied().unwrap_or(b'0'));
    }
    if scientific {
        let size = exponent.unsigned_abs() as u8;
        let sign = if exponent < 0 { b'-' } else { b'+' };
        [b'e', sign, b'0' + size / 10, b'0' + size % 10].into_iter().for_each(put);
    }
    text
}

type Digits = heapless::Vec<u8, 16, u8>;

/// The significant digits of a finite `x >= 0`, and the power of ten of the first.
#[cfg(not(target_os = "none"))]
fn shortest_digits(x: f32) -> (Digits, i32) {
    let mut buffer = ryu::Buffer::new();
    let mut parts = buffer.format_finite(x).as_bytes().split(|&byte| byte == b'e');
    let (mantissa, power) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let size = power.iter().filter(|b| b.is_ascii_digit()).fold(0, |n, b| n * 10 + (b - b'0'));
    let mut exponent = if power.first() == Some(&b'-') { -i32::from(size) } else { size.into() };
    exponent += mantissa.iter().take_while(|&&byte| byte != b'.').count() as i32 - 1;
    let mut digits = heapless::Vec::new();
    for &digit in mantissa.iter().filter(|&&byte| byte != b'.') {
        if digit == b'0' && digits.is_empty() {
            exponent -= 1;
        } else {
            _ = digits.push(digit);
        }
    }
    while digits.last() == Some(&b'0') {
        digits.pop();
    }
    let exponent = if digits.is_empty() { 0 } else { exponent };
    (digits, exponent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_the_language_says() {
        for text in [
            "0",
            "-0",
            "3",
            "0.1",
            "0.0001",
            "1e-05",
            "100000",
            "1e+06",
            "1.234567e+06",
            "-12.5",
            "0.016666668",
            "3.4028235e+38",
            "1e-45",
            "NaN",
            "+Inf",
            "-Inf",
            "-0.00012345678",
            "1e+13",
        ] {
            assert_eq!(float_text(text.parse().unwrap()), text);
        }
        assert_eq!(float_text(1.0 + 1.0 / 256.0), "1.0039062");
        assert_eq!(float_text(2097152.0 + 0.25), "2.0971522e+06");
    }

    #[test]
    fn float_text_reads_back() {
        for x in (0..=u32::MAX).step_by(65_521).map(f32::from_bits).filter(|x| !x.is_nan()) {
            assert_eq!(float_text(x).parse::<f32>().map(f32::to_bits), Ok(x.to_bits()));
        }
    }

    #[test]
    fn floor_agrees_with_libm() {
        let edges = [-0.0, 0.5, -0.5, -1.0, 0.99999994, 8_388_607.5, -8_388_607.5, f32::INFINITY];
        for x in (0..=u32::MAX).step_by(65_521).map(f32::from_bits).chain(edges) {
            assert_eq!(canonical_bits(floor(x)), canonical_bits(libm::floorf(x)), "{x}");
        }
    }

    #[test]
    fn reciprocals_divide_exactly() {
        for divisor in (2..300).chain([1 << 31, 1_000_000_007, i64::MAX - 1, i64::MAX]) {
            let reciprocal = Reciprocal::of(divisor).unwrap();
            let near = [0, divisor, -divisor, i64::MAX, i64::MIN, i64::MAX / divisor * divisor];
            for a in near.into_iter().flat_map(|n| [n.wrapping_sub(1), n, n.wrapping_add(1)]) {
                assert_eq!(reciprocal.divide(a), a / divisor, "{a} / {divisor}");
                if divisor.count_ones() == 1 {
                    assert_eq!(div_pow2(a, divisor.ilog2()), a / divisor);
                }
            }
        }
    }

    #[test]
    fn min_and_max_order_zeros_and_keep_nan() {
        for (a, b) in [(0.0, -0.0), (-0.0, 0.0)] {
            assert!(min(a, b).is_sign_negative() && max(a, b).is_sign_positive());
        }
        for (a, b) in [(f32::NAN, 1.0), (1.0, f32::NAN)] {
            assert!(min(a, b).is_nan() && max(a, b).is_nan());
        }
        assert_eq!((min(2.0, -3.0), max(2.0, -3.0)), (-3.0, 2.0));
    }
}

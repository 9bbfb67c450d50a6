//! `aego/math`. It needs no [`World`](super::World).
//!
//! Sums are in `f32` and in the order written, so every target gives the same bits.

use core::array::from_fn;
use core::f32::consts::{PI, TAU};

use libm::{cosf, sinf};

use super::elementary::{acos, asin, atan2, exp, log, pow};
use crate::bind::{Binding, Constant, Literal, Value};
use crate::declare;
use crate::num::{self, dot2, dot3, sqrt};
use crate::{Quat, Registry, Vec2, Vec3};

pub(super) const NO_ROTATION: Quat = Quat::new(0.0, 0.0, 0.0, 1.0);

pub(super) fn lerp(a: f32, b: f32, t: f32) -> f32 {
    a + (b - a) * t
}

pub(super) fn length2(v: [f32; 2]) -> f32 {
    sqrt(dot2(v, v))
}

fn length3(v: [f32; 3]) -> f32 {
    sqrt(dot3(v, v))
}

fn dot4(a: &[f32; 4], b: &[f32; 4]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
}

pub(super) fn normalize(v: Vec2) -> Vec2 {
    let length = length2(v.lanes());
    if length == 0.0 { Vec2::default() } else { Vec2::new(v.x / length, v.y / length) }
}

#[inline(never)]
fn normalize3(v: Vec3) -> Vec3 {
    let length = length3(v.lanes());
    if length == 0.0 { Vec3::default() } else { scale3(v, 1.0 / length) }
}

fn scale3(v: Vec3, k: f32) -> Vec3 {
    Vec3::new(v.x * k, v.y * k, v.z * k)
}

fn cross3(a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
}

fn rotate(v: Vec2, radians: f32) -> Vec2 {
    let (sin, cos) = (sinf(radians), cosf(radians));
    Vec2::new(v.x * cos - v.y * sin, v.x * sin + v.y * cos)
}

#[inline(never)]
fn axis_angle(axis: Vec3, radians: f32) -> Quat {
    let (axis, sin) = (normalize3(axis), sinf(radians / 2.0));
    if axis == Vec3::default() {
        return NO_ROTATION;
    }
    Quat::new(axis.x * sin, axis.y * sin, axis.z * sin, cosf(radians / 2.0))
}

fn around(axis: usize, radians: f32) -> Quat {
    axis_angle(from_fn(|lane| f32::from(u8::from(lane == axis))).into(), radians)
}

#[inline(never)]
fn product(a: Quat, b: Quat) -> Quat {
    Quat::new(
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    )
}

fn turn(q: Quat, v: Vec3) -> Vec3 {
    let axis = Vec3::new(q.x, q.y, q.z);
    let twice = scale3(cross3(axis, v), 2.0);
    let (near, far) = (scale3(twice, q.w), cross3(axis, twice));
    Vec3::new(v.x + near.x + far.x, v.y + near.y + far.y, v.z + near.z + far.z)
}

/// `b`, or the same rotation with the other sign, whichever is nearer to `a`.
fn nearer(a: &[f32; 4], &[x, y, z, w]: &[f32; 4]) -> [f32; 4] {
    if dot4(a, &[x, y, z, w]) < 0.0 { [-x, -y, -z, -w] } else { [x, y, z, w] }
}

/// A straight blend of two rotations by the short arc, made a unit again.
#[inline(never)]
pub(super) fn blend_rotations(a: &[f32; 4], b: &[f32; 4], t: f32) -> [f32; 4] {
    let mut blend = nearer(a, b);
    blend.iter_mut().zip(a).for_each(|(lane, &a)| *lane = lerp(a, *lane, t));
    let length = sqrt(dot4(&blend, &blend));
    blend.iter_mut().for_each(|lane| *lane /= length);
    if length == 0.0 { NO_ROTATION.lanes() } else { blend }
}

fn slerp(a: Quat, b: Quat, t: f32) -> Quat {
    let (a, mut b) = (a.lanes(), nearer(&a.lanes(), &b.lanes()));
    let cosine = dot4(&a, &b);
    if cosine > 0.9995 {
        return blend_rotations(&a, &b, t).into();
    }
    let angle = acos(cosine);
    let weight = |share: f32| sinf(share * angle) / sinf(angle);
    let (from, to) = (weight(1.0 - t), weight(t));
    b.iter_mut().zip(a).for_each(|(lane, a)| *lane = a * from + *lane * to);
    b.into()
}

fn look(dir: Vec3) -> Quat {
    if dot3(dir.lanes(), dir.lanes()) < 1e-12 {
        return NO_ROTATION;
    }
    product(around(1, atan2(-dir.x, -dir.z)), around(0, atan2(dir.y, length2([dir.x, dir.z]))))
}

pub fn bind<H>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/math");
    module.doc("Numbers, vectors and rotations. Angles are in radians. A bad argument gives NaN.");
    declare!(
        module,
        [
            Constant::new("Pi", f32::TYPE, Literal::Float(PI)).doc("Half a turn."),
            Constant::new("Tau", f32::TYPE, Literal::Float(TAU)).doc("A whole turn."),
        ]
    );
    macro_rules! functions {
        ($($doc:literal $name:ident($($param:ident: $ty:ty),*) $(as $intrinsic:literal)? = $body:expr;)*) => {
            declare!(module, [$(
                Binding::<H>::pure(stringify!($name), |$($param: $ty),*| $body)
                    .params(&[$(stringify!($param)),*])
                    .doc($doc)$(.intrinsic($intrinsic))?
            ),*])
        };
    }
    functions! {
        "Rounds down." Floor(x: f32) as "floor" = num::floor(x);
        "Rounds up." Ceil(x: f32) = libm::ceilf(x);
        "Rounds to the nearest, and halves away from zero." Round(x: f32) = libm::roundf(x);
        "Rounds towards zero." Trunc(x: f32) = libm::truncf(x);
        "The square root." Sqrt(x: f32) as "sqrt" = sqrt(x);
        "The sine." Sin(x: f32) = sinf(x);
        "The cosine." Cos(x: f32) = cosf(x);
        "The tangent." Tan(x: f32) = libm::tanf(x);
        "The angle whose sine is x." Asin(x: f32) = asin(x);
        "The angle whose cosine is x." Acos(x: f32) = acos(x);
        "e to the power x." Exp(x: f32) = exp(x);
        "The natural logarithm." Log(x: f32) = log(x);
        "x to the power y." Pow(x: f32, y: f32) = pow(x, y);
        "The angle of the point (x, y)." Atan2(y: f32, x: f32) = atan2(y, x);
        "x without its sign." Abs(x: f32) as "abs" = num::abs(x);
        "1, -1 or 0." Sign(x: f32) = f32::from(i8::from(x > 0.0) - i8::from(x < 0.0));
        "The smaller, or NaN if either is." Min(a: f32, b: f32) as "min" = num::min(a, b);
        "The larger, or NaN if either is." Max(a: f32, b: f32) as "max" = num::max(a, b);
        "v, kept between lo and hi."
        Clamp(v: f32, lo: f32, hi: f32) as "clamp" = num::clamp(v, lo, hi);
        "a at t = 0 and b at t = 1. t is not clamped."
        Lerp(a: f32, b: f32, t: f32) as "lerp" = lerp(a, b, t);
        "Degrees as radians." Deg2Rad(degrees: f32) = degrees * PI / 180.0;
        "Radians as degrees." Rad2Deg(radians: f32) = radians * 180.0 / PI;

        "x without its sign." AbsInt(x: i64) as "abs_int" = x.wrapping_abs();
        "The smaller." MinInt(a: i64, b: i64) as "min_int" = a.min(b);
        "The larger." MaxInt(a: i64, b: i64) as "max_int" = a.max(b);
        "v, kept between lo and hi."
        ClampInt(v: i64, lo: i64, hi: i64) as "clamp_int" = num::clamp(v, lo, hi);

        "The length." Length(v: Vec2) as "length2" = length2(v.lanes());
        "v at length 1. Zero stays zero." Normalize(v: Vec2) as "normalize2" = normalize(v);
        "The dot product." Dot(a: Vec2, b: Vec2) as "dot2" = dot2(a.lanes(), b.lanes());
        "a.X*b.Y - a.Y*b.X." Cross(a: Vec2, b: Vec2) as "cross2" = a.x * b.y - a.y * b.x;
        "The distance." Dist(a: Vec2, b: Vec2) as "dist2" = length2([a.x - b.x, a.y - b.y]);
        "The angle from the X axis to v." Angle(v: Vec2) = atan2(v.y, v.x);
        "v, turned clockwise on a screen whose Y points down."
        Rotate(v: Vec2, radians: f32) = rotate(v, radians);
        "Lerp of each lane."
        LerpVec2(a: Vec2, b: Vec2, t: f32) as "lerp2" = Vec2::new(lerp(a.x, b.x, t), lerp(a.y, b.y, t));

        "The length." Length3(v: Vec3) as "length3" = length3(v.lanes());
        "v at length 1. Zero stays zero." Normalize3(v: Vec3) as "normalize3" = normalize3(v);
        "The dot product." Dot3(a: Vec3, b: Vec3) as "dot3" = dot3(a.lanes(), b.lanes());
        "The right-handed cross product." Cross3(a: Vec3, b: Vec3) = cross3(a, b);
        "The distance." Dist3(a: Vec3, b: Vec3) as "dist3" = length3([a.x - b.x, a.y - b.y, a.z - b.z]);
        "Lerp of each lane."
        LerpVec3(a: Vec3, b: Vec3, t: f32) as "lerp3" = Vec3::new(lerp(a.x, b.x, t), lerp(a.y, b.y, t), lerp(a.z, b.z, t));

        "A rotation around axis." QuatAxisAngle(axis: Vec3, radians: f32) = axis_angle(axis, radians);
        "A rotation around X, then Y, then Z."
        QuatEuler(x: f32, y: f32, z: f32) = product(product(around(2, z), around(1, y)), around(0, x));
        "The rotation b, then a." QuatMul(a: Quat, b: Quat) = product(a, b);
        "v, rotated by q." QuatRotate(q: Quat, v: Vec3) = turn(q, v);
        "Turns from a to b at an even speed, by the short arc."
        QuatSlerp(a: Quat, b: Quat, t: f32) = slerp(a, b, t);
        "The rotation that points -Z along dir." QuatLookDir(dir: Vec3) = look(dir);
    }
}

//! `aego/curve`. It needs no [`World`](super::World).
//!
//! A [`Curve`]'s key is an [`Easing`]'s number, or the key of a curve in the bundle's assets.

use core::f32::consts::PI;

use libm::{cosf, sinf};

use super::elementary::pow;
use super::format::{Asset, Assets, CurveKey};
use crate::bind::{Binding, Constant, Keyed, ScriptEnum};
use crate::num::clamp;
use crate::{Curve, Reason, Refusal, Registry, Runtime, declare};

crate::script_enum!(
    /// How a value speeds up and slows down on its way.
    pub Easing = "aego/curve.Easing" {
        None = 0, Linear = 1,
        InQuad = 2, OutQuad = 3, InOutQuad = 4,
        InCubic = 5, OutCubic = 6, InOutCubic = 7,
        InSine = 8, OutSine = 9, InOutSine = 10,
        InExpo = 11, OutExpo = 12, InOutExpo = 13,
        InBack = 14, OutBack = 15, InOutBack = 16,
        InElastic = 17, OutElastic = 18, InOutElastic = 19,
        InBounce = 20, OutBounce = 21, InOutBounce = 22,
    }
);

fn bounce(t: f32) -> f32 {
    let (middle, floor) = match t {
        _ if t < 1.0 / 2.75 => (0.0, 0.0),
        _ if t < 2.0 / 2.75 => (1.5, 0.75),
        _ if t < 2.5 / 2.75 => (2.25, 0.9375),
        _ => (2.625, 0.984375),
    };
    let t = t - middle / 2.75;
    7.5625 * t * t + floor
}

impl Easing {
    /// How far along it is at `t`, which is clamped to 0..1. Both ends are exact.
    #[inline]
    pub fn at(self, t: f32) -> f32 {
        const BACK: f32 = 1.70158;
        let t = if t > 0.0 { clamp(t, 0.0, 1.0) } else { 0.0 };
        if t == 0.0 || t == 1.0 {
            return t;
        }
        // An `InOut` is its `In` at twice the speed, then the same turned over.
        let (early, twice) = (t < 0.5, if t < 0.5 { 2.0 * t } else { 2.0 - 2.0 * t });
        let both = |eased: f32| if early { eased / 2.0 } else { 1.0 - eased / 2.0 };
        let back = |t: f32, pull: f32| (pull + 1.0) * t * t * t - pull * t * t;
        let grow = |t: f32| pow(2.0, 10.0 * t - 10.0);
        let rest = 1.0 - t;
        match self {
            Self::None | Self::Linear => t,
            Self::InQuad => t * t,
            Self::OutQuad => 1.0 - rest * rest,
            Self::InOutQuad => both(twice * twice),
            Self::InCubic => t * t * t,
            Self::OutCubic => 1.0 - rest * rest * rest,
            Self::InOutCubic => both(twice * twice * twice),
            Self::InSine => 1.0 - cosf(t * PI / 2.0),
            Self::OutSine => sinf(t * PI / 2.0),
            Self::InOutSine => (1.0 - cosf(PI * t)) / 2.0,
            Self::InExpo => grow(t),
            Self::OutExpo => 1.0 - pow(2.0, -10.0 * t),
            Self::InOutExpo => both(grow(twice)),
            Self::InBack => back(t, BACK),
            Self::OutBack => 1.0 - back(rest, BACK),
            Self::InOutBack => both(back(twice, BACK * 1.525)),
            Self::InElastic => -grow(t) * sinf((10.0 * t - 10.75) * (2.0 * PI / 3.0)),
            Self::OutElastic => {
                pow(2.0, -10.0 * t) * sinf((10.0 * t - 0.75) * (2.0 * PI / 3.0)) + 1.0
            }
            Self::InOutElastic => both(-grow(twice) * sinf((20.0 * t - 11.125) * (2.0 * PI / 4.5))),
            Self::InBounce => 1.0 - bounce(rest),
            Self::OutBounce => bounce(t),
            Self::InOutBounce => both(1.0 - bounce(1.0 - twice)),
        }
    }
}

/// A curve that has been found.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    assets: Assets<'a>,
    /// Without content, for a preset.
    asset: Asset,
    /// `Easing::None` if it has keys instead.
    preset: Easing,
}

impl<'a> Shape<'a> {
    /// `None` for nil, and for a curve that the assets do not have.
    pub fn of(assets: Assets<'a>, curve: Curve) -> Option<Self> {
        let preset = Easing::from_key(curve.0);
        if preset != Easing::None {
            return Some(Self { assets, asset: Asset::default(), preset });
        }
        let asset = assets.asset(curve.0).filter(|asset| asset.kind == Asset::CURVE)?;
        Some(Self { assets, asset, preset: Easing::from_key((asset.detail >> 16).into()) })
    }

    fn key(&self, index: u32) -> CurveKey {
        self.assets.get(self.asset.content.first.wrapping_add(index))
    }

    /// The times of its first and last keys; 0 and 1 if it has none.
    pub fn span(&self) -> (f32, f32) {
        let time = |index| f32::from_bits(self.key(index).time);
        self.asset.content.count.checked_sub(1).map_or((0.0, 1.0), |last| (time(0), time(last)))
    }

    /// Its value at `t`, which outside the keys follows the curve's modes.
    pub fn at(&self, t: f32) -> f32 {
        let ((start, end), [before, after, ..]) = (self.span(), self.asset.detail.to_le_bytes());
        let laps = (t - start) / (end - start);
        let part = |laps: f32| laps - crate::num::floor(laps);
        let along = match if t < start {
            before
        } else if t > end {
            after
        } else {
            Asset::CLAMP
        } {
            Asset::LOOP => part(laps),
            Asset::PING_PONG => 1.0 - crate::num::abs(2.0 * part(laps / 2.0) - 1.0),
            _ => return self.clamped_at(t),
        };
        self.clamped_at(start + along * (end - start))
    }

    /// Its value at `t`, or at the nearest key if that is outside them.
    pub fn clamped_at(&self, t: f32) -> f32 {
        let (count, float) = (self.asset.content.count, f32::from_bits);
        if count == 0 {
            return if self.preset == Easing::None { 0.0 } else { self.preset.at(t) };
        }
        let passed =
            crate::bundle::partition_point(count, &|index| float(self.key(index).time) <= t);
        let (left, right) = (self.key(passed.saturating_sub(1)), self.key(passed));
        let (from, to) = (float(left.value), float(right.value));
        if passed == 0 || passed == count || left.mode == CurveKey::STEP {
            return from;
        }
        let width = float(right.time) - float(left.time);
        let s = (t - float(left.time)) / width;
        if left.mode == CurveKey::LINEAR {
            return super::math::lerp(from, to, s);
        }
        let (square, cube) = (s * s, s * s * s);
        (2.0 * cube - 3.0 * square + 1.0) * from
            + (cube - 2.0 * square + s) * width * float(left.slope_out)
            + (3.0 * square - 2.0 * cube) * to
            + (cube - square) * width * float(right.slope_in)
    }
}

pub(super) fn shape<H>(vm: &Runtime<H>, curve: Curve) -> Result<Shape<'_>, Refusal> {
    Shape::of(Assets::of(&vm.bundle()), curve).ok_or(&Reason::Dead("the curve is nil, or gone"))
}

pub fn bind<H>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/curve");
    module.doc("Easings, and the curves that components and data hold.");
    declare!(module, {
        let mut rows = [Constant::enumeration::<Easing>()
            .doc("How a value speeds up and slows down: In at the start, Out at the end.");
            Easing::MEMBERS.len()];
        // `None` has no constant, so the enum takes its row.
        let mut row = 1;
        while row < rows.len() {
            let (name, number) = Easing::MEMBERS[row];
            rows[row] = Constant::member::<Easing>(name, number).doc("The Easing of this name.");
            row += 1;
        }
        rows
    });
    declare!(module, [
Binding::pure("Ease", Easing::at)
        .params(&["easing", "t"])
        .doc("How far along an easing is at t, which is clamped to 0..1."),
Binding::vm_func("Eval", |_: &mut H, vm: &mut Runtime<H>, curve: Curve, t: f32| {
            shape(vm, curve).map(|shape| shape.at(t))
        })
        .params(&["curve", "t"])
        .doc("The curve's value at t. Outside its keys it clamps, loops or goes back and forth, as its file says."),
Binding::vm_func("EvalClamped", |_: &mut H, vm: &mut Runtime<H>, curve: Curve, t: f32| {
            shape(vm, curve).map(|shape| shape.clamped_at(t))
        })
        .params(&["curve", "t"])
        .doc("The curve's value at t, or at the nearest key if t is outside them."),
Binding::vm_func("Duration", |_: &mut H, vm: &mut Runtime<H>, curve: Curve| {
            shape(vm, curve).map(|shape| shape.span()).map(|(start, end)| end - start)
        })
        .params(&["curve"])
        .doc("The time from its first key to its last, or 1 if it has none."),
]);
}

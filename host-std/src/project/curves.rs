//! Curves: `{ease=outQuad pre=clamp post=loop keys=[[t, v, in, out, bezier, auto], …]}`.

use aego_vm::bind::ScriptEnum;
use aego_vm::world::curve::Easing;
use aego_vm::world::format::{Asset, CurveKey, Wide};
use aego_vm::world::key_of;

use super::Loader;
use super::values::Converted;
use crate::aetext::{Pair, Value};

const WRAPS: [(&str, u8); 3] =
    [("clamp", Asset::CLAMP), ("loop", Asset::LOOP), ("pingPong", Asset::PING_PONG)];
const MODES: [(&str, u32); 3] =
    [("bezier", CurveKey::BEZIER), ("linear", CurveKey::LINEAR), ("step", CurveKey::STEP)];
const TANGENTS: [(&str, Tangent); 3] =
    [("auto", Tangent::Auto), ("linear", Tangent::Linear), ("free", Tangent::Free)];

#[derive(Clone, Copy)]
enum Tangent {
    Auto,
    Linear,
    Free,
}

#[derive(Clone, Copy)]
struct Key {
    time: f32,
    value: f32,
    slopes: [f32; 2],
    mode: u32,
    tangent: Tangent,
}

/// The first choice is the default.
fn choose<T: Copy>(value: Option<&Value>, choices: &[(&str, T)]) -> Converted<T> {
    let Some(value) = value else { return Ok(choices[0].1) };
    let named = |choice: &&(&str, T)| {
        value.as_text().is_some_and(|name| name.eq_ignore_ascii_case(choice.0))
    };
    choices.iter().find(named).map(|choice| choice.1).ok_or_else(|| {
        format!(
            "has {value} where it needs one of {}",
            Vec::from_iter(choices.iter().map(|choice| choice.0)).join(", ")
        )
    })
}

fn key(value: &Value) -> Converted<Key> {
    const SHAPE: &str = "has a key that is not [time, value, in, out, mode, tangent]";
    let parts = value.as_list().filter(|parts| (2..=6).contains(&parts.len())).ok_or(SHAPE)?;
    let number = |index| {
        parts.get(index).map_or(Some(0.0), Value::as_f32).filter(|x| x.is_finite()).ok_or(SHAPE)
    };
    let (mode, tangent) = (choose(parts.get(4), &MODES)?, choose(parts.get(5), &TANGENTS)?);
    Ok(Key { time: number(0)?, value: number(1)?, slopes: [number(2)?, number(3)?], mode, tangent })
}

fn slopes(keys: &[Key], index: usize) -> [f32; 2] {
    let secant = |left: usize| {
        let (from, to) = (keys.get(left)?, keys.get(left + 1)?);
        Some(if to.time > from.time {
            (to.value - from.value) / (to.time - from.time)
        } else {
            0.0
        })
    };
    match (keys[index].tangent, index.checked_sub(1).and_then(secant), secant(index)) {
        (Tangent::Free, ..) => keys[index].slopes,
        (Tangent::Linear, Some(before), Some(after)) => [before, after],
        // The limit keeps the curve from overshooting its keys.
        (Tangent::Auto, Some(before), Some(after)) if before * after > 0.0 => {
            let limit = 3.0 * before.abs().min(after.abs());
            [((before + after) / 2.0).clamp(-limit, limit); 2]
        }
        (_, Some(_), Some(_)) => [0.0; 2],
        (_, before, after) => [before.or(after).unwrap_or(0.0); 2],
    }
}

impl Loader<'_> {
    /// Adds the curve, and gives its key, which follows from its shape.
    pub(super) fn curve(&mut self, value: &Value) -> Converted<u64> {
        let Value::Struct(pairs) = value else {
            return Err("must be a curve, such as {keys=[[0, 0], [1, 2]]}".into());
        };
        let part = |name| Pair::find(pairs, name).map(|pair| &pair.value);
        let preset = choose(part("ease"), Easing::MEMBERS)? as u8;
        let detail = [choose(part("pre"), &WRAPS)?, choose(part("post"), &WRAPS)?, preset, 0];
        let keys = part("keys").filter(|_| preset == 0).map_or(Some(&[][..]), Value::as_list);
        let mut keys: Vec<Key> =
            keys.ok_or("must have a list of keys")?.iter().map(key).collect::<Converted<_>>()?;
        keys.sort_by(|a, b| a.time.total_cmp(&b.time));
        let rows = Vec::from_iter(keys.iter().enumerate().map(|(index, key)| {
            let [slope_in, slope_out] = slopes(&keys, index).map(aego_vm::num::canonical_bits);
            CurveKey {
                time: key.time.to_bits(),
                value: key.value.to_bits(),
                slope_in,
                slope_out,
                mode: key.mode,
            }
        }));
        let words =
            bytemuck::cast_slice::<_, u32>(&rows).iter().flat_map(|word| word.to_le_bytes());
        let key = key_of(&Vec::from_iter(words.chain(detail)));
        if !self.out.has_asset(key) {
            let (detail, content) = (u32::from_le_bytes(detail), self.out.extend(rows));
            self.out.asset(Asset {
                key: Wide::new(key),
                kind: Asset::CURVE,
                name: 0,
                detail,
                content,
            });
        }
        Ok(key)
    }
}

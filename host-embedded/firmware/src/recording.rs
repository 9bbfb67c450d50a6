//! A change of `--input` as bytes: six little-endian words, then an action's name. Both sides compile this file.

use aego_vm::Vec2;
use aego_vm::memory::{pack_key, unpack_key};
use aego_vm::world::input::{Change, Key};

type Words = [[u8; 4]; 6];

#[allow(dead_code, reason = "the desktop's half")]
pub fn encode(frame: u64, change: &Change<impl AsRef<str>>) -> (Words, &str) {
    let (kind, number, value, name) = match change {
        Change::Key { key, down } => (u32::from(*down), key.0.into(), Vec2::default(), ""),
        Change::Pointer(position) => (2, 0, *position, ""),
        Change::Action { player, name, value } => (3, *player, *value, name.as_ref()),
    };
    let (low, high) = unpack_key(frame);
    ([low, high, kind, number, value.x.to_bits(), value.y.to_bits()].map(u32::to_le_bytes), name)
}

#[allow(dead_code, reason = "the target's half")]
pub fn decode(bytes: &[u8]) -> Option<(u64, Change<&str>)> {
    let (words, name) = bytes.split_at_checked(size_of::<Words>())?;
    let [low, high, kind, number, x, y] =
        bytemuck::from_bytes::<Words>(words).map(u32::from_le_bytes);
    let value = Vec2::new(f32::from_bits(x), f32::from_bits(y));
    let change = match kind {
        0 | 1 => Change::Key { key: Key(number as u8), down: kind == 1 },
        2 => Change::Pointer(value),
        _ => Change::Action { player: number, name: str::from_utf8(name).ok()?, value },
    };
    Some((pack_key(low, high), change))
}

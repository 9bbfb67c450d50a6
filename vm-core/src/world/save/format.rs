//! A save's bytes: a header, then tagged records. `docs/live-state.md` describes them.

use xxhash_rust::xxh64::xxh64;

use super::values::Stored;
use crate::types::TypeKind;
use crate::{Reason, Refusal};

const MAGIC: [u8; 4] = *b"AESV";
const VERSION: u32 = 1;
/// Magic, version, and the checksum of all that follows.
const HEADER_SIZE: usize = 16;

/// The types that can be saved. A type's place here is its number in saves, and so never changes.
pub(super) const KINDS: [TypeKind; 14] = {
    use TypeKind::*;
    [
        Bool,
        Int,
        Float,
        String,
        Vec2,
        Vec3,
        Color,
        Quat,
        Rect,
        Enum,
        Node,
        Asset,
        Transform2D,
        Transform3D,
    ]
};

/// Nodes are named by *addresses*, which are the same in every run; 0 is nil, or the top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Record<'a> {
    /// The key of the scene that the game began with.
    Scene(u64),
    Destroyed(u64),
    /// A copy of a prefab.
    Spawned {
        address: u64,
        prefab: u64,
        parent: u64,
        name: &'a str,
    },
    /// The records that follow are about this node; for 0, about the whole game.
    Node(u64),
    Pose {
        enabled: bool,
        transform: Stored<'a>,
    },
    Health {
        current: i32,
        dead: bool,
    },
    /// The fields that follow are of this script.
    Script(&'a str),
    Field(&'a str, Stored<'a>),
    /// A value that `OnSave` put, or a global.
    Value(&'a str, Stored<'a>),
    /// Of a later version, which may add records that this one can do without.
    Unknown,
}

pub(super) struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
}

impl<'a> Writer<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: HEADER_SIZE }
    }

    /// Goes on counting past the buffer's end.
    fn put(&mut self, bytes: &[u8]) {
        if let Some(room) =
            self.buffer.get_mut(self.len..).and_then(|rest| rest.get_mut(..bytes.len()))
        {
            room.copy_from_slice(bytes);
        }
        self.len = self.len.saturating_add(bytes.len());
    }

    fn tagged(&mut self, tag: u8, parts: &[&[u8]]) {
        self.put(&[tag]);
        self.put(&(parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_le_bytes());
        parts.iter().for_each(|part| self.put(part));
    }

    pub fn record(&mut self, record: Record<'_>) {
        self.record_with(record, "");
    }

    /// An enum's value is its number, followed by the name of its `member`.
    pub fn record_with(&mut self, record: Record<'_>, member: &str) {
        let code = |value: Stored<'_>| {
            KINDS.iter().position(|&kind| kind == value.kind).unwrap_or(0xff) as u8
        };
        match record {
            Record::Scene(key) => self.tagged(1, &[&key.to_le_bytes()]),
            Record::Destroyed(address) => self.tagged(2, &[&address.to_le_bytes()]),
            Record::Spawned { address, prefab, parent, name } => {
                let keys = [address, prefab, parent].map(u64::to_le_bytes);
                self.tagged(3, &[keys.as_flattened(), name.as_bytes()]);
            }
            Record::Node(address) => self.tagged(4, &[&address.to_le_bytes()]),
            Record::Pose { enabled, transform } => {
                self.tagged(5, &[&[enabled.into(), code(transform)], transform.bytes]);
            }
            Record::Health { current, dead } => {
                self.tagged(6, &[&current.to_le_bytes(), &[dead.into()]])
            }
            Record::Script(name) => self.tagged(7, &[name.as_bytes()]),
            Record::Field(name, value) | Record::Value(name, value) => {
                let tag = if matches!(record, Record::Field(..)) { 8 } else { 9 };
                let len = (name.len() as u32).to_le_bytes();
                self.tagged(
                    tag,
                    &[&len, name.as_bytes(), &[code(value)], value.bytes, member.as_bytes()],
                );
            }
            Record::Unknown => {}
        }
    }

    /// Bytes so far, whether or not they fit.
    pub fn size(&self) -> usize {
        self.len
    }

    pub fn finish(self) -> Result<&'a [u8], Refusal> {
        let save = self.buffer.get_mut(..self.len).ok_or(&Reason::Full("save_bytes"))?;
        let (header, records) = save.split_at_mut(HEADER_SIZE);
        header[..4].copy_from_slice(&MAGIC);
        header[4..8].copy_from_slice(&VERSION.to_le_bytes());
        header[8..].copy_from_slice(&xxh64(records, 0).to_le_bytes());
        Ok(save)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.first_chunk().copied()
}

fn key(bytes: &mut &[u8]) -> Option<u64> {
    take(bytes).map(u64::from_le_bytes)
}

/// Bytes that follow their 32-bit count.
fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let len = u32::from_le_bytes(take(bytes)?);
    bytes.split_off(..len as usize)
}

fn text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok()
}

fn value(mut bytes: &[u8]) -> Option<Stored<'_>> {
    let [code] = take(&mut bytes)?;
    let kind = KINDS.get(usize::from(code)).copied().unwrap_or(TypeKind::Void);
    let whole = match kind {
        TypeKind::Void => true,
        TypeKind::String => text(bytes).is_some(),
        TypeKind::Enum => bytes.get(8..).and_then(text).is_some(),
        _ => bytes.len() == kind.size(),
    };
    whole.then_some(Stored { kind, bytes })
}

fn record<'a>(rest: &mut &'a [u8]) -> Option<Record<'a>> {
    let [tag] = take(rest)?;
    let body = &mut counted(rest)?;
    Some(match tag {
        1 => Record::Scene(key(body)?),
        2 => Record::Destroyed(key(body)?),
        3 => Record::Spawned {
            address: key(body)?,
            prefab: key(body)?,
            parent: key(body)?,
            name: text(body)?,
        },
        4 => Record::Node(key(body)?),
        5 => Record::Pose { enabled: take(body)? != [0], transform: value(body)? },
        6 => Record::Health { current: i32::from_le_bytes(take(body)?), dead: take(body)? != [0] },
        7 => Record::Script(text(body)?),
        8 => Record::Field(text(counted(body)?)?, value(body)?),
        9 => Record::Value(text(counted(body)?)?, value(body)?),
        _ => Record::Unknown,
    })
}

/// The records of a save that has been read through once without fault.
#[derive(Clone, Copy)]
pub(super) struct Records<'a>(&'a [u8]);

impl<'a> Records<'a> {
    /// The error says what is wrong with the save.
    pub fn parse(mut save: &'a [u8]) -> Result<Self, &'static str> {
        const DAMAGED: &str = "is damaged or cut short";
        if take(&mut save).ok_or(DAMAGED)? != MAGIC {
            return Err("is not a saved game");
        }
        if take(&mut save).ok_or(DAMAGED)? != VERSION.to_le_bytes() {
            return Err("is of another version of the format");
        }
        if key(&mut save).ok_or(DAMAGED)? != xxh64(save, 0) {
            return Err(DAMAGED);
        }
        let mut rest = save;
        while !rest.is_empty() {
            record(&mut rest).ok_or(DAMAGED)?;
        }
        Ok(Self(save))
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        record(&mut self.0)
    }
}

//! Values as C sees them, and their passage to and from the VM's bytes.

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use aego_vm::bind::{Ty, Value};
use aego_vm::memory::unpack_key;
use aego_vm::types::{TypeKind, argument_size};

use crate::error::{AegoError, Outcome};
use crate::pointers::{array, utf8};

/// The most parameters of a binding, method or signal, a receiver included.
pub const AEGO_MAX_PARAMS: usize = 8;

/// Which member of `AegoValue.as` holds a value.
#[repr(u32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AegoKind {
    AegoVoid,
    AegoBool,
    /// `int` and enums.
    AegoInt,
    AegoFloat,
    AegoString,
    /// Vectors, colours, rectangles and transforms.
    AegoLanes,
    /// Nodes, handles and every sort of reference. 0 is nil.
    AegoKey,
    /// A binding's argument, whose items `aego_slice_read` and `aego_slice_write` reach.
    AegoSlice,
}

/// UTF-8. In an `AegoValue` from the VM, a NUL follows it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoText {
    pub data: *const c_char,
    pub size: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub union AegoPayload {
    pub boolean: bool,
    pub integer: i64,
    pub real: f32,
    pub text: AegoText,
    /// `Transform2D`: position from 0, rotation at 2, scale from 3. `Transform3D`: from 0, 4 and 8.
    pub lanes: [f32; 12],
    pub key: u64,
    /// Of a slice's items.
    pub count: usize,
}

/// cbindgen:field-names=[kind, as]
#[repr(C)]
#[derive(Clone, Copy)]
pub struct AegoValue {
    /// An `AegoKind`.
    pub kind: u32,
    pub payload: AegoPayload,
}

impl AegoKind {
    #[inline(always)]
    pub(crate) const fn of(kind: TypeKind) -> Self {
        use TypeKind as K;
        match kind {
            K::Void | K::Struct => Self::AegoVoid,
            K::Slice => Self::AegoSlice,
            K::Bool => Self::AegoBool,
            K::Int | K::Enum => Self::AegoInt,
            K::Float => Self::AegoFloat,
            K::String => Self::AegoString,
            K::Vec2 | K::Vec3 | K::Color | K::Quat | K::Rect => Self::AegoLanes,
            K::Transform2D | K::Transform3D => Self::AegoLanes,
            _ => Self::AegoKey,
        }
    }

    fn with(self, payload: AegoPayload) -> AegoValue {
        AegoValue { kind: self as u32, payload }
    }
}

impl From<&str> for AegoText {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), size: text.len() }
    }
}

impl AegoText {
    pub(crate) fn to_str<'a>(self) -> Outcome<&'a str> {
        // SAFETY: see the crate's note.
        utf8(unsafe { array(self.data.cast(), self.size) }?)
    }
}

impl AegoValue {
    pub(crate) const ZERO: Self = Self { kind: 0, payload: AegoPayload { lanes: [0.0; _] } };

    pub(crate) fn of_text(text: AegoText) -> Self {
        AegoKind::AegoString.with(AegoPayload { text })
    }

    pub(crate) fn of_key(key: u64) -> Self {
        AegoKind::AegoKey.with(AegoPayload { key })
    }

    /// Reads a value that is not a string. It is made in its place, as most are a word of the 56 bytes.
    #[inline(always)]
    pub(crate) fn load(kind: TypeKind, bytes: &[u8], place: &mut MaybeUninit<Self>) {
        if !Self::load_word(kind as u8, bytes, place) {
            Self::load_other(kind, bytes, place);
        }
    }

    /// False unless the kind of that number is an int or a key.
    #[inline(always)]
    pub(crate) fn load_word(number: u8, bytes: &[u8], place: &mut MaybeUninit<Self>) -> bool {
        let make = |kind| Self { kind, payload: AegoPayload { key: u64::load(bytes) } };
        word_kind(number).map(|kind| place.write(make(kind))).is_some()
    }

    #[inline(never)]
    fn load_other(kind: TypeKind, bytes: &[u8], place: &mut MaybeUninit<Self>) {
        let class = AegoKind::of(kind);
        match kind {
            TypeKind::Float => place.write(class.with(AegoPayload { real: f32::load(bytes) })),
            TypeKind::Bool => place.write(class.with(AegoPayload { boolean: bool::load(bytes) })),
            TypeKind::Slice => {
                let count = unpack_key(u64::load(bytes)).1 as usize;
                place.write(class.with(AegoPayload { count }))
            }
            _ => {
                let mut lanes = [0.0; 12];
                let words = bytes.chunks(4).take(kind.size() / 4);
                lanes.iter_mut().zip(words).for_each(|(lane, word)| *lane = f32::load(word));
                place.write(class.with(AegoPayload { lanes }))
            }
        };
    }

    /// Its 64 bits, if both it and the kind of that number are an int, or both a key.
    #[inline(always)]
    fn word(&self, number: u8) -> Option<u64> {
        if word_kind(number) != Some(self.kind) {
            return None;
        }
        // SAFETY: C has set the member that `kind` names.
        Some(unsafe { self.payload.key })
    }

    /// Writes it as a `kind` at the start of `bytes`; or, if it is a string, gives its text.
    #[inline(always)]
    pub(crate) fn store<'a>(&self, kind: TypeKind, bytes: &mut [u8]) -> Outcome<Option<&'a str>> {
        if let Some(word) = self.word(kind as u8) {
            word.store(&mut bytes[..8]);
            return Ok(None);
        }
        let wanted = AegoKind::of(kind);
        if self.kind != wanted as u32 || wanted == AegoKind::AegoSlice {
            return Err(AegoError::misuse("a value is of another kind than was declared"));
        }
        let start = core::ptr::from_ref(&self.payload);
        // SAFETY: C has set the member that `kind` names, and as many lanes as the type has. A bool is
        // read as a byte, which may hold anything.
        unsafe {
            match wanted {
                AegoKind::AegoFloat => self.payload.real.store(&mut bytes[..4]),
                AegoKind::AegoBool => (start.cast::<u8>().read() != 0).store(&mut bytes[..4]),
                AegoKind::AegoString => return self.payload.text.to_str().map(Some),
                _ => {
                    let words = bytes[..kind.size()].chunks_exact_mut(4).enumerate();
                    words.for_each(|(at, word)| start.cast::<f32>().add(at).read().store(word));
                }
            }
        }
        Ok(None)
    }
}

/// The kinds of a signature's parameters and result, in a form that C can hold.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct AegoKinds {
    params: [u8; AEGO_MAX_PARAMS],
    pub(crate) count: u8,
    result: u8,
}

/// Set in the number of a slice, whose other bits are its items' kind.
/// cbindgen:ignore
const SLICE: u8 = 0x80;

#[inline(always)]
pub(crate) fn type_kind(number: u8) -> TypeKind {
    TypeKind::ALL.get(usize::from(number)).copied().unwrap_or(TypeKind::Slice)
}

fn item_kind(number: u8) -> Option<TypeKind> {
    number.checked_sub(SLICE).map(type_kind)
}

/// Arguments, laid out for the VM, and the strings among them. Were they one struct, making it would
/// clear all its bytes.
pub(crate) type Words =
    heapless::Vec<[u8; 8], { AEGO_MAX_PARAMS * TypeKind::Transform3D.size() / 8 }>;
pub(crate) type Strings<'a> = heapless::Vec<(usize, &'a str), AEGO_MAX_PARAMS>;

/// For each kind's number, `AEGO_INT` or `AEGO_KEY` if it is one of those, or else `AEGO_VOID`. They are
/// most of what crosses, and a branch on this costs less than a jump by kind.
/// cbindgen:ignore
const WORD_KINDS: [u8; 256] = {
    let (mut table, mut number) = ([0; _], 0);
    while number < TypeKind::ALL.len() {
        if let word @ (AegoKind::AegoInt | AegoKind::AegoKey) = AegoKind::of(TypeKind::ALL[number])
        {
            table[number] = word as u8;
        }
        number += 1;
    }
    table
};

#[inline(always)]
fn word_kind(number: u8) -> Option<u32> {
    Some(WORD_KINDS[usize::from(number)].into()).filter(|&kind| kind != 0)
}

impl AegoKinds {
    pub(crate) fn of(params: &[Ty<'_>], result: Ty<'_>) -> Self {
        let number = |ty: &Ty<'_>| ty.kind as u8 | if ty.slice { SLICE } else { 0 };
        Self {
            params: core::array::from_fn(|index| params.get(index).map_or(0, number)),
            count: params.len() as u8,
            result: number(&result),
        }
    }

    #[inline(always)]
    pub(crate) fn result(&self) -> TypeKind {
        type_kind(self.result)
    }

    /// `None` unless it is a slice.
    pub(crate) fn items_of_result(&self) -> Option<TypeKind> {
        item_kind(self.result)
    }

    pub(crate) fn items_of_param(&self, index: usize) -> Option<TypeKind> {
        item_kind(*self.params.get(index)?)
    }

    /// The kinds' numbers.
    #[inline(always)]
    pub(crate) fn params(&self) -> &[u8] {
        &self.params[..AEGO_MAX_PARAMS.min(self.count.into())]
    }

    pub(crate) fn offset_of_param(&self, index: usize) -> usize {
        let before = self.params().iter().take(index);
        before.map(|&number| argument_size(type_kind(number).size())).sum()
    }

    #[inline(always)]
    pub(crate) fn lay_out(
        &self,
        values: &[AegoValue],
        words: &mut Words,
        strings: &mut Strings<'_>,
    ) -> Outcome {
        if values.len() != usize::from(self.count) {
            return Err(AegoError::misuse("the number of arguments differs from the declared one"));
        }
        for (&number, value) in self.params().iter().zip(values) {
            if let Some(word) = value.word(number) {
                _ = words.push(word.to_le_bytes());
                continue;
            }
            let (kind, mut stored) =
                (type_kind(number), [[0; 8]; TypeKind::Transform3D.size() / 8]);
            if let Some(text) = value.store(kind, stored.as_flattened_mut())? {
                _ = strings.push((8 * words.len(), text));
            }
            _ = words.extend_from_slice(&stored[..argument_size(kind.size()) / 8]);
        }
        Ok(())
    }
}

/// Points at `text` without copying it. Null is the empty string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_string(text: *const c_char) -> AegoValue {
    let size = if text.is_null() { 0 } else { unsafe { CStr::from_ptr(text) }.count_bytes() };
    AegoValue::of_text(AegoText { data: text, size })
}

/// Copies up to 12 lanes; the rest are 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aego_lanes(lanes: *const f32, count: usize) -> AegoValue {
    let given = unsafe { array(lanes, count) }.unwrap_or_default();
    let lanes = core::array::from_fn(|index| given.get(index).copied().unwrap_or(0.0));
    AegoKind::AegoLanes.with(AegoPayload { lanes })
}

//! Values as C sees them, and their passage to and from the VM's bytes.

use core::ffi::{CStr, c_char};

use aego_vm::bind::Value;
use aego_vm::types::{TypeKind, argument_size};

use crate::error::{AegoError, Outcome, array, utf8};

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
    fn of(kind: TypeKind) -> Self {
        use TypeKind as K;
        match kind {
            K::Void | K::Struct | K::Slice => Self::AegoVoid,
            K::Bool => Self::AegoBool,
            K::Int | K::Enum => Self::AegoInt,
            K::Float => Self::AegoFloat,
            K::String => Self::AegoString,
            _ if (K::Vec2..=K::Transform3D).contains(&kind) => Self::AegoLanes,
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
    pub(crate) fn text(&self) -> Option<AegoText> {
        if self.kind != AegoKind::AegoString as u32 {
            return None;
        }
        // SAFETY: C has set the member that `kind` names.
        Some(unsafe { self.payload.text })
    }

    pub(crate) fn zero(kind: TypeKind) -> Self {
        AegoKind::of(kind).with(AegoPayload { lanes: [0.0; _] })
    }

    pub(crate) fn of_text(text: AegoText) -> Self {
        AegoKind::AegoString.with(AegoPayload { text })
    }

    /// Reads a value that is not a string.
    pub(crate) fn load(kind: TypeKind, bytes: &[u8]) -> Self {
        let mut value = Self::zero(kind);
        match AegoKind::of(kind) {
            AegoKind::AegoBool => value.payload.boolean = bool::load(bytes),
            AegoKind::AegoInt | AegoKind::AegoKey => value.payload.key = u64::load(bytes),
            _ => {
                let mut lanes = [0.0; 12];
                let words = bytes.chunks(4).take(kind.size() / 4);
                lanes.iter_mut().zip(words).for_each(|(lane, word)| *lane = f32::load(word));
                value.payload.lanes = lanes;
            }
        }
        value
    }

    /// Writes it as a `kind` at the start of `bytes`; or, if it is a string, gives its text.
    pub(crate) fn store<'a>(&self, kind: TypeKind, bytes: &mut [u8]) -> Outcome<Option<&'a str>> {
        let (wanted, bytes) = (AegoKind::of(kind), &mut bytes[..kind.size()]);
        if self.kind != wanted as u32 {
            return Err(AegoError::misuse("a value is of another kind than was declared"));
        }
        let Self { payload, .. } = self;
        // SAFETY: C has set the member that `kind` names.
        unsafe {
            match wanted {
                AegoKind::AegoString => return payload.text.to_str().map(Some),
                AegoKind::AegoBool => payload.boolean.store(bytes),
                AegoKind::AegoInt | AegoKind::AegoKey => payload.key.store(bytes),
                _ => {
                    let lanes = core::ptr::from_ref(payload).cast::<f32>();
                    let words = bytes.chunks_exact_mut(4).enumerate();
                    words.for_each(|(index, word)| lanes.add(index).read().store(word));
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
    pub(crate) params: [u8; AEGO_MAX_PARAMS],
    pub(crate) count: u8,
    pub(crate) result: u8,
}

fn type_kind(number: u8) -> TypeKind {
    TypeKind::ALL.get(usize::from(number)).copied().unwrap_or(TypeKind::Void)
}

/// Arguments, laid out for the VM.
pub(crate) struct Arguments<'a> {
    bytes: [u8; AEGO_MAX_PARAMS * TypeKind::Transform3D.size()],
    size: usize,
    pub texts: heapless::Vec<(usize, &'a str), AEGO_MAX_PARAMS>,
}

impl Arguments<'_> {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.size]
    }
}

impl AegoKinds {
    pub(crate) fn result(&self) -> TypeKind {
        type_kind(self.result)
    }

    /// Each parameter's offset and kind.
    pub(crate) fn params(&self) -> impl Iterator<Item = (usize, TypeKind)> {
        self.params.iter().take(self.count.into()).scan(0, |next, &number| {
            let (at, kind) = (*next, type_kind(number));
            *next += argument_size(kind.size());
            Some((at, kind))
        })
    }

    pub(crate) fn lay_out<'a>(&self, values: &[AegoValue]) -> Outcome<Arguments<'a>> {
        if values.len() != usize::from(self.count) {
            return Err(AegoError::misuse("the number of arguments differs from the declared one"));
        }
        let mut args = Arguments { bytes: [0; _], size: 0, texts: heapless::Vec::new() };
        for ((at, kind), value) in self.params().zip(values) {
            let text = value.store(kind, &mut args.bytes[at..])?;
            args.texts.extend(text.map(|text| (at, text)));
            args.size = at + argument_size(kind.size());
        }
        Ok(args)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn aego_bool(boolean: bool) -> AegoValue {
    AegoKind::AegoBool.with(AegoPayload { boolean })
}

#[unsafe(no_mangle)]
pub extern "C" fn aego_int(integer: i64) -> AegoValue {
    AegoKind::AegoInt.with(AegoPayload { integer })
}

#[unsafe(no_mangle)]
pub extern "C" fn aego_float(real: f32) -> AegoValue {
    AegoKind::AegoFloat.with(AegoPayload { real })
}

#[unsafe(no_mangle)]
pub extern "C" fn aego_key(key: u64) -> AegoValue {
    AegoKind::AegoKey.with(AegoPayload { key })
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

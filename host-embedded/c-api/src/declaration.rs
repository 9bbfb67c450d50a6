//! Reads the declarations in a table of bindings, and the signatures that name methods.

use aego_vm::bind::{Shape, Ty};
use aego_vm::bundle::Effect;
use aego_vm::types::TypeKind;

use crate::bindings::AegoBinding;
use crate::error::{AEGO_MISUSE, AegoError, Outcome};
use crate::pointers::text;
use crate::value::{AEGO_MAX_PARAMS, AegoKinds};

const PLAIN_TYPES: [(&str, TypeKind); 15] = [
    ("bool", TypeKind::Bool),
    ("int", TypeKind::Int),
    ("float", TypeKind::Float),
    ("string", TypeKind::String),
    ("Vec2", TypeKind::Vec2),
    ("Vec3", TypeKind::Vec3),
    ("Color", TypeKind::Color),
    ("Quat", TypeKind::Quat),
    ("Rect", TypeKind::Rect),
    ("Transform2D", TypeKind::Transform2D),
    ("Transform3D", TypeKind::Transform3D),
    ("NodeRef", TypeKind::Node),
    ("Curve", TypeKind::Curve),
    ("Coroutine", TypeKind::Coroutine),
    ("Connection", TypeKind::Connection),
];

const GENERIC_TYPES: [(&str, TypeKind); 4] = [
    ("AssetRef", TypeKind::Asset),
    ("TableRef", TypeKind::Table),
    ("ComponentRef", TypeKind::Component),
    ("ScriptRef", TypeKind::Script),
];

pub(crate) fn malformed(why: &str, what: &str) -> AegoError {
    AegoError::new(AEGO_MISUSE, &[why, " `", what, "`"])
}

/// What stands before the first `separator`, and what after it, without spaces around them.
pub(crate) fn split(text: &str, separator: u8) -> (&str, &str) {
    let at = text.bytes().position(|byte| byte == separator).unwrap_or(text.len());
    let (before, after) = (text.get(..at), text.get(at + 1..));
    (before.unwrap_or_default().trim_ascii(), after.unwrap_or_default().trim_ascii())
}

/// The parts between `separator`s.
pub(crate) fn list(mut rest: &str, separator: u8) -> impl Iterator<Item = &str> {
    core::iter::from_fn(move || {
        let (item, after) = Some(split(rest, separator)).filter(|_| !rest.is_empty())?;
        rest = after;
        Some(item)
    })
}

impl AegoBinding {
    /// The declaration's first word, and the rest.
    pub(crate) fn words(&self) -> Outcome<(&str, &str)> {
        // SAFETY: see the crate's note.
        Ok(split(unsafe { text(self.declaration) }?.trim_ascii(), b' '))
    }
}

/// The type that `name` stands for. Handles and enums are among `bindings`, by their full names.
pub(crate) fn type_named<'a>(name: &'a str, bindings: &[AegoBinding]) -> Outcome<Ty<'a>> {
    match name.strip_prefix("[]") {
        None => item_named(name, bindings),
        Some(item) if item == "string" || item.starts_with('[') => {
            Err(malformed("a slice's items must be plain values:", name))
        }
        Some(item) => item_named(item, bindings).map(Ty::slice),
    }
}

fn item_named<'a>(name: &'a str, bindings: &[AegoBinding]) -> Outcome<Ty<'a>> {
    let among = |types: &[(&str, TypeKind)], name| {
        types.iter().find(|(known, _)| *known == name).map(|&(_, kind)| kind)
    };
    let (generic, argument) = split(name, b'<');
    let declared = |binding: &AegoBinding| match binding.words().ok()? {
        ("handle", rest) if rest == name => Some(TypeKind::Handle),
        ("enum", rest) if split(rest, b' ').0 == name => Some(TypeKind::Enum),
        _ => None,
    };
    among(&PLAIN_TYPES, name)
        .map(Ty::of)
        .or_else(|| Some(Ty::named(among(&GENERIC_TYPES, generic)?, argument.strip_suffix('>')?)))
        .or_else(|| bindings.iter().find_map(declared).map(|kind| Ty::named(kind, name)))
        .ok_or_else(|| malformed("unknown type", name))
}

/// `Name(first int, second float) bool`, after a receiver if it has one.
pub(crate) struct Signature<'a> {
    pub name: &'a str,
    pub params: heapless::Vec<Ty<'a>, AEGO_MAX_PARAMS>,
    /// Without the receiver's.
    pub names: heapless::Vec<&'a str, AEGO_MAX_PARAMS>,
    pub result: Ty<'a>,
}

impl<'a> Signature<'a> {
    /// With no parameters but the receiver.
    pub fn getter(receiver: Option<Ty<'a>>, name: &'a str, result: Ty<'a>) -> Self {
        Self { name, params: receiver.into_iter().collect(), names: heapless::Vec::new(), result }
    }

    pub fn parse(
        receiver: Option<Ty<'a>>,
        text: &'a str,
        bindings: &[AegoBinding],
    ) -> Outcome<Self> {
        let (name, rest) = split(text, b'(');
        if name.is_empty() || !rest.as_bytes().contains(&b')') {
            return Err(malformed("expected a name and parameters in", text));
        }
        let (params, result) = split(rest, b')');
        let result = if result.is_empty() { Ty::VOID } else { type_named(result, bindings)? };
        let mut signature = Self::getter(receiver, name, result);
        for param in list(params, b',') {
            let (name, ty) = split(param, b' ');
            if ty.is_empty() {
                return Err(malformed("a parameter needs a name and a type:", param));
            }
            signature.add(name, type_named(ty, bindings)?)?;
        }
        Ok(signature)
    }

    pub fn add(&mut self, name: &'a str, ty: Ty<'a>) -> Outcome {
        let added = self.params.push(ty).is_ok() && self.names.push(name).is_ok();
        added.then_some(()).ok_or_else(|| malformed("more than 8 parameters in", self.name))
    }

    pub fn shape(&self) -> Shape {
        Shape::new(&self.params, self.result, Effect::Vm)
    }

    pub fn kinds(&self) -> AegoKinds {
        AegoKinds::of(&self.params, self.result)
    }

    /// For what C calls or emits.
    pub fn without_slices(self) -> Outcome<Self> {
        match self.params.iter().any(|ty| ty.slice) || self.result.slice {
            true => Err(malformed("only bindings and handlers take slices:", self.name)),
            false => Ok(self),
        }
    }
}

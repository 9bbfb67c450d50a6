//! Fields that are found by name at run time, for scene files and tweens to set.

use super::format::{self, Assets, Span};
use super::{Components, Flag, Health, SpriteRenderer, World};
use crate::bind::{Component, Value};
use crate::types::TypeKind;
use crate::{AssetRef, Color, Curve, NodeRef, Quat, Rect, TableRef, Vec2, Vec3};

/// A field of a component or record. Make one with `(&mut self.speed).into()`.
pub enum Place<'a> {
    Bool(&'a mut bool),
    Flag(&'a mut Flag),
    Int(&'a mut i64),
    Int32(&'a mut i32),
    /// A float, or the lanes of a vector of that kind.
    Lanes(TypeKind, &'a mut [f32]),
    /// The key of a node, asset, table or curve.
    Key(&'a mut u64),
    /// A value of that kind, as the VM lays it out.
    Bytes(TypeKind, &'a mut [u8]),
}

/// A struct whose fields can be found by the names that scripts use.
pub trait Fields {
    fn field(&mut self, name: &str) -> Option<Place<'_>>;
}

macro_rules! places {
    ($($ty:ty $([$generic:ident])? => |$value:ident| $place:expr;)*) => {$(
        impl<'a $(, $generic)?> From<&'a mut $ty> for Place<'a> {
            fn from($value: &'a mut $ty) -> Self {
                $place
            }
        }
    )*};
}

fn lanes<T: Value + bytemuck::Pod>(value: &mut T) -> Place<'_> {
    Place::Lanes(T::TYPE.kind, bytemuck::cast_slice_mut(core::slice::from_mut(value)))
}

places! {
    bool => |value| Self::Bool(value);
    Flag => |value| Self::Flag(value);
    i64 => |value| Self::Int(value);
    i32 => |value| Self::Int32(value);
    f32 => |value| lanes(value);
    Vec2 => |value| lanes(value);
    Vec3 => |value| lanes(value);
    Color => |value| lanes(value);
    Quat => |value| lanes(value);
    Rect => |value| lanes(value);
    u64 => |value| Self::Key(value);
    NodeRef => |value| Self::Key(&mut value.0);
    Curve => |value| Self::Key(&mut value.0);
    AssetRef<T> [T] => |value| Self::Key(&mut value.0);
    TableRef<T> [T] => |value| Self::Key(&mut value.0);
}

/// A value of up to four words, as the VM lays it out.
pub(super) type Raw = [[u8; 4]; 4];

impl Place<'_> {
    /// A key is of the kind `Node`, whatever it names.
    pub(super) fn kind(&self) -> TypeKind {
        match self {
            Self::Bool(_) | Self::Flag(_) => TypeKind::Bool,
            Self::Int(_) | Self::Int32(_) => TypeKind::Int,
            Self::Key(_) => TypeKind::Node,
            Self::Lanes(kind, _) | Self::Bytes(kind, _) => *kind,
        }
    }

    /// Reads what a tween can move. Anything else is zeros.
    pub(super) fn read(&self) -> Raw {
        let mut raw = Raw::default();
        match self {
            Self::Int(n) => n.store(&mut raw.as_flattened_mut()[..8]),
            Self::Int32(n) => n.store(&mut raw.as_flattened_mut()[..8]),
            Self::Lanes(_, lanes) => {
                raw.iter_mut().zip(&**lanes).for_each(|(to, x)| *to = x.to_le_bytes())
            }
            Self::Bytes(_, bytes) => {
                raw.as_flattened_mut().iter_mut().zip(&**bytes).for_each(|(to, x)| *to = *x)
            }
            Self::Bool(_) | Self::Flag(_) | Self::Key(_) => {}
        }
        raw
    }

    #[inline(never)]
    pub(super) fn write(self, raw: &Raw) {
        let bytes = raw.as_flattened();
        match self {
            Self::Bool(place) => *place = Value::load(bytes),
            Self::Flag(place) => *place = Value::load(bytes),
            Self::Int(place) => *place = Value::load(bytes),
            Self::Int32(place) => {
                *place = i64::load(bytes).clamp(i32::MIN.into(), i32::MAX.into()) as i32
            }
            Self::Key(place) => *place = Value::load(bytes),
            Self::Lanes(_, lanes) => {
                lanes.iter_mut().zip(raw).for_each(|(to, x)| *to = f32::load(x))
            }
            Self::Bytes(_, place) => place.iter_mut().zip(bytes).for_each(|(to, x)| *to = *x),
        }
    }

    /// False, and no change, if the setting is of another type.
    pub fn set(self, setting: &Setting<'_>) -> bool {
        use TypeKind::{Asset, Component, Curve, Node, Table};
        let is_key = matches!(setting.kind, Node | Asset | Table | Component | Curve);
        let fits = self.kind() == setting.kind || is_key && matches!(self, Self::Key(_));
        if fits {
            self.write(&setting.raw);
        }
        fits
    }
}

/// What a scene or data file gives for one field. The build has checked it against the bindings.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// As scripts spell it.
    pub name: &'a str,
    pub(super) kind: TypeKind,
    pub(super) raw: Raw,
    assets: Assets<'a>,
}

impl<'a> Setting<'a> {
    pub(super) fn new(assets: Assets<'a>, property: &format::Property) -> Self {
        let kind = TypeKind::ALL.get(property.kind as usize).copied().unwrap_or(TypeKind::Void);
        Self {
            name: assets.text(property.name),
            kind,
            raw: property.value.map(u32::to_le_bytes),
            assets,
        }
    }

    pub(super) fn word(&self, index: usize) -> u32 {
        u32::from_le_bytes(self.raw[index])
    }

    /// `None` for another type. An enum also reads as its number, unless the file gave a name that
    /// the bindings do not know; see [`text`](Self::text).
    pub fn get<T: Value>(&self) -> Option<T> {
        let fits = T::TYPE.kind == self.kind
            || (T::TYPE.kind, self.kind) == (TypeKind::Enum, TypeKind::Int);
        self.raw.as_flattened().get(..T::TYPE.size()).filter(|_| fits).map(T::load)
    }

    /// A string, or a bare name that the file gave for an int.
    pub fn text(&self) -> Option<&'a str> {
        matches!(self.kind, TypeKind::String | TypeKind::Enum)
            .then(|| self.assets.text(self.word(0)))
    }

    /// The elements of a list.
    pub fn items(&self) -> impl Iterator<Item = Self> + use<'a> {
        let count = if self.kind == TypeKind::Slice { self.word(1) } else { 0 };
        let assets = self.assets;
        assets.rows(Span { first: self.word(0), count }).map(move |format::Item { kind, value }| {
            Self::new(assets, &format::Property { name: 0, hint: 0, kind, value })
        })
    }
}

/// The number that [`World::transform_field`] knows a field by.
pub(super) fn transform_field_named(name: &str) -> Option<usize> {
    ["Position", "Rotation", "Scale"].iter().position(|&field| field == name)
}

impl World<'_> {
    pub(super) fn transform_field(&mut self, node: NodeRef, field: usize) -> Option<Place<'_>> {
        macro_rules! pick {
            ($transform:expr) => {
                $transform.map(|transform| match field {
                    0 => (&mut transform.position).into(),
                    1 => (&mut transform.rotation).into(),
                    _ => (&mut transform.scale).into(),
                })
            };
        }
        if self.transform(node).is_some() {
            pick!(self.transform(node))
        } else {
            pick!(self.transform_3d(node))
        }
    }
}

const BUILT_IN: [&str; 2] = [SpriteRenderer::NAME, Health::NAME];

/// A kind of component: the world's come first, then [`WorldHost::COMPONENTS`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ComponentId(pub usize);

/// Whether `name` is `full`, or its part after a dot.
fn answers_to(full: &str, name: &str) -> bool {
    full.as_bytes()
        .strip_suffix(name.as_bytes())
        .is_some_and(|rest| matches!(rest, [] | [.., b'.']))
}

impl ComponentId {
    pub const SPRITE: Self = Self(0);
    pub const HEALTH: Self = Self(1);

    /// By full or short name. The host's hide the world's, and two of the host's hide each other.
    pub fn named(own: &[&str], name: &str) -> Option<Self> {
        let mut matches = own.iter().enumerate().filter(|(_, full)| answers_to(full, name));
        match (matches.next(), matches.next()) {
            (Some((index, _)), None) => Some(Self(BUILT_IN.len() + index)),
            (None, _) => BUILT_IN.iter().position(|full| answers_to(full, name)).map(Self),
            _ => None,
        }
    }

    /// The full name of one of the host's.
    #[inline(always)]
    pub fn own(self, own: &[&'static str]) -> Option<&'static str> {
        own.get(self.0.checked_sub(BUILT_IN.len())?).copied()
    }

    /// A field of one of the world's components. It takes their stores alone, so that the name can be a symbol's.
    pub fn built_in_field<'a>(
        self,
        sprites: &'a mut Components<'_, SpriteRenderer>,
        healths: &'a mut Components<'_, Health>,
        (node, field): (NodeRef, &str),
    ) -> Option<Place<'a>> {
        match self {
            Self::SPRITE => sprites.get_mut(node)?.field(field),
            Self::HEALTH => healths.get_mut(node)?.field(field),
            _ => None,
        }
    }
}

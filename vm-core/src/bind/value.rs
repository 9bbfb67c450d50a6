//! The Rust types that stand for script values.

use core::marker::PhantomData;

use crate::types::{SignatureHash, TypeKind};

/// A script type, as bindings name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty<'a> {
    pub kind: TypeKind,
    /// Empty for a kind that has no name; see [`TypeKind`].
    pub name: &'a str,
    /// Whether it is a slice of that type.
    pub slice: bool,
}

impl<'a> Ty<'a> {
    pub const VOID: Self = Self::of(TypeKind::Void);

    pub const fn of(kind: TypeKind) -> Self {
        Self::named(kind, "")
    }

    pub const fn named(kind: TypeKind, name: &'a str) -> Self {
        Self { kind, name, slice: false }
    }

    #[must_use]
    pub const fn slice(self) -> Self {
        Self { slice: true, ..self }
    }

    pub const fn size(self) -> usize {
        if self.slice { TypeKind::Slice.size() } else { self.kind.size() }
    }

    pub const fn hash(self, hash: SignatureHash) -> SignatureHash {
        let hash = if self.slice { hash.with_type(TypeKind::Slice, "") } else { hash };
        hash.with_type(self.kind, self.name)
    }
}

/// A value that holds nothing on the heap. `bytes` is always `TYPE.size()` long.
pub trait Value: Copy {
    const TYPE: Ty<'static>;

    fn load(bytes: &[u8]) -> Self;
    fn store(self, bytes: &mut [u8]);
}

#[inline(always)]
pub(super) fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
    if let Some(first) = bytes.first_chunk() { *first } else { [0; N] }
}

/// Unlike `copy_from_slice`, this is a plain store also in a build for size.
#[inline(always)]
pub(super) fn set_first<const N: usize>(bytes: &mut [u8], value: [u8; N]) {
    if let Some(first) = bytes.first_chunk_mut() {
        *first = value;
    }
}

macro_rules! scalars {
    ($($rust:ty: $kind:ident as $wire:ty = $load:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Ty<'static> = Ty::of(TypeKind::$kind);

            #[inline(always)]
            fn load(bytes: &[u8]) -> Self {
                $load(<$wire>::from_le_bytes(first(bytes)))
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                set_first(bytes, (self as $wire).to_le_bytes());
            }
        }
    )*};
}

// Narrower ints wrap.
scalars! {
    bool: Bool as u32 = |word| word != 0;
    f32: Float as f32 = |x| x;
    f64: Float as f32 = f64::from;
    i64: Int as i64 = |n| n;
    i32: Int as i64 = |n| n as i32;
    i16: Int as i64 = |n| n as i16;
    i8: Int as i64 = |n| n as i8;
    u64: Int as i64 = |n| n as u64;
    u32: Int as i64 = |n| n as u32;
    u16: Int as i64 = |n| n as u16;
    u8: Int as i64 = |n| n as u8;
}

impl Value for () {
    const TYPE: Ty<'static> = Ty::VOID;

    fn load(_: &[u8]) {}
    fn store(self, _: &mut [u8]) {}
}

/// A value that scripts hold as 64 bits: a reference or handle, for which 0 is nil, or an enum.
/// [`handle!`](crate::handle) and [`script_enum!`](crate::script_enum) implement it.
pub trait Keyed: Copy {
    const TYPE: Ty<'static>;

    /// A script can pass any key, so it is only a claim.
    fn from_key(key: u64) -> Self;
    fn key(self) -> u64;
}

impl<T: Keyed> Value for T {
    const TYPE: Ty<'static> = <T as Keyed>::TYPE;

    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        Self::from_key(u64::load(bytes))
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        self.key().store(bytes);
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! key_type {
    ($(#[$meta:meta])* $vis:vis $name:ident = $ty:expr) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(transparent)]
        $vis struct $name(pub u64);

        #[allow(dead_code)]
        impl $name {
            pub const NIL: Self = Self(0);

            pub fn is_nil(self) -> bool {
                self.0 == 0
            }
        }

        impl $crate::bind::Keyed for $name {
            const TYPE: $crate::bind::Ty<'static> = $ty;

            #[inline(always)]
            fn from_key(key: u64) -> Self {
                Self(key)
            }

            #[inline(always)]
            fn key(self) -> u64 {
                self.0
            }
        }
    };
}

/// Declares a handle type: `handle!(pub Request = "game/net.Request");`. It wraps a `u64` key that
/// the host chooses; 0 is nil.
#[macro_export]
macro_rules! handle {
    ($(#[$meta:meta])* $vis:vis $name:ident = $full_name:expr) => {
        $crate::key_type!($(#[$meta])* $vis $name = $crate::bind::Ty::named($crate::types::TypeKind::Handle, $full_name));
    };
}

key_type!(
    /// A node of the host's scene graph, by a key that the host chooses and never uses again.
    pub NodeRef = Ty::of(TypeKind::Node)
);
key_type!(
    /// A curve of the host's, by a key that the host chooses.
    pub Curve = Ty::of(TypeKind::Curve)
);

/// An enum that scripts see. [`script_enum!`](crate::script_enum) implements it.
pub trait ScriptEnum: Keyed {
    const MEMBERS: &'static [(&'static str, i64)];
}

/// Declares an enum: `script_enum!(pub Mode = "game/ai.Mode" { Calm = 0, Angry = 1 });`. Scripts can
/// make any int into an enum, so one that names no member arrives as the first.
#[macro_export]
macro_rules! script_enum {
    ($(#[$meta:meta])* $vis:vis $name:ident = $full_name:literal { $($(#[$note:meta])* $member:ident = $value:expr),+ $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name { $($(#[$note])* $member = $value),+ }

        impl $crate::bind::Keyed for $name {
            const TYPE: $crate::bind::Ty<'static> = $crate::bind::Ty::named($crate::types::TypeKind::Enum, $full_name);

            #[inline]
            fn from_key(key: u64) -> Self {
                $(if key == $name::$member as i64 as u64 {
                    return $name::$member;
                })+
                [$($name::$member),+][0]
            }

            fn key(self) -> u64 {
                self as i64 as u64
            }
        }

        impl $crate::bind::ScriptEnum for $name {
            const MEMBERS: &'static [(&'static str, i64)] = &[$((stringify!($member), $name::$member as i64)),+];
        }
    };
}

/// A component that scripts reach with `node.Get<T>()`.
pub trait Component {
    /// With exactly one dot, such as `game.Health`.
    const NAME: &'static str;
}

/// What an `AssetRef` or `TableRef` names.
pub trait AssetKind {
    /// An asset kind such as `Prefab`, or a data type's full name such as `game.EnemyStats`.
    const NAME: &'static str;
}

/// The receiver of the methods that every `AssetRef` has.
impl AssetKind for () {
    const NAME: &'static str = "";
}

macro_rules! references {
    ($($(#[$doc:meta])* $name:ident<T: $bound:ident> = $kind:ident;)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        pub struct $name<T>(pub u64, PhantomData<fn() -> T>);

        impl<T> $name<T> {
            pub const NIL: Self = Self::new(0);

            pub const fn new(key: u64) -> Self {
                Self(key, PhantomData)
            }

            pub fn is_nil(self) -> bool {
                self.0 == 0
            }
        }

        impl<T: $bound> Keyed for $name<T> {
            const TYPE: Ty<'static> = Ty::named(TypeKind::$kind, T::NAME);

            fn from_key(key: u64) -> Self {
                Self::new(key)
            }

            fn key(self) -> u64 {
                self.0
            }
        }

        impl<T> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $name<T> {}

        impl<T> Default for $name<T> {
            fn default() -> Self {
                Self::NIL
            }
        }

        impl<T> PartialEq for $name<T> {
            fn eq(&self, other: &Self) -> bool {
                self.0 == other.0
            }
        }

        impl<T> Eq for $name<T> {}

        impl<T> core::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&self.0).finish()
            }
        }
    )*};
}

references! {
    /// The component `T` of a node. Its key is the node's.
    ComponentRef<T: Component> = Component;
    /// An asset, or a record of a data type, by a key that the host chooses.
    AssetRef<T: AssetKind> = Asset;
    /// A table of records of a data type, by a key that the host chooses.
    TableRef<T: AssetKind> = Table;
}

impl<T> ComponentRef<T> {
    pub fn node(self) -> NodeRef {
        NodeRef(self.0)
    }
}

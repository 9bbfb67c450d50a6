//! How values lie in memory, and how signatures are compared.
//!
//! Values are untagged and little-endian on every target, and the same in registers, fields and
//! slice elements. Every value starts at a multiple of 4 bytes, and zero bytes are its zero value.

use xxhash_rust::const_xxh64::xxh64;

macro_rules! type_kinds {
    ($($(#[$doc:meta])* $name:ident = $size:literal,)*) => {
        /// The sorts of type that the language has.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum TypeKind { $($(#[$doc])* $name,)* }

        impl TypeKind {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// Bytes that a value takes. A struct's size is in its type record instead.
            pub const fn size(self) -> usize {
                match self { $(Self::$name => $size,)* }
            }
        }
    };
}

type_kinds! {
    /// No result.
    Void = 0,
    /// A 32-bit 0 or 1.
    Bool = 4,
    Int = 8,
    Float = 4,
    /// A 32-bit heap handle, or [`CONSTANT_TEXT`] with an offset; then a 32-bit length in bytes.
    String = 8,
    Vec2 = 8,
    /// Three lanes, and a fourth that is never seen, so that it shares the four-lane instructions.
    Vec3 = 16,
    Color = 16,
    Quat = 16,
    Rect = 16,
    /// Position at 0, rotation at 8, scale at 12.
    Transform2D = 20,
    /// Position at 0, rotation at 16, scale at 32.
    Transform3D = 48,
    /// A key that the host chose, as are the five kinds that follow. 0 is nil.
    Node = 8,
    /// Named by its asset kind (`Prefab`) or its data type's full name.
    Asset = 8,
    /// Named by its data type's full name.
    Table = 8,
    /// Named by the component's full name.
    Component = 8,
    Curve = 8,
    /// Named `module/path.Name`.
    Handle = 8,
    /// A table index and a generation, as are the two kinds that follow. 0 is nil.
    Script = 8,
    Coroutine = 8,
    Connection = 8,
    /// An int, named `package/path.Name`.
    Enum = 8,
    /// Named `package/path.Name`.
    Struct = 0,
    /// A 32-bit heap handle, then a 32-bit length in elements.
    Slice = 8,
}

impl TypeKind {
    /// Clears whatever scripts cannot see in the value that `bytes` begin with: which NaN a float is, a
    /// `Vec3`'s fourth lane, and which true a bool is.
    pub fn make_canonical(self, bytes: &mut [u8]) {
        // One bit for each word that is in use.
        let seen: u32 = match self {
            Self::Vec3 => 0b0111,
            Self::Transform3D => 0b0111_1111_0111,
            Self::Bool
            | Self::Float
            | Self::Vec2
            | Self::Color
            | Self::Quat
            | Self::Rect
            | Self::Transform2D => !0,
            _ => return,
        };
        for (index, word) in bytes.as_chunks_mut().0.iter_mut().take(self.size() / 4).enumerate() {
            let canonical = match self {
                _ if seen >> index & 1 == 0 => 0,
                Self::Bool => u32::from(*word != [0; 4]),
                _ => crate::num::canonical_bits(f32::from_le_bytes(*word)),
            };
            *word = canonical.to_le_bytes();
        }
    }
}

/// Set in a string's handle when the rest of it is an offset in the bundle's text section.
pub const CONSTANT_TEXT: u32 = 1 << 31;

/// Every instance's fields begin with its `node`, then a `ScriptRef` to itself.
pub const NODE_FIELD: usize = 0;
pub const SELF_FIELD: usize = 8;
pub const FIRST_FIELD: usize = 16;

/// The room that an argument of `size` bytes takes. Arguments follow each other from offset 0.
pub const fn argument_size(size: usize) -> usize {
    size.next_multiple_of(8)
}

/// A hash of parameter types, which the compiler and the host work out separately.
///
/// Add each parameter (a method's receiver first), then the result or `Void`. A slice is `Slice`
/// followed by its element. The name is empty for a kind that has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SignatureHash(u64);

impl SignatureHash {
    pub const EMPTY: Self = Self(0);

    #[must_use]
    pub const fn with_type(self, kind: TypeKind, name: &str) -> Self {
        self.with_bytes(&[kind as u8]).with_bytes(name.as_bytes())
    }

    /// Adds a value: a constant's little-endian bytes or text, or an enum member's name or number.
    #[must_use]
    #[inline(never)]
    pub const fn with_bytes(self, bytes: &[u8]) -> Self {
        Self(xxh64(bytes, self.0))
    }

    pub const fn finish(self) -> u32 {
        self.0 as u32
    }
}

/// Names a host type (by its full name) or one of its signals (by its own) inside instructions.
pub const fn name_id(name: &str) -> u32 {
    SignatureHash::EMPTY.with_bytes(name.as_bytes()).finish()
}

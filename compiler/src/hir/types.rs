//! Types, constants and the ids that name declarations.

use std::sync::Arc;

/// A shared identifier or string constant.
pub type Name = Arc<str>;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// Stands for one package path for as long as the workspace lives. Its value depends on the order of edits,
    /// so output must be ordered and keyed by path.
    PackageId,
    /// Into `Body::exprs`.
    ExprId,
    /// Into `Body::locals`.
    LocalId,
    /// Into `Bindings::modules`.
    ModuleId,
    /// Into `Bindings::functions`.
    HostFnId,
    /// Into `Bindings::constants`.
    HostConstId,
    /// Into `Bindings::enums`.
    HostEnumId,
    /// Into `Bindings::signals`.
    HostSignalId,
    /// Into `Bindings::handles`.
    HandleId,
    /// Into `Bindings::components`.
    ComponentId,
    /// Into `Bindings::events`.
    EventId,
    /// Into `Bindings::asset_kinds`.
    AssetKindId,
    /// Into `Bindings::data_types`.
    DataId,
}

/// A struct, enum, script or function: an index into that list of its package.
///
/// When a package's declarations change, its importers are checked again, so ids never go stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItemId {
    pub package: PackageId,
    pub index: u32,
}

/// A type. Match on [`Type::kind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    innermost: Kind,
    /// How many times `[]` stands before the innermost type.
    slices: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Stands for a mistake that has been reported. Never in a package without errors.
    Error,
    /// The result of a call that gives nothing.
    Void,
    Bool,
    Int,
    Float,
    String,
    Vec2,
    Vec3,
    Color,
    Quat,
    Rect,
    Transform2D,
    Transform3D,
    NodeRef,
    Coroutine,
    Connection,
    Curve,
    Struct(ItemId),
    Enum(ItemId),
    ScriptRef(ItemId),
    HostEnum(HostEnumId),
    Handle(HandleId),
    ComponentRef(ComponentId),
    AssetRef(AssetKindId),
    /// `AssetRef<T>` for a data type.
    DataRef(DataId),
    TableRef(DataId),
    /// The struct `data.T`.
    Data(DataId),
    /// See [`Type::element`].
    Slice,
}

impl Type {
    pub const ERROR: Type = Type::of(Kind::Error);
    pub const VOID: Type = Type::of(Kind::Void);
    pub const BOOL: Type = Type::of(Kind::Bool);
    pub const INT: Type = Type::of(Kind::Int);
    pub const FLOAT: Type = Type::of(Kind::Float);
    pub const STRING: Type = Type::of(Kind::String);
    pub const NODE: Type = Type::of(Kind::NodeRef);

    /// The type of any kind but `Slice`, for which there is [`Type::slice`].
    pub const fn of(kind: Kind) -> Type {
        debug_assert!(!matches!(kind, Kind::Slice));
        Type { innermost: kind, slices: 0 }
    }

    pub fn kind(self) -> Kind {
        if self.slices == 0 { self.innermost } else { Kind::Slice }
    }

    /// `[]self`.
    pub fn slice(self) -> Type {
        if self == Type::ERROR { self } else { Type { slices: self.slices + 1, ..self } }
    }

    /// The element type, if this is a slice.
    pub fn element(self) -> Option<Type> {
        Some(Type { slices: self.slices.checked_sub(1)?, ..self })
    }

    /// The kind left when every `[]` is taken off, and how many there were.
    pub fn innermost(self) -> (Kind, u32) {
        (self.innermost, self.slices)
    }

    /// The names of a vector's lanes; empty for other types.
    pub fn lanes(self) -> &'static [&'static str] {
        match self.kind() {
            Kind::Vec2 => &["X", "Y"],
            Kind::Vec3 => &["X", "Y", "Z"],
            Kind::Color => &["R", "G", "B", "A"],
            Kind::Quat => &["X", "Y", "Z", "W"],
            Kind::Rect => &["X", "Y", "W", "H"],
            _ => &[],
        }
    }

    pub fn is_vector(self) -> bool {
        !self.lanes().is_empty()
    }

    pub fn is_enum(self) -> bool {
        matches!(self.kind(), Kind::Enum(_) | Kind::HostEnum(_))
    }

    /// Whether `nil` is a value of this type.
    pub fn is_nilable(self) -> bool {
        use Kind::*;
        matches!(
            self.kind(),
            NodeRef
                | Coroutine
                | Connection
                | ScriptRef(_)
                | Handle(_)
                | ComponentRef(_)
                | AssetRef(_)
                | DataRef(_)
                | TableRef(_)
        )
    }
}

/// A value known at compile time. The type stands beside it.
#[derive(Clone, Debug, PartialEq)]
pub enum Const {
    Bool(bool),
    /// An int or an enum value.
    Int(i64),
    Float(f32),
    String(Name),
    /// Lanes that the type lacks are zero.
    Vector([f32; 4]),
    /// The all-zero value of any other type: nil, an empty slice, a zeroed struct.
    Zero,
}

impl Const {
    /// The zero value of `ty`.
    pub fn zero(ty: Type) -> Const {
        match ty.kind() {
            Kind::Bool => Const::Bool(false),
            Kind::Int | Kind::Enum(_) | Kind::HostEnum(_) => Const::Int(0),
            Kind::Float => Const::Float(0.0),
            Kind::String => Const::String(Name::default()),
            _ if ty.is_vector() => Const::Vector([0.0; 4]),
            _ => Const::Zero,
        }
    }
}

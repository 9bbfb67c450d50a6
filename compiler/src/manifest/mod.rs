//! What a host offers to scripts, as plain data.
//!
//! The checker knows no host name: modules, node methods, components and handles all come from here.
//! Enums and handles are named `module/path.Name`; components and data types by their full name (`engine.SpriteRenderer`).

mod describe;

use aego_vm::types::TypeKind;

/// Every binding of one host.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Manifest {
    pub modules: Vec<Module>,
    /// Methods of `NodeRef`, apart from the language's own `Get`, `Has` and `GetScript`.
    pub node_methods: Vec<Function>,
    /// Methods of every `AssetRef<T>`.
    pub asset_methods: Vec<Function>,
    pub components: Vec<Component>,
    /// Methods that the engine calls by name when a script declares them, such as `OnSave`.
    pub events: Vec<Signal>,
    /// The `T`s of `AssetRef<T>` that are not data types.
    pub asset_kinds: Vec<AssetKind>,
    pub data_types: Vec<DataType>,
}

/// A type that can cross between script and host.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum HostType {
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
    Curve,
    /// `AssetRef<T>`, by the name of an asset kind or the full name of a data type.
    Asset(String),
    /// `TableRef<T>`, by the full name of a data type.
    Table(String),
    /// The struct `data.T`, by the full name of a data type.
    Data(String),
    /// `ComponentRef<T>`, by the component's full name.
    Component(String),
    /// A host enum, such as `aego/curve.Easing`.
    Enum(String),
    /// A host handle, such as `aego/tween.Tween`.
    Handle(String),
    Slice(Box<HostType>),
}

impl HostType {
    /// The types that need no declaration, with their kinds and their names in scripts.
    pub const PLAIN: &[(TypeKind, &str, HostType)] = &[
        (TypeKind::Bool, "bool", HostType::Bool),
        (TypeKind::Int, "int", HostType::Int),
        (TypeKind::Float, "float", HostType::Float),
        (TypeKind::String, "string", HostType::String),
        (TypeKind::Vec2, "Vec2", HostType::Vec2),
        (TypeKind::Vec3, "Vec3", HostType::Vec3),
        (TypeKind::Color, "Color", HostType::Color),
        (TypeKind::Quat, "Quat", HostType::Quat),
        (TypeKind::Rect, "Rect", HostType::Rect),
        (TypeKind::Transform2D, "Transform2D", HostType::Transform2D),
        (TypeKind::Transform3D, "Transform3D", HostType::Transform3D),
        (TypeKind::Node, "NodeRef", HostType::NodeRef),
        (TypeKind::Curve, "Curve", HostType::Curve),
    ];
}

/// What a call can do, and so what the optimiser may assume across it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    /// Depends on its arguments only.
    Pure,
    /// Touches host state, but never the VM.
    Host,
    /// May allocate or run scripts.
    #[default]
    Vm,
}

/// An importable host module.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Module {
    /// The import path, such as `aego/math`.
    pub path: String,
    pub doc: String,
    pub functions: Vec<Function>,
    pub constants: Vec<Constant>,
    pub enums: Vec<Enum>,
    pub handles: Vec<Handle>,
}

/// A module function or a method.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Function {
    pub name: String,
    pub doc: String,
    /// Without the receiver.
    pub params: Vec<Param>,
    pub result: Option<HostType>,
    pub call: Call,
}

/// How a function or field accessor may be compiled.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Call {
    pub effect: Effect,
    /// The name of an instruction that may stand in for the call.
    pub intrinsic: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Param {
    pub name: String,
    pub ty: HostType,
}

#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Constant {
    pub name: String,
    pub doc: String,
    pub value: Value,
}

/// The value of a host constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f32),
    String(String),
    /// A value of the host enum with this full name.
    Enum(String, i64),
}

impl std::hash::Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match self {
            Value::Bool(value) => (0u8, value).hash(state),
            Value::Int(value) => (1u8, value).hash(state),
            Value::Float(value) => (2u8, value.to_bits()).hash(state),
            Value::String(value) => (3u8, value).hash(state),
            Value::Enum(name, value) => (4u8, name, value).hash(state),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Enum {
    /// Without the module's path.
    pub name: String,
    pub doc: String,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Member {
    pub name: String,
    pub doc: String,
    pub value: i64,
}

/// A type of long-lived host object.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Handle {
    /// Without the module's path.
    pub name: String,
    pub doc: String,
    /// Whether `yield` can wait for it. Such a handle has a method `Done() bool`.
    pub awaitable: bool,
    pub methods: Vec<Function>,
    pub signals: Vec<Signal>,
}

/// A signal of a component or handle, or an engine event.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Signal {
    pub name: String,
    pub doc: String,
    pub params: Vec<Param>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Component {
    /// The full name. Scripts can also write the part after the dot.
    pub name: String,
    pub doc: String,
    /// A project's component hides engine components with the same short name.
    pub project: bool,
    pub fields: Vec<Field>,
    pub methods: Vec<Function>,
    pub signals: Vec<Signal>,
}

/// A field of a component or data type.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Field {
    /// As scripts spell it.
    pub name: String,
    pub doc: String,
    pub ty: HostType,
    pub get: Call,
    /// `None` if the field is read-only, as lists and the fields of data types always are.
    pub set: Option<Call>,
}

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct AssetKind {
    pub name: String,
    pub doc: String,
}

/// The record type of data assets and tables.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct DataType {
    /// The full name. Scripts write the part after the last dot.
    pub name: String,
    pub doc: String,
    /// Read through `AssetRef<T>`; also the fields of the struct `data.T`, in order.
    pub fields: Vec<Field>,
    /// Methods of `AssetRef<T>`: `Copy`.
    pub methods: Vec<Function>,
    /// Methods of `TableRef<T>`: `Row`, `Has` and `Len`.
    pub table_methods: Vec<Function>,
}

//! Where the parts of a value lie, and which of them the optimiser sees one by one.

use std::rc::Rc;

use aego_vm::types::{FIRST_FIELD, TypeKind};
use hashbrown::HashMap;

use crate::hir::{ItemId, Kind, Program, Type};

/// A struct with more leaves than this stays whole, so that copying it is one instruction.
const MOST_LEAVES: usize = 20;

pub fn type_kind(ty: Type) -> TypeKind {
    match ty.kind() {
        Kind::Error | Kind::Void => TypeKind::Void,
        Kind::Bool => TypeKind::Bool,
        Kind::Int => TypeKind::Int,
        Kind::Float => TypeKind::Float,
        Kind::String => TypeKind::String,
        Kind::Vec2 => TypeKind::Vec2,
        Kind::Vec3 => TypeKind::Vec3,
        Kind::Color => TypeKind::Color,
        Kind::Quat => TypeKind::Quat,
        Kind::Rect => TypeKind::Rect,
        Kind::Transform2D => TypeKind::Transform2D,
        Kind::Transform3D => TypeKind::Transform3D,
        Kind::NodeRef => TypeKind::Node,
        Kind::Coroutine => TypeKind::Coroutine,
        Kind::Connection => TypeKind::Connection,
        Kind::Curve => TypeKind::Curve,
        Kind::Struct(_) | Kind::Data(_) => TypeKind::Struct,
        Kind::Enum(_) | Kind::HostEnum(_) => TypeKind::Enum,
        Kind::ScriptRef(_) => TypeKind::Script,
        Kind::Handle(_) => TypeKind::Handle,
        Kind::ComponentRef(_) => TypeKind::Component,
        Kind::AssetRef(_) | Kind::DataRef(_) => TypeKind::Asset,
        Kind::TableRef(_) => TypeKind::Table,
        Kind::Slice => TypeKind::Slice,
    }
}

/// Whether the type is a struct or a transform.
pub fn is_record(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Struct(_) | Kind::Data(_) | Kind::Transform2D | Kind::Transform3D)
}

pub fn is_handle(ty: Type) -> bool {
    matches!(ty.kind(), Kind::String | Kind::Slice)
}

/// A value inside another.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u32,
    pub ty: Type,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub size: u32,
    /// Fields or lanes, in order.
    pub parts: Vec<Piece>,
    /// What stands for the value in the IR: a small record's innermost fields, else the value itself.
    pub leaves: Vec<Piece>,
    /// Whether `leaves` are its fields.
    pub split: bool,
    /// The offsets of its strings and slices.
    pub handles: Vec<u32>,
}

pub struct Layouts<'a> {
    pub program: &'a Program,
    types: HashMap<Type, Rc<Layout>>,
    scripts: HashMap<ItemId, Rc<Layout>>,
}

impl<'a> Layouts<'a> {
    pub fn new(program: &'a Program) -> Self {
        Layouts { program, types: HashMap::new(), scripts: HashMap::new() }
    }

    pub fn size(&mut self, ty: Type) -> u32 {
        if is_record(ty) { self.of(ty).size } else { type_kind(ty).size() as u32 }
    }

    pub fn of(&mut self, ty: Type) -> Rc<Layout> {
        if let Some(layout) = self.types.get(&ty) {
            return layout.clone();
        }
        let parts = self.program.parts(ty).map(|(_, part)| part);
        // A transform's layout is the VM's, and has no padding.
        let mut layout = self.lay_out(parts, 0, ty.kind() != Kind::Transform2D);
        if is_record(ty) && layout.split && layout.leaves.is_empty() {
            // Structs without data overlap, or nesting them could double the size at every level.
            layout.parts.iter_mut().for_each(|part| part.offset = 0);
            layout.size = 4;
        } else if !is_record(ty) {
            (layout.size, layout.split) = (type_kind(ty).size() as u32, false);
            layout.handles.extend(is_handle(ty).then_some(0));
        }
        if !layout.split {
            layout.leaves = Vec::from_iter((ty != Type::VOID).then_some(Piece { offset: 0, ty }));
        }
        self.types.entry(ty).or_insert(Rc::new(layout)).clone()
    }

    /// The layout of an instance's fields.
    pub fn script(&mut self, id: ItemId) -> Rc<Layout> {
        if let Some(layout) = self.scripts.get(&id) {
            return layout.clone();
        }
        let fields = self.program.script(id).fields.iter().map(|field| field.ty);
        let layout = self.lay_out(fields, FIRST_FIELD as u32, true);
        self.scripts.entry(id).or_insert(Rc::new(layout)).clone()
    }

    fn lay_out(&mut self, parts: impl Iterator<Item = Type>, start: u32, pad: bool) -> Layout {
        let mut layout = Layout { size: start, split: true, ..Layout::default() };
        let mut whole_align = if start == 0 { 4 } else { 8 };
        for ty in parts {
            let part = self.of(ty);
            let align = if pad && part.size >= 8 { 8 } else { 4 };
            whole_align = align.max(whole_align);
            let offset = layout.size.next_multiple_of(align);
            layout.parts.push(Piece { offset, ty });
            // Anything this large is refused later; stopping here keeps the work bounded.
            if offset > u32::from(u16::MAX) {
                layout.split = false;
                layout.size = offset + 8;
                continue;
            }
            layout.size = offset + part.size;
            layout.handles.extend(part.handles.iter().map(|handle| offset + handle));
            layout.split &= part.split || !is_record(ty);
            if layout.split {
                let moved = |leaf: &Piece| Piece { offset: offset + leaf.offset, ty: leaf.ty };
                layout.leaves.extend(part.leaves.iter().map(moved));
                layout.split = layout.leaves.len() <= MOST_LEAVES;
            }
        }
        layout.size = layout.size.next_multiple_of(whole_align);
        layout
    }
}

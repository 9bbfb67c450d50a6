//! All checked packages together, and questions about types that cross packages.

use std::sync::Arc;

use super::*;
use crate::bindings::Bindings;

#[derive(Clone, Debug)]
pub struct Program {
    pub bindings: Arc<Bindings>,
    /// The project's module name.
    pub module: Name,
    /// Whether it was made from a lone file, and so runs in the sandbox.
    pub lone_file: bool,
    /// By [`PackageId`].
    pub(crate) table: Vec<Option<Arc<Package>>>,
    /// Imports before their importers; otherwise by path.
    pub(crate) order: Vec<PackageId>,
}

const TRANSFORM_PARTS: [&str; 3] = ["Position", "Rotation", "Scale"];

impl Program {
    /// Every package, imports before their importers. The order depends on the sources alone.
    pub fn packages(&self) -> impl Iterator<Item = &Arc<Package>> {
        self.order.iter().map(|&id| self.package(id))
    }

    pub fn package(&self, id: PackageId) -> &Arc<Package> {
        self.table[id.index()].as_ref().expect("ids name packages of their own program")
    }

    pub fn struct_(&self, id: ItemId) -> &Struct {
        &self.package(id.package).structs[id.index as usize]
    }

    pub fn enum_(&self, id: ItemId) -> &Enum {
        &self.package(id.package).enums[id.index as usize]
    }

    pub fn script(&self, id: ItemId) -> &Script {
        &self.package(id.package).scripts[id.index as usize]
    }

    pub fn function(&self, id: ItemId) -> &Function {
        &self.package(id.package).functions[id.index as usize]
    }

    /// The name and type of field or lane `index` of a struct, transform or vector.
    pub fn part(&self, ty: Type, index: usize) -> Option<(&str, Type)> {
        let transform =
            |kinds: [Kind; 3]| Some((*TRANSFORM_PARTS.get(index)?, Type::of(kinds[index])));
        match ty.kind() {
            Kind::Struct(id) => {
                self.struct_(id).fields.get(index).map(|field| (&*field.decl.name, field.ty))
            }
            Kind::Data(id) => self.bindings.data_types[id.index()]
                .members
                .fields
                .get(index)
                .map(|f| (&*f.name, f.ty)),
            Kind::Transform2D => transform([Kind::Vec2, Kind::Float, Kind::Vec2]),
            Kind::Transform3D => transform([Kind::Vec3, Kind::Quat, Kind::Vec3]),
            _ => ty.lanes().get(index).map(|&lane| (lane, Type::FLOAT)),
        }
    }

    /// The fields or lanes of a type, in order; none if it is not a struct, transform or vector.
    pub fn parts(&self, ty: Type) -> impl Iterator<Item = (&str, Type)> {
        (0..).map_while(move |index| self.part(ty, index))
    }

    pub fn part_count(&self, ty: Type) -> usize {
        match ty.kind() {
            Kind::Struct(id) => self.struct_(id).fields.len(),
            _ => self.parts(ty).count(),
        }
    }

    /// A type as a script in any package could write it.
    pub fn type_name(&self, ty: Type) -> String {
        self.type_name_in(ty, None)
    }

    /// A type as a script in package `home` would write it.
    pub fn type_name_in(&self, ty: Type, home: Option<PackageId>) -> String {
        let item = |id: ItemId, decl: &Decl| match home == Some(id.package) {
            true => decl.name.to_string(),
            false => format!(
                "{}.{}",
                crate::source::last_element(&self.package(id.package).path),
                decl.name
            ),
        };
        let (kind, slices) = ty.innermost();
        let name = match kind {
            Kind::Struct(id) => item(id, &self.struct_(id).decl),
            Kind::Enum(id) => item(id, &self.enum_(id).decl),
            Kind::ScriptRef(id) => format!("ScriptRef<{}>", item(id, &self.script(id).decl)),
            _ => self.bindings.kind_name(kind),
        };
        "[]".repeat(slices as usize) + &name
    }
}

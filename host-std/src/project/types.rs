//! The fields that files can set: scripts' from the bundle, components' and data types' from the manifest.

use std::collections::HashMap;

use aego_compiler::Manifest;
use aego_compiler::manifest::{self, HostType};
use aego_vm::Field;
use aego_vm::bind::Component;
use aego_vm::bundle::{Bundle, MemberFlags, NONE, Script};
use aego_vm::types::TypeKind;
use aego_vm::world::SpriteRenderer;

#[derive(Clone)]
pub struct FieldType {
    /// As scripts spell it.
    pub name: String,
    /// A script's member, or `NONE`.
    pub hint: u32,
    pub kind: TypeKind,
    /// The asset kind, data type or component that a reference names.
    pub referent: String,
    /// The names that stand for its numbers.
    pub members: Vec<(String, i64)>,
    pub is_list: bool,
    /// Whether a bare name that is not among `members` is left for the host to make sense of.
    pub takes_any_name: bool,
}

impl FieldType {
    pub fn plain(name: &str, kind: TypeKind) -> Self {
        let (name, referent, members) = (name.to_owned(), String::new(), Vec::new());
        Self { name, hint: NONE, kind, referent, members, is_list: false, takes_any_name: false }
    }
}

/// A script, component, transform or data type.
#[derive(Clone, Default)]
pub struct Owner {
    /// Its present full name.
    pub name: String,
    /// A script's index.
    pub hint: u32,
    /// By each name that a file may use.
    pub fields: HashMap<String, FieldType>,
}

pub struct Types {
    /// By full name, former ones too. `None` if the scripts did not compile.
    pub scripts: Option<HashMap<String, Owner>>,
    pub components: HashMap<String, Owner>,
    pub data: HashMap<String, Owner>,
    /// For 2D nodes, and for 3D ones.
    pub transforms: [Owner; 2],
}

impl Owner {
    /// Files write a host's field with a small first letter, or as scripts do.
    fn of_host(name: &str, fields: impl Iterator<Item = FieldType>) -> Self {
        let spellings = fields.flat_map(|field| {
            let mut small = field.name.clone();
            small.get_mut(..1).map(str::make_ascii_lowercase);
            [(small, field.clone()), (field.name.clone(), field)]
        });
        Self { name: name.to_owned(), hint: NONE, fields: spellings.collect() }
    }
}

impl Types {
    pub fn new(code: Option<&Bundle<'_>>, manifest: &Manifest) -> Self {
        let owner = |name: &String, fields: &[manifest::Field], is_own: bool| {
            // The engine's read-only fields are state that it works out itself.
            let fields = fields.iter().filter(|field| is_own || field.set.is_some());
            let fields = fields.map(|field| FieldType {
                takes_any_name: is_own,
                ..host_field(manifest, name, field)
            });
            (name.clone(), Owner::of_host(name, fields))
        };
        let transform = |vector, rotation| {
            let fields = [("Position", vector), ("Rotation", rotation), ("Scale", vector)];
            Owner::of_host(
                "transform",
                fields.into_iter().map(|(name, kind)| FieldType::plain(name, kind)),
            )
        };
        Self {
            scripts: code.map(scripts),
            components: manifest
                .components
                .iter()
                .map(|it| owner(&it.name, &it.fields, it.project))
                .collect(),
            data: manifest.data_types.iter().map(|it| owner(&it.name, &it.fields, true)).collect(),
            transforms: [
                transform(TypeKind::Vec2, TypeKind::Float),
                transform(TypeKind::Vec3, TypeKind::Quat),
            ],
        }
    }
}

fn host_field(manifest: &Manifest, owner: &str, field: &manifest::Field) -> FieldType {
    let (ty, is_list) = if let HostType::Slice(element) = &field.ty {
        (&**element, true)
    } else {
        (&field.ty, false)
    };
    let (kind, referent) = match ty {
        HostType::Asset(name) => (TypeKind::Asset, &name[..]),
        HostType::Table(name) => (TypeKind::Table, &name[..]),
        HostType::Component(name) => (TypeKind::Component, &name[..]),
        HostType::Enum(name) => (TypeKind::Int, &name[..]),
        _ => (
            HostType::PLAIN.iter().find(|row| row.2 == *ty).map_or(TypeKind::Void, |row| row.0),
            "",
        ),
    };
    let numbered = |names: &[&str]| names.iter().map(|&name| name.to_owned()).zip(0..).collect();
    let members = match (owner, &field.name[..]) {
        (SpriteRenderer::NAME, "Blend") => numbered(&["premultiplied", "opaque", "additive"]),
        (SpriteRenderer::NAME, "Filter") => numbered(&["nearest", "linear"]),
        _ => {
            let (path, name) = referent.rsplit_once('.').unwrap_or_default();
            let enums = manifest
                .modules
                .iter()
                .filter(|module| module.path == path)
                .flat_map(|module| &module.enums);
            let members = enums.filter(|item| item.name == name).flat_map(|item| &item.members);
            members.map(|member| (member.name.clone(), member.value)).collect()
        }
    };
    FieldType {
        referent: referent.to_owned(),
        members,
        is_list,
        ..FieldType::plain(&field.name, kind)
    }
}

/// Adds `value` under its name, and under each former one that nothing else has now.
fn insert_renamed<T: Clone>(
    map: &mut HashMap<String, T>,
    name: &str,
    former: impl Iterator<Item = String>,
    value: T,
) {
    former.for_each(|former| _ = map.entry(former).or_insert_with(|| value.clone()));
    map.insert(name.to_owned(), value);
}

fn scripts(bundle: &Bundle<'_>) -> HashMap<String, Owner> {
    let former =
        |word| bundle.former_names(word).map(|name| String::from_utf8_lossy(name).into_owned());
    let mut scripts = HashMap::new();
    for (hint, script) in bundle.all::<Script>() {
        let mut fields = HashMap::new();
        for (member, record) in bundle.members(&bundle.get(script.fields)) {
            let field = Field { member, bundle: 0 };
            if field.flags(bundle).contains(MemberFlags::EXPORT) {
                let (name, ty) = (field.name(bundle), field.ty(bundle));
                let members =
                    field.choices(bundle).map(|(name, value)| (name.to_owned(), value)).collect();
                let referent = ty.name.to_owned();
                let typed = FieldType {
                    hint: member,
                    referent,
                    members,
                    ..FieldType::plain(name, ty.kind)
                };
                insert_renamed(&mut fields, name, former(record.former), typed);
            }
        }
        let name = bundle.name(script.name);
        let package = name.rsplit_once('.').unwrap_or_default().0;
        let former = former(script.former).map(|short| format!("{package}.{short}"));
        insert_renamed(&mut scripts, name, former, Owner { name: name.to_owned(), hint, fields });
    }
    scripts
}

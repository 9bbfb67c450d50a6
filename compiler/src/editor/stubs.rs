//! Writes the host's bindings out as text, so that "go to definition" has somewhere to go.

use std::sync::Arc;

use super::{Location, View};
use crate::bindings::{HostMember, Owner};
use crate::check::index::Def;
use crate::hir::{Kind, Type};
use crate::{SourceFile, Span};

struct Stub<'a> {
    view: View<'a>,
    text: String,
    wanted: Def,
    found: Span,
}

impl View<'_> {
    /// One file for each module, component and data type, and one each for nodes and assets.
    pub(super) fn stub(self, def: Def) -> Option<Location> {
        let bindings = &self.program.bindings;
        let owner = match def {
            Def::Module(id) => Owner::Module(id),
            Def::Host(Owner::Handle(id), _) => Owner::Module(bindings.handles[id.index()].module),
            Def::Host(Owner::Table(id), _) => Owner::Data(id),
            Def::Host(owner, _) => owner,
            Def::HostEnumMember(id, _) => Owner::Module(bindings.enums[id.index()].module),
            Def::HostType(ty) => match ty.kind() {
                Kind::Data(id) | Kind::TableRef(id) => Owner::Data(id),
                _ => Owner::of(ty).next()?,
            },
            _ => return None,
        };
        let text =
            "// The host's bindings, written out for reading. Changes here have no effect.\n"
                .to_owned();
        let mut stub = Stub { view: self, text, wanted: def, found: Span::default() };
        let name = stub.owner(owner)?;
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', ".");
        let file = Arc::new(SourceFile::new(&format!("{name}.aes"), stub.text.as_bytes()));
        Some(Location { file, span: stub.found, is_stub: true })
    }
}

impl<'a> Stub<'a> {
    /// Writes everything that belongs in the owner's file, and returns the owner's name.
    fn owner(&mut self, owner: Owner) -> Option<&'a str> {
        let bindings = &self.view.program.bindings;
        let (head, name) = match owner {
            Owner::Module(id) => (Def::Module(id), &bindings.modules[id.index()].path),
            Owner::Component(id) => (
                Def::HostType(Type::of(Kind::ComponentRef(id))),
                &bindings.components[id.index()].name,
            ),
            Owner::Data(id) => {
                (Def::HostType(Type::of(Kind::DataRef(id))), &bindings.data_types[id.index()].name)
            }
            Owner::Node => (
                Def::Word(crate::syntax::sym::NODE_REF),
                &self.view.names[crate::syntax::sym::NODE_REF],
            ),
            _ => (
                Def::Word(crate::syntax::sym::ASSET_REF),
                &self.view.names[crate::syntax::sym::ASSET_REF],
            ),
        };
        self.entry(head, "", "");
        self.members(owner, "")?;
        if let Owner::Data(id) = owner {
            self.entry(Def::Word(crate::syntax::sym::TABLE_REF), "", " {");
            self.members(Owner::Table(id), "    ")?;
            self.text.push_str("}\n");
        }
        Some(name)
    }

    fn members(&mut self, owner: Owner, indent: &str) -> Option<()> {
        let program = self.view.program;
        for &(_, member) in &program.bindings.members(owner)?.list {
            let HostMember::Type(ty) = member else {
                self.entry(Def::Host(owner, member), indent, "");
                continue;
            };
            self.entry(Def::Host(owner, member), indent, " {");
            match ty.kind() {
                Kind::Handle(id) => self.members(Owner::Handle(id), "    ")?,
                Kind::HostEnum(id) => {
                    (0..program.enum_members(ty).count() as u32)
                        .for_each(|at| self.entry(Def::HostEnumMember(id, at), "    ", ""));
                }
                _ => {}
            }
            self.text.push_str("}\n");
        }
        Some(())
    }

    fn entry(&mut self, def: Def, indent: &str, suffix: &str) {
        let description = self.view.describe(def);
        if !self.text.ends_with("{\n") && (indent.is_empty() || !description.doc.is_empty()) {
            self.text.push('\n');
        }
        for line in description.doc.lines() {
            self.text.extend([indent, "// ", line, "\n"]);
        }
        self.text.push_str(indent);
        if def == self.wanted {
            let (name, text) = (self.view.name_of(def), &description.declaration);
            let is_whole = |&(at, _): &(usize, &str)| text[..at].ends_with([' ', '.', '/', '"']);
            let start =
                self.text.len() + text.match_indices(name).find(is_whole).map_or(0, |(at, _)| at);
            self.found = Span::new(start as u32, (start + name.len()) as u32);
        }
        self.text.extend([&description.declaration, suffix, "\n"]);
    }
}

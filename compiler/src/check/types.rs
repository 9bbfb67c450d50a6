//! Resolves written types, and knows what each type allows.

use super::names::Meaning;
use super::*;
use crate::bindings::short_name;
use crate::syntax::sym;

impl Program {
    /// Whether `==` is defined on a type.
    pub fn is_comparable(&self, ty: Type) -> bool {
        match ty.kind() {
            Kind::Quat | Kind::Curve | Kind::Slice | Kind::Void => false,
            Kind::Struct(id) => self.struct_(id).comparable,
            Kind::Data(_) => self.parts(ty).all(|(_, part)| self.is_comparable(part)),
            _ => true,
        }
    }

    /// A type's size as the language counts it: one for a vector, three for a transform.
    pub fn slots(&self, ty: Type) -> u32 {
        match ty.kind() {
            Kind::Struct(id) => self.struct_(id).slots,
            Kind::Transform2D | Kind::Transform3D | Kind::Data(_) => {
                self.parts(ty).map(|(_, part)| self.slots(part)).sum()
            }
            _ => 1,
        }
    }

    /// The names and values of a script's or the host's enum; none for other types.
    pub fn enum_members(&self, ty: Type) -> impl Iterator<Item = (&str, i64)> {
        let (declared, host): (&[Decl], &[crate::manifest::Member]) = match ty.kind() {
            Kind::Enum(id) => (&self.enum_(id).members, &[]),
            Kind::HostEnum(id) => (&[], &self.bindings.enums[id.index()].members),
            _ => (&[], &[]),
        };
        declared
            .iter()
            .map(|member| &*member.name)
            .zip(0..)
            .chain(host.iter().map(|m| (&*m.name, m.value)))
    }
}

impl Checker<'_> {
    pub(super) fn resolve_type(&mut self, written: &ast::TypeExpr) -> Type {
        let innermost = match self.type_meaning(written) {
            Meaning::Value(Operand::Error) => Type::ERROR,
            Meaning::Type(ty) if written.args.is_empty() => ty,
            Meaning::Generic(generic) => {
                self.instantiate(generic, &written.args, written.span).map_or(Type::ERROR, Type::of)
            }
            other => self.not_a_type(other, written),
        };
        self.note_host_type(innermost);
        (0..written.slices).fold(innermost, |ty, _| ty.slice())
    }

    #[cold]
    fn not_a_type(&mut self, meaning: Meaning, written: &ast::TypeExpr) -> Type {
        let (name, span) = (self.text(written.name.symbol), written.name.span);
        match meaning {
            Meaning::Type(_) => self.error(2021, span, format!("`{name}` takes no type arguments")),
            Meaning::Script(_) => {
                let note = format!("to refer to an instance, write ScriptRef<{name}>");
                self.error_with_note(2002, span, format!("script `{name}` is not a type"), note)
            }
            _ => self.error(2002, span, format!("`{name}` is not a type")),
        };
        Type::ERROR
    }

    fn type_meaning(&mut self, written: &ast::TypeExpr) -> Meaning {
        let first = written.qualifier.unwrap_or(written.name);
        let found = match (self.lookup(first), self.package.scope.item(first.symbol)) {
            // A constant has no value yet while signatures are resolved, but it is still no type.
            (Some(Meaning::Value(Operand::Error)), Some(Item::Constant(_))) => {
                Some(Meaning::Value(Operand::Int(0)))
            }
            (found, _) => found,
        };
        let Some(qualifier) = written.qualifier else {
            return found.unwrap_or_else(|| self.name(first));
        };
        match found {
            Some(base @ (Meaning::Package(_) | Meaning::Module(_))) => {
                self.member(base, qualifier.span, written.name, false)
            }
            Some(Meaning::Value(Operand::Error)) => Meaning::ERROR,
            _ if qualifier.symbol == sym::DATA && !self.program.bindings.data_types.is_empty() => {
                match self.data_type(self.text(written.name.symbol)) {
                    Some(id) => Meaning::Type(self.host_type(Kind::Data(id), written)),
                    None => Meaning::Value(self.error(
                        2001,
                        written.span,
                        format!("no single data type is named {}", self.quote(written.name.span)),
                    )),
                }
            }
            Some(_) => Meaning::Value(self.error(
                2001,
                qualifier.span,
                format!("{} is not a package", self.quote(qualifier.span)),
            )),
            None => self.name(qualifier),
        }
    }

    /// The type `generic<args>`, where the lookup methods stand for the references that they return.
    pub(super) fn instantiate(
        &mut self,
        generic: Symbol,
        args: &[ast::TypeExpr],
        span: Span,
    ) -> Option<Kind> {
        let [argument] = args else {
            let name = self.text(generic);
            self.error_with_note(
                2021,
                span,
                format!("`{name}` takes one type argument"),
                format!("write {name}<T>"),
            );
            return None;
        };
        let is_script = matches!(generic, sym::SCRIPT_REF | sym::GET_SCRIPT);
        if argument.name.symbol == sym::MISSING {
            return None;
        }
        if argument.slices > 0 || !argument.args.is_empty() {
            let message =
                format!("`{}` cannot take {}", self.text(generic), self.quote(argument.span));
            self.error(if is_script { 2058 } else { 2021 }, argument.span, message);
            return None;
        }
        if is_script {
            return self.script_argument(argument).map(Kind::ScriptRef);
        }
        let name = match argument.qualifier {
            Some(qualifier) => {
                &format!("{}.{}", self.text(qualifier.symbol), self.text(argument.name.symbol))
            }
            None => &**self.text(argument.name.symbol),
        };
        let kind = match generic {
            sym::ASSET_REF | sym::TABLE_REF => self.asset(generic, name, argument.span)?,
            _ => Kind::ComponentRef(self.component(name, argument.span)?),
        };
        Some(self.host_type(kind, argument).kind())
    }

    fn host_type(&mut self, kind: Kind, written: &ast::TypeExpr) -> Type {
        self.record(written.name.span, Def::HostType(Type::of(kind)));
        Type::of(kind)
    }

    fn component(&mut self, name: &str, span: Span) -> Option<ComponentId> {
        let components = &self.program.bindings.components;
        let named =
            (0..).zip(components).filter(|(_, c)| *c.name == *name || short_name(&c.name) == name);
        let in_project = named.clone().any(|(_, component)| component.project);
        let visible = named.filter(|(_, component)| component.project == in_project);
        let mut rest = visible.clone();
        match (rest.next(), rest.next()) {
            (Some((id, _)), None) => return Some(ComponentId(id)),
            (None, _) => {
                self.error(2021, span, format!("there is no component `{name}`"));
                self.report
                    .suggest(name, components.iter().map(|component| short_name(&component.name)));
            }
            _ => {
                let candidates: Vec<&str> =
                    visible.map(|(_, component)| &*component.name).collect();
                let note = format!("write the full name: {}", candidates.join(" or "));
                self.error_with_note(
                    2021,
                    span,
                    format!("several components are named `{name}`"),
                    note,
                );
            }
        }
        None
    }

    /// The one data type with this full or short name.
    fn data_type(&self, name: &str) -> Option<DataId> {
        let name = name.strip_prefix("data.").unwrap_or(name);
        let types = (0..).zip(&self.program.bindings.data_types);
        let mut named =
            types.filter(|(_, data)| *data.name == *name || short_name(&data.name) == name);
        named.next().filter(|_| named.next().is_none()).map(|(id, _)| DataId(id))
    }

    fn asset(&mut self, generic: Symbol, name: &str, span: Span) -> Option<Kind> {
        let bindings = &self.program.bindings;
        let kinds = if generic == sym::ASSET_REF { &bindings.asset_kinds[..] } else { &[] };
        if let Some(index) = kinds.iter().position(|kind| kind.name == name) {
            return Some(Kind::AssetRef(AssetKindId(index as u32)));
        }
        if let Some(id) = self.data_type(name) {
            return Some(if generic == sym::ASSET_REF {
                Kind::DataRef(id)
            } else {
                Kind::TableRef(id)
            });
        }
        self.error(2021, span, format!("`{}` cannot take `{name}`", self.text(generic)));
        let known: Vec<&str> = kinds
            .iter()
            .map(|k| &*k.name)
            .chain(bindings.data_types.iter().map(|d| &*d.name))
            .collect();
        self.report.note(match known.is_empty() {
            true => "this host has no data types".to_owned(),
            false => format!("it takes one of: {}", known.join(", ")),
        });
        None
    }

    fn script_argument(&mut self, written: &ast::TypeExpr) -> Option<ItemId> {
        let name = written.name;
        let meaning = match written.qualifier.map(|qualifier| self.lookup(qualifier)) {
            None => match self.lookup(name) {
                None => return self.imported_script(name),
                found => found,
            },
            Some(Some(Meaning::Package(id)))
                if self.program.package(id).scope.item(name.symbol).is_some() =>
            {
                Some(self.member(Meaning::Package(id), written.qualifier?.span, name, false))
            }
            Some(base) => base.filter(|base| matches!(base, Meaning::Value(Operand::Error))),
        };
        match meaning {
            Some(Meaning::Script(id)) => return Some(id),
            Some(Meaning::Value(Operand::Error)) => {}
            _ => {
                _ = self.error(
                    2058,
                    written.span,
                    format!("{} is not a script", self.quote(written.span)),
                )
            }
        }
        None
    }

    /// The one exported script of this name among the packages that this package imports.
    fn imported_script(&mut self, name: ast::Ident) -> Option<ItemId> {
        let (program, text) = (self.program, self.text(name.symbol));
        let imported = self.package.imports.iter().filter(|_| is_exported(text));
        let scripts: Vec<ItemId> = imported
            .filter_map(|&package| match program.package(package).scope.item(name.symbol)? {
                Item::Script(index) => Some(ItemId { package, index }),
                _ => None,
            })
            .collect();
        let is_broken = |(_, target): &(u32, Target)| *target == Target::Broken;
        match scripts[..] {
            [id] => {
                self.record(name.span, Def::Item(id.package, Item::Script(id.index)));
                let import = self
                    .file
                    .imports
                    .values()
                    .find(|(_, target)| *target == Target::Package(id.package));
                self.found.used_imports.extend(import.map(|&(place, _)| place));
                return Some(id);
            }
            [] if self.file.imports.values().any(is_broken) => {}
            [] => {
                self.error(
                    2058,
                    name.span,
                    format!("there is no script `{text}` in this package or its imports"),
                );
                self.report
                    .suggest(text, self.package.scripts.iter().map(|script| &*script.decl.name));
            }
            _ => {
                let qualified = |id: &ItemId| {
                    format!(
                        "{}.{text}",
                        crate::source::last_element(&program.package(id.package).path)
                    )
                };
                let note = format!(
                    "write {}",
                    scripts.iter().map(qualified).collect::<Vec<_>>().join(" or ")
                );
                self.error_with_note(
                    2058,
                    name.span,
                    format!("several imported scripts are named `{text}`"),
                    note,
                );
            }
        }
        None
    }
}

//! Hashes what a package's importers can see. It goes by names, so private helpers and the order of files do not count.

use std::hash::Hasher;

use super::*;
use crate::hash::StableHasher;

struct Interface<'a> {
    program: &'a Program,
    package: &'a Package,
    hasher: StableHasher,
}

pub(crate) fn interface_hash(program: &Program, package: &Package) -> u64 {
    let mut interface = Interface { program, package, hasher: StableHasher::default() };
    for &import in &package.imports {
        interface.hasher.add(program.package(import).interface_hash);
    }
    // Importers reach private types too, through exported functions and fields.
    let is_type = |item| matches!(item, Item::Struct(_) | Item::Enum(_) | Item::Script(_));
    interface.items(
        package.items().filter(|&item| is_type(item) || is_exported(&package.decl(item).name)),
    );
    interface.hasher.finish()
}

impl Interface<'_> {
    fn items(&mut self, items: impl Iterator<Item = Item>) {
        let mut items: Vec<Item> = items.collect();
        items.sort_by_key(|&item| &self.package.decl(item).name);
        self.hasher.add(items.len());
        items.into_iter().for_each(|item| self.item(item));
    }

    fn item(&mut self, item: Item) {
        let package = self.package;
        self.hasher.add(&package.decl(item).name);
        match item {
            Item::Constant(index) => {
                let Constant { ty, untyped, value, whole, .. } = &package.constants[index as usize];
                self.ty(*ty);
                self.hasher.add((untyped, whole));
                match value {
                    Const::Bool(value) => self.hasher.add(value),
                    Const::Int(value) => self.hasher.add(value),
                    Const::Float(value) => self.hasher.add(value.to_bits()),
                    Const::String(text) => self.hasher.add(text),
                    Const::Vector(_) | Const::Zero => {}
                }
            }
            Item::Struct(index) => {
                let fields = &package.structs[index as usize].fields;
                fields.iter().for_each(|field| self.hasher.add(&field.decl.name));
                self.types(fields);
            }
            Item::Enum(index) => {
                package.enums[index as usize].members.iter().for_each(|m| self.hasher.add(&m.name))
            }
            Item::Script(index) => self.items(
                package.script_members(index).filter(|&m| is_exported(&package.decl(m).name)),
            ),
            Item::Function(index) => {
                let function = &package.functions[index as usize];
                self.hasher.add(function.role == Role::Coroutine);
                self.types(&function.params);
                self.ty(function.result);
            }
            Item::Field(script, index) => {
                self.ty(package.scripts[script as usize].fields[index as usize].ty)
            }
            Item::Signal(script, index) => {
                self.types(&package.scripts[script as usize].signals[index as usize].params)
            }
            Item::StructField(..) | Item::EnumMember(..) => {}
        }
    }

    fn types(&mut self, variables: &[Variable]) {
        self.hasher.add(variables.len());
        variables.iter().for_each(|variable| self.ty(variable.ty));
    }

    fn ty(&mut self, ty: Type) {
        match ty.innermost() {
            (kind @ (Kind::Void | Kind::Bool | Kind::Int | Kind::Float | Kind::String), 0) => {
                self.hasher.add(kind)
            }
            _ => self.hasher.add(self.program.type_name(ty)),
        }
    }
}

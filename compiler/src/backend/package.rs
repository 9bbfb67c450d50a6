//! Compiles packages, and keeps their code for as long as what it was made from stays the same.

use aego_vm::types::argument_size;
use hashbrown::HashMap;

use super::layout::Layouts;
use super::lower::{Policy, Surveys, lower};
use super::machine::{self, Compiled};
use super::{Optimise, optimise};
use crate::Diagnostic;
use crate::hir::{Decl, ItemId, Package, PackageId, Program};
use crate::limits::COMPARED_SLOTS;

pub struct FunctionCode {
    pub main: Compiled,
    /// The same without inlining, if anything was inlined.
    pub fallback: Option<Compiled>,
}

pub struct PackageCode {
    /// As in `Package::functions`.
    pub functions: Vec<FunctionCode>,
    errors: Vec<Diagnostic>,
    /// The optimiser's mode, and the hash of the bindings.
    settings: (Optimise, u64),
    /// The `cache_key` of the package, and of each one whose bodies it looked at.
    sources: Vec<(PackageId, u64)>,
}

#[derive(Default)]
pub struct CodeCache(HashMap<PackageId, PackageCode>);

impl CodeCache {
    /// Gives every package with its code, ordered by path.
    pub fn update<'a>(
        &'a mut self,
        program: &'a Program,
        mode: Optimise,
    ) -> Result<Vec<(&'a Package, &'a PackageCode)>, Vec<Diagnostic>> {
        let keys: HashMap<_, _> =
            program.packages().map(|each| (each.id, each.cache_key)).collect();
        self.0.retain(|_, code| {
            code.settings == (mode, program.bindings.hash)
                && code.sources.iter().all(|(id, key)| keys.get(id) == Some(key))
        });
        let mut layouts = Layouts::new(program);
        for package in program.packages() {
            self.0
                .entry(package.id)
                .or_insert_with(|| compile_package(package, &mut layouts, mode));
        }
        let mut all: Vec<_> = program.packages().map(|each| (&**each, &self.0[&each.id])).collect();
        all.sort_by_key(|(package, _)| &package.path);
        let errors: Vec<_> = all.iter().flat_map(|(_, code)| &code.errors).cloned().collect();
        if errors.is_empty() { Ok(all) } else { Err(errors) }
    }
}

/// AES2029, at a declaration.
pub fn too_large(package: &Package, decl: &Decl, problem: &str, note: &str) -> Diagnostic {
    let message = format!("`{}` {problem}", decl.name);
    Diagnostic::new(2029, &package.files[decl.file as usize], decl.span, message).note(note)
}

fn compile_package(package: &Package, layouts: &mut Layouts, mode: Optimise) -> PackageCode {
    let (mut functions, mut errors, mut surveys) = (Vec::new(), Vec::new(), Surveys::default());
    let items = || (0..).map(|index| ItemId { package: package.id, index });
    for (id, script) in items().zip(&package.scripts) {
        if layouts.script(id).size > u32::from(u16::MAX) {
            let note = "keep large data in slices, which take 8 bytes here";
            errors.push(too_large(package, &script.decl, "has over 64 KiB of fields", note));
        }
    }
    let mut compared = 0;
    for (id, function) in items().zip(&package.functions) {
        compared += surveys.callee(layouts.program, id).compared;
        if compared > COMPARED_SLOTS {
            let note =
                "`==` is written out field by field, so call one function that compares them";
            errors.push(too_large(
                package,
                &function.decl,
                "compares too many large structs",
                note,
            ));
            break;
        }
        let mut compile = |mode, fold| compile_function(id, layouts, &mut surveys, mode, fold);
        // Optimising keeps more values at hand, so what does not fit with it may fit without.
        let main = compile(mode, mode != Optimise::None).or_else(|| compile(Optimise::None, true));
        let code = main.and_then(|main| match main.prologue.depth {
            1 => Some(FunctionCode { main, fallback: None }),
            _ => compile(Optimise::None, true)
                .map(|twin| FunctionCode { main, fallback: Some(twin) }),
        });
        errors.extend(code.is_none().then(|| {
            let note = "split it into smaller functions, or keep large data in slices";
            too_large(package, &function.decl, "needs over 64 KiB of values at once", note)
        }));
        functions.extend(code);
    }
    let program = layouts.program;
    let used = surveys.packages.into_iter().chain([package.id]);
    let sources = used.map(|id| (id, program.package(id).cache_key)).collect();
    PackageCode { functions, errors, settings: (mode, program.bindings.hash), sources }
}

fn compile_function(
    id: ItemId,
    layouts: &mut Layouts,
    surveys: &mut Surveys,
    mode: Optimise,
    fold: bool,
) -> Option<Compiled> {
    let params = &layouts.program.function(id).params;
    let bytes: usize =
        params.iter().map(|param| argument_size(layouts.size(param.ty) as usize)).sum();
    let bytes = u16::try_from(bytes).ok()?;
    let grow = mode == Optimise::Speed;
    let mut optimised = |policy: Policy| {
        let mut func = lower(id, layouts, surveys, policy);
        let loops = optimise::run(&mut func, mode != Optimise::None);
        (func, loops)
    };
    let (mut func, mut loops) = optimised(Policy { fold, grow, peel: &[] });
    let peel = if grow { optimise::worth_peeling(&func, &loops) } else { Vec::new() };
    if !peel.is_empty() {
        (func, loops) = optimised(Policy { fold, grow, peel: &peel });
    }
    machine::compile(func, &loops, layouts, mode, bytes.into())
}

//! Checks one package, reusing what it can of the last time.

use std::hash::Hasher;

use super::plan::Plan;
use super::*;
use crate::check::{self, Bodies, Declared, Findings, Site, Target};
use crate::diagnostic::Reporter;
use crate::hash::{StableHasher, stable_hash};
use crate::hir::Package;
use crate::limits;
use crate::source::last_element;

pub(crate) struct CheckedPackage {
    layout_key: u64,
    pub package: Arc<Package>,
    pub files: Vec<CheckedFile>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) struct CheckedFile {
    pub syntax: Arc<ast::File>,
    pub declared: Declared,
    bodies: Bodies,
}

impl CheckedFile {
    pub fn findings(&self) -> [&Findings; 2] {
        [&self.declared.findings, &self.bodies.findings]
    }

    fn unused_imports(&self) -> Vec<Diagnostic> {
        let mut report = Reporter::new(&self.syntax.source);
        let is_used =
            |place| self.findings().iter().any(|found| found.used_imports.contains(&place));
        let imports = self.declared.scope.imports.values();
        let mut unused: Vec<u32> = imports
            .filter(|&&(at, to)| to != Target::Broken && !is_used(at))
            .map(|&(at, _)| at)
            .collect();
        unused.sort_unstable();
        for import in unused.into_iter().map(|place| &self.syntax.tree.imports[place as usize]) {
            report.error(4008, import.span, format!("import {:?} is not used", import.path));
        }
        report.finish()
    }
}

impl CheckedPackage {
    /// One error for each element type that is over the limit.
    pub fn oversized_elements(&self, program: &Program) -> Vec<Diagnostic> {
        let (mut seen, mut diagnostics) = (HashSet::new(), Vec::new());
        for file in &self.files {
            let mut report = Reporter::new(&file.syntax.source);
            for &(ty, span) in
                file.bodies.findings.oversized.iter().filter(|(ty, _)| seen.insert(*ty))
            {
                let (name, slots) =
                    (program.type_name_in(ty, Some(self.package.id)), program.slots(ty));
                let most = limits::ELEMENT_SLOTS;
                report.error(
                    2032,
                    span,
                    format!("{name} takes {slots} slots, and a slice element can take {most}"),
                );
            }
            diagnostics.extend(report.finish());
        }
        diagnostics
    }
}

impl Workspace {
    fn layout_key(&self, plan: &Plan) -> u64 {
        let mut hasher = StableHasher::default();
        hasher.add((self.bindings.hash, self.indexed, &plan.path, plan.cyclic));
        for file in &plan.files {
            hasher.add((&file.syntax.source.path, file.syntax.outline_hash, &file.targets));
            for target in &file.targets {
                if let Target::Package(id) = target {
                    hasher.add(self.packages[id.index()].as_ref().map(|import| import.layout_key));
                }
            }
        }
        hasher.finish()
    }

    /// Adds the package to `program`.
    pub(super) fn check_package(
        &mut self,
        program: &mut Program,
        plan: &Plan,
        previous: Option<CheckedPackage>,
    ) -> CheckedPackage {
        let layout_key = self.layout_key(plan);
        let sources = plan
            .files
            .iter()
            .map(|file| (last_element(&file.syntax.source.path), file.syntax.source.hash));
        let source_hash = stable_hash(sources.collect::<Vec<_>>());
        let mut reusable = match previous.filter(|previous| previous.layout_key == layout_key) {
            Some(previous) if previous.package.source_hash == source_hash => {
                program.table[plan.id.index()] = Some(previous.package.clone());
                return previous;
            }
            previous => previous.map(|previous| previous.files).unwrap_or_default().into_iter(),
        };
        let declared = check::declare(
            program,
            plan.id,
            plan.path.clone(),
            &plan.files,
            &mut self.names,
            self.indexed,
        );
        let (mut files, mut diagnostics) = (Vec::with_capacity(declared.len()), Vec::new());
        for (input, declared) in plan.files.iter().zip(declared) {
            let syntax = input.syntax.clone();
            let site = Site {
                program,
                package: plan.id,
                names: &self.names,
                syntax: &syntax,
                file: &declared.scope,
            };
            let bodies = match reusable
                .next()
                .filter(|old| old.syntax.source.hash == syntax.source.hash)
            {
                Some(old) => old.bodies,
                None if plan.cyclic => Bodies { bodies: Vec::new(), findings: Findings::default() },
                None => check::check_bodies(site, self.indexed),
            };
            let file = CheckedFile { syntax, declared, bodies };
            diagnostics.extend_from_slice(&file.syntax.diagnostics);
            diagnostics
                .extend(file.findings().into_iter().flat_map(|found| &found.diagnostics).cloned());
            if !plan.cyclic && !file.syntax.tree.incomplete {
                diagnostics.extend(file.unused_imports());
            }
            files.push(file);
        }
        let interface_hash = check::interface_hash(program, program.package(plan.id));
        let package = program.package_mut(plan.id);
        (package.source_hash, package.interface_hash) = (source_hash, interface_hash);
        package.cache_key = stable_hash((layout_key, source_hash));
        files.iter().for_each(|file| add_bodies(package, file));
        CheckedPackage { layout_key, package: program.package(plan.id).clone(), files, diagnostics }
    }
}

fn add_bodies(package: &mut Package, file: &CheckedFile) {
    let functions = &mut package.functions[file.declared.scope.first_function as usize..];
    for (function, body) in functions.iter_mut().zip(&file.bodies.bodies) {
        function.body = body.clone();
    }
    for found in file.findings() {
        package.host_uses.constants.extend(&found.host_uses.constants);
        package.host_uses.enums.extend(&found.host_uses.enums);
    }
}

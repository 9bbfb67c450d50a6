//! Groups files into packages, resolves imports, and orders the packages.

use std::collections::BTreeMap;

use super::*;
use crate::check::{FileInput, Target};
use crate::diagnostic::Reporter;
use crate::graph::{self, Step};
use crate::source::last_element;

/// One package to check.
pub(super) struct Plan {
    pub id: PackageId,
    pub path: Name,
    pub files: Vec<FileInput>,
    /// It lies on an import cycle, so its function bodies go unchecked.
    pub cyclic: bool,
    pub diagnostics: Vec<Diagnostic>,
}

/// An import of a script package: the importing file, and the import's place in it.
type Edge = (usize, usize);

impl Workspace {
    /// Every package, after those it imports.
    pub(super) fn plan(&mut self) -> Vec<Plan> {
        let mut groups: BTreeMap<Name, Vec<FileInput>> = BTreeMap::new();
        for syntax in self
            .files
            .values()
            .filter(|file| self.tests || self.lone_file || !file.source.is_test())
        {
            groups
                .entry(self.package_path(syntax))
                .or_default()
                .push(FileInput { syntax: syntax.clone(), targets: Vec::new() });
        }
        let mut plans = Vec::with_capacity(groups.len());
        for (path, files) in groups {
            let next = PackageId(self.ids.len() as u32);
            let id = *self.ids.entry(path.clone()).or_insert(next);
            plans.push(Plan { id, path, files, cyclic: false, diagnostics: Vec::new() });
        }
        let paths: Vec<(Name, PackageId)> =
            plans.iter().map(|plan| (plan.path.clone(), plan.id)).collect();
        let (mut edges, mut imports) = (Vec::new(), Vec::new());
        for plan in &mut plans {
            self.check_names(plan);
            let (targets, sources) = self.resolve_imports(plan, &paths).into_iter().unzip();
            edges.push(targets);
            imports.push(sources);
        }
        let order = break_cycles(&mut plans, &edges, &imports);
        let mut plans: Vec<Option<Plan>> = plans.into_iter().map(Some).collect();
        order.into_iter().filter_map(|index| plans[index].take()).collect()
    }

    /// A file's folder below `scripts/`; empty for a lone file.
    fn folder<'a>(&self, file: &'a ast::File) -> &'a str {
        let path = &file.source.path;
        let folder = path.strip_prefix("scripts/").unwrap_or(path).rsplit_once('/');
        folder.filter(|_| !self.lone_file).map_or("", |(folder, _)| folder)
    }

    fn package_path(&self, file: &ast::File) -> Name {
        let declared = file.tree.package.map_or("main", |name| &self.names[name.symbol]);
        match if self.lone_file { declared } else { self.folder(file) } {
            "" => self.module.clone(),
            below => format!("{}/{below}", self.module).into(),
        }
    }

    fn check_names(&self, plan: &mut Plan) {
        let (path, first) = (&plan.path, &plan.files[0].syntax);
        let mut report = Reporter::new(&first.source);
        let span = first.tree.package.map(|name| name.span).unwrap_or_default();
        if &**path == "aego" || path.starts_with("aego/") {
            report.error(
                4009,
                span,
                format!("package path {path} is reserved for the standard library"),
            );
        } else if self.bindings.module(path).is_some() {
            report.error(4010, span, format!("package {path} has the path of a host module"));
        }
        plan.diagnostics.extend(report.finish());

        let folder = Some(last_element(self.folder(first))).filter(|folder| !folder.is_empty());
        let mut first_name = None;
        for FileInput { syntax, .. } in &plan.files {
            let Some(declared) = syntax.tree.package else { continue };
            let name = &*self.names[declared.symbol];
            let earlier = first_name;
            first_name = first_name.or(Some(name));
            if let Some(wanted) =
                folder.or(earlier).filter(|&wanted| wanted != name && earlier != Some(name))
            {
                let wrong = Diagnostic::new(
                    4001,
                    &syntax.source,
                    declared.span,
                    format!("package `{name}` should be `{wanted}`"),
                );
                plan.diagnostics.push(
                    wrong.note("all files of a folder are one package, named after the folder"),
                );
            }
        }
    }

    /// Fills in the files' targets, and lists the imports of script packages with their places in `paths`.
    fn resolve_imports(&self, plan: &mut Plan, paths: &[(Name, PackageId)]) -> Vec<(usize, Edge)> {
        let mut edges = Vec::new();
        for (file, FileInput { syntax, targets }) in plan.files.iter_mut().enumerate() {
            let mut report = Reporter::new(&syntax.source);
            for (place, ast::Import { path, span }) in syntax.tree.imports.iter().enumerate() {
                let package = paths.binary_search_by(|(known, _)| known.cmp(path)).ok();
                targets.push(match (self.bindings.module(path), package) {
                    (Some(module), _) => Target::Module(module),
                    _ if *path == plan.path => {
                        report.error(4004, *span, format!("package {path} imports itself"));
                        Target::Broken
                    }
                    (None, Some(index)) => {
                        edges.push((index, (file, place)));
                        Target::Package(paths[index].1)
                    }
                    (None, None) => {
                        report.error(
                            4002,
                            *span,
                            format!("there is no package or host module {path:?}"),
                        );
                        let known = self
                            .bindings
                            .modules
                            .iter()
                            .map(|m| &*m.path)
                            .chain(paths.iter().map(|(path, _)| &**path));
                        match known
                            .clone()
                            .take(2000)
                            .find(|known| last_element(known) == last_element(path))
                        {
                            Some(full) => report.note(format!("did you mean `{full}`?")),
                            None => report.suggest(path, known),
                        }
                        Target::Broken
                    }
                });
            }
            plan.diagnostics.extend(report.finish());
        }
        edges
    }
}

/// Reports and cuts each import that closes a cycle, and returns the order in which to check the packages.
fn break_cycles(plans: &mut [Plan], edges: &[Vec<usize>], imports: &[Vec<Edge>]) -> Vec<usize> {
    let mut order = Vec::with_capacity(plans.len());
    graph::walk(edges, |step| match step {
        Step::Finished(index) => order.push(index),
        Step::Cycle { path, start, edge } => {
            let cycle = &path[start..];
            let note = graph::cycle_text(cycle, |index| &plans[index].path);
            cycle.iter().for_each(|&index| plans[index].cyclic = true);
            let closer = path[path.len() - 1];
            let (plan, (file, place)) = (&mut plans[closer], imports[closer][edge]);
            let FileInput { syntax, targets } = &mut plan.files[file];
            targets[place] = Target::Broken;
            let cycle = Diagnostic::new(
                4005,
                &syntax.source,
                syntax.tree.imports[place].span,
                "packages import each other",
            );
            plan.diagnostics
                .push(cycle.note(note).note("move what they share into a third package"));
        }
    });
    order
}

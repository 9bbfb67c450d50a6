//! A project's sources and the cached results of checking them.
//!
//! Work is cached at three levels: a file's syntax tree by its bytes; its function bodies by those and the package's
//! *layout* (the bindings, and everything outside function bodies in the package and all it imports); and a whole
//! package by its layout and files.

mod package;
mod plan;

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

pub(crate) use package::{CheckedFile, CheckedPackage};

use crate::bindings::{Bindings, ManifestError};
use crate::hir::{Name, PackageId, Program};
use crate::syntax::{self, Interner, ast};
use crate::{Diagnostic, Manifest, SourceFile};

pub struct Workspace {
    bindings: Arc<Bindings>,
    module: Name,
    lone_file: bool,
    tests: bool,
    /// Whether to keep what editor queries need.
    pub(crate) indexed: bool,
    pub(crate) names: Interner,
    pub(crate) files: BTreeMap<String, Arc<ast::File>>,
    ids: HashMap<Name, PackageId>,
    /// By [`PackageId`], as of the last check.
    pub(crate) packages: Vec<Option<CheckedPackage>>,
    pub(crate) code: crate::backend::CodeCache,
}

/// The outcome of [`Workspace::check`].
#[derive(Clone, Debug)]
pub struct Checked {
    pub program: Program,
    /// By file, then position.
    pub diagnostics: Vec<Diagnostic>,
}

impl Checked {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// An empty project with no bindings.
impl Default for Workspace {
    fn default() -> Workspace {
        Workspace {
            bindings: Arc::default(),
            module: "game".into(),
            lone_file: false,
            tests: false,
            indexed: false,
            names: Interner::default(),
            files: BTreeMap::new(),
            ids: HashMap::new(),
            packages: Vec::new(),
            code: Default::default(),
        }
    }
}

impl Workspace {
    /// An empty project whose module is `game`.
    pub fn new(manifest: &Manifest) -> Result<Workspace, ManifestError> {
        let mut workspace = Workspace::default();
        workspace.set_manifest(manifest)?;
        Ok(workspace)
    }

    pub fn set_manifest(&mut self, manifest: &Manifest) -> Result<(), ManifestError> {
        self.bindings = Arc::new(Bindings::new(manifest)?);
        Ok(())
    }

    pub fn set_module(&mut self, module: &str) {
        self.module = module.into();
    }

    /// In this mode a file's package is the one that it names, whatever its folder.
    pub fn set_lone_file(&mut self, lone_file: bool) {
        self.lone_file = lone_file;
    }

    /// Whether a project's `_test.aes` files take part. They do not by default.
    pub fn set_tests(&mut self, tests: bool) {
        self.tests = tests;
    }

    /// Adds or replaces a file, and parses it if it changed. In a project, `path` is like `scripts/enemy/patrol.aes`.
    pub fn set_file(&mut self, path: &str, bytes: &[u8]) {
        let source = SourceFile::new(path, bytes);
        if self.files.get(path).is_none_or(|old| old.source.hash != source.hash) {
            self.files.insert(
                path.to_owned(),
                Arc::new(syntax::parse(Arc::new(source), &mut self.names)),
            );
        }
    }

    pub fn remove_file(&mut self, path: &str) {
        self.files.remove(path);
    }

    /// The paths of all files, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Checks what changed since the last call.
    pub fn check(&mut self) -> Checked {
        let plans = self.plan();
        let mut program = Program {
            bindings: self.bindings.clone(),
            module: self.module.clone(),
            lone_file: self.lone_file,
            table: vec![None; self.ids.len()],
            order: plans.iter().map(|plan| plan.id).collect(),
        };
        let mut previous = std::mem::take(&mut self.packages);
        previous.resize_with(self.ids.len(), || None);
        self.packages.resize_with(self.ids.len(), || None);
        let (mut diagnostics, mut failed) = (Vec::new(), HashSet::new());
        for mut plan in plans {
            let first = diagnostics.len();
            let checked = self.check_package(&mut program, &plan, previous[plan.id.index()].take());
            diagnostics.append(&mut plan.diagnostics);
            diagnostics.extend_from_slice(&checked.diagnostics);
            let imports_failed =
                checked.package.imports.iter().any(|import| failed.contains(import));
            if imports_failed || diagnostics[first..].iter().any(Diagnostic::is_error) {
                failed.insert(plan.id);
            } else {
                diagnostics.extend(checked.oversized_elements(&program));
            }
            self.packages[plan.id.index()] = Some(checked);
        }
        diagnostics.sort_by(|a, b| order(a).cmp(&order(b)));
        Checked { program, diagnostics }
    }
}

/// By folder, then file, then position, with errors before warnings.
fn order(diagnostic: &Diagnostic) -> impl Ord {
    let path = &diagnostic.file.path;
    (path.rsplit_once('/').unwrap_or(("", path)), diagnostic.span.start, !diagnostic.is_error())
}

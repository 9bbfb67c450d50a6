//! A project's sources and the cached results of checking them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::bindings::{Bindings, ManifestError};
use crate::hir::{Name, Program};
use crate::{Diagnostic, Manifest, SourceFile};

pub struct Workspace {
    bindings: Arc<Bindings>,
    module: Name,
    lone_file: bool,
    tests: bool,
    files: BTreeMap<String, Arc<SourceFile>>,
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

impl Workspace {
    /// An empty project whose module is `game`.
    pub fn new(manifest: &Manifest) -> Result<Workspace, ManifestError> {
        let bindings = Arc::new(Bindings::new(manifest)?);
        Ok(Workspace {
            bindings,
            module: "game".into(),
            lone_file: false,
            tests: false,
            files: BTreeMap::new(),
        })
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

    /// Whether `_test.aes` files take part. They do not by default.
    pub fn set_tests(&mut self, tests: bool) {
        self.tests = tests;
    }

    /// Adds or replaces a file. In a project, `path` is like `scripts/enemy/patrol.aes`.
    pub fn set_file(&mut self, path: &str, bytes: &[u8]) {
        self.files.insert(path.to_owned(), Arc::new(SourceFile::new(path, bytes)));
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
        let (bindings, module) = (self.bindings.clone(), self.module.clone());
        let program = Program {
            bindings,
            module,
            lone_file: self.lone_file,
            table: Vec::new(),
            order: Vec::new(),
        };
        let unreadable =
            self.files.values().filter(|file| file.too_large || !file.invalid.is_empty());
        let diagnostics = unreadable
            .map(|file| Diagnostic::new(1007, file, Default::default(), "unreadable text"));
        Checked { program, diagnostics: diagnostics.collect() }
    }
}

//! From files on disk to a bundle.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use aego_compiler::{BuildOptions, Built, Checked, Manifest, Optimise, Workspace};
use aego_vm::bundle::Bundle;

use crate::project::{AssetsWriter, Project, ProjectAssets};
use crate::{Result, Sources, aetext, console, files};

/// Compiles a script file or a project. Each call reads the files again and redoes only what changed.
pub struct Compiler {
    pub sources: Sources,
    pub manifest: Manifest,
    pub workspace: Workspace,
}

/// A problem in a scene, prefab, data or project file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub is_error: bool,
    pub cause: aetext::Error,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let aetext::Error { file, at, message } = &self.cause;
        let severity = if self.is_error { "" } else { "warning: " };
        write!(f, "{file}:{}:{}: {severity}{message}", at.line, at.column)
    }
}

pub struct Compiled {
    /// The scripts, and their diagnostics.
    pub checked: Checked,
    pub problems: Vec<Problem>,
    /// `None` if there are errors, and after a check.
    pub bundle: Option<Vec<u8>>,
    /// What to put before a diagnostic's file name. A bundle holds no path of the machine that built it.
    folder: String,
}

/// Compiles the text of one file. An error holds every diagnostic.
pub fn compile_text(text: &str, manifest: &Manifest) -> Result<Vec<u8>> {
    let mut workspace = Workspace::new(manifest)?;
    workspace.set_lone_file(true);
    workspace.set_file("script.aes", text.as_bytes());
    let Built { checked, bundle } = workspace.build(BuildOptions::default());
    Compiled { checked, problems: Vec::new(), bundle, folder: String::new() }.into_bundle()
}

impl Compiler {
    /// `path` is a `.aes` file, or a folder in a project.
    pub fn open(path: impl AsRef<Path>, manifest: Manifest) -> Result<Self> {
        let (mut workspace, sources) = (Workspace::new(&manifest)?, Sources::find(path.as_ref())?);
        workspace.set_lone_file(matches!(sources, Sources::File(_)));
        Ok(Self { sources, manifest, workspace })
    }

    /// Errors in the sources are in the result; an `Err` is a file that cannot be read.
    pub fn build(&mut self, options: BuildOptions) -> Result<Compiled> {
        self.read_scripts()?;
        let Sources::Project(root) = &self.sources else {
            let Built { checked, bundle } = self.workspace.build(options);
            return Ok(Compiled { checked, problems: Vec::new(), bundle, folder: self.folder() });
        };
        let project = Project::open(root)?;
        project.iter().for_each(|project| self.workspace.set_module(&project.module));
        let Built { checked, bundle: code } = self.workspace.build(options);
        let ProjectAssets { section, problems } = match project {
            Ok(project) => project
                .assets(code.as_deref().map(Bundle::parse).transpose()?.as_ref(), &self.manifest)?,
            Err(cause) => {
                ProjectAssets { section: None, problems: vec![Problem { is_error: true, cause }] }
            }
        };
        let bundle = code
            .zip(section)
            .map(|(code, section)| AssetsWriter::attach(&code, &section))
            .transpose()?;
        Ok(Compiled { checked, problems, bundle, folder: self.folder() })
    }

    /// Finds the problems of the scripts, their tests and the documents.
    pub fn check(&mut self) -> Result<Compiled> {
        if let Sources::File(_) = self.sources {
            self.read_scripts()?;
            self.workspace.set_tests(true);
            let checked = self.workspace.check();
            return Ok(Compiled {
                checked,
                problems: Vec::new(),
                bundle: None,
                folder: self.folder(),
            });
        }
        // Documents are checked against the scripts' fields, as a bundle lists them.
        let options = BuildOptions { optimise: Optimise::None, strip: true, tests: true };
        self.build(options).map(|compiled| Compiled { bundle: None, ..compiled })
    }

    fn read_scripts(&mut self) -> Result {
        let mut gone: HashSet<String> = self.workspace.paths().map(str::to_owned).collect();
        for (name, path) in self.sources.scripts()? {
            self.workspace.set_file(&name, &files::read(&path)?);
            gone.remove(&name);
        }
        gone.iter().for_each(|name| self.workspace.remove_file(name));
        Ok(())
    }

    fn folder(&self) -> String {
        match &self.sources {
            Sources::File(_) => self.sources.root().join("").display().to_string(),
            Sources::Project(_) => String::new(),
        }
    }
}

impl Compiled {
    /// Each diagnostic with its excerpt, then each problem of a document.
    pub fn messages(&self, color: bool) -> impl Iterator<Item = String> {
        let diagnostics = self.checked.diagnostics.iter();
        let diagnostics =
            diagnostics.map(move |each| self.folder.clone() + each.render(color).trim_end());
        diagnostics.chain(self.problems.iter().map(Problem::to_string))
    }

    /// Prints the messages on stderr.
    pub fn report(&self) {
        self.messages(console::has_color()).for_each(console::complain);
    }

    /// The bundle, or an error that holds every message.
    pub fn into_bundle(mut self) -> Result<Vec<u8>> {
        let bundle = self.bundle.take();
        bundle.ok_or_else(|| crate::Error::Failed(Vec::from_iter(self.messages(false)).join("\n")))
    }
}

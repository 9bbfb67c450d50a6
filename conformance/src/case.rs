//! A case: its sources, how to run it, and what it expects.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::marks::Expected;

#[derive(Clone, Debug)]
pub struct Source {
    /// The file's name in a lone case; `scripts/…` in a project.
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// Like `signals/order`.
    pub name: String,
    /// What `aego run` takes: a `.aes` file or a project folder. `None` for a case made from text.
    pub path: Option<PathBuf>,
    pub sources: Vec<Source>,
    /// Arguments for `aego run`.
    pub args: Vec<String>,
    /// Needs more memory than a microcontroller has.
    pub large: bool,
    /// Whether it ends in reasonable time with a collection at every allocation.
    pub stress: bool,
    /// Everything that `log.Info` must print.
    pub stdout: String,
    pub(crate) faults: Vec<Expected>,
    pub(crate) diagnostics: Vec<Expected>,
}

impl Case {
    /// A lone-file case, whose file is called `main.aes`.
    pub fn from_text(name: &str, text: &str) -> Result<Case, String> {
        Case::new(name, None, vec![Source { path: "main.aes".into(), text: text.into() }])
    }

    /// Reads a `.aes` file or a project folder.
    pub fn read(name: &str, path: &Path) -> Result<Case, String> {
        let root = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
        let read = |file: PathBuf| {
            let text = std::fs::read_to_string(&file).map_err(|why| format!("{name}: {why}"))?;
            Ok(Source { path: relative(&file, root), text })
        };
        let sources = files_under(path, "aes")?.into_iter().map(read);
        Case::new(name, Some(path.into()), sources.collect::<Result<_, String>>()?)
    }

    fn new(name: &str, path: Option<PathBuf>, sources: Vec<Source>) -> Result<Case, String> {
        let mut case = Case {
            name: name.into(),
            path,
            sources: Vec::new(),
            args: Vec::new(),
            large: false,
            stress: true,
            stdout: String::new(),
            faults: Vec::new(),
            diagnostics: Vec::new(),
        };
        for source in &sources {
            for (number, line) in (1..).zip(source.text.lines()) {
                case.read_marks(&source.path, number, line)
                    .map_err(|why| format!("{name}: {}:{number}: {why}", source.path))?;
            }
        }
        Ok(Case { sources, ..case })
    }

    /// False for a case that expects a compile error.
    pub fn runs(&self) -> bool {
        !self.diagnostics.iter().any(|expected| expected.rejects)
    }

    pub fn expects_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    pub fn is_project(&self) -> bool {
        self.path.as_deref().is_some_and(Path::is_dir)
    }

    /// Every code that the case expects, diagnostics and faults alike.
    pub fn codes(&self) -> impl Iterator<Item = u16> {
        let required = self.diagnostics.iter().chain(&self.faults).filter(|mark| !mark.optional);
        required.map(|mark| mark.codes[0])
    }
}

/// The project's own cases, by name.
pub fn cases() -> Result<Vec<Case>, String> {
    cases_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))
}

/// Each folder under `root` that holds a `project.aego`, and each `.aes` file outside those.
pub fn cases_in(root: &Path) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    let mut walk = WalkDir::new(root).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let path = entry.map_err(|why| why.to_string())?.into_path();
        if path.join("project.aego").is_file() {
            walk.skip_current_dir();
        } else if path.extension().is_none_or(|found| found != "aes") {
            continue;
        }
        cases.push(Case::read(relative(&path, root).trim_end_matches(".aes"), &path)?);
    }
    Ok(cases)
}

/// The files at or under `root` that have this extension, in order of path.
pub fn files_under(root: &Path, extension: &str) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    for entry in WalkDir::new(root).sort_by_file_name() {
        let path = entry.map_err(|why| why.to_string())?.into_path();
        if path.is_file() && path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}

fn relative(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
}

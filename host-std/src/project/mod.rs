//! A project's settings, scenes, prefabs and data, from their files to a bundle's assets.
//!
//! What a newer or larger engine may have written is skipped with a warning; what is malformed is an
//! error. Both name the file, line and column.

mod catalog;
mod curves;
mod data;
mod flatten;
mod nesting;
mod report;
mod scenes;
mod settings;
mod types;
mod values;
mod writer;

use std::path::{Path, PathBuf};

use aego_compiler::Manifest;
use aego_vm::bundle::Bundle;
use aego_vm::world::format;

pub use writer::AssetsWriter;

use crate::aetext::{self, Block, Pair};
use crate::{PROJECT_FILE, Problem, Result, Sources, files};
use catalog::Catalog;
use report::Report;
use types::Types;

/// A folder with a `project.aego`.
pub struct Project {
    pub name: String,
    /// What the paths of its packages begin with.
    pub module: String,
    root: PathBuf,
    settings: Block,
}

/// A project's assets.
pub struct ProjectAssets {
    /// The bundle's assets section. `None` if a problem is an error.
    pub section: Option<Vec<u8>>,
    pub problems: Vec<Problem>,
}

/// What each part of the loading works with.
struct Loader<'a> {
    catalog: &'a Catalog,
    types: &'a Types,
    report: &'a mut Report,
    out: AssetsWriter,
}

impl Project {
    /// Reads `project.aego` alone. The inner error is a mistake in it.
    pub fn open(root: &Path) -> Result<Result<Self, aetext::Error>> {
        let path = Sources::project_file(root).unwrap_or_else(|| root.join(PROJECT_FILE));
        let bytes = files::read(&path)?;
        Ok(aetext::parse(PROJECT_FILE, &bytes).and_then(|settings| Self::new(root, settings)))
    }

    fn new(root: &Path, settings: Block) -> Result<Self, aetext::Error> {
        settings.expect(PROJECT_FILE, "project", 1)?;
        let text = |name, default: &str| {
            Pair::find(&settings.fields, name).map_or(Ok(default.to_owned()), |pair| {
                let wrong = || {
                    aetext::Error::new(PROJECT_FILE, pair.at, format!("`{name}` must be a string"))
                };
                pair.value.as_text().map(str::to_owned).ok_or_else(wrong)
            })
        };
        let name = text("name", &root.file_name().unwrap_or_default().to_string_lossy())?;
        Ok(Self { name, module: text("module", "game")?, root: root.to_owned(), settings })
    }

    /// Reads every scene, prefab and data file, and checks them against the scripts in `code` and the
    /// bindings in `manifest`. Without `code`, scripts are passed over.
    pub fn assets(&self, code: Option<&Bundle<'_>>, manifest: &Manifest) -> Result<ProjectAssets> {
        let mut report = Report::default();
        let (catalog, types) =
            (Catalog::read(&self.root, &mut report)?, Types::new(code, manifest));
        let mut loader = Loader {
            catalog: &catalog,
            types: &types,
            report: &mut report,
            out: AssetsWriter::new(),
        };
        let project = loader.settings(&self.settings);
        loader.data();
        loader.scenes();
        for file in catalog.files.iter().filter(|file| file.kind == format::Asset::OTHER) {
            loader.asset(file, "", format::Span::default());
        }
        let section = loader.out.finish(project);
        if section.is_none() {
            report.error(
                PROJECT_FILE,
                self.settings.at,
                "the project's assets are larger than 1 GiB",
            );
        }
        let (failed, problems) = report.finish();
        Ok(ProjectAssets { section: section.filter(|_| !failed), problems })
    }
}

impl Loader<'_> {
    fn asset(&mut self, file: &catalog::File, detail: &str, content: format::Span) {
        let (name, detail) = (self.out.text(file.name()), self.out.text(detail));
        self.out.asset(format::Asset {
            key: format::Wide::new(file.key),
            kind: file.kind,
            name,
            detail,
            content,
        });
    }
}

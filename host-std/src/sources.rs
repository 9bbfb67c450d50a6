//! Finds the script files that a path stands for.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The file at the root of a project.
pub const PROJECT_FILE: &str = "project.aego";

fn is_project_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_FILE))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sources {
    /// One script file, which runs in the sandbox.
    File(PathBuf),
    /// The folder that holds a `project.aego`.
    Project(PathBuf),
}

impl Sources {
    pub fn is_script(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("aes"))
    }

    /// Whether `path` stands for sources, and not for a bundle.
    pub fn are_at(path: &Path) -> bool {
        Self::is_script(path) || is_project_file(path) || path.is_dir()
    }

    /// The `project.aego` in `folder`. Its name may be in either case, on every file system.
    pub(crate) fn project_file(folder: &Path) -> Option<PathBuf> {
        let others = std::iter::once_with(|| folder.read_dir().into_iter().flatten().flatten());
        let others = others.flatten().map(|entry| entry.path());
        let mut candidates = std::iter::once(folder.join(PROJECT_FILE)).chain(others);
        candidates.find(|path| is_project_file(path) && path.is_file())
    }

    /// A script file, or the project that a folder is in.
    pub fn find(path: &Path) -> Result<Self> {
        let real = path.canonicalize().map_err(|cause| Error::at(path, cause))?;
        if !Self::are_at(path) {
            return Err(Error::at(path, "expected a .aes file or a project's folder"));
        }
        if Self::is_script(path) && !path.is_dir() {
            return Ok(Self::File(path.to_owned()));
        }
        Self::project_around(&real).ok_or_else(|| {
            Error::at(path, "no project.aego here or in a folder above; `aego new` makes one")
        })
    }

    fn project_around(path: &Path) -> Option<Self> {
        let root = path.ancestors().find(|folder| Self::project_file(folder).is_some())?;
        Some(Self::Project(root.to_owned()))
    }

    /// If `file` is one of a project's scripts: the project's folder, and the file's name there.
    pub fn home_of(file: &Path) -> Option<(PathBuf, String)> {
        Self::home_of_absolute(&file.canonicalize().ok().filter(|file| Self::is_script(file))?)
    }

    /// The same for a file that need not exist.
    pub(crate) fn home_of_absolute(file: &Path) -> Option<(PathBuf, String)> {
        let project = Self::project_around(file)?;
        let name = Some(project.relative(file)).filter(|name| name.starts_with("scripts/"))?;
        Some((project.root().to_owned(), name))
    }

    /// The project's folder, or the one that the file is in.
    pub fn root(&self) -> &Path {
        match self {
            Self::File(path) => path.parent().unwrap_or(path),
            Self::Project(root) => root,
        }
    }

    /// Every script file in order, with the name that the compiler knows it by. Hidden files and
    /// folders, such as editors leave, are passed over.
    pub fn scripts(&self) -> Result<Vec<(String, PathBuf)>> {
        let named = |path: PathBuf| (self.relative(&path), path);
        let folder = match self {
            Self::File(path) => return Ok(vec![named(path.clone())]),
            Self::Project(root) => root.join("scripts"),
        };
        if !folder.exists() {
            return Ok(Vec::new());
        }
        Ok(Self::scripts_below(&folder)?.into_iter().map(named).collect())
    }

    pub(crate) fn scripts_below(folder: &Path) -> Result<Vec<PathBuf>> {
        Self::files_below(folder, Self::is_script, |_| false)
    }

    /// The `wanted` files in order, passing over what is hidden and the `foreign` folders.
    pub(crate) fn files_below(
        folder: &Path,
        wanted: fn(&Path) -> bool,
        foreign: fn(&Path) -> bool,
    ) -> Result<Vec<PathBuf>> {
        let walk = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let is_hidden = |path: &Path| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let is_own = |entry: &walkdir::DirEntry| {
            !(is_hidden(entry.path()) || entry.file_type().is_dir() && foreign(entry.path()))
        };
        let mut found = Vec::new();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_own(entry)) {
            match entry {
                Ok(file) if file.file_type().is_file() && wanted(file.path()) => {
                    found.push(file.into_path());
                }
                // A link to nowhere matters only if it is named like a file that does.
                Err(cause)
                    if cause.path().is_some_and(|path| !path.exists() && !wanted(path))
                        && cause.depth() > 0 => {}
                // An editor's lock file is a hidden link to nowhere.
                Err(cause) if !cause.path().is_some_and(is_hidden) => {
                    return Err(Error::failed(cause));
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// The name inside the project of a file that is given from the working folder or from the root.
    pub fn name_of(&self, file: &str) -> String {
        let found =
            Path::new(file).canonicalize().ok().filter(|path| path.starts_with(self.root()));
        found.map_or_else(|| file.to_owned(), |path| self.relative(&path))
    }

    /// From the root, with `/` between folders on every system.
    pub(crate) fn relative(&self, path: &Path) -> String {
        let parts = path.strip_prefix(self.root()).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }
}

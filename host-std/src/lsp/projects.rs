//! The open documents, and a workspace for each project or lone file that they belong to.
//!
//! An open document's text comes from the editor. The rest of its project is read from disk, again whenever a
//! document is opened, saved or closed, or the editor reports a change there.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use aego_compiler::{Manifest, Workspace};
use gen_lsp_types as lsp;
use lsp::TextDocumentContentChangeEvent as Change;

use super::convert;
use crate::{Result, Sources, files};

pub type Loader<'a> = dyn Fn() -> Result<Manifest> + 'a;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Root(PathBuf),
    Lone(String),
}

pub struct Project {
    root: Option<PathBuf>,
    pub workspace: Workspace,
    /// The open documents by their paths in the workspace, with their URIs as the editor spells them.
    open: HashMap<String, (lsp::Uri, String)>,
    published: HashMap<lsp::Uri, Vec<lsp::Diagnostic>>,
    is_stale: bool,
    has_changed: bool,
    /// Why its files or bindings could not be loaded. Until that is mended, only syntax errors mean anything.
    problem: Option<String>,
}

pub struct Projects<'a> {
    loader: &'a Loader<'a>,
    all: BTreeMap<Key, Project>,
    documents: HashMap<lsp::Uri, (Key, String)>,
    problems: Vec<String>,
}

/// Gives the workspace an open document. A byte order mark takes a column in the editor, so a space stands for it.
fn set_text(workspace: &mut Workspace, path: &str, text: &str) {
    match text.strip_prefix('\u{feff}') {
        Some(rest) => workspace.set_file(path, format!(" {rest}").as_bytes()),
        None => workspace.set_file(path, text.as_bytes()),
    }
}

fn locate(uri: &lsp::Uri) -> (Key, String) {
    let home = convert::path(uri).and_then(|path| Sources::home_of_absolute(&path));
    let in_project = home.map(|(root, name)| (Key::Root(root), name));
    in_project.unwrap_or_else(|| {
        (Key::Lone(uri.0.clone()), uri.0.rsplit('/').next().unwrap_or_default().to_owned())
    })
}

impl Project {
    fn new(key: &Key) -> Project {
        let root = if let Key::Root(root) = key { Some(root.clone()) } else { None };
        let mut workspace = Workspace::default();
        workspace.set_lone_file(root.is_none());
        workspace.set_tests(true);
        let (open, published) = Default::default();
        Project {
            root,
            workspace,
            open,
            published,
            is_stale: true,
            has_changed: true,
            problem: None,
        }
    }

    pub fn uri(&self, path: &str) -> lsp::Uri {
        match self.open.get(path) {
            Some((uri, _)) => uri.clone(),
            None => convert::uri(&self.root.clone().unwrap_or_default().join(path)),
        }
    }

    /// An open document's text, as the editor has it.
    pub fn text(&self, path: &str) -> &str {
        self.open.get(path).map_or("", |(_, text)| text)
    }

    fn load(&mut self, manifest: &Loader) -> Result {
        self.workspace.set_manifest(&manifest()?)?;
        let Some(root) = &self.root else { return Ok(()) };
        self.workspace.set_module(&crate::project::Project::open(root)??.module);
        let is_closed = |name: &str| !self.open.contains_key(name);
        let mut gone: HashSet<String> =
            self.workspace.paths().filter(|name| is_closed(name)).map(str::to_owned).collect();
        for (name, path) in
            Sources::Project(root.clone()).scripts()?.iter().filter(|(name, _)| is_closed(name))
        {
            self.workspace.set_file(name, &files::read(path)?);
            gone.remove(name);
        }
        gone.iter().for_each(|name| self.workspace.remove_file(name));
        Ok(())
    }

    /// Rereads the disk if that is due. A problem is reported when it first appears.
    fn refresh(&mut self, loader: &Loader, problems: &mut Vec<String>) {
        if std::mem::take(&mut self.is_stale) {
            let problem = self.load(loader).err().map(|error| error.to_string());
            problems.extend(problem.clone().filter(|_| problem != self.problem));
            (self.problem, self.has_changed) = (problem, true);
        }
    }

    fn changed_diagnostics(&mut self, out: &mut Vec<lsp::PublishDiagnosticsParams>) {
        let mut current: HashMap<lsp::Uri, Vec<lsp::Diagnostic>> = HashMap::new();
        if !self.open.is_empty() {
            current.extend(self.open.values().map(|(uri, _)| (uri.clone(), Vec::new())));
            let diagnostics = self.workspace.analyse().checked.diagnostics;
            for found in
                diagnostics.iter().filter(|found| self.problem.is_none() || found.code.0 < 2000)
            {
                current
                    .entry(self.uri(&found.file.path))
                    .or_default()
                    .push(convert::diagnostic(found));
            }
        }
        let cleared = self
            .published
            .keys()
            .filter(|uri| !current.contains_key(uri))
            .map(|uri| (uri, Vec::new()));
        let changed = current.iter().filter(|&(uri, list)| self.published.get(uri) != Some(list));
        let all = cleared.chain(changed.map(|(uri, list)| (uri, list.clone())));
        out.extend(all.map(|(uri, diagnostics)| lsp::PublishDiagnosticsParams {
            uri: uri.clone(),
            version: None,
            diagnostics,
        }));
        self.published = current;
    }
}

impl<'a> Projects<'a> {
    pub fn new(loader: &'a Loader<'a>) -> Projects<'a> {
        Projects { loader, all: BTreeMap::new(), documents: HashMap::new(), problems: Vec::new() }
    }

    pub fn open(&mut self, uri: lsp::Uri, text: String) {
        self.close(&uri);
        let (key, path) = locate(&uri);
        let project = self.all.entry(key.clone()).or_insert_with(|| Project::new(&key));
        set_text(&mut project.workspace, &path, &text);
        project.open.insert(path.clone(), (uri.clone(), text));
        project.is_stale = true;
        self.documents.insert(uri, (key, path));
    }

    pub fn change(&mut self, uri: &lsp::Uri, changes: Vec<Change>) -> Option<()> {
        let (key, path) = self.documents.get(uri)?;
        let project = self.all.get_mut(key)?;
        let (_, text) = project.open.get_mut(path)?;
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => *text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let (start, end) = (
                        convert::offset(text, part.range.start),
                        convert::offset(text, part.range.end),
                    );
                    text.replace_range(start..end.max(start), &part.text);
                }
            }
        }
        set_text(&mut project.workspace, path, text);
        project.has_changed = true;
        Some(())
    }

    pub fn close(&mut self, uri: &lsp::Uri) -> Option<()> {
        let (key, path) = self.documents.remove(uri)?;
        let project = self.all.get_mut(&key)?;
        project.open.remove(&path);
        project.is_stale = true;
        Some(())
    }

    /// Notes that anything on disk may have changed, even which project a document is in.
    pub fn mark_stale(&mut self) {
        self.all.values_mut().for_each(|project| project.is_stale = true);
        let moved = self.documents.iter().filter(|&(uri, place)| locate(uri) != *place);
        let moved: Vec<_> = moved
            .map(|(uri, (key, path))| (uri.clone(), self.all[key].text(path).to_owned()))
            .collect();
        moved.into_iter().for_each(|(uri, text)| self.open(uri, text));
    }

    /// An open document's project, and its path there.
    pub fn find(&mut self, uri: &lsp::Uri) -> Option<(&mut Project, &str)> {
        let (key, path) = self.documents.get(uri)?;
        let project = self.all.get_mut(key)?;
        project.refresh(self.loader, &mut self.problems);
        Some((project, path))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Project> {
        self.all.values_mut().for_each(|project| project.refresh(self.loader, &mut self.problems));
        self.all.values_mut()
    }

    /// The diagnostics of each file for which they differ from the last time. A project ends with its last document.
    pub fn changed_diagnostics(&mut self) -> Vec<lsp::PublishDiagnosticsParams> {
        let mut out = Vec::new();
        let mut projects: Vec<&mut Project> =
            self.iter_mut().filter(|project| project.has_changed).collect();
        // What an ended project clears, the one that took over its document may publish again.
        projects.sort_by_key(|project| !project.open.is_empty());
        for project in projects {
            project.has_changed = false;
            project.changed_diagnostics(&mut out);
        }
        self.all.retain(|_, project| !project.open.is_empty());
        out
    }

    pub fn take_problems(&mut self) -> Vec<String> {
        std::mem::take(&mut self.problems)
    }
}

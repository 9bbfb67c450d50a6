//! A project's files, and the ids that their `.meta` sidecars give them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use aego_vm::world::format::{Asset, id_key};
use aego_vm::world::key_of;

use super::Report;
use crate::aetext::{self, Block, Value};
use crate::{Result, Sources, files};

/// Each kind of document: its extension, and the head of its block.
const DOCUMENTS: [(u32, &str, &str); 4] = [
    (Asset::SCENE, ".aescene", "scene"),
    (Asset::PREFAB, ".aeprefab", "prefab"),
    (Asset::DATA, ".aedata", "data"),
    (Asset::TABLE, ".aetable", "table"),
];

/// `path` without `extension`, in either case.
fn stem<'a>(path: &'a str, extension: &str) -> Option<&'a str> {
    let (stem, end) = path.split_at_checked(path.len().checked_sub(extension.len())?)?;
    end.eq_ignore_ascii_case(extension).then_some(stem)
}

fn document_at(path: &str) -> Option<&'static (u32, &'static str, &'static str)> {
    DOCUMENTS.iter().find(|(_, extension, _)| stem(path, extension).is_some())
}

pub struct File {
    /// From the project's root.
    pub path: String,
    /// From its id, or from its path if it has no sidecar.
    pub key: u64,
    /// One of [`Asset`]'s.
    pub kind: u32,
    /// Empty if the file is malformed, or not a document.
    pub block: Block,
}

impl File {
    /// Without its folders and extension.
    pub fn name(&self) -> &str {
        Path::new(&self.path).file_stem().and_then(|stem| stem.to_str()).unwrap_or_default()
    }

    /// A data file's type.
    pub fn type_name(&self) -> &str {
        self.block.attribute("type").and_then(Value::as_text).unwrap_or_default()
    }
}

/// The documents, then the other files that have an id.
#[derive(Default)]
pub struct Catalog {
    pub files: Vec<File>,
    by_key: HashMap<u64, usize>,
}

/// The key in `asset("id")`, `node("id")` or a plain string: 0 for nil.
pub fn reference(value: &Value) -> Option<u64> {
    let (Value::Asset(id) | Value::Node(id) | Value::String(id)) = value else { return None };
    if id.is_empty() { Some(0) } else { id_key(id) }
}

impl Catalog {
    pub fn read(root: &Path, report: &mut Report) -> Result<Self> {
        // Build products and other projects are not this one's.
        let is_foreign = |folder: &Path| {
            folder.ends_with("node_modules")
                || folder.join("CACHEDIR.TAG").exists()
                || Sources::project_file(folder).is_some()
        };
        let is_wanted = |path: &Path| {
            let name = path.to_string_lossy();
            stem(&name, ".meta").is_some() || document_at(&name).is_some()
        };
        let (sources, found) =
            (Sources::Project(root.to_owned()), Sources::files_below(root, is_wanted, is_foreign)?);
        let paths: BTreeSet<String> = found.iter().map(|path| sources.relative(path)).collect();
        let mut catalog = Self::default();
        // A picture or a model may be left out of a checkout, as only its id matters here.
        let is_document = |path: &&str| document_at(path).is_some();
        let sidecars = BTreeMap::from_iter(
            paths.iter().filter_map(|path| Some((stem(path, ".meta")?, path.as_str()))),
        );
        let others = sidecars.keys().copied().filter(|path| !is_document(path));
        let documents = paths.iter().map(String::as_str).filter(is_document);
        for path in documents.chain(others.filter(|path| !Sources::is_script(path.as_ref()))) {
            let (document, sidecar) = (document_at(path), sidecars.get(path).copied());
            let mut parse = |path: &str, head| -> Result<Option<Block>> {
                let block = aetext::parse(path, &files::read(&root.join(path))?);
                let block = block.and_then(|block| block.expect(path, head, 1).map(|()| block));
                Ok(block.map_err(|cause| report.malformed(cause)).ok())
            };
            let block =
                document.map_or(Ok(None), |(_, _, head)| parse(path, head))?.unwrap_or_default();
            let meta = sidecar.map_or(Ok(None), |sidecar| parse(sidecar, "meta"))?;
            let id = sidecar.zip(meta).and_then(|(path, meta)| catalog.id(path, &meta, report));
            let (key, kind) =
                (id.unwrap_or(key_of(path.as_bytes())), document.map_or(Asset::OTHER, |row| row.0));
            catalog.by_key.insert(key, catalog.files.len());
            catalog.files.push(File { path: path.to_owned(), key, kind, block });
        }
        Ok(catalog)
    }

    fn id(&self, path: &str, meta: &Block, report: &mut Report) -> Option<u64> {
        let at = aetext::Pair::find(&meta.fields, "id").map_or(meta.at, |pair| pair.at);
        let Some(key) = meta.field("id").and_then(reference).filter(|&key| key != 0) else {
            report.error(path, at, "`id` must be a string of 32 hex digits, not all zeros");
            return None;
        };
        let twin = self.index(key).map(|index| &self.files[index].path);
        twin.inspect(|twin| report.error(path, at, format_args!("{twin} has the same id")));
        twin.is_none().then_some(key)
    }

    pub fn index(&self, key: u64) -> Option<usize> {
        self.by_key.get(&key).copied()
    }

    /// The index of the file of that kind that `value` names.
    pub fn find(&self, value: &Value, kind: u32) -> Option<usize> {
        self.index(reference(value)?).filter(|&index| self.files[index].kind == kind)
    }
}

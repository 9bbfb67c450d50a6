//! Writes a bundle's assets section; [`format`] describes it.

use std::collections::{BTreeMap, HashMap};

use aego_vm::bundle::{Bundle, BundleError, Section};
use aego_vm::world::format::{self, Asset, Project, Row, Span, TABLE_COUNT, TableId, Wide};
use aego_vm::world::key_of;

/// Add each table's rows in the order of the rows that own them.
pub struct AssetsWriter {
    tables: [Vec<u8>; TABLE_COUNT],
    texts: HashMap<String, u32>,
    assets: BTreeMap<u64, Asset>,
}

impl Default for AssetsWriter {
    fn default() -> Self {
        Self::new()
    }
}

impl AssetsWriter {
    pub fn new() -> Self {
        let mut writer =
            Self { tables: Default::default(), texts: HashMap::new(), assets: BTreeMap::new() };
        writer.text("");
        writer
    }

    pub fn text(&mut self, text: &str) -> u32 {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let table = &mut self.tables[TableId::Text as usize];
            let offset = table.len() as u32;
            table.extend((text.len() as u32).to_le_bytes());
            table.extend(text.as_bytes());
            self.texts.insert(text.to_owned(), offset);
            offset
        })
    }

    pub fn count<R: Row>(&self) -> u32 {
        (self.tables[R::TABLE as usize].len() / size_of::<R>()) as u32
    }

    pub fn push<R: Row>(&mut self, row: R) {
        let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&row));
        self.tables[R::TABLE as usize].extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// The rows that were added since their [`count`](Self::count) was `first`.
    pub fn since<R: Row>(&self, first: u32) -> Span {
        Span { first, count: self.count::<R>() - first }
    }

    pub fn extend<R: Row>(&mut self, rows: impl IntoIterator<Item = R>) -> Span {
        let first = self.count::<R>();
        rows.into_iter().for_each(|row| self.push(row));
        self.since::<R>(first)
    }

    /// Assets may come in any order, but the rows of data files and tables must be in that of their keys.
    pub fn asset(&mut self, asset: Asset) {
        self.assets.insert(asset.key.get(), asset);
    }

    pub fn has_asset(&self, key: u64) -> bool {
        self.assets.contains_key(&key)
    }

    /// The section, unless it is larger than a file may be.
    pub fn finish(mut self, project: Project) -> Option<Vec<u8>> {
        let assets = std::mem::take(&mut self.assets);
        self.extend(assets.into_values());
        self.push(project);
        let hashes = self.tables.each_ref().map(|table| key_of(table).to_le_bytes());
        self.tables[TableId::Project as usize].clear();
        self.push(Project { stamp: Wide::new(key_of(hashes.as_flattened())), ..project });
        let lengths = self.tables.iter().map(|table| table.len() as u32);
        let mut section =
            Vec::from_iter([format::VERSION].into_iter().chain(lengths).flat_map(u32::to_le_bytes));
        self.tables.iter().for_each(|table| section.extend(table));
        (section.len() as u64 <= crate::files::MAX_BYTES).then_some(section)
    }

    /// `bundle`, with `section` as its assets.
    pub fn attach(bundle: &[u8], section: &[u8]) -> Result<Vec<u8>, BundleError> {
        let mut parts = Bundle::parse(bundle)?.parts();
        parts.sections[Section::Assets as usize] = section;
        let mut bytes = vec![0; parts.size()];
        parts.write(&mut bytes);
        Ok(bytes)
    }
}

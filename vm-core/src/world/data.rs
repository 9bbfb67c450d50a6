//! Data assets and tables, as the bundle brings them to the host's data types.

use bytemuck::Pod;

use super::format::{Asset, Assets, Part, Span};
use super::{Fields, Setting, WorldHost, key_of};
use crate::bind::AssetKind;
use crate::memory::{Block, KeyIndex, NONE, Table, some};
use crate::{AssetRef, Fail, TableRef};

/// A `.aedata` file, a row of a table, or a table itself.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// The data type's full name.
    pub type_name: &'a str,
    /// What scripts' references hold. A row's is [`row_key`].
    pub key: u64,
    /// For a table itself, which has no settings, how many rows follow.
    pub rows: Option<u32>,
    assets: Assets<'a>,
    properties: Span,
}

impl<'a> Data<'a> {
    /// The fields that the file and its bases give. The others keep the type's defaults.
    pub fn settings(&self) -> impl Iterator<Item = Setting<'a>> + use<'a> {
        let assets = self.assets;
        assets.rows(self.properties).map(move |property| Setting::new(assets, &property))
    }
}

/// The key of a table's row.
pub fn row_key(table: u64, id: &str) -> u64 {
    key_of([table.to_le_bytes(), key_of(id.as_bytes()).to_le_bytes()].as_flattened())
}

impl<'a> Assets<'a> {
    /// Gives `visit` every record, table and row, until it fails.
    pub fn each_data<E>(self, mut visit: impl FnMut(&Data<'a>) -> Result<(), E>) -> Result<(), E> {
        for asset in self.all::<Asset>() {
            if !matches!(asset.kind, Asset::DATA | Asset::TABLE) {
                continue;
            }
            let (type_name, key) = (self.text(asset.detail), asset.key.get());
            let rows = (asset.kind == Asset::TABLE).then_some(asset.content.count);
            let file = Data { type_name, key, rows, assets: self, properties: Span::default() };
            if rows.is_some() {
                visit(&file)?;
            }
            for Part { name, properties, .. } in self.rows(asset.content) {
                let key = rows.map_or(key, |_| row_key(key, self.text(name)));
                visit(&Data { key, rows: None, properties, ..file })?;
            }
        }
        Ok(())
    }
}

pub(super) fn load<'m, H: WorldHost<'m>>(host: &mut H, assets: Assets<'_>) -> Result<(), Fail> {
    host.clear_data();
    assets.each_data(|data| host.load_data(data))
}

/// The records and tables of one data type. Its methods fit [`Registry::data`](crate::Registry::data).
pub struct Records<'m, T> {
    pub(crate) index: KeyIndex<'m>,
    /// A table's number of rows, or `NONE` for a record.
    pub(crate) rows: Table<'m, u32>,
    pub(crate) items: Table<'m, T>,
}

impl<'m, T: Pod + Default + Fields + AssetKind> Records<'m, T> {
    /// Each record, row and table takes one of `capacity`; [`Assets::each_data`] lists them.
    pub fn new(block: &mut Block<'m>, capacity: u32) -> Self {
        Self {
            index: KeyIndex::new(block, capacity),
            rows: block.table(capacity),
            items: block.table(capacity),
        }
    }

    /// For [`WorldHost::load_data`]. Data of another type is ignored.
    ///
    /// # Errors
    /// AES6011, naming the type, when full.
    pub fn load(&mut self, data: &Data<'_>) -> Result<(), Fail> {
        if data.type_name == T::NAME {
            let mut record = T::default();
            for setting in data.settings() {
                record.field(setting.name).map(|place| place.set(&setting));
            }
            let slot = self.items.push(record).ok_or_else(|| Fail::full(T::NAME))?;
            self.rows.push(data.rows.unwrap_or(NONE));
            self.index.insert(data.key, slot);
        }
        Ok(())
    }

    /// For [`WorldHost::clear_data`].
    pub fn clear(&mut self) {
        (0..self.items.count()).for_each(|slot| self.index.remove(slot));
        self.items.set_count(0);
        self.rows.set_count(0);
    }

    fn record(&self, key: u64) -> Option<u32> {
        self.index.find(key).find(|&slot| *self.rows.at(slot) == NONE)
    }

    /// Scripts see a change at their next read.
    pub fn get_mut(&mut self, asset: AssetRef<T>) -> Option<&mut T> {
        self.record(asset.0).map(|slot| self.items.at_mut(slot))
    }

    pub fn row(&self, table: TableRef<T>, id: &str) -> Option<AssetRef<T>> {
        let key = row_key(table.0, id);
        self.record(key).map(|_| AssetRef::new(key))
    }

    pub fn row_count(&self, table: TableRef<T>) -> Option<u32> {
        self.index.find(table.0).find_map(|slot| some(*self.rows.at(slot)))
    }
}

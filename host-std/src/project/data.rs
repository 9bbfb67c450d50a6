//! `.aedata` and `.aetable` files.

use std::collections::{BTreeMap, HashSet};

use aego_vm::world::format::{Asset, Part, Property};

use super::Loader;
use super::catalog::{File, reference};
use super::types::{FieldType, Owner};
use crate::aetext::{Block, Pair};

const MOST_BASES: usize = 16;

impl<'a> Loader<'a> {
    pub(super) fn data(&mut self) {
        let is_data = |file: &&File| {
            matches!(file.kind, Asset::DATA | Asset::TABLE) && !file.block.head.is_empty()
        };
        let mut files = Vec::from_iter(self.catalog.files.iter().filter(is_data));
        files.sort_by_key(|file| file.key);
        for file in files {
            let (path, at, type_name) = (&file.path, file.block.at, file.type_name());
            if type_name.is_empty() {
                self.report.error(path, at, "the block needs a type, such as type=\"game.Stats\"");
            } else if let Some(owner) = self.types.data.get(type_name) {
                let first = self.out.count::<Part>();
                if file.kind == Asset::TABLE {
                    self.rows(file, owner);
                } else {
                    let layers = self.bases(file).into_iter().rev().map(|file| (file, &file.block));
                    self.record("", owner, layers);
                }
                self.asset(file, type_name, self.out.since::<Part>(first));
            } else {
                self.report.warn(
                    path,
                    at,
                    format_args!("unknown data type {type_name}; the file is skipped"),
                );
            }
        }
    }

    /// The file, its base, and so on.
    fn bases(&mut self, file: &'a File) -> Vec<&'a File> {
        let (mut chain, mut last) = (vec![file], file);
        while let Some(pair) = Pair::find(&last.block.attributes, "base")
            .filter(|pair| reference(&pair.value) != Some(0))
        {
            let problem = match self
                .catalog
                .find(&pair.value, Asset::DATA)
                .map(|index| &self.catalog.files[index])
            {
                None => "`base` names no .aedata file".to_owned(),
                Some(base) if base.type_name() != last.type_name() => {
                    format!("the base {} is of another type", base.path)
                }
                Some(base) if chain.iter().any(|seen| seen.key == base.key) => {
                    format!("{} is its own base", base.path)
                }
                Some(_) if chain.len() > MOST_BASES => {
                    format!("{} has more than {MOST_BASES} bases", file.path)
                }
                Some(base) => {
                    chain.push(base);
                    last = base;
                    continue;
                }
            };
            self.report.error(&last.path, pair.at, problem);
            break;
        }
        chain
    }

    fn rows(&mut self, file: &'a File, owner: &Owner) {
        let mut seen = HashSet::new();
        for row in &file.block.blocks {
            match &row.label {
                _ if row.head != "row" => self.report.unknown_block(&file.path, row),
                Some(id) if seen.insert(id) => self.record(id, owner, [(file, row)].into_iter()),
                Some(id) => self.report.error(
                    &file.path,
                    row.at,
                    format_args!("there is already a row \"{id}\""),
                ),
                None => self.report.error(
                    &file.path,
                    row.at,
                    "a row needs an id, as in row \"sword\" {}",
                ),
            }
        }
    }

    /// A later layer's field replaces an earlier one's.
    fn record(
        &mut self,
        id: &str,
        owner: &Owner,
        layers: impl Iterator<Item = (&'a File, &'a Block)>,
    ) {
        let mut fields = BTreeMap::new();
        for (file, block) in layers {
            block.blocks.iter().for_each(|block| self.report.unknown_block(&file.path, block));
            let spelled = |pair: &'a Pair| {
                owner.fields.get(&pair.name).map_or(&pair.name, |field| &field.name)
            };
            fields.extend(block.fields.iter().map(|pair| (spelled(pair), (file, pair))));
        }
        let first = self.out.count::<Property>();
        for (file, pair) in fields.into_values() {
            let no_node = |_: &FieldType| Err("names a node, which data cannot".to_owned());
            self.property(&file.path, owner, (&pair.name, pair), &no_node);
        }
        let (name, properties) = (self.out.text(id), self.out.since::<Property>(first));
        self.out.push(Part { kind: Part::RECORD, name, hint: 0, properties });
    }
}

//! Projects whose documents are damaged: the example game, and a specimen of every other form that a
//! document can take.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use aego::compiler::BuildOptions;
use aego::vm::bind::AssetKind;
use aego::vm::world::{Data, Fields, Place, row_key};
use aego::vm::{AssetRef, Curve, Fail, Registry};
use aego::{Compiler, Game, Native, Standard};

#[derive(Clone, Default)]
struct Stats {
    speed: f32,
    hp: i32,
    fade: Curve,
    /// Of a table.
    rows: u32,
}

impl AssetKind for Stats {
    const NAME: &'static str = "game.Stats";
}

impl Fields for Stats {
    fn field(&mut self, name: &str) -> Option<Place<'_>> {
        match name {
            "Speed" => Some((&mut self.speed).into()),
            "Hp" => Some((&mut self.hp).into()),
            "Fade" => Some((&mut self.fade).into()),
            _ => None,
        }
    }
}

/// Data files, tables and curves need an engine with a data type of its own.
#[derive(Default)]
pub struct WithData(BTreeMap<u64, Stats>);

impl Native for WithData {
    fn bindings(registry: &mut Registry<'_, Game<'_, Self>>) {
        registry
            .data(|game, asset: AssetRef<Stats>| game.native.0.get_mut(&asset.0))
            .read_only("Speed", |stats| stats.speed)
            .read_only("Hp", |stats| stats.hp)
            .read_only("Fade", |stats| stats.fade)
            .table(
                |game, table, id| {
                    let key = row_key(table.0, id);
                    game.native.0.contains_key(&key).then(|| AssetRef::new(key))
                },
                |game, table| game.native.0.get(&table.0).map(|table| table.rows),
            );
    }

    fn load_data(&mut self, data: &Data<'_>) -> Result<(), Fail> {
        let mut stats = Stats { rows: data.rows.unwrap_or(0), ..Stats::default() };
        data.settings().for_each(|given| _ = stats.field(given.name).map(|it| it.set(&given)));
        self.0.insert(data.key, stats);
        Ok(())
    }
}

/// A project's copy in a temporary folder.
pub struct Project {
    folder: tempfile::TempDir,
    compiler: Compiler,
    /// Every file but the scripts, with its sound bytes.
    pub documents: Vec<(PathBuf, Vec<u8>)>,
}

impl Project {
    /// `source` is given from this crate's folder.
    pub fn copy(source: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(source);
        let (folder, mut documents) = (tempfile::tempdir()?, Vec::new());
        let walk = walkdir::WalkDir::new(&source).min_depth(1).sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|entry| entry.file_name() != ".aego") {
            let path = entry?.into_path();
            let copy = folder.path().join(path.strip_prefix(&source)?);
            if path.is_dir() {
                std::fs::create_dir(copy)?;
            } else if std::fs::copy(&path, &copy)
                .map(|_| path.extension() != Some("aes".as_ref()))?
            {
                documents.push((copy, std::fs::read(path)?));
            }
        }
        let compiler = Compiler::open(folder.path(), aego::manifest::of::<Standard<WithData>>()?)?;
        Ok(Self { folder, compiler, documents })
    }

    /// The input to replay, if it has any.
    pub fn recording(&self) -> Option<PathBuf> {
        Some(self.folder.path().join("keys.recording")).filter(|path| path.exists())
    }

    pub fn build(&mut self) -> aego::Result<aego::Compiled> {
        self.compiler.build(BuildOptions::default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mutants::play_on;

    #[test]
    fn the_specimen_is_sound() {
        let mut project = Project::copy("src/mutants/specimen").unwrap();
        let built = project.build().unwrap();
        assert_eq!(Vec::from_iter(built.messages(false)), [""; 0]);
        let mut started = false;
        let faults = play_on::<WithData>(&built.bundle.unwrap(), project.recording(), |session| {
            session.run_frames(4);
            started = true;
        });
        assert_eq!((started, faults), (true, Vec::new()));
    }
}

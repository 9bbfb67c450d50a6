//! The sound inputs that mutants are made from: the conformance cases and the example game.

use std::path::Path;
use std::sync::LazyLock;

use aego::compiler::{BuildOptions, Optimise};
use aego::vm::Snapshot;
use aego::{Compiler, Standard};

use super::play;
use super::projects::WithData;

pub struct Originals {
    pub manifest_text: String,
    pub sources: Vec<String>,
    pub bundles: Vec<Vec<u8>>,
    /// Each with its bundle.
    pub snapshots: Vec<(Vec<u8>, Vec<u8>)>,
    pub saves: Vec<(Vec<u8>, Vec<u8>)>,
}

pub static ORIGINALS: LazyLock<Originals> =
    LazyLock::new(|| gather().expect("the repository's own files are sound"));

/// An edit's place is 16 bits.
const LARGEST: usize = 1 << 16;

fn gather() -> Result<Originals, Box<dyn std::error::Error>> {
    let (manifest, cases) = (aego::manifest::of::<Standard<WithData>>()?, crate::cases()?);
    let game = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/siege");
    let game =
        Compiler::open(&game, manifest.clone())?.build(BuildOptions::default())?.into_bundle()?;

    let mut bundles = Vec::new();
    for case in cases.iter().filter(|case| case.runs() && !case.large) {
        bundles
            .extend(case.compile(Optimise::Speed)?.bundle.filter(|bundle| bundle.len() <= LARGEST));
    }
    // The game has scenes, prefabs and the most kinds of state, so it stands for many cases.
    bundles.extend(vec![game; 24]);

    let (mut snapshots, mut saves) = (Vec::new(), Vec::new());
    for (index, bundle) in bundles.iter().enumerate() {
        play(bundle, |session| {
            let is_sandbox = aego::vm::world::is_sandbox(&session.vm.bundle());
            session.run_frames(if is_sandbox {
                1 + index as u64 % 3
            } else {
                15 * (index as u64 % 24)
            });
            let mut buffer = vec![0; LARGEST];
            let mut snapshot = Snapshot::new(&mut buffer);
            if session.vm.snapshot(&mut session.host, &mut snapshot).is_ok() {
                snapshots.push((bundle.clone(), snapshot.export().to_vec()));
            }
            let saved = aego::vm::world::save::save(&mut session.host, &mut session.vm, "sound");
            // A short one holds only its header and a node or two.
            if let Ok(len @ 100..) =
                saved.and_then(|()| session.host.storage.read("sound", &mut buffer))
            {
                saves.push((bundle.clone(), buffer[..len].to_vec()));
            }
        });
    }
    let sources = cases
        .into_iter()
        .flat_map(|case| case.sources)
        .map(|source| source.text)
        .filter(|text| !text.is_empty())
        .collect();
    Ok(Originals {
        manifest_text: aego::manifest::text(&manifest),
        sources,
        bundles,
        snapshots,
        saves,
    })
}

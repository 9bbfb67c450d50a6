//! Every case that runs is snapshotted at a random frame and played on in another block.

use std::cell::RefCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use aego::compiler::Optimise;
use aego::console::Recording;
use aego::vm::Snapshot;
use aego::{Console, Memory, RunOptions, Session, Standard};
use aego_conformance::{Case, OPTIMISERS, cases};
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> Result<(), String> {
    let trial = |case: Case| {
        Trial::test(case.name.clone(), move || {
            OPTIMISERS.into_iter().try_for_each(|mode| verify(&case, mode))
        })
    };
    let trials = cases()?.into_iter().filter(Case::runs).map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

/// What the frames print, and the hash after them.
fn play(
    session: &mut Session<'_, Standard>,
    output: &RefCell<Recording>,
    frames: u64,
) -> (Recording, u64) {
    output.take();
    session.run_frames(frames);
    (output.take(), session.state_hash().unwrap())
}

fn verify(case: &Case, optimise: Optimise) -> Result<(), Failed> {
    let (bundle, options) = (case.compile(optimise)?.bundle.ok_or("no bundle")?, case.options()?);
    let frames = options.frames.unwrap_or_default();
    let random = BuildHasherDefault::<DefaultHasher>::default().hash_one((&case.name, optimise));
    // Most cases do their work early.
    let at = random % frames.clamp(1, if optimise == Optimise::None { u64::MAX } else { 8 });
    let (console, output) = Console::new(Recording::default());
    let [here, there] = &mut <[Memory; 2]>::default();

    let mut straight = Session::<Standard>::start(here, &bundle, &options, &console)?;
    straight.run_frames(at);
    let size = straight.vm.snapshot_size(&mut straight.host);
    let mut buffer = vec![0; size];
    let mut snapshot = Snapshot::new(&mut buffer);
    straight.vm.snapshot(&mut straight.host, &mut snapshot)?;
    let expected = play(&mut straight, &output, frames - at);

    // It collects at other times, and begins with another seed and no scene.
    let options = RunOptions { seed: !options.seed, collect_always: case.stress, ..options };
    let mut other = Session::<Standard>::load(there, &bundle, &options, &console)?;
    if optimise == Optimise::Speed {
        other.vm.restore(&mut other.host, &snapshot)?;
    } else {
        let mut undo = vec![0; other.vm.snapshot_size(&mut other.host)];
        other.vm.import(&mut other.host, snapshot.export(), &mut Snapshot::new(&mut undo))?;
    }
    let restored = play(&mut other, &output, frames - at);
    if restored == expected {
        return Ok(());
    }
    Err(format!("optimiser {optimise:?}, from frame {at}:\n{restored:x?}\nand not\n{expected:x?}")
        .into())
}

//! Damages real inputs and feeds them to the product, which may refuse them but must not panic or hang.
//!
//! The fuzzer's bytes are a list of edits to one of our own files, so it needs no corpus and starts deep
//! inside each format. `conformance/fuzz` has a target for each function here.

mod originals;
mod projects;

use std::cell::RefCell;
use std::path::PathBuf;

use aego::compiler::{BuildOptions, Workspace};
use aego::console::Recording;
use aego::vm::bundle::{self, Bundle};
use aego::vm::{Code, Generation, Settings, Snapshot};
use aego::{Console, Memory, Native, RunOptions, Session, Standard};
use originals::ORIGINALS;
use projects::{Project, WithData};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 5] = [
    ("source", source),
    ("documents", documents),
    ("bundle", bundle),
    ("snapshot", snapshot),
    ("save", save),
];

/// The first two bytes choose among `originals`.
fn choose<'a, T>(originals: &'a [T], input: &mut &[u8]) -> &'a T {
    &originals[number(input, 2) % originals.len()]
}

fn number(input: &mut &[u8], bytes: usize) -> usize {
    input
        .split_off(..bytes.min(input.len()))
        .unwrap_or_default()
        .iter()
        .rfold(0, |n, &byte| n << 8 | usize::from(byte))
}

/// Each edit is a kind and a length in one byte, then a place, then its own bytes. Only text can `resize`.
fn mutate(original: &[u8], mut edits: &[u8], resize: bool) -> Vec<u8> {
    let mut bytes = original.to_vec();
    while let Some(&head) = edits.split_off_first().filter(|_| !bytes.is_empty()) {
        let at = number(&mut edits, 2) % bytes.len();
        let len = (1 << (head % 4)).min(bytes.len() - at);
        match head / 4 % if resize { 7 } else { 3 } {
            0 => bytes[at] = bytes[at].wrapping_add([1, 255, 8, 248][usize::from(head % 4)]),
            1 => {
                bytes[at..at + len].iter_mut().for_each(|byte| *byte = number(&mut edits, 1) as u8)
            }
            2 => {
                let from = number(&mut edits, 2) % (bytes.len() - len + 1);
                bytes.copy_within(from..from + len, at);
            }
            3 => _ = bytes.drain(at..at + len),
            4 => _ = bytes.splice(at..at, (0..len).map(|_| number(&mut edits, 1) as u8)),
            kind => {
                // A word or a line from elsewhere.
                let ends =
                    |byte: &u8| if kind == 5 { byte.is_ascii_whitespace() } else { *byte == b'\n' };
                let pieces = Vec::from_iter(original.split_inclusive(ends));
                let start = bytes[..at].iter().rposition(ends).map_or(0, |end| end + 1);
                bytes.splice(start..start, choose(&pieces, &mut edits).iter().copied());
            }
        }
    }
    bytes
}

/// Runs `work` on a started game in a small block, if `bundle` loads. Gives the faults.
fn play(bundle: &[u8], work: impl FnOnce(&mut Session<'_, Standard>)) -> Vec<Code> {
    play_on(bundle, None, work)
}

/// The same with a game's own bindings, and the `input` of a recording.
fn play_on<N: Native>(
    bundle: &[u8],
    input: Option<PathBuf>,
    work: impl FnOnce(&mut Session<'_, Standard<N>>),
) -> Vec<Code> {
    thread_local!(static SMALL: RunOptions = RunOptions::from_flags(
        "--instances 64 --coroutines 64 --connections 64 --heap 16K --objects 512 --stack 8K --depth 32 --imports 256 \
         --nodes 96 --nodes-3d 8 --names 64 --name-bytes 1K --tags 64 --sprites 96 --healths 32 --tweens 32 --timers 16 \
         --actions 16 --save-bytes 8K --save-values 64 --budget 3000"
            .split_whitespace()
    )
    .expect("the flags exist"));
    let (mut memory, (console, recording)) =
        (Memory::default(), Console::new(Recording::default()));
    let options = SMALL.with(|small| RunOptions { input, ..small.clone() });
    if let Ok(mut session) = Session::start(&mut memory, bundle, &options, &console) {
        let settings =
            Settings { budgets_per_outer_call: 4, min_garbage: 256, ..session.vm.settings() };
        session.vm.configure(settings);
        work(&mut session);
        // Forged code can move a frame by appending to it, and only a collection mends its address.
        session.vm.collect();
        assert_whole(&mut session);
    }
    let faults = Vec::from_iter(recording.borrow().faults.iter().map(|fault| fault.code));
    assert!(!faults.contains(&Code::Panic), "a binding panicked");
    faults
}

/// Frames, and everything else that walks the whole state.
fn exercise<N: Native>(session: &mut Session<'_, Standard<N>>) {
    session.run_frames(4);
    session.vm.collect();
    _ = session.state_hash();
    _ = aego::vm::world::save::save(&mut session.host, &mut session.vm, "again");
}

/// Whatever was let in, the tables must still pass the validation that a snapshot from outside gets.
fn assert_whole<N: Native>(Session { vm, host, .. }: &mut Session<'_, Standard<N>>) {
    let [mut kept, mut undo] = [vm.snapshot_size(host); 2].map(|size| vec![0; size]);
    let mut snapshot = Snapshot::new(&mut kept);
    vm.snapshot(host, &mut snapshot).expect("it has the size that was asked for");
    vm.import(host, snapshot.export(), &mut Snapshot::new(&mut undo))
        .expect("the tables are whole");
}

/// Source text, through the formatter, the checker and the back end. What compiles must load and run.
pub fn source(mut input: &[u8]) {
    thread_local!(static WORKSPACE: RefCell<Workspace> = crate::lone_workspace().expect("the bindings are sound").into());
    let text = mutate(choose(&ORIGINALS.sources, &mut input).as_bytes(), input, true);
    _ = aego::compiler::format("mutant.aes", &text);
    let built = WORKSPACE.with_borrow_mut(|workspace| {
        workspace.set_file("mutant.aes", &text);
        workspace.build(BuildOptions::default())
    });
    built.checked.diagnostics.iter().take(3).for_each(|diagnostic| _ = diagnostic.render(false));
    if let Some(bundle) = built.bundle {
        Bundle::parse(&bundle).and_then(|bundle| bundle.verify()).expect("compiled code verifies");
        assert!(
            !play(&bundle, exercise).contains(&Code::BadHandle),
            "compiled code held a bad handle"
        );
    }
}

/// The binding manifest, or a project's settings, scene, prefab, data, `.meta` file or recording.
pub fn documents(mut input: &[u8]) {
    thread_local!(static PROJECTS: RefCell<[Project; 2]> = ["../examples/siege", "src/mutants/specimen"]
        .map(|source| Project::copy(source).expect("it is a project"))
        .into());
    let choice = number(&mut input, 1) % 4;
    if choice == 1 {
        let manifest = aego::manifest::parse(
            "mutant",
            &mutate(ORIGINALS.manifest_text.as_bytes(), input, true),
        );
        _ = manifest.map(|manifest| Workspace::new(&manifest).is_ok());
        return;
    }
    PROJECTS.with_borrow_mut(|projects| {
        let project = &mut projects[choice.min(1)];
        let (path, original) = choose(&project.documents, &mut input).clone();
        let write = |bytes: &[u8]| std::fs::write(&path, bytes).expect("the copy can be written");
        write(&mutate(&original, input, true));
        if let Some(bundle) = project.build().ok().and_then(|built| built.bundle) {
            play_on::<WithData>(&bundle, project.recording(), exercise);
        }
        write(&original);
    });
}

/// A bundle with its checksum made right: verified, run, and offered as a reload in both directions.
pub fn bundle(mut input: &[u8]) {
    let original = choose(&ORIGINALS.bundles, &mut input);
    let mut mutant = mutate(original, input, false);
    bundle::seal(&mut mutant);
    if Bundle::parse(&mutant).and_then(|bundle| bundle.verify()).is_err() {
        return;
    }
    for (first, next) in [(&mutant, original), (original, &mutant)] {
        play(first, |session| {
            exercise(session);
            _ = session.reload(Generation::shared(next[..].into()).expect("it has been verified"));
            exercise(session);
        });
    }
}

/// An exported snapshot with its checksum made right: imported, run on, and reloaded.
pub fn snapshot(mut input: &[u8]) {
    let (bundle, original) = choose(&ORIGINALS.snapshots, &mut input);
    let mut mutant = mutate(original, input, false);
    Snapshot::seal(&mut mutant);
    play(bundle, |session| {
        let (before, mut undo) =
            (session.state_hash().ok(), vec![0; session.vm.snapshot_size(&mut session.host)]);
        if session.vm.import(&mut session.host, &mutant, &mut Snapshot::new(&mut undo)).is_err() {
            assert_eq!(session.state_hash().ok(), before, "a refused snapshot changed the game");
        }
        exercise(session);
        _ = session.reload(Generation::shared(bundle[..].into()).expect("it is sound"));
        session.run_frames(1);
    });
}

/// A saved game with its checksum made right: loaded, and run on.
pub fn save(mut input: &[u8]) {
    const HEADER: usize = 16;
    let (bundle, original) = choose(&ORIGINALS.saves, &mut input);
    let records = mutate(&original[HEADER..], input, true);
    let mutant =
        [&original[..8], &xxhash_rust::xxh64::xxh64(&records, 0).to_le_bytes(), &records].concat();
    play(bundle, |session| {
        if session.host.storage.write("mutant", &mutant).is_ok() {
            _ = aego::vm::world::save::load(&mut session.host, &mut session.vm, "mutant");
            exercise(session);
        }
    });
}

//! Raises each capacity from nothing to enough, so that every request for it is refused once.

mod completions;

use std::path::Path;

use aego::compiler::Optimise;
use aego::console::Recording;
use aego::vm::Code;
use aego::{Console, RunOptions, Standard};
use aego_conformance::Case;

const FRAMES: usize = 9;

/// What an asker prints when nothing is refused.
const STEPS: usize = 30;

/// Small, so that a run's memory is cheap to make.
const ENOUGH: [(&str, u32); 14] = [
    ("heap", 8192),
    ("objects", 256),
    ("stack", 4096),
    ("depth", 32),
    ("instances", 16),
    ("coroutines", 16),
    ("connections", 32),
    ("nodes", 32),
    ("nodes-3d", 16),
    ("names", 32),
    ("name-bytes", 512),
    ("tags", 32),
    ("tweens", 16),
    ("timers", 16),
];

fn run(bundle: &[u8], capacity: &str, size: u32, collect_always: bool) -> aego::Result<Recording> {
    let mut flags = vec![format!("--frames={FRAMES}"), format!("--{capacity}={size}")];
    let others = ENOUGH.iter().filter(|(other, _)| *other != capacity);
    flags.extend(others.map(|(other, size)| format!("--{other}={size}")));
    let options = RunOptions { collect_always, ..RunOptions::from_flags(flags)? };
    let (console, recording) = Console::new(Recording::default());
    aego::run::<Standard>(bundle, &options, &console)?;
    Ok(recording.take())
}

fn sweep(capacity: &str, stride: usize) {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/exhaustion");
    let case = Case::read("exhaustion", &project).unwrap();
    for optimise in [Optimise::None, Optimise::Speed] {
        let build = case.compile(optimise).unwrap();
        let bundle = build.bundle.unwrap_or_else(|| panic!("{:?}", build.diagnostics));
        let mut refusals = 0;
        let enough = (0..8192).step_by(stride).find(|&size| {
            let steps = first_askers_steps(&bundle, capacity, size);
            refusals += usize::from(steps.is_some_and(|(_, refused)| refused));
            steps == Some((STEPS, false))
        });
        assert!(enough.is_some() && refusals > 0, "{capacity}: {enough:?}, {refusals} refusals");
    }
}

/// Checks one run. Gives how far the first asker got and whether anyone was refused, or nothing if even the
/// scene and the bystander did not fit.
fn first_askers_steps(bundle: &[u8], capacity: &str, size: u32) -> Option<(usize, bool)> {
    let names_it = |message: &str| message.replace('_', "-").contains(&format!("`{capacity}`"));
    let recording = match run(bundle, capacity, size, false) {
        Ok(recording) => recording,
        Err(refusal) => {
            assert!(names_it(&refusal.to_string()), "--{capacity} {size}: {refusal}");
            return None;
        }
    };
    let Recording { stdout, faults, .. } = &recording;
    let context = format!("--{capacity} {size}: {stdout:?}\n{faults:?}");
    for fault in faults {
        let too_deep = capacity == "depth" && fault.code == Code::Depth;
        assert!(too_deep || fault.code == Code::Exhausted && names_it(&fault.message), "{context}");
    }
    let stressed = run(bundle, capacity, size, true).unwrap();
    assert_eq!(
        (&stressed.stdout, &stressed.faults),
        (stdout, faults),
        "collection shows: {context}"
    );
    // The bystander's handler is two calls deep, which its `Ready` need not be.
    let is_for_calls = matches!(capacity, "stack" | "depth");
    if !stdout.starts_with("ready") || is_for_calls && !stdout.contains("tick") {
        return None;
    }
    assert_eq!(stdout.matches("tick").count(), FRAMES - 1, "the bystander suffered: {context}");
    assert!(faults.iter().all(|fault| fault.script.ends_with("Asker")), "not the asker: {context}");
    let (first, second) = stdout.split_once("handover").unwrap();
    let [first, second] = [first, second].map(|turn| turn.matches("step").count());
    assert!(second >= first, "the first asker's share did not come back: {context}");
    Some((first, !faults.is_empty()))
}

macro_rules! sweeps {
    ($($capacity:ident by $stride:literal),*) => {$(
        #[test]
        fn $capacity() {
            sweep(&stringify!($capacity).replace('_', "-"), $stride);
        }
    )*};
}

sweeps!(
    heap by 8, objects by 1, stack by 8, depth by 1, instances by 1, coroutines by 1, connections by 1,
    nodes by 1, nodes_3d by 1, names by 1, name_bytes by 1, tags by 1, sprites by 1, healths by 1,
    tweens by 1, timers by 1
);

//! Runs a game twice, side by side, and compares the hashes of its state.

use std::fmt;

use aego_vm::{Fail, NodeRef, PartKind};

use crate::console::{FaultReport, Level, Output};
use crate::{Console, Engine, Memory, Result, RunOptions, Session};

/// How many frames a check runs by default.
pub const FRAMES: u64 = 600;

/// What a check found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub frames: u64,
    /// The first run's hash at the last checkpoint that was reached.
    pub hash: u64,
    /// The names of the host's parts in the hash, as they first came up.
    pub covered: Vec<String>,
    /// The checkpoint where the runs first differ, and the first piece of state that does.
    pub divergence: Option<(u64, String)>,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frames, hash, .. } = self;
        match &self.divergence {
            None => write!(f, "determinism: ok, {frames} frames, {hash:016x}"),
            Some((frame, place)) => {
                write!(
                    f,
                    "determinism: the runs diverge by frame {frame} of {frames}\n  first in {place}"
                )
            }
        }
    }
}

/// Drops the log. The first run passes its faults on.
struct Muted(Option<Console>);

impl Output for Muted {
    fn log(&mut self, _: Level, _: &str) {}

    fn fault(&mut self, report: FaultReport) {
        self.0.iter().for_each(|console| console.report(report.clone()));
    }
}

#[derive(PartialEq)]
struct Part {
    kind: PartKind,
    node: NodeRef,
    script: String,
    name: String,
    hash: u64,
}

/// Compares the runs every `every` frames and after the last. Faults go to `console`.
pub fn check<E: Engine>(
    bundle: &[u8],
    options: &RunOptions,
    every: u64,
    console: &Console,
) -> Result<Verdict> {
    // Saves stay in memory, or one run would read the other's.
    let options = RunOptions { saves: None, seed: options.seed.max(1), ..options.clone() };
    let [first_memory, second_memory] = &mut <[Memory; 2]>::default();
    let start = |memory, faults| {
        Session::<E>::start(memory, bundle, &options, &Console::new(Muted(faults)).0)
    };
    let mut runs = [start(first_memory, Some(console.clone()))?, start(second_memory, None)?];
    let (frames, mut frame) = (options.frames.unwrap_or(FRAMES), 0);
    loop {
        let stride = every.max(1).min(frames - frame);
        frame += stride;
        let [hash, other] = runs.each_mut().map(|run| {
            run.run_frames(stride);
            run.state_hash()
        });
        let (hash, other) = (hash?, other?);
        if hash != other || frame == frames {
            let parts = [parts_of(&mut runs[0])?, parts_of(&mut runs[1])?];
            let divergence = (hash != other).then(|| (frame, first_difference(&runs, &parts)));
            let mut covered = Vec::new();
            for part in parts[0].iter().filter(|part| part.kind == PartKind::Host) {
                if !part.name.is_empty() && !covered.contains(&part.name) {
                    covered.push(part.name.clone());
                }
            }
            return Ok(Verdict { frames, hash, covered, divergence });
        }
    }
}

fn parts_of<E: Engine>(run: &mut Session<'_, E>) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    run.vm
        .state_hash_by_parts(&mut run.host, &mut |part| {
            let (script, name) = (part.script.to_owned(), part.name.to_owned());
            parts.push(Part { kind: part.kind, node: part.node, script, name, hash: part.hash });
        })
        .map_err(Fail::from)?;
    Ok(parts)
}

fn first_difference<E: Engine>(runs: &[Session<'_, E>; 2], parts: &[Vec<Part>; 2]) -> String {
    let index = parts[0].iter().zip(&parts[1]).take_while(|(a, b)| a == b).count();
    // If the parts are of different kinds, one run has something that the other lacks. Kinds come in
    // the order that they are declared, so it is the earlier one.
    let differing =
        runs.iter().zip(parts).filter_map(|(run, parts)| Some((run, parts.get(index)?)));
    let Some((run, part)) = differing.min_by_key(|(_, part)| part.kind) else {
        return "state that changes each time it is hashed".into();
    };
    let Part { script, name, .. } = part;
    let what = match part.kind {
        PartKind::Instance => format!("the existence or state of {script}"),
        PartKind::Field => format!("the field {name} of {script}"),
        PartKind::Coroutine => format!("the coroutine {name} of {script}"),
        PartKind::Connections if script.is_empty() => {
            "the connections to a signal of the host".into()
        }
        PartKind::Connections => format!("the connections to the signal {name} of {script}"),
        PartKind::Clock => "the coroutines' clock".into(),
        PartKind::Host if name.is_empty() => "the host's own state".into(),
        PartKind::Host => format!("the host's {name}"),
    };
    if part.node.is_nil() {
        what
    } else {
        format!("{what} on {}", E::node_name(&run.host, part.node))
    }
}

//! Runs a program, counting how often each of its instructions runs and falls through.

use std::cell::RefCell;
use std::path::Path;

use aego::compiler::{BuildOptions, Manifest};
use aego::console::Recording;
use aego::vm::bundle::{Bundle, Function, Section};
use aego::vm::isa::Instr;
use aego::vm::{Dispatcher, Observed, Settings};
use aego::{Compiler, Console, Engine, Memory, Result, RunOptions, Session, Standard};

const PROJECT_FRAMES: u64 = 600;

/// One instruction of a program.
pub struct Site {
    pub instr: Instr,
    pub runs: u64,
    /// How many of those runs went on to the next site.
    pub falls: u64,
}

#[derive(Default)]
struct Counter {
    /// By offset in the code: runs, runs that came from the instruction before, and that one's offset.
    cells: Vec<(u64, u64, u32)>,
    last: u32,
}

thread_local!(static COUNTER: RefCell<Counter> = RefCell::default());

fn count(step: &Observed<'_>) {
    COUNTER.with_borrow_mut(|Counter { cells, last }| {
        let (runs, from_previous, previous) = &mut cells[step.offset as usize];
        *runs += 1;
        *from_previous += u64::from(std::mem::replace(last, step.offset) == *previous);
    });
}

/// Every instruction of the program at `path`, in order.
pub fn trace(path: &Path, options: &RunOptions) -> Result<Vec<Site>> {
    let manifest = Manifest::of(&Standard::<()>::bindings);
    let bytes = Compiler::open(path, manifest?)?.build(BuildOptions::default())?.into_bundle()?;
    let bundle = Bundle::parse(&bytes)?;
    let functions = bundle.all::<Function>();
    let code =
        Vec::from_iter(functions.flat_map(|(_, each)| bundle.instructions(each.code, each.end)));

    let (mut memory, (console, _)) = (Memory::default(), Console::new(Recording::default()));
    let mut session = Session::<Standard>::start(&mut memory, &bytes, options, &console)?;
    session
        .vm
        .configure(Settings { dispatcher: Dispatcher::Observed(count), ..options.settings() });
    let mut cells = vec![(0, 0, u32::MAX); bundle.section(Section::Code).len() + 1];
    for (offset, instr) in &code {
        cells[*offset as usize + instr.op.size()].2 = *offset;
    }
    COUNTER.set(Counter { cells, last: 0 });
    session.run_frames(session.frames_to_run(options).unwrap_or(PROJECT_FRAMES));

    let cells = COUNTER.take().cells;
    let site = |(offset, instr): (u32, Instr)| {
        let offset = offset as usize;
        Site { instr, runs: cells[offset].0, falls: cells[offset + instr.op.size()].1 }
    };
    Ok(code.into_iter().map(site).collect())
}

/// The share of the program's instructions that the tail-call dispatcher pays a dispatch for.
pub fn dispatch_share(sites: &[Site]) -> f64 {
    // Runs that reach each site inside a fused instruction.
    let mut carried = vec![0.0; sites.len()];
    let mut dispatches = 0.0;
    for (at, site) in sites.iter().enumerate() {
        let mut runs = site.runs as f64 - carried[at];
        dispatches += runs;
        for step in at..at + site.instr.fused().map_or(0, |fused| fused.steps.len() - 1) {
            runs *= sites[step].falls as f64 / sites[step].runs.max(1) as f64;
            carried[step + 1] += runs;
        }
    }
    dispatches / sites.iter().map(|site| site.runs as f64).sum::<f64>()
}

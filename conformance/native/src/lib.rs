//! Runs programs natively and interpreted side by side, and compares their output, their faults and the
//! hash of their state. The batches that `main.rs` writes call [`check`].

use std::cell::RefCell;
use std::process::ExitCode;
use std::rc::Rc;

use aego::console::Recording;
use aego::vm::native::Native;
use aego::vm::{Settings, Snapshot};
use aego::{Console, Memory, RunOptions, SANDBOX_FRAMES, Session, Standard};

pub struct Program {
    pub name: &'static str,
    pub native: &'static Native,
    /// Flags of `aego run`.
    pub args: &'static [&'static str],
    /// Whether it ends in reasonable time with a collection at every allocation.
    pub stress: bool,
}

/// One way to run a program. The limits make it fault at points where it otherwise would not.
#[derive(Clone, Copy, Debug)]
enum Mode {
    Plain,
    CollectAlways,
    Budget(u64),
    Depth(u32),
    Stack(u32),
    Heap(u32),
    /// Calls past it are interpreted.
    NativeStack(u32),
    /// Before each frame, each VM takes the other's state.
    SwapSnapshots,
}

fn modes(program: &Program) -> impl Iterator<Item = Mode> {
    let stress = program.stress.then_some([Mode::CollectAlways, Mode::SwapSnapshots]);
    [Mode::Plain]
        .into_iter()
        .chain([1, 2, 3, 5, 8, 13, 34, 89, 300, 1000].map(Mode::Budget))
        .chain([1, 2, 3, 4, 6].map(Mode::Depth))
        .chain([96, 160, 256, 400, 640, 1024].map(Mode::Stack))
        .chain([1024, 4096].map(Mode::Heap))
        .chain([0, 512, 2048].map(Mode::NativeStack))
        .chain(stress.into_iter().flatten())
}

struct Run<'m> {
    session: Session<'m, Standard>,
    recording: Rc<RefCell<Recording>>,
}

impl<'m> Run<'m> {
    fn start(memory: &'m mut Memory, bundle: &'m [u8], options: &RunOptions) -> aego::Result<Self> {
        let (console, recording) = Console::new(Recording::default());
        Ok(Self { session: Session::start(memory, bundle, options, &console)?, recording })
    }

    fn snapshot<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Snapshot<'b>, String> {
        let Session { vm, host, .. } = &mut self.session;
        buffer.resize(vm.snapshot_size(host), 0);
        let mut snapshot = Snapshot::new(buffer);
        vm.snapshot(host, &mut snapshot).map_err(|why| why.to_string())?;
        Ok(snapshot)
    }
}

fn swap_states(runs: &mut [Run<'_>; 2]) -> Result<(), String> {
    let [first, second] = &mut [Vec::new(), Vec::new()];
    let crossed = [runs[1].snapshot(second)?, runs[0].snapshot(first)?];
    runs.iter_mut().zip(&crossed).try_for_each(|(Run { session, .. }, snapshot)| {
        session.vm.restore(&mut session.host, snapshot).map_err(|why| why.to_string())
    })
}

/// Gives the number of faults that were compared.
fn compare(program: &Program, mode: Mode) -> Result<usize, String> {
    let mut options = RunOptions::from_flags(program.args).map_err(|why| why.to_string())?;
    match mode {
        Mode::CollectAlways => options.collect_always = true,
        Mode::Budget(units) => options.budget = units,
        Mode::Depth(calls) => options.capacities.depth = calls,
        Mode::Stack(bytes) => options.capacities.stack = bytes,
        Mode::Heap(bytes) => options.capacities.heap = bytes,
        Mode::Plain | Mode::NativeStack(_) | Mode::SwapSnapshots => {}
    }
    let with_native = RunOptions { native: Some(program.native), ..options.clone() };
    let ([first, second], bundle) = (&mut <[Memory; 2]>::default(), program.native.bytes());
    let mut runs =
        match [Run::start(first, bundle, &options), Run::start(second, bundle, &with_native)] {
            [Ok(interpreted), Ok(native)] => [interpreted, native],
            [Err(one), Err(other)] if one == other && matches!(mode, Mode::Heap(_)) => {
                return Ok(0);
            }
            [Err(why), _] | [_, Err(why)] => return Err(why.to_string()),
        };
    if let Mode::NativeStack(native_stack) = mode {
        runs[1].session.vm.configure(Settings { native_stack, ..options.settings() });
    }
    if runs.each_ref().map(|run| run.session.vm.is_native()) != [false, true] {
        return Err("the native code is not in use".into());
    }
    let (frames, mut faults) = (options.frames.unwrap_or(SANDBOX_FRAMES), 0);
    for frame in 1..=frames {
        if let Mode::SwapSnapshots = mode {
            swap_states(&mut runs)?;
        }
        // Hashing is dearer than most frames.
        let hashes = frame <= 16 || frame.is_power_of_two() || frame == frames;
        let [interpreted, native] = runs.each_mut().map(|run| {
            run.session.run_frames(1);
            (run.recording.take(), hashes.then(|| run.session.state_hash().ok()))
        });
        if interpreted != native {
            return Err(format!(
                "frame {frame}\n  interpreted: {interpreted:?}\n  native: {native:?}"
            ));
        }
        faults += native.0.faults.len();
    }
    Ok(faults)
}

/// Compares every program in every mode, and reports on the terminal.
pub fn check(programs: &[Program]) -> ExitCode {
    let (mut runs, mut faults, mut failures) = (0, 0, 0);
    for program in programs {
        let compared = modes(program).try_for_each(|mode| {
            faults += compare(program, mode).map_err(|why| format!("{mode:?}: {why}"))?;
            runs += 1;
            Ok::<(), String>(())
        });
        if let Err(why) = compared {
            eprintln!("{}: {why}", program.name);
            failures += 1;
        }
    }
    println!(
        "{} programs, {runs} runs, {faults} faults compared, {failures} differ",
        programs.len()
    );
    ExitCode::from(u8::from(failures != 0))
}

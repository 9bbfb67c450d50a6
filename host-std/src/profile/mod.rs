//! `aego run --profile`. It watches every instruction through the loop dispatcher, so a run without it
//! pays nothing.
//!
//! Calls and allocation are counted. Time is sampled: a thread raises a flag, and the time since the last
//! sample goes to the instruction that was running when it did.

mod report;

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use aego_vm::bundle::{Bundle, Function, Import, Section};
use aego_vm::isa::{Kind, Op};
use aego_vm::{Dispatcher, Frame, Host, Observed, Settings, Vm};
use report::{Call, Profile};

const SAMPLE_EVERY: Duration = Duration::from_micros(200);

thread_local!(static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) });

/// What is known of one bundle, by offsets in its code.
#[derive(Default)]
struct Generation {
    /// A copy, to name things by after a reload has freed the bundle.
    bytes: Vec<u8>,
    checksum: u64,
    /// For each 16-bit word of code: the runs of the instruction there that no loop led to, and what it allocated.
    counts: Vec<(u64, u64)>,
    /// By the stack, innermost first, and whether a collection took the time.
    times: HashMap<(Vec<u32>, bool), Duration>,
}

struct Recorder {
    sample_due: Arc<AtomicBool>,
    sampled: Instant,
    /// The instruction before, and the heap's totals when it began.
    previous: Option<(u32, Op, (u64, u64))>,
    generation: Generation,
    profile: Profile,
}

/// A profile that is being taken on this thread.
pub(crate) struct Running(());

pub(crate) fn start<H: Host>(vm: &mut Vm<'_, H>) -> Running {
    let sample_due = Arc::new(AtomicBool::new(false));
    let flag = Arc::downgrade(&sample_due);
    std::thread::spawn(move || {
        while let Some(flag) = flag.upgrade() {
            flag.store(true, Ordering::Relaxed);
            std::thread::sleep(SAMPLE_EVERY);
        }
    });
    let (generation, profile) = Default::default();
    RECORDER.set(Some(Recorder {
        sample_due,
        sampled: Instant::now(),
        previous: None,
        generation,
        profile,
    }));
    let observe = |step: &Observed<'_>| with_recorder(|recorder| recorder.observe(step));
    let settings = Settings { dispatcher: Dispatcher::Observed(observe), ..vm.settings() };
    vm.configure(settings);
    Running(())
}

impl Running {
    pub fn finish(self) -> Profile {
        with_recorder(Recorder::end_generation);
        RECORDER.take().map(|recorder| recorder.profile).unwrap_or_default()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RECORDER.take();
    }
}

fn with_recorder(work: impl FnOnce(&mut Recorder)) {
    RECORDER.with_borrow_mut(|recorder| recorder.as_mut().map(work));
}

/// Runs `work`, whose time is no part of any sample.
pub(crate) fn idle<T>(work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    with_recorder(|recorder| recorder.sampled += start.elapsed());
    result
}

pub(crate) fn reload<T>(work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = idle(work);
    with_recorder(|recorder| {
        recorder.profile.reloads.push(start.elapsed());
        recorder.previous = None;
    });
    result
}

/// Whether the instruction after it may be of another call.
fn leaves_function(op: Op) -> bool {
    (Op::Call..=Op::Emit).contains(&op) && !matches!(op, Op::CallHost | Op::Stop | Op::Running)
}

/// Whether the host, not a script, led here.
fn is_entry(bundle: &Bundle<'_>, stack: &[u32]) -> bool {
    let &[only] = stack else { return false };
    let function = bundle.get::<Function>(bundle.function_at(only));
    let ends_here = |(at, instr): (u32, aego_vm::isa::Instr)| {
        instr.op.is_yield() && at + instr.op.size() as u32 == only
    };
    function.code == only || bundle.instructions(function.code, only).any(ends_here)
}

impl Recorder {
    fn observe(&mut self, step: &Observed<'_>) {
        let (bundle, heap) = (step.bundle(), step.heap());
        let code = bundle.section(Section::Code);
        if bundle.checksum() != self.generation.checksum {
            self.end_generation();
            let (bytes, checksum) = (bundle.bytes().to_vec(), bundle.checksum());
            self.generation = Generation {
                bytes,
                checksum,
                counts: vec![(0, 0); code.len() / 2],
                times: HashMap::new(),
            };
        }
        let op = Op::ALL[usize::from(code[step.offset as usize])];
        let Some((before, before_op, heap_before)) = self.previous.replace((step.offset, op, heap))
        else {
            self.generation.counts[step.offset as usize / 2].0 += 1;
            return;
        };
        let looped = (Op::Loop..Op::Charge).contains(&before_op);
        self.generation.counts[step.offset as usize / 2].0 += u64::from(!looped);
        self.generation.counts[before as usize / 2].1 += heap.0.saturating_sub(heap_before.0);
        let collections = heap.1.saturating_sub(heap_before.1);
        self.profile.collections += collections;

        if self.sample_due.load(Ordering::Relaxed) {
            self.sample_due.store(false, Ordering::Relaxed);
            let innermost = if leaves_function(before_op) { step.offset } else { before };
            let mut stack = Vec::from_iter([innermost].into_iter().chain(step.callers()));
            if leaves_function(before_op) && is_entry(&bundle, &stack) {
                stack.clear();
            }
            *self.generation.times.entry((stack, collections != 0)).or_default() +=
                self.sampled.elapsed();
            self.sampled = Instant::now();
        }
    }

    /// Moves what is known by offsets into the profile, which goes by names.
    fn end_generation(&mut self) {
        let Generation { bytes, counts, times, .. } = std::mem::take(&mut self.generation);
        self.previous = None;
        let Ok(bundle) = Bundle::parse(&bytes) else { return };
        let calls_at = |offset| Frame::at(bundle, offset).map(Call::from);
        for (_, function) in bundle.all::<Function>() {
            if let (Some(call), (calls @ 1.., _)) =
                (calls_at(function.code).last(), counts[function.code as usize / 2])
            {
                self.profile.count_calls(call, calls);
            }
        }
        for (word, &(_, bytes)) in counts.iter().enumerate().filter(|(_, (_, bytes))| *bytes != 0) {
            calls_at(2 * word as u32)
                .take(1)
                .for_each(|call| self.profile.count_bytes(call, bytes));
        }
        for ((offsets, collected), time) in times {
            let instr = offsets.first().and_then(|&at| bundle.instructions(at, u32::MAX).next());
            let binding = instr.and_then(|(_, instr)| instr.operand(Kind::Import)).map(|index| {
                let import = bundle.get::<Import>(index as u32);
                format!("{}.{}", bundle.name(import.owner), bundle.name(import.name))
            });
            let stack = offsets.into_iter().flat_map(calls_at).collect();
            self.profile.count_time(stack, binding, collected, time);
        }
    }
}

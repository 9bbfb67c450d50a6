//! Loads a bundle, and runs its frames.

use std::time::{Duration, Instant};

use aego_vm::bind::Bindings;
use aego_vm::bundle::Bundle;
use aego_vm::world::{FRAME_SECONDS, is_sandbox};
use aego_vm::{Capacities, Generation, Host, ReloadReport, ReloadWarning, Vm};

use crate::console::Level;
use crate::{Console, Engine, Error, Result, RunOptions, Setup, profile};

/// How many frames a lone file runs by default.
pub const SANDBOX_FRAMES: u64 = 120;

/// One block of memory, to be sized when its user knows how much it needs.
#[derive(Default)]
pub struct Reserve(Box<[u8]>);

impl Reserve {
    /// Zeroed pages from the system, which cost nothing until they are used.
    pub fn lend(&mut self, bytes: u64) -> Result<&mut [u8]> {
        let block = usize::try_from(bytes).map_err(drop);
        self.0 = block.and_then(bytemuck::try_zeroed_slice_box).map_err(|()| {
            Error::Failed(format!("these capacities need {bytes} bytes, which cannot be had"))
        })?;
        Ok(&mut self.0)
    }

    /// A VM for `bundle`, in a block of the size that it needs.
    pub fn load<'m, H: Host>(
        &'m mut self,
        bundle: Bundle<'m>,
        capacities: &Capacities,
        bindings: Bindings<'_, H>,
    ) -> Result<Vm<'m, H>> {
        Ok(Vm::new(self.lend(capacities.block_size(&bundle))?, bundle, capacities, bindings)?)
    }
}

/// Owns the memory that a [`Session`] runs in.
#[derive(Default)]
pub struct Memory {
    vm: Reserve,
    host: Reserve,
}

/// A VM and its host.
pub struct Session<'m, E: Engine> {
    pub vm: Vm<'m, E::Host<'m>>,
    pub host: E::Host<'m>,
    pub console: Console,
}

impl<'m, E: Engine> Session<'m, E> {
    /// Verifies and links `bundle`. There is no scene yet.
    pub fn load(
        memory: &'m mut Memory,
        bundle: &'m [u8],
        options: &RunOptions,
        console: &Console,
    ) -> Result<Self> {
        let bundle = Bundle::parse(bundle)?;
        let mut vm = memory.vm.load(bundle, &options.capacities(), &E::bindings)?;
        if options.native.is_some_and(|native| !vm.use_native(native)) {
            console.log(Level::Warn, &ReloadWarning::Interpreted.to_string());
        }
        vm.configure(options.settings());
        if options.stats && options.native.is_none() {
            vm.measure_depth();
        }
        let setup = Setup { memory: &mut memory.host, bundle, options, console: console.clone() };
        Ok(Self { vm, host: E::host(setup)?, console: console.clone() })
    }

    /// [`load`](Self::load)s, and makes the first scene.
    pub fn start(
        memory: &'m mut Memory,
        bundle: &'m [u8],
        options: &RunOptions,
        console: &Console,
    ) -> Result<Self> {
        let mut session = Self::load(memory, bundle, options, console)?;
        E::start(&mut session.host, &mut session.vm, options)?;
        Ok(session)
    }

    pub fn frame(&mut self, seconds: f64) {
        E::frame(&mut self.host, &mut self.vm, seconds);
    }

    /// Swaps in new code between frames, and lets go of the old.
    pub fn reload(&mut self, mut next: Generation<'m>) -> Result<ReloadReport> {
        Ok(profile::reload(|| self.vm.reload(&mut self.host, &mut next, &E::bindings))?)
    }

    pub fn state_hash(&mut self) -> Result<u64> {
        Ok(self.vm.state_hash(&mut self.host).map_err(aego_vm::Fail::from)?)
    }

    /// Runs frames of [`FRAME_SECONDS`] without reading the clock, or fewer if the output closes.
    pub fn run_frames(&mut self, frames: u64) {
        for _ in 0..frames {
            if !self.console.is_open() {
                break;
            }
            self.frame(FRAME_SECONDS);
        }
    }

    /// Runs by the wall clock until the output closes or `before_frame` gives false.
    pub fn run_in_real_time(&mut self, mut before_frame: impl FnMut(&mut Self) -> bool) -> Result {
        let pace = Duration::from_secs_f64(FRAME_SECONDS);
        let (mut last, mut due) = (None, Instant::now());
        while self.console.is_open() && before_frame(self) {
            let now = Instant::now();
            self.frame(last.replace(now).map_or(pace, |last| now - last).as_secs_f64());
            self.console.flush()?;
            // After a slow frame, the next ones keep their pace and do not hurry.
            due = now.max(due + pace);
            profile::idle(|| std::thread::sleep(due.saturating_duration_since(Instant::now())));
        }
        Ok(())
    }

    /// How many frames these options ask for. `None` is real time, the default for a project.
    pub fn frames_to_run(&self, options: &RunOptions) -> Option<u64> {
        options.frames.or(is_sandbox(&self.vm.bundle()).then_some(SANDBOX_FRAMES))
    }
}

/// Runs a bundle as `aego run` does. Faults are not errors: they go to `console`.
pub fn run<E: Engine>(bundle: &[u8], options: &RunOptions, console: &Console) -> Result {
    run_with::<E>(bundle, options, console, |session| session.run_in_real_time(|_| true))
}

/// [`run`], with a loop of the caller's for real time.
pub(crate) fn run_with<E: Engine>(
    bundle: &[u8],
    options: &RunOptions,
    console: &Console,
    in_real_time: impl FnOnce(&mut Session<'_, E>) -> Result,
) -> Result {
    let mut memory = Memory::default();
    let mut session = Session::<E>::start(&mut memory, bundle, options, console)?;
    let profile =
        (options.profile || options.trace.is_some()).then(|| profile::start(&mut session.vm));
    match session.frames_to_run(options) {
        Some(frames) => session.run_frames(frames),
        None => in_real_time(&mut session)?,
    }
    console.flush()?;
    if let Some(profile) = profile.map(profile::Running::finish) {
        if let Some(path) = &options.trace {
            crate::files::write(path, profile.stacks().as_bytes())?;
        }
        if options.profile {
            crate::console::complain(profile);
        }
    }
    if options.stats {
        crate::console::complain(session.stats());
    }
    Ok(())
}

//! Compiles and runs cases in this process, as `aego run` would.

use std::sync::LazyLock;

use aego::compiler::{BuildOptions, Checked, Manifest, Optimise, Workspace};
use aego::console::{Call, FaultReport, Recording};
use aego::vm::Dispatcher;
use aego::{Compiler, Console, RunOptions, SANDBOX_FRAMES, Standard};

use crate::{Case, Diagnostic, Fault, Frame, Outcome};

pub const OPTIMISERS: [Optimise; 3] = [Optimise::None, Optimise::Size, Optimise::Speed];

static MANIFEST: LazyLock<Manifest> =
    LazyLock::new(|| aego::manifest::of::<Standard>().expect("the standard bindings are valid"));

/// What the compiler made of a case.
pub struct Build {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if there are errors.
    pub bundle: Option<Vec<u8>>,
}

impl Build {
    fn new(checked: &Checked, bundle: Option<Vec<u8>>) -> Build {
        let diagnostics = checked.diagnostics.iter().map(|found| {
            let (line, column) = found.file.line_col(found.span.start);
            let (file, message) = (found.file.path.to_string(), found.message.clone());
            Diagnostic { code: found.code.0, file, line, column, message }
        });
        Build { diagnostics: diagnostics.collect(), bundle }
    }
}

/// A workspace for one lone file, with the standard bindings.
pub fn lone_workspace() -> Result<Workspace, String> {
    let mut workspace = Workspace::new(&MANIFEST).map_err(|why| why.to_string())?;
    workspace.set_lone_file(true);
    Ok(workspace)
}

/// `options` with each dispatcher that this build has, and then, if `stress`, with a collection at every allocation.
pub fn run_modes(options: &RunOptions, stress: bool) -> Vec<(&'static str, RunOptions)> {
    let mut modes = vec![("default", options.clone())];
    if Dispatcher::HAS_TAIL_CALLS {
        modes.push(("--loop-dispatcher", RunOptions { loop_dispatcher: true, ..options.clone() }));
    }
    if stress {
        modes.push(("--collect-always", RunOptions { collect_always: true, ..options.clone() }));
    }
    modes
}

/// Runs a bundle on the standard engine. The error says why it did not load or start.
pub fn execute(bundle: &[u8], options: &RunOptions) -> Result<Outcome, String> {
    let (console, recording) = Console::new(Recording::default());
    aego::run::<Standard>(bundle, options, &console).map_err(|why| why.to_string())?;
    Ok(outcome_of(recording.take()))
}

pub fn outcome_of(Recording { stdout, faults, .. }: Recording) -> Outcome {
    let frame = |Call { function, file, line }| Frame { function, file, line };
    let fault = |FaultReport { code, stack, .. }| Fault {
        code: code as u16,
        stack: stack.into_iter().map(frame).collect(),
    };
    Outcome { stdout, faults: faults.into_iter().map(fault).collect() }
}

impl Case {
    /// Errors in the scripts are in the result; an `Err` is a problem with any other file.
    pub fn compile(&self, optimise: Optimise) -> Result<Build, String> {
        let options = BuildOptions { optimise, ..BuildOptions::default() };
        if let Some(project) = self.path.as_ref().filter(|_| self.is_project()) {
            let compiler = Compiler::open(project, MANIFEST.clone());
            let built = compiler.and_then(|mut compiler| compiler.build(options));
            let built = built.map_err(|why| why.to_string())?;
            return match built.problems.iter().find(|problem| problem.is_error) {
                Some(problem) => Err(problem.to_string()),
                None => Ok(Build::new(&built.checked, built.bundle)),
            };
        }
        let mut workspace = lone_workspace()?;
        self.sources.iter().for_each(|file| workspace.set_file(&file.path, file.text.as_bytes()));
        let built = workspace.build(options);
        Ok(Build::new(&built.checked, built.bundle))
    }

    /// The case's arguments, with a number of frames even for a project.
    pub fn options(&self) -> Result<RunOptions, String> {
        let options = RunOptions::from_flags(&self.args).map_err(|why| why.to_string())?;
        Ok(RunOptions { frames: options.frames.or(Some(SANDBOX_FRAMES)), ..options })
    }

    /// Judges the case with each optimiser, in each of [`run_modes`].
    pub fn verify(&self) -> Result<(), String> {
        OPTIMISERS.into_iter().try_for_each(|optimise| self.verify_with(optimise))
    }

    pub fn verify_with(&self, optimise: Optimise) -> Result<(), String> {
        let Build { diagnostics, bundle } = self.compile(optimise)?;
        self.judge_diagnostics(&diagnostics)?;
        let bundle = match (bundle, self.runs()) {
            (Some(bundle), true) => bundle,
            (None, false) => return Ok(()),
            (None, true) => return Err("no bundle was built".into()),
            (Some(_), false) => return Err("a bundle was built in spite of errors".into()),
        };
        let mut first = None;
        for (mode, options) in run_modes(&self.options()?, self.stress) {
            let within = |problems| format!("optimiser {optimise:?}, {mode}:\n{problems}");
            let outcome = execute(&bundle, &options).map_err(within)?;
            self.judge_run(&outcome).map_err(within)?;
            // One bundle faults at one point, even where the case does not say which.
            if *first.get_or_insert_with(|| outcome.faults.clone()) != outcome.faults {
                return Err(within("faults differ from the default mode's".into()));
            }
        }
        Ok(())
    }
}

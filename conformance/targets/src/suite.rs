//! Runs the conformance cases on other targets. Each bundle is built once, here.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use aego::console::Recording;
use aego::{Console, Error, Memory, Result, RunOptions, SANDBOX_FRAMES, Session, Standard, Stats};
use aego_conformance::{Case, Outcome, cases, files_under};

use crate::job::{HASH_LABEL, Job};
use crate::target::Target;

/// The example game, whose hash after this many frames of recorded input must be the same everywhere.
const GAME: (&str, u64) = ("examples/siege", 600);
const SECONDS_PER_CASE: u32 = 120;

/// A case, and what the desktop made of it.
struct Prepared {
    name: String,
    bundle: Vec<u8>,
    options: RunOptions,
    stdout: String,
    faults: Vec<u16>,
    hash: u64,
    stats: Stats,
}

enum Verdict {
    Passed,
    /// The capacities that it needs more of.
    TooLarge(String),
    Failed(String),
}

/// Maps `items` on every core, keeping their order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Relaxed);
        Some((index, work(items.get(index)?)))
    };
    let mut done = std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = Vec::from_iter(
            (0..cores).map(|_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(take)))),
        );
        Vec::from_iter(
            threads.into_iter().flat_map(|thread| thread.join().expect("a case panicked")),
        )
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}

/// Cases whose output is in a `NAME.out` beside each `NAME.aes`.
fn cases_with_outputs(folder: &Path) -> Result<Vec<Case>, String> {
    let read = |output: std::path::PathBuf| {
        let path = output.with_extension("aes");
        let mut case = Case::read(&path.with_extension("").display().to_string(), &path)?;
        case.stdout = std::fs::read_to_string(output).map_err(|why| why.to_string())?;
        Ok(case)
    };
    files_under(folder, "out")?.into_iter().map(read).collect()
}

/// Builds and runs it on the desktop.
fn prepare(name: &str, path: &Path, mut options: RunOptions) -> Result<Prepared> {
    let frames = *options.frames.get_or_insert(SANDBOX_FRAMES);
    let (bundle, mut memory) = (crate::build(path)?, Memory::default());
    let (console, recording) = Console::new(Recording::default());
    let measuring = RunOptions { stats: true, ..options.clone() };
    let mut session = Session::<Standard>::start(&mut memory, &bundle, &measuring, &console)?;
    session.run_frames(frames);
    let (hash, stats) = (session.state_hash()?, session.stats());
    drop(session);
    let Recording { stdout, faults, .. } = recording.take();
    let faults = faults.iter().map(|fault| fault.code as u16).collect();
    Ok(Prepared { name: name.into(), bundle, options, stdout, faults, hash, stats })
}

/// The desktop's run must be the one that the case asks for, since targets are compared with it.
fn prepare_case(case: &Case) -> Result<Prepared> {
    let path = case.path.as_deref().ok_or(Error::Reported)?;
    let judged =
        prepare(&case.name, path, RunOptions::from_flags(&case.args)?).and_then(|prepared| {
            let stderr: String =
                prepared.faults.iter().map(|code| format!("AES{code}\n")).collect();
            case.judge_run(&Outcome::from_streams(&prepared.stdout, &stderr))
                .map_err(Error::Failed)?;
            Ok(prepared)
        });
    judged.map_err(|why| Error::Failed(format!("{} on the desktop: {why}", case.name)))
}

impl Prepared {
    /// The capacities of which the desktop's run used more than the job has.
    fn needs(&self, job: &Job) -> String {
        let used = Stats::flags(self.stats.vm, self.stats.world);
        let both = used.into_iter().zip(Stats::flags(job.vm, Some(job.world)));
        let short = both.filter(|((flag, used), (_, room))| used > room && flag != "imports");
        short.map(|((flag, used), _)| format!(" --{flag} {used}")).collect()
    }

    fn run_on(&self, target: &Target) -> Result<Verdict> {
        let job = Job { hash: 1, ..target.job(&self.bundle, &self.options)? };
        let image = target.runner_image(&job, &self.bundle, &self.options)?;
        let ended = target.emulator("runner", &image, Some(SECONDS_PER_CASE))?.capture()?;
        let stdout = String::from_utf8_lossy(&ended.stdout);
        let code = |line: &str| line.strip_prefix("AES")?.get(..4)?.parse().ok();
        let faults = Vec::<u16>::from_iter(ended.stderr.lines().filter_map(code));
        let hash = format!("{HASH_LABEL}{}\n", self.hash as i64);
        let checks = [
            ("faults", faults == self.faults),
            ("output", stdout == self.stdout),
            ("exit code", ended.code == Some((!self.faults.is_empty()).into())),
            ("state hash", ended.stderr.ends_with(&hash)),
        ];
        let Some((what, _)) = checks.iter().find(|(_, same)| !same) else {
            return Ok(Verdict::Passed);
        };
        // Only a clean report of a full capacity or of the depth limit excuses a difference.
        let ran_out =
            ended.code == Some(1) && faults.iter().any(|code| matches!(code, 6003 | 6011));
        let needs = match target.excess(&job, &self.bundle) {
            Some(bytes) => format!(" {bytes} bytes for the capacities that it sets"),
            None => self.needs(&job),
        };
        Ok(if target.board.is_some() && ran_out && !needs.is_empty() {
            Verdict::TooLarge(needs)
        } else {
            let (code, stderr) = (ended.code, ended.stderr);
            let lines = stdout.lines().zip(self.stdout.lines()).find(|(got, wanted)| got != wanted);
            Verdict::Failed(format!("{what} differs; exit {code:?}; lines {lines:?}\n{stderr}"))
        })
    }
}

/// Prints what did not pass and a total. False if the target fails.
fn report(target: &Target, prepared: &[Prepared], verdicts: Vec<Result<Verdict>>) -> bool {
    let (mut passed, mut failed) = (0, 0);
    for (Prepared { name, .. }, verdict) in prepared.iter().zip(verdicts) {
        match verdict.unwrap_or_else(|error| Verdict::Failed(error.to_string())) {
            Verdict::Passed => passed += 1,
            Verdict::TooLarge(needs) => println!("  {name} needs{needs}"),
            Verdict::Failed(why) => {
                failed += 1;
                println!("  FAILED {name}: {why}");
            }
        }
    }
    let (triple, too_large) = (target.triple, prepared.len() - passed - failed);
    println!("{triple}: {passed} passed, {too_large} too large for the board, {failed} failed");
    let least_share = target.board.as_ref().map_or(100, |room| room.least_share);
    failed == 0 && 100 * passed >= least_share * prepared.len()
}

/// `[--cases FOLDER] TARGET...`. The folder's cases take the place of the project's own.
pub fn test(args: &[String]) -> Result {
    let (cases, targets, with_game) = match args {
        [flag, folder, targets @ ..] if flag == "--cases" => {
            (cases_with_outputs(folder.as_ref()), targets, false)
        }
        targets => (cases(), targets, true),
    };
    run(cases.map_err(Error::Failed)?, targets, with_game)
}

pub fn run(mut cases: Vec<Case>, targets: &[String], with_game: bool) -> Result {
    cases.retain(Case::runs);
    if cases.is_empty() {
        return Err(Error::Usage("there are no cases".into()));
    }
    let mut prepared = in_parallel(&cases, prepare_case).into_iter().collect::<Result<Vec<_>>>()?;
    if with_game {
        let input = Some(crate::source("conformance/targets/siege.input"));
        let options = RunOptions { frames: Some(GAME.1), input, ..RunOptions::default() };
        prepared.push(prepare(GAME.0, &crate::source(GAME.0), options)?);
    }
    let mut sound = true;
    for triple in targets {
        let target = Target::named(triple)?;
        sound &= report(target, &prepared, in_parallel(&prepared, |case| case.run_on(target)));
    }
    if sound {
        Ok(())
    } else {
        Err(Error::failed("a target failed, or too few cases fit its board"))
    }
}

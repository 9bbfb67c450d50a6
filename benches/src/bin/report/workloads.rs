//! Times whole processes on each workload, and checks what they print.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::Result;

const RUNS: usize = 5;
pub const CONTESTANTS: [&str; 7] =
    ["Aego", "Aego, native", "Luau", "LuaJIT -joff", "Lua 5.4", "wasmi", "C"];

pub struct Row {
    pub name: String,
    /// CPU seconds, in the order of [`CONTESTANTS`]. wasmi and C need a C twin.
    pub seconds: [Option<f64>; CONTESTANTS.len()],
}

impl Row {
    /// How many times faster a contestant is than the fastest Lua.
    pub fn speed_up(&self, contestant: usize) -> Option<f64> {
        Some(
            self.seconds[2..5].iter().flatten().copied().reduce(f64::min)?
                / self.seconds[contestant]?,
        )
    }
}

fn command(
    program: impl AsRef<Path>,
    args: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>,
) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(args);
    command
}

/// What it printed, and its user and system seconds.
pub fn run(command: &mut Command) -> Result<(String, f64)> {
    let spent = || {
        getrusage(UsageWho::RUSAGE_CHILDREN)
            .map(|usage| (usage.user_time() + usage.system_time()).num_microseconds())
    };
    let (before, output) =
        (spent()?, command.output().map_err(|cause| format!("{command:?}: {cause}"))?);
    if !output.status.success() {
        return Err(
            format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok((String::from_utf8(output.stdout)?, (spent()? - before) as f64 / 1e6))
}

/// The words after `prefix`, if the file begins with it.
fn header(path: &Path, prefix: &str) -> Result<Vec<String>> {
    let text = fs::read_to_string(path)?;
    let line = text.lines().next().and_then(|line| line.strip_prefix(prefix)).unwrap_or_default();
    Ok(line.split_whitespace().map(str::to_owned).collect())
}

/// `tolerance` is empty, or a relative error and the labels that may be that far off.
fn agrees(output: &str, expected: &str, tolerance: &[String]) -> bool {
    let close = |got: &str, wanted: &str| {
        let (label, wanted) = wanted.split_once(' ')?;
        let (got, wanted) =
            (got.strip_prefix(label)?.trim().parse::<f64>().ok()?, wanted.parse::<f64>().ok()?);
        let error = tolerance
            .first()
            .filter(|_| tolerance.iter().any(|each| each == label))?
            .parse::<f64>()
            .ok()?;
        Some((got - wanted).abs() <= error * wanted.abs())
    };
    output.lines().count() == expected.lines().count()
        && output
            .lines()
            .zip(expected.lines())
            .all(|(got, wanted)| got == wanted || close(got, wanted) == Some(true))
}

pub fn measure(folder: &Path, target: &Path) -> Result<Row> {
    let [script, lua, luau, c] =
        ["aes", "lua", "luau", "c"].map(|end| folder.join("main").with_extension(end));
    let run_args =
        [vec!["run".to_owned(), script.display().to_string()], header(&script, "// args:")?]
            .concat();
    let peer = target.join("release/peer");
    let mut commands = vec![
        command(target.join("release/aego"), &run_args),
        command("benches/run-native", &run_args),
        command(&peer, [if luau.exists() { &luau } else { &lua }]),
        command("luajit", [Path::new("-joff"), &lua]),
        command("lua5.4", [&lua]),
    ];
    if c.exists() {
        let (wasm, native) = (target.join("twin.wasm"), target.join("twin"));
        for (compiler, flags, out) in
            [("clang", &["--target=wasm32-wasi"][..], &wasm), ("cc", &[], &native)]
        {
            run(command(compiler, flags)
                .args(["-O2", "-ffp-contract=off", "-o"])
                .args([out, &c])
                .arg("-lm"))?;
        }
        commands.extend([command(&peer, [wasm]), command(native, [""; 0])]);
    }
    // The first use builds the native program.
    run(&mut commands[1])?;

    let (expected, tolerance) =
        (fs::read_to_string(folder.join("expected.txt"))?, header(&lua, "-- tolerance:")?);
    let mut seconds = [None; CONTESTANTS.len()];
    // In turns, so that a busy moment does not fall on one contestant.
    for _ in 0..RUNS {
        for (index, command) in commands.iter_mut().enumerate() {
            let (output, time) = run(command)?;
            if !agrees(&output, &expected, if (2..5).contains(&index) { &tolerance } else { &[] }) {
                return Err(format!("{command:?} printed\n{output}in place of\n{expected}").into());
            }
            seconds[index] = Some(time.min(seconds[index].unwrap_or(f64::MAX)));
        }
    }
    Ok(Row { name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(), seconds })
}

pub fn folders(set: &str) -> Result<Vec<PathBuf>> {
    Ok(glob::glob(&format!("benches/workloads/{set}/*"))?.collect::<std::result::Result<_, _>>()?)
}

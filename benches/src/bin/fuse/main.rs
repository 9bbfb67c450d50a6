//! Chooses the VM's fused sequences, and writes them to `vm-core/src/isa/sequences.rs`.
//!
//! It learns from the classic and tuning workloads, the example game and the conformance cases, and never
//! from the held-out workloads. It also prints the dispatches that the sequences it was built with leave.

mod model;
mod trace;

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use aego::RunOptions;
use aego::vm::isa::Step;
use model::Model;

/// Each costs about 130 bytes of x86-64 code. Past this many, unseen programs gain little.
const SEQUENCES: usize = 1300;

/// Globs from the repository's root, and how much each program that they match counts.
const CORPUS: [(&str, f64); 4] = [
    ("benches/workloads/classic/*/main.aes", 1.0),
    ("benches/workloads/tuning/*/main.aes", 1.0),
    ("examples/*/project.aego", 2.0),
    ("conformance/cases/*/*.aes", 0.04),
];

fn options(path: &Path) -> Result<RunOptions, Box<dyn Error>> {
    let text = fs::read(path)?;
    let text = String::from_utf8_lossy(&text);
    let flags = text.lines().find_map(|line| line.strip_prefix("// args:")).unwrap_or_default();
    Ok(RunOptions::from_flags(flags.split_whitespace())?)
}

fn spelling(step: &Step) -> String {
    let link = step.link.map(|link| format!("[{}]", step.op.operand_names()[usize::from(link)]));
    step.op.name().to_owned() + &link.unwrap_or_default()
}

/// The sequences that begin alike share lines.
fn listing(chosen: &[Vec<Step>]) -> String {
    let mut lines = Vec::<String>::new();
    for (index, steps) in chosen.iter().enumerate() {
        let text = Vec::from_iter(steps.iter().map(spelling)).join(" ") + ";";
        match lines.last_mut() {
            Some(line)
                if chosen[index - 1][0].op == steps[0].op && line.len() + text.len() < 160 =>
            {
                *line += &format!(" {text}")
            }
            _ => lines.push(" ".repeat(12) + &text),
        }
    }
    format!(
        "//! The sequences that are [fused](super::fused). Generated: `cargo run --release -p aego-benches --bin fuse`.

/// Hands the whole list to the macro `$with`.
#[macro_export]
#[doc(hidden)]
macro_rules! fused_sequences {{
    ($with:ident) => {{
        $with! {{
{}
        }}
    }};
}}
",
        lines.join("\n")
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    std::env::set_current_dir(PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(".."))?;
    let mut model = Model::default();
    for (pattern, weight) in CORPUS {
        for path in glob::glob(pattern)? {
            let path = path?;
            // Many conformance cases are meant not to compile.
            let Ok(sites) = trace::trace(&path, &options(&path)?) else { continue };
            model.learn(&sites, weight);
            if weight >= 1.0 {
                println!(
                    "{:.2} dispatches an instruction  {}",
                    trace::dispatch_share(&sites),
                    path.display()
                );
            }
        }
    }
    Ok(fs::write("vm-core/src/isa/sequences.rs", listing(&model.choose(SEQUENCES)))?)
}

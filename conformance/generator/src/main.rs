use std::collections::BTreeMap;
use std::process::ExitCode;

use aego_generator::{Program, Verdict};
use clap::Parser;

/// Checks that generated programs behave alike in every mode. The first that does not is shrunk and printed as a case.
#[derive(Parser)]
struct Flags {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// How many seeds to try
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Print the first seed's program, and run nothing
    #[arg(long)]
    print: bool,
}

fn main() -> ExitCode {
    let Flags { from, count, print } = Flags::parse();
    if print {
        print!("{}", Program::generate(from).source());
        return ExitCode::SUCCESS;
    }
    // A panic is a finding, and shrinking would repeat its message hundreds of times.
    std::panic::set_hook(Box::new(|_| {}));
    let (mut agreed, mut inconclusive, mut lines) = (0u64, 0u64, 0);
    let mut faults = BTreeMap::<u16, u64>::new();
    let mut status = ExitCode::SUCCESS;
    for seed in from..from.saturating_add(count) {
        let program = Program::generate(seed);
        match program.compare_modes() {
            Verdict::Agreed(outcome) => {
                agreed += 1;
                lines += outcome.stdout.lines().count();
                outcome.faults.iter().for_each(|fault| *faults.entry(fault.code).or_default() += 1);
            }
            Verdict::Inconclusive => inconclusive += 1,
            Verdict::Disagreed(found) => {
                eprintln!("seed {seed}: {}\n{}", found.kind, found.detail);
                print!("{}", program.reduce(found));
                status = ExitCode::FAILURE;
                break;
            }
        }
    }
    eprintln!("{agreed} agreed, on {lines} printed lines and the faults {faults:?}");
    eprintln!("{inconclusive} ran out of budget or memory");
    status
}

mod trace;
use std::path::Path;
use aego::RunOptions;
fn main() {
    for p in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&p).unwrap_or_default();
        let flags = text.lines().find_map(|l| l.strip_prefix("// args:")).unwrap_or("");
        let Ok(options) = RunOptions::from_flags(flags.split_whitespace()) else { continue };
        let Ok(sites) = trace::trace(Path::new(&p), &options) else { continue };
        println!("P {p} {}", trace::dispatch_share(&sites));
        for s in sites {
            print!("{} {} {} {}", s.instr.op.name(), s.runs, s.falls, s.instr.fused().map_or(1, |f| f.steps.len()));
            for ((k, v), n) in s.instr.kinds_and_values().zip(s.instr.op.operand_names()) { print!(" {n}:{k:?}:{v}"); }
            println!();
        }
    }
}

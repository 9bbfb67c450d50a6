//! Writes a batch: the source of a program that checks many translated scripts. `check` runs this.

use std::error::Error;
use std::fmt::Write;

use aego::compiler::{Optimise, translate};
use aego_conformance::{Case, OPTIMISERS};
use aego_generator::{FRAMES, Program};

const USAGE: &str = "usage: aego-native-check (cases PART PARTS | seeds FIRST COUNT) > batch.rs";

fn generated(seed: u64) -> Result<(Case, Optimise), String> {
    let mut case = Case::from_text(&format!("seed {seed}"), &Program::generate(seed).source())?;
    case.args = vec!["--frames".into(), FRAMES.to_string()];
    // Mostly what ships, and now and then code of other shapes.
    Ok((case, OPTIMISERS.get(seed as usize % 8).copied().unwrap_or(Optimise::Speed)))
}

/// A recursion through a `switch` of so many cases. The largest is too much for native code, so the
/// interpreter and native code call each other.
fn wide(cases: usize) -> Result<Case, String> {
    let arm =
        |case| format!("case {case}:\nreturn walk(n - 1, text + \"{case}\") + {case} / (n - 3)\n");
    let arms: String = (1..cases).map(arm).collect();
    let text = format!(
        "package wide\nimport \"aego/log\"\n\
         func pick(n int, text string) int {{\nswitch n * 37 % {cases} {{\n{arms}}}\nreturn len(text)\n}}\n\
         func walk(n int, text string) int {{\nif n % 5 == 0 {{\nreturn len(text)\n}}\nreturn pick(n, text)\n}}\n\
         script Main {{\nvar frame int\nfunc Update(dt float) {{\nframe++\n\
         log.Info(string(walk(frame, \"\")))\n}}\n}}\n"
    );
    Case::from_text(&format!("switch of {cases}"), &text)
}

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [kind, a, b] = &args[..] else { return Err(USAGE.into()) };
    let (a, b): (usize, usize) = (a.parse()?, b.parse()?);
    let cases: Vec<_> = match &kind[..] {
        "cases" => {
            let runnable = aego_conformance::cases()?.into_iter().filter(Case::runs);
            let runnable = runnable.chain([wide(10)?, wide(350)?, wide(500)?]);
            runnable.skip(a).step_by(b.max(1)).map(|case| (case, Optimise::Speed)).collect()
        }
        "seeds" => (a as u64..).take(b).map(generated).collect::<Result<_, _>>()?,
        _ => return Err(USAGE.into()),
    };
    let mut list = String::new();
    for (index, (case, optimise)) in cases.iter().enumerate() {
        let Case { name, args, stress, .. } = case;
        let bundle = case.compile(*optimise)?.bundle.ok_or(format!("{name} does not compile"))?;
        println!("mod p{index} {{\n{}}}", translate(&bundle)?.source);
        let fields = format!("name: {name:?}, args: &{args:?}, stress: {stress}");
        writeln!(list, "aego_native_check::Program {{ native: &p{index}::NATIVE, {fields} }},")?;
    }
    println!("fn main() -> std::process::ExitCode {{ aego_native_check::check(&[\n{list}]) }}");
    Ok(())
}

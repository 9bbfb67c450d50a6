use std::collections::BTreeSet;

use aego::compiler::Optimise;
use aego_conformance::Case;
use aego_generator::{Program, Verdict};

#[test]
fn generated_programs_agree_in_every_mode() {
    let (mut agreed, mut faults) = (0, BTreeSet::new());
    for seed in 0..60 {
        let program = Program::generate(seed);
        match program.compare_modes() {
            Verdict::Agreed(outcome) => {
                agreed += 1;
                faults.extend(outcome.faults.iter().map(|fault| fault.code));
            }
            Verdict::Inconclusive => {}
            Verdict::Disagreed(found) => panic!("seed {seed}:\n{}", program.reduce(found)),
        }
    }
    assert!(agreed >= 57 && faults.len() >= 2, "{agreed} agreed, with the faults {faults:?}");
}

#[test]
fn shrinking_keeps_the_cause_and_drops_the_rest() {
    let has_cause = |program: &Program| {
        let case = Case::from_text("shrunk", &program.source()).unwrap();
        program.source().contains(" %= ") && case.compile(Optimise::None).unwrap().bundle.is_some()
    };
    let large = (0..).map(Program::generate).find(has_cause).unwrap();
    let small = large.clone().shrink(has_cause);
    assert!(has_cause(&small));
    assert!(small.source().len() * 5 < large.source().len(), "{}", small.source());
}

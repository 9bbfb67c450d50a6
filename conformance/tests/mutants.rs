//! A seeded sample of what the fuzzers do.

use aego_conformance::mutants::TARGETS;

const ROUNDS: usize = if cfg!(debug_assertions) { 150 } else { 5000 };

#[test]
fn damaged_inputs_are_refused_or_run() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, target) in TARGETS {
        let chance =
            (0..ROUNDS).map(|round| Vec::from_iter((0..6 + round % 12).map(|_| random.u8(..))));
        for input in chance {
            assert!(
                std::panic::catch_unwind(|| target(&input)).is_ok(),
                "{name} failed on {input:?}"
            );
        }
    }
}

//! Passes over the IR. None changes what a program prints or where it faults.

mod budget;
mod carry;
mod choose;
mod clean;
pub mod fold;
mod hoist;
mod number;
mod stores;
mod text;
mod thread;

pub use self::clean::remove_dead;
pub use self::hoist::{MOST_PER_LOOP, worth_peeling};
use super::analysis::Loops;
use super::ir::Func;

/// Makes freshly lowered code ready for the machine passes, and gives its loops.
pub fn run(func: &mut Func, optimise: bool) -> Loops {
    clean::clean(func);
    let mut loops = Loops::find(func);
    budget::place_charges(func, &loops);
    if optimise {
        remove_dead(func);
        clean::propagate_copies(func);
        text::merge_concats(func, &loops);
        // A later round finds a bound around a bound.
        for _ in 0..3 {
            if !(choose::bound_without_branches(func, &loops) || thread::thread_jumps(func)) {
                break;
            }
            clean::clean(func);
            loops = Loops::find(func);
        }
        loops = share(func, loops);
        if hoist::hoist(func, &loops) {
            loops = share(func, loops);
        }
        carry::carry_loads(func);
        stores::remove_overwritten(func);
    }
    remove_dead(func);
    loops
}

/// Numbers values, and again while that decides branches, as a merge that is gone hides nothing.
fn share(func: &mut Func, mut loops: Loops) -> Loops {
    for _ in 0..3 {
        let decided = number::number_values(func, &loops);
        if !decided {
            clean::remove_trivial_phis(func);
            break;
        }
        clean::clean(func);
        loops = Loops::find(func);
    }
    loops
}

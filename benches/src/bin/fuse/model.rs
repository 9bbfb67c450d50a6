//! A model of typical code, from which the likeliest sequences are drawn.
//!
//! Ranking the sequences that occur in the programs would fit their shapes, and little else. So the chance
//! of a step is blended from what follows the two instructions before it, the one before it, and any
//! instruction with that sort of result. A sequence can then be chosen without ever having been seen.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use aego::vm::isa::{Carrier, Instr, Kind, MAX_VARIANTS, Op, Step};

use crate::trace::Site;

const LONGEST: usize = 4;
/// How much the two instructions before a step count, and then the one before it.
const PAIR_SHARE: f64 = 0.4;
const SINGLE_SHARE: f64 = 0.5;
/// A step after the second saves less, since a shorter sequence already covers part of it.
const LATER_STEP: f64 = 0.5;

/// What comes before a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Context {
    Pair(Op, Op),
    Single(Op),
    /// The kind of the first operand if it is written, and the carriers that are filled.
    Result(Option<u8>, [bool; 2]),
}

impl Context {
    fn result(op: Op) -> Self {
        use Kind::*;
        let written = op
            .operands()
            .first()
            .filter(|kind| matches!(kind, Out4 | Out8 | Out16 | ViewOut | PlaceOut));
        Self::Result(
            written.map(|&kind| kind as u8),
            [Carrier::Integer, Carrier::Vector].map(|each| op.fills(each)),
        )
    }
}

#[derive(Default)]
struct Followers {
    total: f64,
    steps: BTreeMap<Step, f64>,
}

#[derive(Default)]
pub struct Model {
    firsts: BTreeMap<Step, f64>,
    contexts: BTreeMap<Context, Followers>,
}

/// Instructions that take so long, or so much code, that one dispatch fewer does not matter.
fn is_heavy(op: Op) -> bool {
    use Op::*;
    let sized = op.operands().contains(&Kind::Bytes) && op != Concat;
    sized
        || op.is_yield()
        || op.is_internal()
        || matches!(op, MissingReturn | Connect | ConnectHost | Stop | Disconnect | GetScript)
}

fn always_jumps(op: Op) -> bool {
    op.ends_block() || matches!(op, Op::Call | Op::CallRef | Op::Switch)
}

fn step(instr: &Instr, passed: impl Fn(usize) -> bool) -> Step {
    Step {
        op: instr.op,
        link: (0..instr.op.operands().len())
            .find(|&position| passed(position))
            .map(|position| position as u8),
    }
}

impl Model {
    /// Adds a program, whose instructions together count for `weight`.
    pub fn learn(&mut self, sites: &[Site], weight: f64) {
        // The root keeps one hot loop from drowning the rest.
        let heat = |site: &Site| (site.runs as f64).sqrt();
        let scale = weight / sites.iter().map(heat).sum::<f64>();
        for (at, site) in sites.iter().enumerate().filter(|(_, site)| site.runs > 0) {
            let (op, weight) = (site.instr.op, heat(site) * scale);
            let before = sites[..at].last().filter(|before| before.falls > 0);
            let only_before = before.filter(|before| before.falls == site.runs);
            let carried = |position| {
                only_before
                    .is_some_and(|before| site.instr.is_carried_from(&before.instr, position))
            };
            *self.firsts.entry(step(&site.instr, carried)).or_default() += weight;

            let pair = before.map(|before| Context::Pair(before.instr.op, op));
            for context in [Context::Single(op), Context::result(op)].into_iter().chain(pair) {
                let followers = self.contexts.entry(context).or_default();
                followers.total += weight;
                if let Some(next) = sites.get(at + 1).filter(|_| site.falls > 0) {
                    let next = step(&next.instr, |position| {
                        next.instr.reads_result_of(&site.instr, position)
                    });
                    *followers.steps.entry(next).or_default() +=
                        weight * site.falls as f64 / site.runs as f64;
                }
            }
        }
    }

    /// The chance that `next` follows `steps`.
    fn chance(&self, steps: &[Step], next: Step) -> f64 {
        let after = |context| {
            let followers = self.contexts.get(&context)?;
            Some(followers.steps.get(&next).map_or(0.0, |weight| weight / followers.total))
        };
        let blend = |rest: f64, share: f64, context| {
            after(context).map_or(rest, |own| rest + share * (own - rest))
        };
        let last = steps[steps.len() - 1].op;
        let single =
            blend(after(Context::result(last)).unwrap_or(0.0), SINGLE_SHARE, Context::Single(last));
        match steps {
            [.., before, _] => {
                LATER_STEP * blend(single, PAIR_SHARE, Context::Pair(before.op, last))
            }
            _ => single,
        }
    }

    /// Every instruction with each operand that can be carried, and the `count` likeliest sequences; sorted.
    pub fn choose(&self, count: usize) -> Vec<Vec<Step>> {
        let light = Op::ALL.iter().copied().filter(|&op| !is_heavy(op));
        let carried = |op: Op| {
            (0..op.operands().len())
                .filter(move |&at| op.carrier(at).is_some())
                .map(move |at| vec![Step { op, link: Some(at as u8) }])
        };
        let mut chosen = Vec::from_iter(light.flat_map(carried));
        let wanted = chosen.len() + count;

        // Chances are not negative, so they order as their bits do.
        let firsts = self.firsts.iter().filter(|(first, _)| !is_heavy(first.op));
        let mut queue = BinaryHeap::from_iter(
            firsts.map(|(&first, chance)| (chance.to_bits(), Reverse(vec![first]))),
        );
        while let Some((chance, Reverse(steps))) = queue.pop().filter(|_| chosen.len() < wanted) {
            if chosen.iter().filter(|other| other[0].op == steps[0].op).count() == MAX_VARIANTS {
                continue;
            }
            let last = steps[steps.len() - 1].op;
            let followers = self
                .contexts
                .get(&Context::result(last))
                .filter(|_| steps.len() < LONGEST && !always_jumps(last));
            for &next in followers
                .iter()
                .flat_map(|followers| followers.steps.keys())
                .filter(|next| !is_heavy(next.op))
            {
                let chance = f64::from_bits(chance) * self.chance(&steps, next);
                queue.push((chance.to_bits(), Reverse([&steps[..], &[next]].concat())));
            }
            chosen.extend(Some(steps).filter(|steps| steps.len() > 1));
        }
        chosen.sort();
        chosen
    }
}

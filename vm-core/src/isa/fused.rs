//! Fused instructions: common sequences that run with one dispatch.
//!
//! Fusing changes only the opcode of a sequence's first instruction. The others stay in the code,
//! whole, so a jump may land among them, and the loop dispatcher runs them one by one at no cost in
//! flash. A fused handler is its steps' meanings in a row, so it adds no logic either.
//!
//! `B[a]` says that B's operand `a` equals the first operand of the step before it. The value then
//! passes in a machine register instead of through memory.

use super::{Instr, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    pub op: Op,
    /// The position of the operand that repeats the previous step's first.
    pub link: Option<u8>,
}

impl Step {
    /// `link` is an operand's name, or empty.
    pub(crate) const fn new(op: Op, link: &str) -> Self {
        if link.is_empty() {
            return Self { op, link: None };
        }
        let mut position = 0;
        while !op.operand_names()[position].eq_ignore_ascii_case(link) {
            position += 1;
        }
        Self { op, link: Some(position as u8) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fused {
    pub steps: &'static [Step],
}

impl Fused {
    /// Whether `code` begins with this sequence, whatever its own instructions are fused into.
    pub fn matches(&self, mut code: impl Iterator<Item = Instr>) -> bool {
        let mut first_operand = 0;
        self.steps.iter().all(|step| {
            code.next().is_some_and(|instr| {
                let previous = core::mem::replace(&mut first_operand, instr.operands[0]);
                let linked = |position: u8| instr.operands[usize::from(position)] == previous;
                instr.op == step.op && step.link.is_none_or(linked)
            })
        })
    }
}

macro_rules! declare {
    ($($($op:ident $([$link:ident])?)+;)*) => {
        /// Sequence `i` has the opcode `Op::ALL.len() + i`.
        pub const FUSED: &[Fused] = &[$(Fused {
            steps: &[$(Step::new(Op::$op, concat!($(stringify!($link))?))),+],
        }),*];
    };
}
crate::fused_sequences!(declare);

//! Fused instructions: common sequences that run with one dispatch, or without a trip through memory.
//!
//! An opcode's low byte is always its plain instruction. Fusing sets the high byte of a sequence's first
//! opcode and changes nothing else. So a jump may land inside a sequence, and the loop dispatcher, which
//! ignores that byte, runs its steps one by one at no cost in flash. A fused handler is its steps'
//! meanings in a row, so it adds no logic either.
//!
//! `B[a]` says that B's operand `a` is what the instruction before it wrote. The value then passes in a
//! machine register, which saves the four to ten cycles that reading it back would take. When B is
//! the first step, the register is a [`Carrier`] that the handler before it filled, and no jump may
//! land on B.

use super::{Instr, Kind, Op};

/// An argument of every handler, in which it leaves its result for the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Integer,
    Vector,
}

impl Op {
    /// Whether its result is left in `carrier`. An instruction that moves untyped bytes fills both.
    pub const fn fills(self, carrier: Carrier) -> bool {
        let is_int = self.within(Op::Add, Op::ClampInt)
            || self.within(Op::StepLt, Op::StepLtI)
            || matches!(self, Op::ConstInt | Op::FloatToInt | Op::Len);
        let is_float = self.within(Op::FAdd, Op::IntToFloat) || self.within(Op::Dot2, Op::Dot3);
        match (self.operands().first(), carrier) {
            // Other code may run before the next instruction does.
            _ if self.may_collect() => false,
            (Some(Kind::Out4), Carrier::Integer) => !is_float,
            (Some(Kind::Out8), Carrier::Vector) => !is_int,
            (Some(Kind::Out8), Carrier::Integer) => true,
            (Some(Kind::Out4 | Kind::Out16), Carrier::Vector) => true,
            _ => false,
        }
    }

    /// Where it can take the operand at `position` from.
    pub const fn carrier(self, position: usize) -> Option<Carrier> {
        let takes_bools = matches!(self, Op::Not | Op::BoolEq | Op::JumpIf | Op::JumpIfNot);
        match self.operands()[position] {
            Kind::In4 if takes_bools => Some(Carrier::Integer),
            Kind::In8 if !self.within(Op::V2Add, Op::Dot2) => Some(Carrier::Integer),
            Kind::In4 | Kind::In8 | Kind::In16 => Some(Carrier::Vector),
            _ => None,
        }
    }
}

impl Instr {
    /// Whether the operand at `position` is all that `previous` wrote.
    pub fn reads_result_of(&self, previous: &Instr, position: usize) -> bool {
        use Kind::*;
        let kinds = (previous.op.operands().first(), self.op.operands().get(position));
        let same_sort = matches!(
            kinds,
            (Some(Out4), Some(In4))
                | (Some(Out8), Some(In8))
                | (Some(Out16), Some(In16))
                | (Some(ViewOut), Some(ViewIn))
                | (Some(PlaceOut), Some(PlaceIn))
        );
        same_sort && self.operands[position] == previous.operands[0]
    }

    /// Whether `previous` leaves that operand where this instruction can take it from.
    pub fn is_carried_from(&self, previous: &Instr, position: usize) -> bool {
        self.reads_result_of(previous, position)
            && self.op.carrier(position).is_some_and(|carrier| previous.op.fills(carrier))
    }

    pub fn fused(&self) -> Option<&'static Fused> {
        let op = self.op as usize;
        FUSED[STARTS[op].into()..STARTS[op + 1].into()]
            .get(usize::from(self.variant).checked_sub(1)?)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub op: Op,
    /// The position of the operand that the instruction before wrote.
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
    /// The sequences that begin with `op`, each with the high byte of its opcode.
    pub fn beginning_with(op: Op) -> impl Iterator<Item = (u8, &'static Fused)> {
        (1..=u8::MAX).zip(&FUSED[STARTS[op as usize].into()..STARTS[op as usize + 1].into()])
    }

    /// Whether it needs the instruction before it to have just run.
    pub fn is_carried(&self) -> bool {
        self.steps[0].link.is_some()
    }

    /// Whether `code` begins with this sequence, whatever its own instructions are fused into.
    /// `before` is the instruction that always runs just before `code`, if there is one.
    pub fn matches(
        &self,
        mut before: Option<Instr>,
        mut code: impl Iterator<Item = Instr>,
    ) -> bool {
        self.steps.iter().enumerate().all(|(index, step)| {
            let Some(instr) = code.next().filter(|instr| instr.op == step.op) else { return false };
            let previous = before.replace(instr);
            let passes = if index == 0 { Instr::is_carried_from } else { Instr::reads_result_of };
            step.link.is_none_or(|link| {
                previous.is_some_and(|previous| passes(&instr, &previous, link.into()))
            })
        })
    }
}

macro_rules! declare {
    ($($($op:ident $([$link:ident])?)+;)*) => {
        /// In the order of their first instructions.
        pub static FUSED: &[Fused] = &[$(Fused {
            steps: &[$(Step::new(Op::$op, concat!($(stringify!($link))?))),+],
        }),*];

        /// Tells bundles of another instruction set apart.
        pub(crate) const FINGERPRINT: u16 = crate::types::name_id(concat!($($(stringify!($op), $(stringify!($link),)?)+ ";",)*)) as u16
            ^ Op::ALL.len() as u16;
    };
}
crate::fused_sequences!(declare);

/// For each instruction, the index of the first sequence that begins with it or with a later one.
static STARTS: [u16; Op::ALL.len() + 1] = {
    let (mut starts, mut op, mut index) = ([0; _], 0, 0);
    while op < Op::ALL.len() {
        while index < FUSED.len() && FUSED[index].steps[0].op as usize == op {
            index += 1;
        }
        op += 1;
        starts[op] = index as u16;
    }
    assert!(index == FUSED.len(), "the sequences are out of order");
    starts
};

/// The most sequences that may begin with one instruction, which bounds the table of handlers.
pub const MAX_VARIANTS: usize = 63;

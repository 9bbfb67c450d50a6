//! The places where coroutines sleep.

use super::{Bundle, Function, Yield};
use crate::isa::{Kind, Prologue};

/// The end of a yield in verified code.
pub(crate) struct ResumePoint {
    /// The offset of its function's first instruction.
    pub code: u32,
    pub prologue: Prologue,
    /// Bytes of the frame that it keeps.
    pub saved: u32,
}

impl<'a> Bundle<'a> {
    /// `None` unless a yield ends at `offset`. It reads the code, since `Yield` records are not verified.
    pub(crate) fn resume_point(&self, offset: u32) -> Option<ResumePoint> {
        let function = self.get::<Function>(self.function_at(offset));
        let inside = (function.code..function.end).contains(&offset);
        let start =
            (function.code..offset).rev().take_while(|_| inside).find(|&at| self.starts(at))?;
        let (_, instr) = self.instructions(start, offset).next()?;
        let saved =
            instr.operand(Kind::Saved).filter(|_| start + instr.op.size() as u32 == offset)?;
        Some(ResumePoint {
            code: function.code,
            prologue: self.prologue(function.code)?,
            saved: saved as u32,
        })
    }

    /// The register and type of each value that a yield keeps.
    pub(crate) fn kept_values(&self, record: &Yield) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        let mut words = self.list(record.values);
        core::iter::from_fn(move || words.next().zip(words.next()))
    }
}

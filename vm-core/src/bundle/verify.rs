//! The verifier: one linear pass, without allocating, after which code can run unchecked.
//!
//! It proves structure, not types. Unsafe code cites these rules:
//!
//! - **V1** Every instruction is known, whole and not internal, and no function runs off its end.
//! - **V2** Every register operand is 4-aligned and inside the function's frame.
//! - **V3** Every offset operand is 4-aligned and ends within the bundle's largest record.
//! - **V4** Every view and place operand names a slot of its bank.
//! - **V5** Every jump lands on an instruction of the same function; `Switch` has its `Jump`s.
//! - **V6** Every callee is a function's first instruction, after a sound prologue.
//! - **V7** A call's window is 8-aligned and inside the frame, with its result at or below it.
//! - **V8** Every index operand is in range, and `CallHost` has registers of its import's sizes.
//! - **V9** Every call and backward jump costs at least one budget unit.
//! - **V10** A fused opcode is followed by its sequence. If it takes a carrier, the instruction before it
//!   fills that, and no jump lands on it.
//!
//! What values mean is checked where they are used, so forged code can garble only script data.

use super::{
    Bundle, BundleError, Function, Import, Inline, Member, NONE, Script, Section, Signal, Type,
};
use crate::isa::{BANK_SIZE, Fused, Instr, Kind, Op, Prologue};
use crate::types::{FIRST_FIELD, TypeKind};

/// Firmware ignores an opcode's high byte, and so need not hold the sequences.
const RUNS_FUSED: bool = cfg!(any(tail_calls, not(target_os = "none")));

type Checked = Result<(), BundleError>;

fn require(holds: bool, what: &'static str, at: u32) -> Checked {
    if holds { Ok(()) } else { Err(BundleError::Malformed(what, at)) }
}

/// `size` bytes at `offset` are aligned and end by `limit`.
fn fits(offset: u32, size: u32, limit: u32) -> bool {
    offset.is_multiple_of(4) && offset <= limit && size <= limit - offset
}

impl Bundle<'_> {
    /// Checks everything that running the bundle relies on. Loading does this itself.
    #[inline(never)]
    pub fn verify(&self) -> Checked {
        require(self.largest_record() <= 1 << 16, "largest record", 0)?;
        let mut end = 0;
        for (index, function) in self.all::<Function>() {
            require(function.code == end + Prologue::SIZE as u32, "function", index)?;
            self.verify_function(index, &function)?;
            end = function.end;
        }
        require(end as usize == self.section(Section::Code).len(), "end of code", end)?;
        self.verify_types()?;
        self.verify_scripts()?;
        self.all::<Inline>().try_for_each(|(index, inline)| {
            require(inline.parent < index || inline.parent == NONE, "inlined call", index)
        })
    }

    fn verify_types(&self) -> Checked {
        let mut members_left = self.count::<Member>();
        for (index, ty) in self.all::<Type>() {
            // Types share no members, which keeps this pass linear.
            require(ty.count <= members_left, "type", index)?;
            members_left -= ty.count;
            let sound = match ty.kind() {
                TypeKind::Struct => self.members(&ty).all(|(_, member)| {
                    member.ty < index
                        && fits(member.offset, self.get::<Type>(member.ty).size, ty.size)
                }),
                kind => ty.size as usize == kind.size(),
            };
            let handles = self.list(ty.handles).len() as u32;
            require(sound && fits(ty.size, 0, 1 << 16) && handles <= ty.size / 8, "type", index)?;
        }
        Ok(())
    }

    fn verify_scripts(&self) -> Checked {
        let data = self.section(Section::Data).len() as u32;
        self.all::<Script>().try_for_each(|(index, script)| {
            let fields = self.get::<Type>(script.fields);
            let methods = [script.ready, script.fixed_update, script.update, script.reloaded];
            let sound = fields.kind() == TypeKind::Struct
                && (FIRST_FIELD as u32..=self.largest_record()).contains(&fields.size)
                && data.checked_sub(fields.size).is_some_and(|last| script.defaults <= last)
                && methods
                    .iter()
                    .all(|&method| method == NONE || method < self.count::<Function>());
            require(sound, "script", index)
        })
    }

    fn verify_function(&self, index: u32, function: &Function) -> Checked {
        let prologue = self.prologue(function.code).unwrap_or_default();
        let frame = u32::from(prologue.frame);
        let fallback = self.prologue(self.get::<Function>(function.fallback).code);
        let sound = prologue.function == index
            && prologue.cost >= 1
            && frame.is_multiple_of(8)
            && function.saved <= frame
            && (prologue.depth == 1
                || prologue.depth > 1 && fallback.is_some_and(|twin| twin.depth == 1));
        require(sound, "function", index)?;

        let (mut end, mut closed, mut jumps_due) = (function.code, false, 0);
        let mut previous = None;
        for (at, instr) in self.instructions(function.code, function.end) {
            end = at + instr.op.size() as u32;
            closed = instr.op.ends_block() && jumps_due == 0;
            let marked = (at..end).step_by(2).all(|word| self.starts(word) == (word == at));
            let expected = !instr.op.is_internal() && (jumps_due == 0 || instr.op == Op::Jump);
            require(marked && expected, "instruction", at)?;
            jumps_due = instr.operand(Kind::Cases).unwrap_or((jumps_due - 1).max(0));
            let sound = |(kind, value)| {
                self.operand_is_sound(kind, value as u32, &instr, end, function, frame)
            };
            require(instr.kinds_and_values().all(sound), "operand", at)?;
            if RUNS_FUSED && instr.variant != 0 {
                let code = self.instructions(at, function.end).map(|(_, instr)| instr);
                let matches = instr.fused().is_some_and(|fused| fused.matches(previous, code));
                require(matches, "fused instruction", at)?;
            }
            previous = Some(instr);
        }
        require(closed && end == function.end, "instruction", end)
    }

    fn is_carried(&self, offset: u32) -> bool {
        let first = || self.instructions(offset, NONE).next();
        RUNS_FUSED && first().and_then(|(_, instr)| instr.fused()).is_some_and(Fused::is_carried)
    }

    pub(super) fn starts(&self, offset: u32) -> bool {
        let byte = self.section(Section::Starts).get(offset as usize / 16).copied().unwrap_or(0);
        offset.is_multiple_of(2) && byte >> (offset / 2 % 8) & 1 != 0
    }

    fn operand_is_sound(
        &self,
        kind: Kind,
        value: u32,
        instr: &Instr,
        end: u32,
        function: &Function,
        frame: u32,
    ) -> bool {
        let other = |kind| instr.operand(kind).unwrap_or(0) as u32;
        let import = || self.get::<Import>(other(Kind::Import));
        let size = match kind {
            Kind::In4 | Kind::Out4 | Kind::Offset4 => 4,
            Kind::In8 | Kind::Out8 | Kind::Offset8 => 8,
            Kind::In16 | Kind::Out16 | Kind::Offset16 => 16,
            Kind::InN | Kind::OutN | Kind::OffsetN => other(Kind::Bytes),
            Kind::HostArgs => import().args,
            Kind::HostResult => import().result,
            _ => 0,
        };
        let lands = |target: Option<u32>| {
            target.is_some_and(|target| {
                (function.code..function.end).contains(&target)
                    && self.starts(target)
                    && !self.is_carried(target)
            })
        };
        let in_bank = |slot_size: u32| {
            value.is_multiple_of(slot_size) && value / slot_size < BANK_SIZE as u32
        };
        match kind {
            Kind::In4 | Kind::In8 | Kind::In16 | Kind::InN | Kind::HostArgs => {
                fits(value, size, frame)
            }
            Kind::Out4 | Kind::Out8 | Kind::Out16 | Kind::OutN | Kind::HostResult => {
                fits(value, size, frame)
            }
            Kind::Offset4 | Kind::Offset8 | Kind::Offset16 | Kind::OffsetN => {
                fits(value, size, self.largest_record())
            }
            Kind::Bytes => value.is_multiple_of(4),
            Kind::Stride => value.is_multiple_of(4) && value != 0,
            Kind::ViewIn | Kind::ViewOut => in_bank(16),
            Kind::PlaceIn | Kind::PlaceOut => in_bank(8),
            Kind::Window => value.is_multiple_of(8) && value <= frame,
            Kind::Result => fits(value, 0, other(Kind::Window)),
            Kind::Saved => value.is_multiple_of(8) && value <= function.saved,
            Kind::Cost => value >= 1,
            Kind::Type => value < self.count::<Type>(),
            Kind::Import => value < self.count::<Import>(),
            Kind::Signal => value < self.count::<Signal>(),
            Kind::Script => value < self.count::<Script>(),
            Kind::Ahead => lands(end.checked_add(value)),
            Kind::Back => lands(end.checked_sub(value)),
            Kind::Callee => {
                end.checked_add_signed(value as i32).is_some_and(|code| self.begins_function(code))
            }
            Kind::Cases | Kind::Small | Kind::Int | Kind::Word | Kind::Float | Kind::Long => true,
        }
    }

    /// Whether `code` is the offset of a function's first instruction.
    pub(crate) fn begins_function(&self, code: u32) -> bool {
        self.prologue(code)
            .is_some_and(|prologue| self.get::<Function>(prologue.function).code == code)
    }
}

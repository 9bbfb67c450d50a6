//! Writes the statements of a function's body.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use aego_vm::isa::{Kind, Op};

use super::code::{Function, Program, Returned, Step};
use super::registers::{Form, Live, Local};
use super::structure::{Scope, Structure};
use super::{choice, liveness, put};

#[derive(Clone)]
pub struct Writer<'a> {
    program: &'a Program<'a>,
    pub function: &'a Function,
    structure: &'a Structure,
    out: String,
    locals: BTreeSet<Local>,
    views: BTreeSet<i64>,
    places: BTreeSet<i64>,
    /// The block being written.
    block: usize,
}

impl<'a> Writer<'a> {
    /// `None` if the function is left to the interpreter.
    pub fn new(program: &'a Program<'a>, function: &'a Function) -> Option<Self> {
        let structure = function.structure.as_ref().filter(|_| function.is_native())?;
        let (out, locals, views, places) = Default::default();
        Some(Self { program, function, structure, out, locals, views, places, block: 0 })
    }

    /// Statements that declare the function's parameters, and read them from its frame.
    pub fn load_inputs(&self) -> String {
        let mut writer = self.clone();
        writer.load(&self.function.inputs, self.function.inputs.all());
        writer.declarations(&[]) + &writer.out
    }

    /// A trap breaks out of `'trap` with the end of its instruction, or, if the machine knows that
    /// already, out of `'trapped`.
    pub fn body(mut self) -> String {
        self.write_blocks();
        let inputs = &self.function.inputs;
        let mut out = self.declarations(&inputs.locals(inputs.all()));
        out.insert_str(0, "    let (m, mut goto): (*mut Machine, u32) = (m, 0);\n");
        put!(out, "'trapped: {{ let end: u32 = 'trap: {{");
        out.push_str(&self.out);
        put!(out, "unreachable!() }}; trapped_at(m, end, budget); }}");
        put!(out, "(TRAPPED, zero())");
        out
    }

    fn declarations(&self, parameters: &[Local]) -> String {
        let mut out = String::new();
        for local in self.locals.iter().filter(|local| parameters.binary_search(local).is_err()) {
            put!(out, "let mut {local}: {:?} = zero();", local.form);
        }
        self.views.iter().for_each(|view| put!(out, "let mut view{view} = NO_VIEW;"));
        self.places.iter().for_each(|place| put!(out, "let mut place{place} = no_place(m);"));
        out
    }

    fn local(&mut self, form: Form, offset: u32) -> Local {
        self.locals.insert(Local { form, offset });
        Local { form, offset }
    }

    fn write_blocks(&mut self) {
        let (function, structure) = (self.function, self.structure);
        let starts = liveness::at_blocks(self.program, function);
        for position in 0..=function.blocks.len() {
            for scope in structure.opens[position].iter().rev() {
                match scope {
                    Scope::Before(block) => put!(self.out, "'b{block}: {{"),
                    Scope::Loop(head) => put!(self.out, "'l{head}: loop {{"),
                }
            }
            match position.checked_sub(1) {
                Some(block) => self.write_block(block, &starts),
                None => self.write_resumes(&starts),
            }
            for scope in &structure.closes[position] {
                match scope {
                    Scope::Before(_) => put!(self.out, "}}"),
                    Scope::Loop(head) => put!(self.out, "break 'l{head}; }}"),
                }
            }
        }
    }

    fn write_resumes(&mut self, starts: &[Live]) {
        let before = std::mem::take(&mut self.out);
        let mut arms = Vec::new();
        for (block, offset) in self.function.resumes() {
            self.load(&starts[block], starts[block].all());
            arms.push((offset.into(), std::mem::take(&mut self.out) + &self.jump(0, block)));
        }
        self.out = before + &choice("at", &arms, "");
    }

    /// The statements that go from a position to a block.
    fn jump(&self, from: usize, to: usize) -> String {
        if to < from {
            return format!("continue 'l{to};");
        }
        match self.structure.first_stop(from, to) {
            stop if stop == to => format!("break 'b{to};"),
            stop => format!("goto = {to}; break 'b{stop};"),
        }
    }

    fn write_block(&mut self, index: usize, starts: &[Live]) {
        self.block = index;
        for &to in &self.structure.forwards[index] {
            put!(self.out, "if goto == {to} {{ goto = 0; {} }}", self.jump(index + 1, to));
        }
        // Liveness runs backwards, so the steps are written last first.
        let mut texts = vec![std::mem::take(&mut self.out)];
        let mut live = liveness::at_end(self.function, starts, index);
        for step in self.function.steps[self.function.blocks[index].steps.clone()].iter().rev() {
            self.write_step(step, &live);
            texts.push(std::mem::take(&mut self.out));
            liveness::step_back(self.program, self.function, step, &mut live);
        }
        self.out = std::mem::take(&mut texts[0]);
        self.out.extend(texts.into_iter().rev());
    }

    fn write_step(&mut self, step: &Step, after: &Live) {
        for piece in step.gathered().into_iter().flat_map(Local::pieces) {
            self.locals.insert(piece);
            put!(self.out, "store(fp, {}, {piece});", piece.offset);
        }
        match step.op() {
            _ if step.returned().is_some() => self.write_return(step),
            Op::Call | Op::CallRef => self.write_call(step, after),
            Op::Switch => self.write_switch(step),
            Op::CallHost if !self.program.shows_frame(step) => {
                let [import, args, dst] =
                    [Kind::Import, Kind::HostArgs, Kind::HostResult].map(|kind| step.operand(kind));
                let call = format!("call_binding(m, {import}, fp.add({args}), fp.add({dst}))");
                put!(self.out, "if !{call} {{ break 'trap {}; }}", step.end);
                self.load(after, dst..dst + self.program.import(step).result);
            }
            _ if step.is_framed() => self.write_framed(step, after),
            _ => self.write_local(step, after),
        }
    }

    /// The operands as `aego_vm::native` takes them.
    fn operands(&mut self, step: &Step, framed: bool) -> Vec<String> {
        let operand = |(kind, value): (Kind, i64)| match (kind, Form::of(kind)) {
            (_, Some(form)) if !framed => self.local(form, value as u32).to_string(),
            (Kind::ViewIn | Kind::ViewOut, _) => {
                self.views.insert(value);
                format!("view{value}")
            }
            (Kind::PlaceIn | Kind::PlaceOut, _) => {
                self.places.insert(value);
                format!("place{value}")
            }
            (Kind::Ahead | Kind::Back, _) => "()".into(),
            (Kind::Long, _) => format!("{value:#x}"),
            _ => value.to_string(),
        };
        step.instr.kinds_and_values().map(operand).collect()
    }

    fn write_local(&mut self, step: &Step, after: &Live) {
        let (op, operands) = (step.op(), self.operands(step, false));
        let call = format!("local::{}(m, this, budget, {})", op.name(), operands.join(", "));
        let written = liveness::written(self.program, step);
        let sets =
            written.is_some() || matches!(op.operands(), [Kind::ViewOut | Kind::PlaceOut, ..]);
        let jumps = op.operands().iter().any(|kind| matches!(kind, Kind::Ahead | Kind::Back));
        // Naming the outcome only when it has several uses saves the Rust compiler's time.
        let done = if op.is_total() && !(sets && jumps) {
            call
        } else {
            put!(self.out, "let done = {call}; budget = done.budget;");
            put!(self.out, "if done.trapped {{ break 'trap {}; }}", step.end);
            "done".into()
        };
        if sets {
            put!(self.out, "{} = {done}.out;", operands[0]);
        }
        if let Some((bytes, Some(form))) = written {
            self.spread(Local { form, offset: bytes.start }, after);
        }
        if jumps {
            let jump = self.jump(self.block + 1, self.function.blocks[self.block].targets[0]);
            match op {
                Op::Jump | Op::Loop => put!(self.out, "{jump}"),
                _ => put!(self.out, "if {done}.jumped {{ {jump} }}"),
            }
        } else if !sets && op.is_total() {
            put!(self.out, "{done};");
        }
    }

    fn write_framed(&mut self, step: &Step, after: &Live) {
        let (op, operands) = (step.op(), self.operands(step, true).join(", "));
        let state = format!("m, this, budget, fp, {}", step.end);
        let call = match op {
            Op::Start => {
                let entry = self.program.entry(self.program.callee(step));
                format!("direct::start(({state}), ({operands}), {entry})")
            }
            Op::Emit => {
                let [signal, args, bytes, inlined] =
                    [Kind::Signal, Kind::InN, Kind::Bytes, Kind::Small]
                        .map(|kind| step.operand(kind));
                format!("s{signal}_{bytes}(({state}), {args}, {inlined})")
            }
            Op::Concat => {
                let [dst, parts, bytes, sorts] =
                    [Kind::Out8, Kind::InN, Kind::Bytes, Kind::Word].map(|kind| step.operand(kind));
                format!(
                    "direct::concat::<{}, {sorts}>(({state}), {dst}, {parts})",
                    bytes.div_ceil(8)
                )
            }
            Op::Append4 | Op::Append8 | Op::AppendN => {
                format!("inlined::{}({state}, {operands})", op.name())
            }
            _ => format!("framed::{}({state}, {operands})", op.name()),
        };
        if op.is_total() {
            put!(self.out, "{call};");
        } else {
            put!(self.out, "let done = {call}; if done.trapped {{ break 'trapped; }}");
            put!(self.out, "this = done.this; budget = done.budget;");
        }
        if op.is_yield() {
            put!(self.out, "return (budget, zero());");
        } else if let Some((bytes, _)) = liveness::written(self.program, step) {
            self.load(after, bytes);
        }
    }

    fn write_switch(&mut self, step: &Step) {
        let (value, low) =
            (self.local(Form::Pair, step.operand(Kind::In8)), step.operand(Kind::Int) as i32);
        let targets = &self.function.blocks[self.block].targets;
        let (default, from) = (targets[targets.len() - 1], self.block + 1);
        let cases = (i64::from(low)..).zip(targets).filter(|&(_, &to)| to != default);
        let arms: Vec<_> = cases.map(|(case, &to)| (case, self.jump(from, to))).collect();
        let text = choice(&format!("i64::from_le({value})"), &arms, &self.jump(from, default));
        self.out.push_str(&text);
    }

    fn write_return(&mut self, step: &Step) {
        let offset = step.instr.operands[0] as u32;
        let value = match (self.function.result, step.returned().map_or(0, Returned::bytes)) {
            (Returned::Value(form), _) => self.local(form, offset).to_string(),
            (_, 0) => "()".into(),
            (_, bytes) => format!("fp.copy_from(fp.add({offset}), {bytes})"),
        };
        put!(self.out, "return (budget, {value});");
    }

    fn write_call(&mut self, step: &Step, after: &Live) {
        let index = self.program.callee(step);
        let callee = &self.program.functions[index];
        let [window, inlined, dst] =
            [Kind::Window, Kind::Small, Kind::Result].map(|kind| step.operand(kind));
        let (end, mut this) = (step.end, "this");
        if step.op() == Op::CallRef {
            let target = self.local(Form::Pair, step.operand(Kind::In8));
            put!(self.out, "let done = local::Deref(m, this, budget, this, {target});");
            put!(self.out, "if done.trapped {{ break 'trap {end}; }}");
            this = "done.out";
        }
        let mut args = format!("&mut *m, fp.add({window}), {this}, room - {}, budget", 1 + inlined);
        for input in callee.inputs.locals(callee.inputs.all()) {
            _ = write!(args, ", {}", self.local(input.form, window + input.offset));
        }
        if callee.recorded {
            put!(self.out, "push(m, {end}, fp, this, {inlined});");
        }
        put!(self.out, "let done = c{index}({args}); budget = done.0;");
        if callee.recorded {
            put!(self.out, "if budget < 0 {{ break 'trapped; }} this = pop(m);");
        } else {
            put!(self.out, "if budget < 0 {{ trapped_in_call(m, {end}); break 'trapped; }}");
        }
        match callee.result {
            Returned::Nothing => {}
            Returned::Value(form) => {
                let result = self.local(form, dst);
                put!(self.out, "{result} = done.1;");
                self.spread(result, after);
            }
            Returned::Memory(bytes) => {
                put!(self.out, "fp.add({dst}).copy_from(fp.add({window}), {bytes});");
                self.load(after, dst..dst + bytes);
            }
        }
    }

    /// Copies a local that has just been set to wherever else its words will be read.
    fn spread(&mut self, from: Local, live: &Live) {
        if live.any_in_memory(from.bytes()) {
            put!(self.out, "store(fp, {}, {from});", from.offset);
        }
        let others = live.locals(from.bytes()).into_iter().filter(|&other| other != from);
        for other in others {
            self.update(other, live, from.bytes(), |offset, form| {
                format!("part::<{}, {form:?}>({from})", offset - from.offset)
            });
        }
    }

    /// Reads the locals that hold any of `bytes`, which are now right only in the frame.
    fn load(&mut self, live: &Live, bytes: Range<u32>) {
        let frame = live.all();
        for local in live.locals(bytes.clone()) {
            let bytes = bytes.start..bytes.end.min(frame.end);
            self.update(local, live, bytes, |offset, form| {
                format!("load::<{form:?}>(fp, {offset})")
            });
        }
    }

    /// Brings the words of `local` that lie in `bytes` up to date, as few pieces as can be. `read` gives
    /// the expression for a piece.
    fn update(
        &mut self,
        local: Local,
        live: &Live,
        bytes: Range<u32>,
        read: impl Fn(u32, Form) -> String,
    ) {
        self.locals.insert(local);
        let shared = local.offset.max(bytes.start)..local.bytes().end.min(bytes.end);
        let whole = Local::pieces(shared.clone()).next().filter(|piece| piece.bytes() == shared);
        let whole = whole.map(|piece| piece.form);
        let pieces: Vec<_> = match whole {
            Some(form) if form == local.form => {
                return put!(self.out, "{local} = {};", read(local.offset, form));
            }
            Some(form) => vec![(shared.start, form)],
            None => live
                .lanes(local)
                .filter(|word| shared.contains(word))
                .map(|word| (word, Form::Word))
                .collect(),
        };
        for (offset, form) in pieces {
            let piece = read(offset, form);
            put!(
                self.out,
                "{local} = with_part::<{}, _>({local}, {piece});",
                offset - local.offset
            );
        }
    }
}

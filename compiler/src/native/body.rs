//! Writes the Rust for one function: its body `bN`, the entry `eN` that the VM calls, and the check `cN`
//! that other scripts call.

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::ops::Range;

use aego_vm::isa::{Kind, Op, Prologue};

use super::code::{Function, Program, Returned, Step};
use super::liveness;
use super::registers::{Form, Live, Local};
use super::structure::{Scope, Structure};

/// Adds a line to a `String`.
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        _ = writeln!($out, "    {line}");
    }};
}

const CONTEXT: &str =
    "m: &mut Machine, fp: *mut u8, mut this: *mut u8, room: isize, mut budget: i64";

/// The name of a function's entry. It prints as Rust with `{:?}` inside an `Option`.
pub struct Entry(usize);

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "e{}", self.0)
    }
}

pub fn write_function(out: &mut String, program: &Program<'_>, index: usize) -> Option<Entry> {
    let function = &program.functions[index];
    let structure = function.structure.as_ref().filter(|_| !function.is_fallback());
    let inputs = function.inputs.locals(function.inputs.all());
    let typed: String =
        inputs.iter().map(|local| format!(", mut {local}: {:?}", local.form)).collect();
    let passed: String = inputs.iter().map(|local| format!(", {local}")).collect();
    let gives = match function.result {
        Returned::Value(form) => format!("(i64, {form:?})"),
        _ => "(i64, ())".into(),
    };
    let sleeps = function.resumes().next().is_some();
    let (at_typed, at, from_start) =
        if sleeps { (", at: u32", ", at", ", 0") } else { ("", "", "") };

    if function.called {
        let Prologue { frame, depth, cost, .. } = function.prologue;
        _ = writeln!(out, "#[inline]\nunsafe fn c{index}({CONTEXT}{typed}) -> {gives} {{");
        if structure.is_some() {
            put!(out, "if may_enter(m, fp, room, budget, ({frame}, {depth}, {cost})) {{");
            put!(
                out,
                "return b{index}(m, fp, this, room, budget - {cost}{passed}{from_start}); }}"
            );
        }
        put!(out, "i{index}(m, fp, this, room, budget{passed})\n}}");
        _ = writeln!(
            out,
            "#[cold] #[inline(never)]\nunsafe fn i{index}({CONTEXT}{typed}) -> {gives} {{"
        );
        write_detour(out, function, &inputs);
    }
    let structure = structure?;

    let mut entry = Writer::new(program, function, structure);
    entry.load(&function.inputs, function.inputs.all());
    _ = writeln!(out, "unsafe fn e{index}({CONTEXT}, at: u32) -> i64 {{");
    out.push_str(&entry.declarations(&[]));
    out.push_str(&entry.out);
    put!(out, "let (budget, result) = b{index}(m, fp, this, room, budget{passed}{at});");
    if let Returned::Value(_) = function.result {
        put!(out, "if budget >= 0 {{ store(fp, 0, result); }}");
    }
    put!(out, "budget\n}}");

    let mut body = Writer::new(program, function, structure);
    body.write_blocks();
    _ = writeln!(out, "unsafe fn b{index}({CONTEXT}{typed}{at_typed}) -> {gives} {{");
    put!(out, "let (m, mut goto): (*mut Machine, u32) = (m, 0);");
    out.push_str(&body.declarations(&inputs));
    put!(out, "'trapped: {{ let end: u32 = 'trap: {{");
    out.push_str(&body.out);
    put!(out, "unreachable!() }}; trapped_at(m, end, budget); }}");
    put!(out, "(TRAPPED, zero())\n}}\n");
    Some(Entry(index))
}

/// Hands the call to the interpreter.
fn write_detour(out: &mut String, function: &Function, inputs: &[Local]) {
    let mut args = String::new();
    for &local in inputs {
        for word in function.inputs.lanes(local) {
            _ = write!(args, "({word}, part::<{}, _>({local})), ", word - local.offset);
        }
    }
    let (code, recorded, result) =
        (function.record.code, function.recorded, function.result.bytes());
    put!(
        out,
        "let call = Detour {{ code: {code}, recorded: {recorded}, args: &[{args}], result: {result} }};"
    );
    put!(out, "let budget = interpret(m, fp, this, room, budget, &call);");
    put!(out, "(budget, if budget < 0 {{ zero() }} else {{ load(fp, 0) }})\n}}");
}

struct Writer<'a> {
    program: &'a Program<'a>,
    function: &'a Function,
    structure: &'a Structure,
    out: String,
    locals: BTreeSet<Local>,
    views: BTreeSet<i64>,
    places: BTreeSet<i64>,
    /// The block being written.
    block: usize,
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program<'a>, function: &'a Function, structure: &'a Structure) -> Self {
        let (locals, views, places) = Default::default();
        Self { program, function, structure, out: String::new(), locals, views, places, block: 0 }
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
        for (block, offset) in self.function.resumes() {
            put!(self.out, "if at == {offset} {{");
            self.load(&starts[block], starts[block].all());
            put!(self.out, "{} }}", self.jump(0, block));
        }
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
        let call = format!("framed::{}(m, this, budget, fp, {}, {operands})", op.name(), step.end);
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
        put!(self.out, "match i64::from_le({value}) {{");
        let targets = &self.function.blocks[self.block].targets;
        for (index, &to) in targets.iter().enumerate() {
            let case = i64::from(low) + index as i64;
            let pattern = if index + 1 == targets.len() { "_".into() } else { case.to_string() };
            put!(self.out, "{pattern} => {{ {} }}", self.jump(self.block + 1, to));
        }
        put!(self.out, "}}");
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
        let whole = [Form::Word, Form::Pair, Form::Quad]
            .into_iter()
            .find(|form| form.bytes() as usize == shared.len());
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

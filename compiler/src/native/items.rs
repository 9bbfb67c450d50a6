//! Writes the Rust functions around each body. For the bundle's function N they are:
//!
//! | Name | Job |
//! |---|---|
//! | `bN` | The body. It takes its parameters as locals, and has been charged for. |
//! | `eN` | The VM's way in, from parameters in the frame. |
//! | `cN` | A script's way in: checks budget, depth and stack, and goes to `bN` or `iN`. |
//! | `iN` | Hands the call to the interpreter. |
//!
//! `sN_B` emits signal N with B bytes of arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use aego_vm::bundle::Script;
use aego_vm::isa::{Kind, Op, Prologue};

use super::body::Writer;
use super::code::{Function, Program, Returned};
use super::{choice, put};

const CONTEXT: &str =
    "m: &mut Machine, fp: *mut u8, mut this: *mut u8, room: isize, mut budget: i64";
/// The handlers that an `Emit` tests for. The rest are found through the table of functions.
const MAX_FORESEEN_HANDLERS: usize = 8;
/// Bytes of the bundle's code in one module. The Rust compiler gives each module a thread.
const MODULE_BYTES: u32 = 32 << 10;

/// How a function's Rust is declared and called.
struct Signature {
    typed: String,
    passed: String,
    gives: String,
}

impl Signature {
    fn of(function: &Function) -> Self {
        let inputs = function.inputs.locals(function.inputs.all());
        Self {
            typed: inputs.iter().map(|local| format!(", mut {local}: {:?}", local.form)).collect(),
            passed: inputs.iter().map(|local| format!(", {local}")).collect(),
            gives: match function.result {
                Returned::Value(form) => format!("(i64, {form:?})"),
                _ => "(i64, ())".into(),
            },
        }
    }
}

pub fn write_all(program: &Program<'_>) -> String {
    let scripts = program.bundle.all::<Script>();
    let updates: BTreeSet<_> =
        scripts.flat_map(|(_, script)| [script.update, script.fixed_update]).collect();
    let (mut out, mut module_start) = (String::from("mod part0 { use super::*;\n\n"), 0);
    for (index, function) in program.functions.iter().enumerate() {
        if function.record.code - module_start > MODULE_BYTES {
            let (before, next) = (module_start, function.record.code);
            _ = writeln!(out, "}} use self::part{before}::*;\nmod part{next} {{ use super::*;\n");
            module_start = next;
        }
        let signature = Signature::of(function);
        if function.called {
            write_check(&mut out, function, index, &signature);
            write_detour(&mut out, function, index, &signature);
        }
        if let Some(writer) = Writer::new(program, function) {
            write_entry(&mut out, &writer, index, &signature, updates.contains(&(index as u32)));
            let Signature { typed, gives, .. } = signature;
            _ = writeln!(out, "pub unsafe fn b{index}({CONTEXT}, at: u32{typed}) -> {gives} {{");
            _ = writeln!(out, "{}}}\n", writer.body());
        }
    }
    write_emitters(&mut out, program);
    _ = writeln!(out, "}} use self::part{module_start}::*;\n");
    out
}

fn may_enter(function: &Function) -> String {
    let Prologue { frame, depth, cost, .. } = function.prologue;
    format!("may_enter(m, fp, room, budget, ({frame}, {depth}, {cost}))")
}

fn write_check(out: &mut String, function: &Function, index: usize, signature: &Signature) {
    let (Signature { typed, passed, gives }, cost) = (signature, function.prologue.cost);
    _ = writeln!(out, "#[inline]\npub unsafe fn c{index}({CONTEXT}{typed}) -> {gives} {{");
    if function.is_native() {
        let body = format!("b{index}(m, fp, this, room, budget - {cost}, 0{passed})");
        put!(out, "if {} {{ return {body}; }}", may_enter(function));
    }
    put!(out, "i{index}(m, fp, this, room, budget{passed})\n}}");
}

fn write_detour(out: &mut String, function: &Function, index: usize, signature: &Signature) {
    let mut args = String::new();
    for local in function.inputs.locals(function.inputs.all()) {
        for word in function.inputs.lanes(local) {
            _ = write!(args, "({word}, part::<{}, _>({local})), ", word - local.offset);
        }
    }
    let Signature { typed, gives, .. } = signature;
    let (code, recorded, result) =
        (function.record.code, function.recorded, function.result.bytes());
    let fields = format!("code: {code}, recorded: {recorded}, result: {result}, args: &[{args}]");
    _ = writeln!(
        out,
        "#[cold]\n#[inline(never)]\npub unsafe fn i{index}({CONTEXT}{typed}) -> {gives} {{"
    );
    put!(out, "let budget = interpret(m, fp, this, room, budget, &Detour {{ {fields} }});");
    put!(out, "(budget, if budget < 0 {{ zero() }} else {{ load(fp, 0) }})\n}}");
}

/// One that `repeats` has a loop of its own over the instances that take their turns in a row.
fn write_entry(
    out: &mut String,
    writer: &Writer<'_>,
    index: usize,
    signature: &Signature,
    repeats: bool,
) {
    let function = writer.function;
    _ = writeln!(out, "#[inline]\npub unsafe fn e{index}({CONTEXT}, at: u32) -> i64 {{ loop {{");
    out.push_str(&writer.load_inputs());
    put!(out, "let (left, result) = b{index}(m, fp, this, room, budget, at{});", signature.passed);
    if let Returned::Value(_) = function.result {
        put!(out, "if left >= 0 {{ store(fp, 0, result); }}");
    }
    if repeats && function.resumes().next().is_none() {
        let next = format!("direct::next_instance(m, fp, {})", function.record.code);
        put!(out, "if left >= 0 && at == direct::REPEAT {{ if let Some(next) = {next} {{");
        put!(
            out,
            "(this, budget) = (next.0, next.1 - {}); continue; }} }}",
            function.prologue.cost
        );
    }
    put!(out, "return left;\n}} }}");
}

fn write_emitters(out: &mut String, program: &Program<'_>) {
    let (mut emits, mut handlers) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for step in program
        .functions
        .iter()
        .filter(|function| function.is_native())
        .flat_map(|function| &function.steps)
    {
        let signal = step.operand(Kind::Signal);
        match step.op() {
            Op::Emit => _ = emits.insert((signal, step.operand(Kind::Bytes))),
            Op::Connect if program.functions[program.callee(step)].is_native() => {
                handlers.entry(signal).or_default().insert(program.callee(step));
            }
            _ => {}
        }
    }
    for (signal, bytes) in emits {
        let arm = |&index: &usize| {
            let function = &program.functions[index];
            let call =
                format!("e{index}(m, fp, this, room, budget - {}, at)", function.prologue.cost);
            let arm = format!("if {} {{ return Some({call}); }}", may_enter(function));
            (function.record.code.into(), arm)
        };
        let foreseen = handlers.get(&signal).into_iter().flatten().take(MAX_FORESEEN_HANDLERS);
        let state = "state: (*mut Machine, *mut u8, i64, *mut u8, u32)";
        _ = writeln!(
            out,
            "pub unsafe fn s{signal}_{bytes}({state}, args: u32, inlined: u32) -> Done<()> {{"
        );
        put!(
            out,
            "direct::emit(state, ({signal}, args, {bytes}, inlined), |m, fp, this, room, budget, at| {{"
        );
        out.push_str(&choice("at", &foreseen.map(arm).collect::<Vec<_>>(), ""));
        put!(out, "None }})\n}}\n");
    }
}

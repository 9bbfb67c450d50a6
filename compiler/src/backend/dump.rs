//! A bundle's code as text, for `aego dump script`.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use aego_vm::bundle::{self, Bundle, BundleError, FunctionFlags, ImportKind, NONE, Section};
use aego_vm::isa::{Instr, Kind, Op};
use aego_vm::types::{CONSTANT_TEXT, NODE_FIELD, SELF_FIELD};
use hashbrown::HashMap;

use super::link::{owner_name, script_name};
use super::lower::Survey;
use crate::SourceFile;
use crate::hir::{self, ExprId, ExprKind, ItemId, Package, Program, SignalSource};
use crate::source::last_element;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DumpError {
    Bundle(BundleError),
    /// No package or script has this name.
    NoTarget(String),
    /// The target has no function of this name.
    NoFunction(String),
}

impl fmt::Display for DumpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DumpError::Bundle(error) => error.fmt(f),
            DumpError::NoTarget(name) => write!(f, "there is no package or script named `{name}`"),
            DumpError::NoFunction(name) => write!(f, "there is no function named `{name}`"),
        }
    }
}

impl std::error::Error for DumpError {}

/// Lists the code that `bundle`, built from `program`, holds for a package or a script, or for all if
/// `target` is empty. `function` narrows it to one function.
pub fn dump(
    program: &Program,
    bundle: &[u8],
    target: &str,
    function: Option<&str>,
) -> Result<String, DumpError> {
    let bundle = Bundle::parse(bundle).map_err(DumpError::Bundle)?;
    let files = program.packages().flat_map(|package| &package.files);
    let files = files.map(|file| (&file.path[..], &**file)).collect();
    let mut listing = Listing { program, bundle, files, out: String::new() };
    let mut packages: Vec<_> = program.packages().collect();
    packages.sort_by_key(|package| &package.path);
    let (mut found_target, mut found_function) = (target.is_empty(), false);
    for package in packages {
        let whole = target.is_empty() || is_named(&package.path, target);
        let is_chosen = |script: &str| whole || is_named(script, target);
        let scripts =
            (0..package.scripts.len() as u32).map(|index| ItemId { package: package.id, index });
        if !whole && !scripts.into_iter().any(|id| is_chosen(&script_name(program, id))) {
            continue;
        }
        found_target = true;
        let chosen = bundle.all::<bundle::Function>().filter(|(index, each)| {
            let script = bundle.name(bundle.get::<bundle::Script>(each.script).name);
            bundle.name(each.package) == &*package.path
                && each.flags & FunctionFlags::FALLBACK.bits() == 0
                && is_chosen(script)
                && function.is_none_or(|name| is_named(&listing.function_name(*index), name))
        });
        let chosen: Vec<_> = chosen.map(|(index, _)| index).collect();
        found_function |= !chosen.is_empty();
        if function.is_none() || !chosen.is_empty() {
            listing.header(package, &chosen);
            chosen.into_iter().for_each(|index| listing.function(index));
        }
    }
    match function {
        _ if !found_target => Err(DumpError::NoTarget(target.to_owned())),
        Some(name) if !found_function => Err(DumpError::NoFunction(name.to_owned())),
        _ => Ok(listing.out),
    }
}

/// Whether `given` is the full name, or its last elements. Dots and slashes are alike.
fn is_named(full: &str, given: &str) -> bool {
    let [full, given] = [full, given].map(|name| format!(".{}", name.replace('/', ".")));
    full.ends_with(&given)
}

struct Listing<'a> {
    program: &'a Program,
    bundle: Bundle<'a>,
    files: HashMap<&'a str, &'a SourceFile>,
    out: String,
}

impl Listing<'_> {
    fn line(&mut self, text: fmt::Arguments) {
        // Writing to a string cannot fail.
        _ = writeln!(self.out, "{text}");
    }

    fn function_name(&self, index: u32) -> String {
        let function = self.bundle.get::<bundle::Function>(index);
        let script = self.bundle.name(self.bundle.get::<bundle::Script>(function.script).name);
        match script.rsplit_once('.') {
            Some((_, script)) => format!("{script}.{}", self.bundle.name(function.name)),
            None => self.bundle.name(function.name).to_owned(),
        }
    }

    fn import_name(&self, index: u32) -> String {
        let import = self.bundle.get::<bundle::Import>(index);
        let (owner, name) = (self.bundle.name(import.owner), self.bundle.name(import.name));
        match import.kind {
            kind if kind == ImportKind::GetComponent as u32 => format!("Get<{owner}>"),
            kind if kind == ImportKind::HasComponent as u32 => format!("Has<{owner}>"),
            kind if kind == ImportKind::Set as u32 => format!("{owner}.{name}="),
            _ => format!("{owner}.{name}"),
        }
    }

    /// What a package declares and uses, and the bindings that the listed functions call.
    fn header(&mut self, package: &Package, functions: &[u32]) {
        let (program, bundle) = (self.program, self.bundle);
        let mut rows = BTreeSet::new();
        let modules =
            package.host_imports.iter().map(|id| &program.bindings.modules[id.index()].path);
        for path in package.imports.iter().map(|&id| &program.package(id).path).chain(modules) {
            rows.insert((0, format!("import {path}")));
        }
        for function in functions.iter().map(|&index| bundle.get::<bundle::Function>(index)) {
            let code = bundle.instructions(function.code, function.end);
            for import in code.filter_map(|(_, instr)| instr.operand(Kind::Import)) {
                rows.insert((1, format!("extern {}", self.import_name(import as u32))));
            }
        }
        for each in &package.enums {
            let members: Vec<_> = each.members.iter().map(|member| &*member.name).collect();
            rows.insert((2, format!("enum {} {{ {} }}", each.decl.name, members.join(" "))));
        }
        for script in &package.scripts {
            for signal in &script.signals {
                let types: Vec<_> =
                    signal.params.iter().map(|param| program.type_name(param.ty)).collect();
                let (script, name) = (&script.decl.name, &signal.decl.name);
                rows.insert((3, format!("signal {script}.{name}({})", types.join(", "))));
            }
        }
        package.functions.iter().for_each(|function| uses(program, package, function, &mut rows));
        let gap = if self.out.is_empty() { "" } else { "\n" };
        self.line(format_args!("{gap}package {}", package.path));
        rows.into_iter().for_each(|(_, row)| self.line(format_args!("  {row}")));
    }

    fn function(&mut self, index: u32) {
        let bundle = self.bundle;
        let function = bundle.get::<bundle::Function>(index);
        let prologue = bundle.prologue(function.code).unwrap_or_default();
        let (name, frame, cost) = (self.function_name(index), prologue.frame, prologue.cost);
        let mut notes = format!("frame {frame}, cost {cost}");
        if prologue.depth > 1 {
            notes += &format!(", depth {}", prologue.depth);
        }
        if function.flags & FunctionFlags::COROUTINE.bits() != 0 {
            notes += &format!(", coroutine, saved {}", function.saved);
        }
        self.line(format_args!("\nfunc {name} ({notes})"));
        let (mut shown, mut steps_left) = (None, 0);
        for (at, instr) in bundle.instructions(function.code, function.end) {
            let line = bundle.search::<bundle::Line>(at);
            if let Some(line) = line.filter(|_| std::mem::replace(&mut shown, line) != line) {
                self.source(index, bundle.get(line));
            }
            // A jump into a sequence may begin another; the marks follow the way straight down.
            let mark = match (steps_left, instr.fused().filter(|fused| fused.steps.len() > 1)) {
                (0, Some(fused)) => {
                    steps_left = fused.steps.len();
                    '/'
                }
                (0, None) => ' ',
                (1, _) => '\\',
                _ => '|',
            };
            steps_left = steps_left.saturating_sub(1);
            let end = at + instr.op.size() as u32;
            let operands = instr.kinds_and_values().zip(instr.op.operand_names());
            let operands = operands.filter_map(|((kind, value), name)| {
                self.operand(&function, &instr, end, (kind, name), value)
            });
            let text =
                format!("{:<13} {}", instr.op.name(), operands.collect::<Vec<_>>().join(", "));
            self.line(format_args!("  {:>5} {mark} {}", at - function.code, text.trim_end()));
        }
    }

    fn source(&mut self, function: u32, line: bundle::Line) {
        let inlined =
            (line.inline != NONE).then(|| self.bundle.get::<bundle::Inline>(line.inline).function);
        let path =
            self.bundle.name(self.bundle.get::<bundle::Function>(inlined.unwrap_or(function)).file);
        let text = self.files.get(path).map_or("", |file| file.line_text(line.line)).trim();
        let text = text[..text.floor_char_boundary(120)].to_owned();
        let note = inlined
            .map_or(String::new(), |index| format!("  (inlined {})", self.function_name(index)));
        self.line(format_args!("  ; {}:{} {text}{note}", last_element(path), line.line));
    }

    /// `None` for what tells a reader nothing.
    fn operand(
        &self,
        function: &bundle::Function,
        instr: &Instr,
        end: u32,
        (kind, name): (Kind, &str),
        value: i64,
    ) -> Option<String> {
        use Kind::*;
        let (bundle, index) = (self.bundle, value as u32);
        Some(match kind {
            HostResult
                if bundle.get::<bundle::Import>(instr.operand(Import)? as u32).result == 0 =>
            {
                return None;
            }
            In4 | In8 | In16 | InN | Out4 | Out8 | Out16 | OutN => format!("r{value}"),
            HostArgs | HostResult | Window => format!("r{value}"),
            Result => format!("-> r{value}"),
            ViewIn | ViewOut => format!("v{}", value / 16),
            PlaceIn | PlaceOut => format!("p{}", value / 8),
            Offset4 | Offset8 | Offset16 | OffsetN if name == "field" => {
                self.field(function.script, index)
            }
            Offset4 | Offset8 | Offset16 | OffsetN => format!("+{value}"),
            Ahead => format!("@{}", i64::from(end - function.code) + value),
            Back => format!("@{}", i64::from(end - function.code) - value),
            Callee => self.function_name(bundle.function_at(end.wrapping_add(index))),
            Import => self.import_name(index),
            Signal => bundle.name(bundle.get::<bundle::Signal>(index).name).to_owned(),
            Script => bundle.name(bundle.get::<bundle::Script>(index).name).to_owned(),
            Type => {
                let ty = bundle.get::<bundle::Type>(index);
                if ty.name == 0 {
                    format!("{:?}", ty.kind())
                } else {
                    bundle.name(ty.name).to_owned()
                }
            }
            Int => value.to_string(),
            Float => format!("{:?}", f32::from_bits(index)),
            Word if instr.op == Op::Const4 && index > 1 => format!("{:?}", f32::from_bits(index)),
            Word if name == "k" || name == "bits" => value.to_string(),
            Long => self.text(instr.op, value).unwrap_or_else(|| format!("{value:#x}")),
            Word => format!("{name} {value:#x}"),
            Small if name == "inlined" && value == 0 => return None,
            _ => format!("{name} {value}"),
        })
    }

    /// The string constant that these bits would be. Code does not say what type a constant has.
    fn text(&self, op: Op, bits: i64) -> Option<String> {
        let offset = (bits as u32)
            .checked_sub(CONSTANT_TEXT)
            .filter(|&offset| op == Op::Const8 && offset > 0)?;
        let bytes = self
            .bundle
            .section(Section::Text)
            .get(offset as usize..)?
            .get(..(bits >> 32) as usize)?;
        let text = str::from_utf8(bytes).ok()?;
        Some(format!("{:?}", &text[..text.floor_char_boundary(60)]))
    }

    fn field(&self, script: u32, offset: u32) -> String {
        let fields = self.bundle.get(self.bundle.get::<bundle::Script>(script).fields);
        match self.bundle.members(&fields).take_while(|(_, each)| each.offset <= offset).last() {
            Some((_, field)) if field.offset == offset => {
                format!(".{}", self.bundle.name(field.name))
            }
            Some((_, field)) => {
                format!(".{}+{}", self.bundle.name(field.name), offset - field.offset)
            }
            None if offset as usize == NODE_FIELD => ".node".to_owned(),
            None if offset as usize == SELF_FIELD => ".self".to_owned(),
            None => format!("+{offset}"),
        }
    }
}

/// Adds the header's rows for what a function uses of other scripts, and what it connects.
fn uses(
    program: &Program,
    package: &Package,
    function: &hir::Function,
    rows: &mut BTreeSet<(u8, String)>,
) {
    let body = &function.body;
    let script_of = |id: ExprId| match body[id].ty.kind() {
        hir::Kind::ScriptRef(script) => Some(script),
        _ => None,
    };
    let own = function.script.map(|index| ItemId { package: package.id, index });
    let method = |id: ItemId| {
        let method = program.function(id);
        Some(format!(
            "{}.{}",
            script_name(program, ItemId { index: method.script?, ..id }),
            method.decl.name
        ))
    };
    let field = |(target, field): (ExprId, u32)| {
        let script = script_of(target)?;
        let name = &program.script(script).fields[field as usize].decl.name;
        Some((5, format!("field {}.{name}", script_name(program, script))))
    };
    let signal = |script: ItemId, index: u32| {
        format!(
            "{}.{}",
            script_name(program, script),
            program.script(script).signals[index as usize].decl.name
        )
    };
    let row = |kind: &ExprKind| match *kind {
        ExprKind::RefField { target, field: index } => field((target, index)),
        ExprKind::RefCall(id, _) => Some((6, format!("method {}", method(id)?))),
        ExprKind::Connect(ref connect) => {
            let source = match connect.signal {
                SignalSource::Own(index) => signal(own?, index),
                SignalSource::Script(source, index) => signal(script_of(source)?, index),
                SignalSource::Host(_, id) => {
                    let signal = &program.bindings.signals[id.index()];
                    format!("{}.{}", owner_name(&program.bindings, signal.owner), signal.name)
                }
            };
            Some((7, format!("connect {source} -> {}", method(connect.handler)?)))
        }
        _ => None,
    };
    let survey = Survey::of(program, body, &body.block);
    rows.extend(survey.written_through_refs.into_iter().filter_map(field));
    rows.extend(body.exprs.iter().filter_map(|expr| row(&expr.kind)));
    let referred = (0..body.exprs.len() as u32).map(ExprId).filter_map(script_of);
    rows.extend(referred.map(|script| (4, format!("scriptref {}", script_name(program, script)))));
}

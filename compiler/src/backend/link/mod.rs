//! Joins the packages' code into a bundle. Every order here follows from paths and source order.

mod names;
mod tables;

use aego_vm::bundle::{self, Bundle, FunctionFlags, NONE, Parts, ScriptFlags, Section};
use aego_vm::isa::Prologue;
use hashbrown::{HashMap, HashSet};

pub use self::names::{owner_name, script_name};
use self::tables::Tables;
use super::BuildOptions;
use super::ir::Location;
use super::machine::Compiled;
use super::package::PackageCode;
use super::symbol::{Import, Symbol};
use crate::Diagnostic;
use crate::hash::stable_hash;
use crate::hir::{ItemId, Package, Program, Role, Type};

/// A function of the bundle.
struct Entry<'a> {
    id: ItemId,
    code: &'a Compiled,
    /// Of its first instruction.
    offset: u32,
    is_fallback: bool,
}

struct Linker<'a> {
    program: &'a Program,
    options: BuildOptions,
    tables: Tables<'a>,
    entries: Vec<Entry<'a>>,
    /// Into `entries`. A fallback follows its function.
    functions: HashMap<ItemId, u32>,
    /// Each script's index, and that of its first signal.
    scripts: HashMap<ItemId, (u32, u32)>,
    imports: HashMap<Import, u32>,
    code_size: usize,
}

pub fn link<'a>(
    program: &'a Program,
    packages: &[(&'a Package, &'a PackageCode)],
    options: BuildOptions,
) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let mut linker = Linker {
        program,
        options,
        tables: Tables::new(program),
        entries: Vec::new(),
        functions: HashMap::new(),
        scripts: HashMap::new(),
        imports: HashMap::new(),
        code_size: 0,
    };
    packages.iter().for_each(|(package, code)| linker.add_package(package, code));
    linker.add_imports(packages);
    linker.tables.section(Section::Starts).resize(linker.code_size.div_ceil(16), 0);
    (0..linker.entries.len()).for_each(|index| linker.write_function(index));

    let mut tables = linker.tables;
    let types_fit = tables.finish_types();
    let counts = [
        tables.count::<bundle::Script>(),
        tables.count::<bundle::Signal>(),
        tables.count::<bundle::Import>(),
    ];
    let sections = tables.sections.each_ref().map(Vec::as_slice);
    let parts = Parts { sections, largest_record: tables.largest_record };
    if !types_fit || counts.iter().any(|&count| count > 1 << 16) || parts.size() >= 1 << 31 {
        let message = "the project is too large for one bundle";
        let note = "the limits are 2 GiB, 64 KiB for a type, and 65,536 types, scripts or signals";
        let files = packages.iter().flat_map(|(package, _)| &package.files).take(1);
        return Err(files
            .map(|file| Diagnostic::new(2029, file, Default::default(), message).note(note))
            .collect());
    }
    let mut bytes = vec![0; parts.size()];
    parts.write(&mut bytes);
    debug_assert_eq!(Bundle::parse(&bytes).and_then(|bundle| bundle.verify()), Ok(()));
    Ok(bytes)
}

impl<'a> Linker<'a> {
    fn place(&mut self, id: ItemId, code: &'a PackageCode) {
        let function = &code.functions[id.index as usize];
        self.functions.insert(id, self.entries.len() as u32);
        for (code, is_fallback) in
            [&function.main].into_iter().chain(&function.fallback).zip([false, true])
        {
            let offset = self.code_size + Prologue::SIZE;
            self.code_size = offset + code.code.len();
            self.entries.push(Entry { id, code, offset: offset as u32, is_fallback });
        }
    }

    fn add_package(&mut self, package: &Package, code: &'a PackageCode) {
        let (program, item) = (self.program, |index| ItemId { package: package.id, index });
        for (index, _) in (0..).zip(&package.functions).filter(|(_, each)| each.script.is_none()) {
            self.place(item(index), code);
        }
        // A sleeping coroutine's frame also depends on the optimiser and on the host's types.
        let own =
            stable_hash((package.source_hash, self.options.optimise as u8, program.bindings.hash));
        let interfaces = package.imports.iter().map(|&id| program.package(id).interface_hash);
        let stamp = interfaces.fold(own, |a, b| stable_hash((a, b)));
        for (index, script) in (0..).zip(&package.scripts) {
            let (first_function, first_signal) =
                (self.entries.len() as u32, self.tables.count::<bundle::Signal>());
            script.methods.iter().for_each(|&method| self.place(item(method), code));
            for signal in &script.signals {
                let name = self.tables.name(&signal.decl.name);
                let signature = names::signature(program, &signal.params, Type::VOID);
                self.tables.push(bundle::Signal { name, signature });
            }
            let with_role = |role| {
                let mut methods = script.methods.iter().map(|&method| item(method));
                methods
                    .find(|&id| program.function(id).role == role)
                    .map_or(NONE, |id| self.functions[&id])
            };
            let (fields, defaults) = self.tables.script_fields(item(index));
            let record = bundle::Script {
                name: self.tables.name(&script_name(program, item(index))),
                former: self.tables.name(&tables::lines(&script.former)),
                flags: if script.hidden { ScriptFlags::HIDE.bits() } else { 0 },
                fields,
                defaults,
                first_function,
                function_count: self.entries.len() as u32 - first_function,
                first_signal,
                signal_count: script.signals.len() as u32,
                ready: with_role(Role::Ready),
                fixed_update: with_role(Role::FixedUpdate),
                update: with_role(Role::Update),
                reloaded: with_role(Role::Reloaded),
                stamp_low: stamp as u32,
                stamp_high: (stamp >> 32) as u32,
            };
            self.scripts.insert(item(index), (self.tables.push(record), first_signal));
        }
    }

    fn add_imports(&mut self, packages: &[(&Package, &PackageCode)]) {
        let mut used = HashSet::new();
        for (package, _) in packages {
            used.extend(package.host_uses.constants.iter().map(|&id| Import::Constant(id)));
            used.extend(package.host_uses.enums.iter().map(|&id| Import::Enum(id)));
        }
        for Entry { code, .. } in &self.entries {
            for patch in &code.patches {
                if let Symbol::Import(import) = code.symbols[patch.symbol as usize] {
                    used.insert(import);
                }
            }
        }
        let describe = |import| (names::describe(&mut self.tables.layouts, import), import);
        let mut rows: Vec<_> = used.into_iter().map(describe).collect();
        rows.sort_by(|a, b| a.0.cmp(&b.0));
        for (row, import) in rows {
            let record = bundle::Import {
                kind: row.kind as u32,
                effect: row.effect as u32,
                owner: self.tables.name(&row.owner),
                name: self.tables.name(&row.name),
                signature: row.signature,
                args: row.args,
                result: row.result,
            };
            self.imports.insert(import, self.tables.push(record));
        }
    }

    /// The operand that stands for a symbol, in an instruction that ends at `end`.
    fn operand(&mut self, symbol: &Symbol, end: u32) -> u32 {
        match symbol {
            Symbol::Function(id) => {
                self.entries[self.functions[id] as usize].offset.wrapping_sub(end)
            }
            Symbol::Script(id) => self.scripts[id].0,
            Symbol::Signal(script, index) => self.scripts[script].1 + index,
            Symbol::Type(element) => {
                let size = self.tables.layouts.size(*element);
                self.tables.largest_record = self.tables.largest_record.max(size);
                self.tables.type_index(*element)
            }
            Symbol::Text(text) => self.tables.text(text),
            Symbol::Import(import) => self.imports[import],
        }
    }

    fn write_function(&mut self, index: usize) {
        let Entry { id, code, offset, is_fallback } = self.entries[index];
        let (package, function) = (self.program.package(id.package), self.program.function(id));
        let mut flags = FunctionFlags::empty();
        flags.set(FunctionFlags::COROUTINE, function.role == Role::Coroutine);
        flags.set(FunctionFlags::TEST, function.role == Role::Test && !is_fallback);
        flags.set(FunctionFlags::FALLBACK, is_fallback);
        let record = bundle::Function {
            name: self.tables.name(&function.decl.name),
            file: self.tables.name(&package.files[function.decl.file as usize].path),
            package: self.tables.name(&package.path),
            script: function.script.map_or(NONE, |index| self.scripts[&ItemId { index, ..id }].0),
            flags: flags.bits(),
            signature: names::signature(self.program, &function.params, function.result),
            code: offset,
            end: offset + code.code.len() as u32,
            saved: code.saved,
            fallback: if code.prologue.depth > 1 { index as u32 + 1 } else { NONE },
        };
        self.tables.push(record);
        self.tables.largest_record = self.tables.largest_record.max(code.largest_stride);

        let section = self.tables.section(Section::Code);
        section.extend(Prologue { function: index as u32, ..code.prologue }.to_bytes());
        section.extend(&code.code);
        for patch in &code.patches {
            let value = self.operand(&code.symbols[patch.symbol as usize], offset + patch.end);
            let (at, width) = ((offset + patch.at) as usize, patch.kind.width());
            self.tables.section(Section::Code)[at..][..width]
                .copy_from_slice(&value.to_le_bytes()[..width]);
        }
        for word in code.starts.iter().map(|start| (offset + start) as usize / 2) {
            self.tables.section(Section::Starts)[word / 8] |= 1 << (word % 8);
        }
        for (end, safepoint) in &code.safepoints {
            let end = offset + end;
            if !safepoint.roots.is_empty() {
                let registers = self.tables.list(&safepoint.roots);
                self.tables.push(bundle::Roots { end, registers });
            }
            if let Some(kept) = &safepoint.kept {
                let pairs =
                    kept.iter().flat_map(|&(register, ty)| [register, self.tables.type_index(ty)]);
                let pairs: Vec<_> = pairs.collect();
                let values = self.tables.list(&pairs);
                self.tables.push(bundle::Yield { end, values });
            }
        }
        if !self.options.strip {
            self.write_lines(code, offset);
        }
    }

    fn write_lines(&mut self, code: &Compiled, offset: u32) {
        let first = self.tables.count::<bundle::Inline>();
        let inline = |at: Location| at.inline.map_or(NONE, |index| first + u32::from(index));
        for call in &code.inlines {
            let function = self.functions[&call.function];
            self.tables.push(bundle::Inline {
                function,
                line: call.at.line,
                parent: inline(call.at),
            });
        }
        for &(start, at) in &code.lines {
            self.tables.push(bundle::Line {
                start: offset + start,
                line: at.line,
                inline: inline(at),
            });
        }
    }
}

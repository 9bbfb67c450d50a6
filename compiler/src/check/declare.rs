//! Works out everything about a package but its function bodies.

use super::calls::Params;
use super::*;
use crate::syntax::sym;

pub(crate) struct FileInput {
    pub syntax: Arc<ast::File>,
    /// Where each of its imports leads.
    pub targets: Vec<Target>,
}

/// One file after [`declare`].
pub(crate) struct Declared {
    pub scope: FileScope,
    pub findings: Findings,
}

pub(super) struct FileState<'f> {
    pub syntax: &'f ast::File,
    pub scope: FileScope,
    pub report: Reporter,
    pub found: Findings,
    pub first_struct: usize,
    pub first_script: usize,
}

/// The package stands in the program while it is filled in, so that its own types look like any other's.
pub(super) struct Declarer<'a> {
    pub program: &'a mut Program,
    pub id: PackageId,
    pub names: &'a Interner,
    pub files: Vec<FileState<'a>>,
}

/// Adds the package to `program`, which holds all that it imports. Its bodies are empty and its hashes zero.
pub(crate) fn declare(
    program: &mut Program,
    id: PackageId,
    path: Name,
    inputs: &[FileInput],
    names: &mut Interner,
    indexed: bool,
) -> Vec<Declared> {
    let mut package = empty_package(program, id, path, inputs);
    let mut files = Vec::with_capacity(inputs.len());
    for (FileInput { syntax, .. }, file) in inputs.iter().zip(0..) {
        let (scope, report, found) =
            (FileScope::default(), Reporter::new(&syntax.source), Findings::new(indexed));
        let mut state =
            FileState { syntax, scope, report, found, first_struct: 0, first_script: 0 };
        collect::collect(&mut package, names, file, &mut state);
        files.push(state);
    }
    for (input, state) in inputs.iter().zip(&mut files) {
        collect::bind_imports(&package, names, &input.targets, state);
    }
    program.table[id.index()] = Some(Arc::new(package));
    let mut declarer = Declarer { program, id, names, files };
    for file in 0..inputs.len() {
        declarer.struct_fields(file);
        declarer.signatures(file);
        declarer.scripts(file);
    }
    declarer.measure_structs();
    declarer.constants();
    (0..inputs.len()).for_each(|file| declarer.field_defaults(file));
    let finish = |FileState { scope, report, found, .. }| Declared {
        scope,
        findings: Findings { diagnostics: report.finish(), ..found },
    };
    declarer.files.into_iter().map(finish).collect()
}

fn empty_package(program: &Program, id: PackageId, path: Name, inputs: &[FileInput]) -> Package {
    let (mut imports, mut host_imports) = (Vec::new(), Vec::new());
    for target in inputs.iter().flat_map(|input| &input.targets) {
        match *target {
            Target::Package(id) => imports.push(id),
            Target::Module(id) => host_imports.push(id),
            Target::Broken => {}
        }
    }
    imports.sort_by_key(|&id| &program.package(id).path);
    imports.dedup();
    host_imports.sort();
    host_imports.dedup();
    Package {
        id,
        path,
        files: inputs.iter().map(|input| input.syntax.source.clone()).collect(),
        imports,
        host_imports,
        constants: Vec::new(),
        structs: Vec::new(),
        enums: Vec::new(),
        scripts: Vec::new(),
        functions: Vec::new(),
        host_uses: HostUses::default(),
        source_hash: 0,
        interface_hash: 0,
        cache_key: 0,
        scope: Scope::default(),
    }
}

impl Program {
    /// A package that is still being made, and so is not shared yet.
    pub(crate) fn package_mut(&mut self, id: PackageId) -> &mut Package {
        self.table[id.index()].as_mut().and_then(Arc::get_mut).expect("the package is being made")
    }
}

impl Declarer<'_> {
    /// A checker for what stands outside function bodies, which sees no script's members.
    pub fn checker(&mut self, file: usize) -> Checker<'_> {
        let FileState { syntax, scope, report, found, .. } = &mut self.files[file];
        Checker::new(
            Site {
                program: self.program,
                package: self.id,
                names: self.names,
                syntax,
                file: scope,
            },
            report,
            found,
        )
    }

    pub fn package(&mut self) -> &mut Package {
        self.program.package_mut(self.id)
    }

    fn struct_fields(&mut self, file: usize) {
        let state = &self.files[file];
        for (item, index) in state.syntax.tree.structs.iter().zip(state.first_struct..) {
            for (at, field) in item.fields.iter().enumerate() {
                let ty = self.checker(file).resolve_type(&field.ty);
                self.package().structs[index].fields[at].ty = ty;
            }
        }
    }

    fn signatures(&mut self, file: usize) {
        let state = &self.files[file];
        for (syntax, index) in
            state.syntax.tree.functions.iter().zip(state.scope.first_function as usize..)
        {
            let mut c = self.checker(file);
            let params = c.params(&syntax.params, file);
            let result =
                syntax.result.as_ref().map_or(Type::VOID, |written| c.resolve_type(written));
            let role = c.role(syntax, c.package.functions[index].script.is_some(), &params, result);
            for attribute in &syntax.attributes {
                c.error(3005, attribute.span, "a function takes no attributes");
            }
            let function = &mut self.package().functions[index];
            (function.params, function.result, function.role) = (params, result, role);
        }
    }

    fn scripts(&mut self, file: usize) {
        let state = &self.files[file];
        for (syntax, index) in state.syntax.tree.scripts.iter().zip(state.first_script..) {
            let found = self.checker(file).attributes(&syntax.attributes, None);
            let script = &mut self.package().scripts[index];
            (script.hidden, script.former) = (found.hide, found.former);
            for (at, signal) in syntax.signals.iter().enumerate() {
                let params = self.checker(file).params(&signal.params, file);
                self.package().scripts[index].signals[at].params = params;
            }
            for (at, ast::Field { attributes, var, .. }) in syntax.fields.iter().enumerate() {
                let mut c = self.checker(file);
                let ty = c.resolve_type(&var.ty);
                let found = c.attributes(attributes, Some((ty, var.ty.span)));
                let field = &mut self.package().scripts[index].fields[at];
                (field.ty, field.export, field.persist, field.former) =
                    (ty, found.export, found.persist, found.former);
            }
        }
    }
}

impl Checker<'_> {
    fn params(&mut self, written: &[ast::Typed], file: usize) -> Vec<Variable> {
        let mut seen = HashSet::new();
        let param = |ast::Typed { name, ty }: &ast::Typed| {
            let text = self.text(name.symbol);
            if written.len() > 1
                && !matches!(name.symbol, sym::BLANK | sym::MISSING)
                && !seen.insert(name.symbol)
            {
                self.error_with_note(
                    2018,
                    name.span,
                    format!("two parameters are named `{text}`"),
                    "rename one of them",
                );
            }
            Variable {
                decl: Decl { name: text.clone(), file: file as u32, span: name.span },
                ty: self.resolve_type(ty),
            }
        };
        written.iter().map(param).collect()
    }

    fn role(
        &mut self,
        syntax: &ast::Function,
        is_method: bool,
        params: &[Variable],
        result: Type,
    ) -> Role {
        let (name, span) = (self.text(syntax.name.symbol), syntax.name.span);
        let special =
            is_method.then(|| self.program.special_method(syntax.name.symbol, name)).flatten();
        if syntax.coroutine {
            match special {
                Some(_) => _ = self.error(2056, span, format!("`{name}` cannot be a coroutine")),
                None if !is_method => {
                    _ = self.error(
                        2053,
                        span,
                        format!("coroutine `{name}` is not a method of a script"),
                    )
                }
                None if result != Type::VOID => {
                    _ = self.error(2053, span, format!("coroutine `{name}` has a result"))
                }
                None => {}
            }
            return Role::Coroutine;
        }
        let Some((role, wanted)) = special else {
            let named_as_test =
                name.strip_prefix("Test").is_some_and(|rest| !rest.starts_with(char::is_lowercase));
            let is_test = named_as_test
                && !is_method
                && self.source.is_test()
                && params.is_empty()
                && result == Type::VOID;
            return if is_test { Role::Test } else { Role::Plain };
        };
        let wanted = Params::Host(&wanted);
        if !syntax.incomplete && (result != Type::VOID || !wanted.matches(Params::Script(params))) {
            let (code, what) = if role.is_lifecycle() {
                (2022, "lifecycle method")
            } else {
                (2060, "event handler")
            };
            let note = format!("declare it as func {name}{}", wanted.text(self.program, None));
            self.error_with_note(
                code,
                span,
                format!("{what} `{name}` has the wrong signature"),
                note,
            );
        }
        role
    }
}

impl Program {
    /// The role and parameters that a method gets from its name.
    pub(crate) fn special_method(
        &self,
        symbol: Symbol,
        name: &str,
    ) -> Option<(Role, Vec<(Name, Type)>)> {
        let dt = || vec![("dt".into(), Type::FLOAT)];
        Some(match symbol {
            sym::READY => (Role::Ready, Vec::new()),
            sym::RELOADED => (Role::Reloaded, Vec::new()),
            sym::UPDATE => (Role::Update, dt()),
            sym::FIXED_UPDATE => (Role::FixedUpdate, dt()),
            _ => {
                let (id, event) =
                    (0..).zip(&self.bindings.events).find(|(_, event)| *event.name == *name)?;
                (Role::Event(EventId(id)), event.params.clone())
            }
        })
    }
}

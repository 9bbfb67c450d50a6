//! Lists a package's declarations and imports under their names, before any type is known.

use super::declare::FileState;
use super::*;
use crate::source::last_element;
use crate::syntax::sym;

struct Collector<'a, 'f> {
    package: &'a mut Package,
    names: &'a Interner,
    file: u32,
    state: &'a mut FileState<'f>,
}

/// Adds the declarations of file number `file` to the package.
pub(super) fn collect(package: &mut Package, names: &Interner, file: u32, state: &mut FileState) {
    let tree = &state.syntax.tree;
    state.scope.first_function = package.functions.len() as u32;
    (state.first_struct, state.first_script) = (package.structs.len(), package.scripts.len());
    let mut c = Collector { package, names, file, state };
    let mut items = Vec::new();
    let no_body = Arc::new(Body::default());
    for function in &tree.functions {
        let (decl, body) = (c.decl(function.name), no_body.clone());
        c.package.functions.push(Function {
            decl,
            script: None,
            role: Role::Plain,
            params: Vec::new(),
            result: Type::VOID,
            body,
        });
    }
    items.extend(tree.constants.iter().map(|constant| (constant.name, c.constant(constant))));
    items.extend(tree.structs.iter().map(|item| (item.name, c.struct_(item))));
    items.extend(tree.enums.iter().map(|item| (item.name, c.enum_(item))));
    items.extend(tree.scripts.iter().map(|script| (script.name, c.script(script))));
    for (function, index) in tree.functions.iter().zip(c.state.scope.first_function..) {
        if c.package.functions[index as usize].script.is_none() {
            items.push((function.name, Item::Function(index)));
        }
    }
    items.sort_by_key(|(name, _)| name.span);
    for (name, item) in items {
        c.bind(None, name, item);
    }
}

impl Collector<'_, '_> {
    fn decl(&self, name: ast::Ident) -> Decl {
        Decl { name: self.names[name.symbol].clone(), file: self.file, span: name.span }
    }

    fn bind(&mut self, owner: Option<Item>, name: ast::Ident, item: Item) {
        if name.symbol == sym::MISSING {
            return;
        }
        if let Some(index) = &mut self.state.found.index {
            index.mentions.push((name.span, Def::Item(self.package.id, item)));
        }
        let report = &mut self.state.report;
        if name.symbol == sym::NODE && matches!(owner, Some(Item::Script(_))) {
            report.error(4006, name.span, "every script already has a member `node`");
            return report
                .note("it is the node that the script is attached to; choose another name");
        }
        let scope = &mut self.package.scope;
        let first = *match owner {
            Some(owner) => scope.members.entry((owner, name.symbol)).or_insert(item),
            None => scope.items.entry(name.symbol).or_insert(item),
        };
        if first != item {
            let other = self.package.decl(first);
            let file = &self.package.files[other.file as usize];
            report.error(4006, name.span, format!("`{}` is declared twice", other.name));
            report.note(format!(
                "the other declaration is on line {} of {}",
                file.line(other.span.start),
                file.path
            ));
        }
    }

    fn constant(&mut self, constant: &ast::Constant) -> Item {
        let decl = self.decl(constant.name);
        self.package.constants.push(Constant {
            decl,
            ty: Type::ERROR,
            untyped: false,
            value: Const::Zero,
            whole: None,
        });
        Item::Constant(self.package.constants.len() as u32 - 1)
    }

    fn struct_(&mut self, item: &ast::Struct) -> Item {
        let (index, decl) = (self.package.structs.len() as u32, self.decl(item.name));
        let fields = item
            .fields
            .iter()
            .map(|field| Variable { decl: self.decl(field.name), ty: Type::ERROR })
            .collect();
        self.package.structs.push(Struct {
            decl,
            fields,
            slots: 0,
            comparable: true,
            extent: Default::default(),
        });
        for (field, at) in item.fields.iter().zip(0..) {
            self.bind(Some(Item::Struct(index)), field.name, Item::StructField(index, at));
        }
        Item::Struct(index)
    }

    fn enum_(&mut self, item: &ast::Enum) -> Item {
        let (index, decl) = (self.package.enums.len() as u32, self.decl(item.name));
        let members = item.members.iter().map(|&member| self.decl(member)).collect();
        self.package.enums.push(Enum { decl, members });
        for (&member, at) in item.members.iter().zip(0..) {
            self.bind(Some(Item::Enum(index)), member, Item::EnumMember(index, at));
        }
        Item::Enum(index)
    }

    fn script(&mut self, script: &ast::Script) -> Item {
        let index = self.package.scripts.len() as u32;
        let field = |field: &ast::Field| {
            let decl = self.decl(field.var.name);
            Field {
                decl,
                ty: Type::ERROR,
                default: Const::Zero,
                export: None,
                persist: false,
                former: Vec::new(),
            }
        };
        let first_function = self.state.scope.first_function;
        let declared = Script {
            decl: self.decl(script.name),
            hidden: false,
            former: Vec::new(),
            fields: script.fields.iter().map(field).collect(),
            signals: script
                .signals
                .iter()
                .map(|s| Signal { decl: self.decl(s.name), params: Vec::new() })
                .collect(),
            methods: script.methods.clone().map(|method| first_function + method as u32).collect(),
        };
        self.package.scripts.push(declared);
        let owner = Some(Item::Script(index));
        for (signal, at) in script.signals.iter().zip(0..) {
            self.bind(owner, signal.name, Item::Signal(index, at));
        }
        for (field, at) in script.fields.iter().zip(0..) {
            self.bind(owner, field.var.name, Item::Field(index, at));
        }
        for method in script.methods.clone() {
            let function = first_function + method as u32;
            self.package.functions[function as usize].script = Some(index);
            self.bind(
                owner,
                self.state.syntax.tree.functions[method].name,
                Item::Function(function),
            );
        }
        Item::Script(index)
    }
}

/// Binds a file's imports to their names, once all of the package's own names are known.
pub(super) fn bind_imports(
    package: &Package,
    names: &mut Interner,
    targets: &[Target],
    state: &mut FileState,
) {
    for ((import, &target), place) in state.syntax.tree.imports.iter().zip(targets).zip(0..) {
        let name = last_element(&import.path);
        let symbol = names.intern(name);

        if let Some(index) = &mut state.found.index {
            index.mentions.extend(target.def().map(|def| (import.span, def)));
        }
        if state.scope.imports.contains_key(&symbol) {
            state.report.error(
                4003,
                import.span,
                format!("two imports of this file are named `{name}`"),
            );
        } else if package.scope.item(symbol).is_some() {
            state.scope.imports.insert(symbol, (place, Target::Broken));
            state.report.error(
                4007,
                import.span,
                format!("import `{name}` has the name of a declaration in this package"),
            );
        } else {
            state.scope.imports.insert(symbol, (place, target));
        }
    }
}

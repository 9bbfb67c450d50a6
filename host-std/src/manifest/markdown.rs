use aego_compiler::bindings::short_name;
use aego_compiler::manifest::*;

/// A reference page for scripters, from the bindings' names and docs.
pub fn markdown(manifest: &Manifest) -> String {
    let mut page = Page::default();
    for module in &manifest.modules {
        page.module(module);
    }
    page.section("NodeRef", "Methods of every node.", methods(&manifest.node_methods));
    for Component { name, doc, fields: list, methods: calls, signals, .. } in &manifest.components {
        let rows = fields(list).chain(methods(calls)).chain(signals_of("signal", signals));
        page.section(name, doc, rows);
    }
    let kinds = manifest.asset_kinds.iter();
    let kinds = kinds.map(|kind| (format!("AssetRef<{}>", kind.name), &kind.doc[..]));
    let doc = "The kinds of asset, and the methods of every reference to one.";
    page.section("AssetRef", doc, kinds.chain(methods(&manifest.asset_methods)));
    for data in &manifest.data_types {
        page.section(&data.name, &data.doc, fields(&data.fields).chain(methods(&data.methods)));
        let table = type_name(&HostType::Table(data.name.clone()));
        page.part(&table, "", methods(&data.table_methods));
    }
    let doc = "The engine calls these methods of the scripts that declare them.";
    page.section("Events", doc, signals_of("func", &manifest.events));
    let origin = "`aego manifest --markdown` writes this page from the bindings.";
    format!("# Script API\n\n{origin}\n\n{}\n{}", page.contents.join(" ·\n"), page.text)
}

#[derive(Default)]
struct Page {
    contents: Vec<String>,
    text: String,
}

/// A declaration and its doc.
type Row<'a> = (String, &'a str);

impl Page {
    fn module(&mut self, module: &Module) {
        // A constant for each of a hundred keys reads better as one list.
        let (documented, plain): (Vec<_>, Vec<_>) =
            module.constants.iter().partition(|constant| !constant.doc.is_empty());
        let constants = documented.iter().map(|each| (format!("const {}", each.name), &*each.doc));
        self.section(&module.path, &module.doc, methods(&module.functions).chain(constants));
        self.names("Constants", plain.iter().map(|constant| &constant.name));
        let qualified = |name| type_name(&HostType::Enum(format!("{}.{name}", module.path)));
        for Enum { name, doc, members } in &module.enums {
            self.heading("###", &qualified(name), doc);
            self.names("Members", members.iter().map(|member| &member.name));
        }
        for Handle { name, doc, awaitable, methods: calls, signals } in &module.handles {
            let note = if *awaitable { " A coroutine can wait for it with yield." } else { "" };
            let rows = methods(calls).chain(signals_of("signal", signals));
            self.part(&qualified(name), &format!("{doc}{note}"), rows);
        }
    }

    fn section<'a>(&mut self, title: &str, doc: &str, rows: impl Iterator<Item = Row<'a>>) {
        let anchor = title.to_lowercase().replace(|c: char| !c.is_alphanumeric() && c != '_', "");
        self.contents.push(format!("[{}](#{anchor})", escape(title)));
        self.heading("##", title, doc);
        self.table(rows);
    }

    fn part<'a>(&mut self, title: &str, doc: &str, rows: impl Iterator<Item = Row<'a>>) {
        let mut rows = rows.peekable();
        if rows.peek().is_some() || !doc.is_empty() {
            self.heading("###", title, doc);
            self.table(rows);
        }
    }

    fn heading(&mut self, level: &str, title: &str, doc: &str) {
        self.text += &format!("\n{level} {}\n", escape(title));
        if !doc.is_empty() {
            self.text += &format!("\n{}\n", escape(doc.trim()));
        }
    }

    fn table<'a>(&mut self, rows: impl Iterator<Item = Row<'a>>) {
        for (index, (declaration, doc)) in rows.enumerate() {
            let head = if index == 0 { "\n| | |\n|---|---|\n" } else { "" };
            self.text += &format!("{head}| `{declaration}` | {} |\n", escape(doc));
        }
    }

    fn names<'a>(&mut self, label: &str, names: impl Iterator<Item = &'a String>) {
        let names = Vec::from_iter(names.map(String::as_str));
        if !names.is_empty() {
            self.text += &format!("\n{label}: `{}`\n", names.join(" "));
        }
    }
}

/// One line in which nothing is markup, except code between backticks.
fn escape(text: &str) -> String {
    let (mut escaped, mut in_code) = (String::new(), false);
    let has_code = text.matches('`').count().is_multiple_of(2);
    for character in text.chars() {
        in_code ^= has_code && character == '`';
        let is_markup = match character {
            '`' => !has_code,
            '\\' | '<' | '>' | '*' | '_' | '[' | ']' | '#' | '&' | '~' => !in_code,
            _ => character == '|',
        };
        escaped.extend(is_markup.then_some('\\'));
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// As scripts write it.
fn type_name(ty: &HostType) -> String {
    super::write::spell(ty, |ty, name| match ty {
        HostType::Enum(_) | HostType::Handle(_) => name.rsplit('/').next().unwrap_or(name),
        _ => short_name(name),
    })
}

fn signature(name: &str, params: &[Param]) -> String {
    let params = params.iter().map(|param| format!("{} {}", param.name, type_name(&param.ty)));
    format!("{name}({})", Vec::from_iter(params).join(", "))
}

fn methods(list: &[Function]) -> impl Iterator<Item = Row<'_>> {
    list.iter().map(|function| {
        let result = function.result.as_ref().map(|ty| format!(" {}", type_name(ty)));
        (signature(&function.name, &function.params) + &result.unwrap_or_default(), &*function.doc)
    })
}

fn signals_of<'a>(word: &'a str, list: &'a [Signal]) -> impl Iterator<Item = Row<'a>> {
    list.iter()
        .map(move |each| (format!("{word} {}", signature(&each.name, &each.params)), &*each.doc))
}

fn fields(list: &[Field]) -> impl Iterator<Item = Row<'_>> {
    list.iter().map(|field| {
        let note = if field.set.is_none() { " // read-only" } else { "" };
        (format!("{} {}{note}", field.name, type_name(&field.ty)), &*field.doc)
    })
}

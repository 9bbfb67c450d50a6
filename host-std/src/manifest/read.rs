use std::collections::{HashMap, HashSet};

use aego_compiler::manifest::{self, *};

use super::{EFFECTS, VERSION};
use crate::aetext::{self, Block, Error, Pair, Value};

type Read<T> = Result<T, Error>;

/// Reads the contents of a manifest file. `file` names it in errors.
pub fn parse(file: &str, bytes: &[u8]) -> Read<Manifest> {
    let root = aetext::parse(file, bytes)?;
    root.expect(file, "manifest", VERSION)?;
    let mut reader = Reader { file, enums: HashSet::new() };
    for block in root.all("enum") {
        let module = reader.required(block, "module", Value::as_text)?;
        reader.enums.insert(format!("{module}.{}", reader.name(block)?));
    }
    reader.manifest(&root)
}

struct Reader<'a> {
    file: &'a str,
    /// Their full names. Any other name with a dot is a handle's.
    enums: HashSet<String>,
}

/// Each item's place in `list`, by its name.
fn places<T>(list: &[T], name: impl Fn(&T) -> &String) -> HashMap<String, usize> {
    list.iter().enumerate().map(|(index, item)| (name(item).clone(), index)).collect()
}

fn texts(value: &Value) -> Option<Vec<&str>> {
    value.as_list()?.iter().map(Value::as_text).collect()
}

impl Reader<'_> {
    fn fail<T>(&self, block: &Block, message: &str) -> Read<T> {
        Err(Error::new(self.file, block.at, message))
    }

    /// A field or an attribute.
    fn optional<'b, T>(
        &self,
        block: &'b Block,
        name: &str,
        read: impl FnOnce(&'b Value) -> Option<T>,
    ) -> Read<Option<T>> {
        let pair = Pair::find(&block.fields, name).or(Pair::find(&block.attributes, name));
        let bad = |pair: &Pair| Error::new(self.file, pair.at, format!("bad value in `{pair}`"));
        pair.map(|pair| read(&pair.value).ok_or_else(|| bad(pair))).transpose()
    }

    fn required<'b, T>(
        &self,
        block: &'b Block,
        name: &str,
        read: impl FnOnce(&'b Value) -> Option<T>,
    ) -> Read<T> {
        let missing = || self.fail(block, &format!("this {} has no `{name}`", block.head));
        self.optional(block, name, read)?.map_or_else(missing, Ok)
    }

    fn flag(&self, block: &Block, name: &str) -> Read<bool> {
        Ok(self.optional(block, name, Value::as_bool)?.unwrap_or(false))
    }

    fn name(&self, block: &Block) -> Read<String> {
        block.label.clone().map_or_else(|| self.fail(block, "this block has no name"), Ok)
    }

    /// The name and the doc of a block that holds only blocks with those heads.
    fn open(&self, block: &Block, heads: &[&str]) -> Read<(String, String)> {
        self.only(block, heads)?;
        let doc = self.optional(block, "doc", Value::as_text)?;
        Ok((self.name(block)?, doc.unwrap_or_default().to_owned()))
    }

    fn only(&self, block: &Block, heads: &[&str]) -> Read<()> {
        let unknown = block.blocks.iter().find(|inner| !heads.contains(&&*inner.head));
        unknown.map_or(Ok(()), |inner| self.fail(inner, &format!("unknown block `{}`", inner.head)))
    }

    fn each<T>(
        &self,
        block: &Block,
        head: &str,
        read: fn(&Self, &Block) -> Read<T>,
    ) -> Read<Vec<T>> {
        block.all(head).map(|inner| read(self, inner)).collect()
    }

    fn manifest(&self, root: &Block) -> Read<Manifest> {
        let heads = "module enum handle method component cmethod event assetKind data";
        self.only(root, &Vec::from_iter(heads.split(' ')))?;
        let mut manifest = Manifest {
            modules: self.each(root, "module", Self::module)?,
            components: self.each(root, "component", Self::component)?,
            events: self.each(root, "event", Self::signal)?,
            asset_kinds: self.each(root, "assetKind", |reader, block| {
                reader.open(block, &[]).map(|(name, doc)| AssetKind { name, doc })
            })?,
            data_types: self.each(root, "data", Self::data_type)?,
            ..Manifest::default()
        };
        let modules = places(&manifest.modules, |module| &module.path);
        let components = places(&manifest.components, |component| &component.name);
        for block in &root.blocks {
            let owner = |key, among: &HashMap<_, usize>| {
                self.required(block, key, |name| among.get(name.as_text()?).copied())
            };
            let list = match &*block.head {
                "enum" => {
                    let enums = &mut manifest.modules[owner("module", &modules)?].enums;
                    enums.push(self.enumeration(block)?);
                    continue;
                }
                "handle" => {
                    manifest.modules[owner("module", &modules)?].handles.push(self.handle(block)?);
                    continue;
                }
                "cmethod" => &mut manifest.components[owner("comp", &components)?].methods,
                "method" => match self.required(block, "recv", Value::as_text)? {
                    "NodeRef" => &mut manifest.node_methods,
                    "AssetRef" => &mut manifest.asset_methods,
                    _ => return self.fail(block, "`recv` is \"NodeRef\" or \"AssetRef\""),
                },
                _ => continue,
            };
            list.push(self.function(block)?);
        }
        Ok(manifest)
    }

    fn ty(&self, name: &str) -> Option<HostType> {
        let element = name.strip_prefix("[]").unwrap_or(name);
        let inside = |outer| Some(element.strip_prefix(outer)?.strip_suffix('>')?.to_owned());
        let plain = HostType::PLAIN.iter().find(|plain| plain.1 == element);
        let ty = (plain.map(|plain| plain.2.clone()))
            .or_else(|| inside("AssetRef<").map(HostType::Asset))
            .or_else(|| inside("TableRef<").map(HostType::Table))
            .or_else(|| inside("ComponentRef<").map(HostType::Component))
            .or_else(|| self.enums.get(element).cloned().map(HostType::Enum))
            .or_else(|| element.strip_prefix("data.").map(|name| HostType::Data(name.into())))
            .or_else(|| element.contains('.').then(|| HostType::Handle(element.into())))?;
        Some(if element == name { ty } else { HostType::Slice(Box::new(ty)) })
    }

    fn params(&self, block: &Block) -> Read<Vec<Param>> {
        let types = |list| texts(list)?.into_iter().map(|name| self.ty(name)).collect();
        let types: Vec<HostType> = self.optional(block, "params", types)?.unwrap_or_default();
        let names = self.optional(block, "names", texts)?.unwrap_or_default();
        let name = |index| {
            names.get(index).map_or(format!("arg{}", index + 1), |&name| String::from(name))
        };
        Ok(types.into_iter().enumerate().map(|(at, ty)| Param { name: name(at), ty }).collect())
    }

    fn call(&self, block: &Block, [effect, intrinsic]: [&str; 2]) -> Read<Call> {
        let known = |name: &Value| EFFECTS.iter().find(|each| Some(each.1) == name.as_text());
        Ok(Call {
            effect: self.optional(block, effect, known)?.map(|each| each.0).unwrap_or_default(),
            intrinsic: self.optional(block, intrinsic, Value::as_text)?.map(str::to_owned),
        })
    }

    fn function(&self, block: &Block) -> Read<Function> {
        let (name, doc) = self.open(block, &[])?;
        let result = self.optional(block, "result", |name| match name.as_text()? {
            "void" => Some(None),
            name => self.ty(name).map(Some),
        })?;
        let (params, call) = (self.params(block)?, self.call(block, ["effect", "intrinsic"])?);
        Ok(Function { name, doc, params, result: result.flatten(), call })
    }

    fn signal(&self, block: &Block) -> Read<Signal> {
        let (name, doc) = self.open(block, &[])?;
        Ok(Signal { name, doc, params: self.params(block)? })
    }

    fn field(&self, block: &Block) -> Read<Field> {
        let (name, doc) = self.open(block, &[])?;
        let ty = self.required(block, "type", |name| self.ty(name.as_text()?))?;
        let get = self.call(block, ["effect", "intrinsic"])?;
        let set = self.call(block, ["setEffect", "setIntrinsic"])?;
        Ok(Field { name, doc, ty, get, set: (!self.flag(block, "readonly")?).then_some(set) })
    }

    fn constant(&self, block: &Block) -> Read<Constant> {
        let (name, doc) = self.open(block, &[])?;
        let int = || self.required(block, "int", Value::as_int);
        let value = match self.required(block, "type", |name| self.ty(name.as_text()?))? {
            HostType::Bool => {
                manifest::Value::Bool(self.required(block, "bool", Value::as_bool)?)
            }
            HostType::Int => manifest::Value::Int(int()?),
            HostType::Enum(name) => manifest::Value::Enum(name, int()?),
            HostType::String => {
                manifest::Value::String(self.required(block, "str", Value::as_text)?.into())
            }
            HostType::Float => {
                let bits = self.optional(block, "bits", |bits| bits.as_int()?.try_into().ok())?;
                let written = || self.required(block, "float", Value::as_f32);
                manifest::Value::Float(bits.map(f32::from_bits).map_or_else(written, Ok)?)
            }
            _ => return self.fail(block, "a constant is a bool, a number, an enum or a string"),
        };
        Ok(Constant { name, doc, value })
    }

    fn module(&self, block: &Block) -> Read<Module> {
        let (path, doc) = self.open(block, &["func", "const"])?;
        let functions = self.each(block, "func", Self::function)?;
        let constants = self.each(block, "const", Self::constant)?;
        Ok(Module { path, doc, functions, constants, ..Module::default() })
    }

    fn enumeration(&self, block: &Block) -> Read<Enum> {
        let (name, doc) = self.open(block, &["member"])?;
        let members = self.each(block, "member", |reader, block| {
            let (name, doc) = reader.open(block, &[])?;
            Ok(Member { name, doc, value: reader.required(block, "value", Value::as_int)? })
        })?;
        Ok(Enum { name, doc, members })
    }

    fn handle(&self, block: &Block) -> Read<Handle> {
        let (name, doc) = self.open(block, &["method", "signal"])?;
        let methods = self.each(block, "method", Self::function)?;
        let signals = self.each(block, "signal", Self::signal)?;
        Ok(Handle { name, doc, awaitable: self.flag(block, "awaitable")?, methods, signals })
    }

    fn component(&self, block: &Block) -> Read<Component> {
        let (name, doc) = self.open(block, &["field", "signal"])?;
        let fields = self.each(block, "field", Self::field)?;
        let signals = self.each(block, "signal", Self::signal)?;
        let project = self.flag(block, "project")?;
        Ok(Component { name, doc, project, fields, methods: Vec::new(), signals })
    }

    fn data_type(&self, block: &Block) -> Read<DataType> {
        let (name, doc) = self.open(block, &["field", "method", "tableMethod"])?;
        let fields = self.each(block, "field", Self::field)?;
        let methods = self.each(block, "method", Self::function)?;
        let table_methods = self.each(block, "tableMethod", Self::function)?;
        Ok(DataType { name, doc, fields, methods, table_methods })
    }
}

//! Turns a manifest's names into ids, and refuses a manifest that contradicts itself.

use super::*;
use crate::manifest::{self, HostType, Value};

type Resolved<T> = Result<T, ManifestError>;

struct Resolver {
    bindings: Bindings,
    /// Every type that the manifest declares.
    named: HashMap<HostType, Kind>,
}

pub(super) fn resolve(manifest: &Manifest) -> Resolved<Bindings> {
    let bindings = Bindings {
        hash: crate::hash::stable_hash(manifest),
        asset_kinds: manifest.asset_kinds.clone(),
        ..Bindings::default()
    };
    let mut r = Resolver { bindings, named: HashMap::new() };
    r.name_types(manifest)?;
    for module in &manifest.modules {
        r.module(module)?;
    }
    r.bindings.node = r.members(Owner::Node, &[], &manifest.node_methods, &[])?;
    r.bindings.asset = r.members(Owner::Asset, &[], &manifest.asset_methods, &[])?;
    for (id, c) in (0..).map(ComponentId).zip(&manifest.components) {
        let members = r.members(Owner::Component(id), &c.fields, &c.methods, &c.signals)?;
        let (name, doc) = (c.name[..].into(), c.doc.clone());
        r.bindings.components.push(HostComponent { name, doc, project: c.project, members });
    }
    for (id, data) in (0..).map(DataId).zip(&manifest.data_types) {
        if let Some(field) = data.fields.iter().find(|field| matches!(field.ty, HostType::Data(_)))
        {
            return Err(ManifestError(format!(
                "field {} of data type {} is itself a record",
                field.name, data.name
            )));
        }
        let members = r.members(Owner::Data(id), &data.fields, &data.methods, &[])?;
        let table = r.members(Owner::Table(id), &[], &data.table_methods, &[])?;
        r.bindings.data_types.push(HostData {
            name: data.name[..].into(),
            doc: data.doc.clone(),
            members,
            table,
        });
    }
    for event in &manifest.events {
        let event = r.signal(Owner::Engine, event)?;
        r.bindings.events.push(event);
    }
    Ok(r.bindings)
}

impl Members {
    fn add(&mut self, name: &str, member: HostMember) -> Resolved<()> {
        let name = Name::from(name);
        if self.by_name.insert(name.clone(), member).is_some() {
            return Err(ManifestError(format!("{name} is declared twice in one module or type")));
        }
        self.list.push((name, member));
        Ok(())
    }
}

impl Resolver {
    fn name_types(&mut self, manifest: &Manifest) -> Resolved<()> {
        let mut name = |ty: HostType, kind| match self.named.insert(ty.clone(), kind) {
            Some(_) => Err(ManifestError(format!("{ty:?} is declared twice"))),
            None => Ok(()),
        };
        let (mut enums, mut handles) = (0, 0);
        for module in &manifest.modules {
            for item in &module.enums {
                name(
                    HostType::Enum(format!("{}.{}", module.path, item.name)),
                    Kind::HostEnum(HostEnumId(enums)),
                )?;
                enums += 1;
            }
            for item in &module.handles {
                name(
                    HostType::Handle(format!("{}.{}", module.path, item.name)),
                    Kind::Handle(HandleId(handles)),
                )?;
                handles += 1;
            }
        }
        for (id, component) in (0..).map(ComponentId).zip(&manifest.components) {
            name(HostType::Component(component.name.clone()), Kind::ComponentRef(id))?;
        }
        for (id, kind) in (0..).map(AssetKindId).zip(&manifest.asset_kinds) {
            name(HostType::Asset(kind.name.clone()), Kind::AssetRef(id))?;
        }
        for (id, data) in (0..).map(DataId).zip(&manifest.data_types) {
            name(HostType::Asset(data.name.clone()), Kind::DataRef(id))?;
            name(HostType::Table(data.name.clone()), Kind::TableRef(id))?;
            name(HostType::Data(data.name.clone()), Kind::Data(id))?;
        }
        Ok(())
    }

    fn ty(&self, ty: &HostType) -> Resolved<Type> {
        Ok(Type::of(match ty {
            HostType::Bool => Kind::Bool,
            HostType::Int => Kind::Int,
            HostType::Float => Kind::Float,
            HostType::String => Kind::String,
            HostType::Vec2 => Kind::Vec2,
            HostType::Vec3 => Kind::Vec3,
            HostType::Color => Kind::Color,
            HostType::Quat => Kind::Quat,
            HostType::Rect => Kind::Rect,
            HostType::Transform2D => Kind::Transform2D,
            HostType::Transform3D => Kind::Transform3D,
            HostType::NodeRef => Kind::NodeRef,
            HostType::Curve => Kind::Curve,
            HostType::Slice(element) => return Ok(self.ty(element)?.slice()),
            _ => *self
                .named
                .get(ty)
                .ok_or_else(|| ManifestError(format!("{ty:?} is used but not declared")))?,
        }))
    }

    fn params(&self, params: &[manifest::Param]) -> Resolved<Vec<(Name, Type)>> {
        params.iter().map(|param| Ok((param.name[..].into(), self.ty(&param.ty)?))).collect()
    }

    fn signal(&self, owner: Owner, signal: &manifest::Signal) -> Resolved<HostSignal> {
        let params = self.params(&signal.params)?;
        Ok(HostSignal { owner, name: signal.name[..].into(), doc: signal.doc.clone(), params })
    }

    fn push_function(&mut self, function: HostFn) -> HostFnId {
        self.bindings.functions.push(function);
        HostFnId(self.bindings.functions.len() as u32 - 1)
    }

    fn members(
        &mut self,
        owner: Owner,
        fields: &[manifest::Field],
        functions: &[manifest::Function],
        signals: &[manifest::Signal],
    ) -> Resolved<Members> {
        let mut members = Members::default();
        for field in fields {
            let (name, ty) = (Name::from(&field.name[..]), self.ty(&field.ty)?);
            let mut accessor = |access, params, result, call: &Call| {
                let (name, doc, call) = (name.clone(), field.doc.clone(), call.clone());
                self.push_function(HostFn { owner, name, access, doc, params, result, call })
            };
            let get = accessor(Access::Get, Vec::new(), ty, &field.get);
            let set = field
                .set
                .as_ref()
                .filter(|_| matches!(owner, Owner::Component(_)) && ty.element().is_none());
            let set =
                set.map(|call| accessor(Access::Set, vec![("value".into(), ty)], Type::VOID, call));
            members.add(&name, HostMember::Field(members.fields.len() as u32))?;
            members.fields.push(HostField { name, ty, get, set });
        }
        for function in functions {
            let id = self.push_function(HostFn {
                owner,
                name: function.name[..].into(),
                access: Access::Call,
                doc: function.doc.clone(),
                params: self.params(&function.params)?,
                result: function.result.as_ref().map_or(Ok(Type::VOID), |ty| self.ty(ty))?,
                call: function.call.clone(),
            });
            members.add(&function.name, HostMember::Function(id))?;
        }
        for signal in signals {
            members.add(
                &signal.name,
                HostMember::Signal(HostSignalId(self.bindings.signals.len() as u32)),
            )?;
            self.bindings.signals.push(self.signal(owner, signal)?);
        }
        Ok(members)
    }

    fn module(&mut self, source: &manifest::Module) -> Resolved<()> {
        if self.bindings.module(&source.path).is_some() {
            return Err(ManifestError(format!("module {} is declared twice", source.path)));
        }
        let module = ModuleId(self.bindings.modules.len() as u32);
        let mut members = self.members(Owner::Module(module), &[], &source.functions, &[])?;
        for item in &source.enums {
            let id = HostEnumId(self.bindings.enums.len() as u32);
            members.add(&item.name, HostMember::Type(Type::of(Kind::HostEnum(id))))?;
            let (name, doc) = (item.name[..].into(), item.doc.clone());
            self.bindings.enums.push(HostEnum { module, name, doc, members: item.members.clone() });
        }
        for item in &source.handles {
            let id = self.handle(module, item)?;
            members.add(&item.name, HostMember::Type(Type::of(Kind::Handle(id))))?;
        }
        for item in &source.constants {
            let (ty, value) = match &item.value {
                Value::Bool(value) => (Type::BOOL, Const::Bool(*value)),
                Value::Int(value) => (Type::INT, Const::Int(*value)),
                Value::Float(value) => (Type::FLOAT, Const::Float(*value)),
                Value::String(value) => (Type::STRING, Const::String(value[..].into())),
                Value::Enum(name, value) => {
                    (self.ty(&HostType::Enum(name.clone()))?, Const::Int(*value))
                }
            };
            members.add(
                &item.name,
                HostMember::Constant(HostConstId(self.bindings.constants.len() as u32)),
            )?;
            let (name, doc) = (item.name[..].into(), item.doc.clone());
            self.bindings.constants.push(HostConst { module, name, doc, ty, value });
        }
        self.bindings.modules.push(HostModule {
            path: source.path[..].into(),
            doc: source.doc.clone(),
            members,
        });
        Ok(())
    }

    fn handle(&mut self, module: ModuleId, source: &manifest::Handle) -> Resolved<HandleId> {
        let id = HandleId(self.bindings.handles.len() as u32);
        let members = self.members(Owner::Handle(id), &[], &source.methods, &source.signals)?;
        let is_test = |f: &HostFn| f.params.is_empty() && f.result == Type::BOOL;
        let done = match members.get("Done") {
            _ if !source.awaitable => None,
            Some(HostMember::Function(done)) if is_test(self.bindings.function(done)) => Some(done),
            _ => {
                return Err(ManifestError(format!(
                    "awaitable handle {} has no method Done() bool",
                    source.name
                )));
            }
        };
        let (name, doc) = (source.name[..].into(), source.doc.clone());
        self.bindings.handles.push(HostHandle { module, name, doc, done, members });
        Ok(id)
    }
}

//! What a tween moves, from a path such as `SpriteRenderer.Tint.a`.

use bytemuck::{Pod, Zeroable};

use super::place::{ComponentId, Place, transform_field_named};
use super::{NodeName, WorldHost, key_of};
use crate::bind::{Ty, Value};
use crate::memory::NONE;
use crate::types::TypeKind;
use crate::{Field, Instance, NodeRef, Refusal, Runtime};

/// Equal targets are the same property.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Target {
    pub node: u64,
    /// The number of a transform's field, a `ComponentId`, or an instance, as `sort` says.
    pub owner: u64,
    /// One of the constants here.
    pub sort: u16,
    /// The lane from 1, or 0 for the whole value.
    pub lane: u16,
    /// The symbol of the field's name, which the target holds; `NONE` for a transform.
    pub field: u32,
}

/// Splits at the last dot.
fn split_last(path: &str) -> Option<(&str, &str)> {
    let dot = path.bytes().rposition(|byte| byte == b'.')?;
    Some((path.get(..dot)?, path.get(dot + 1..)?))
}

fn lane_count(kind: TypeKind) -> u16 {
    match kind {
        TypeKind::Vec2 => 2,
        TypeKind::Vec3 => 3,
        TypeKind::Color | TypeKind::Rect => 4,
        _ => 0,
    }
}

impl Target {
    pub const TRANSFORM: u16 = 0;
    pub const COMPONENT: u16 = 1;
    pub const SCRIPT: u16 = 2;

    pub fn key(&self) -> u64 {
        let words = [self.node, self.owner, u64::from(self.field) << 16 | u64::from(self.lane)];
        key_of(words.map(u64::to_le_bytes).as_flattened())
    }

    /// Finds the property at `path`, which a value of that `kind` must fit. The inner error says what
    /// is wrong with the path.
    #[inline(never)]
    pub fn find<'m, H: WorldHost<'m>>(
        host: &mut H,
        vm: &mut Runtime<H>,
        (node, path): (NodeRef, &str),
        kind: TypeKind,
    ) -> Result<Result<Self, &'static str>, Refusal> {
        let lane = split_last(path).and_then(|(rest, last)| {
            let index = b"xyzwrgba"
                .iter()
                .position(|letter| last.as_bytes().eq_ignore_ascii_case(&[*letter]))?;
            Some((rest, index as u16 % 4 + 1))
        });
        // A field may itself be named like a lane, so the whole path goes first.
        let mut problem = " names no field that can be written";
        for &(property, lane) in [Some((path, 0)), lane].iter().flatten() {
            let Some(target) = Self::parse(host, vm, node, property, lane)? else { continue };
            let (mut found, mut known) = (None, Field { member: NONE, bundle: 0 });
            target.with_place(host, vm, &mut known, &mut |place| found = Some(place.kind()));
            let fits = |found| match (kind, found) {
                _ if lane != 0 => kind == TypeKind::Float && lane <= lane_count(found),
                (TypeKind::Float, TypeKind::Int) | (TypeKind::Color, TypeKind::Rect) => true,
                _ => kind == found,
            };
            match found.map(fits) {
                Some(true) => return Ok(Ok(target)),
                Some(false) => problem = " names a field of another type",
                None => {}
            }
            host.world().symbols.release(target.field);
        }
        Ok(Err(problem))
    }

    #[inline(never)]
    fn parse<'m, H: WorldHost<'m>>(
        host: &mut H,
        vm: &Runtime<H>,
        node: NodeRef,
        path: &str,
        lane: u16,
    ) -> Result<Option<Self>, Refusal> {
        let Some((owner, field)) = split_last(path) else { return Ok(None) };
        // Scripts spell a component's fields with a capital.
        let mut capital = NodeName::new();
        _ = capital.push_str(field);
        capital.get_mut(..1).map(str::make_ascii_uppercase);
        let (sort, owner, field) = if let Some(script) = owner.strip_prefix("script/") {
            let own = |instance: &Instance| {
                let name = vm.whereabouts(*instance).map_or("", |(_, id)| vm.script_name(id));
                name == script || split_last(name).is_some_and(|(_, short)| short == script)
            };
            (Self::SCRIPT, vm.instances_on(node).find(own).map(|instance| instance.0), Some(field))
        } else if matches!(owner, "transform" | "Transform") {
            let index = transform_field_named(&capital);
            (Self::TRANSFORM, index.map(|index| index as u64), None)
        } else {
            let component = ComponentId::named(H::COMPONENTS, owner);
            (Self::COMPONENT, component.map(|id| id.0 as u64), Some(capital.as_str()))
        };
        let Some(owner) = owner else { return Ok(None) };
        let field = field.map_or(Ok(NONE), |name| host.world().symbols.hold(name))?;
        Ok(Some(Self { node: node.0, owner, sort, lane, field }))
    }

    /// Nothing, if the property is gone. `known` remembers a script's field until a reload.
    #[inline(never)]
    fn with_place<'m, H: WorldHost<'m>>(
        &self,
        host: &mut H,
        vm: &mut Runtime<H>,
        known: &mut Field,
        work: &mut dyn FnMut(Place<'_>),
    ) -> Option<()> {
        let (node, world) = (NodeRef(self.node), host.world());
        let component = ComponentId(self.owner as usize);
        let place = match (self.sort, component.own(H::COMPONENTS)) {
            (Self::TRANSFORM, _) => world.transform_field(node, self.owner as usize),
            (Self::COMPONENT, None) => {
                let field = (node, world.symbols.text(self.field));
                component.built_in_field(&mut world.sprites, &mut world.healths, field)
            }
            (Self::COMPONENT, Some(component)) => {
                let name = NodeName::try_from(world.symbols.text(self.field)).ok()?;
                host.field(node, component, &name)
            }
            _ => {
                let instance = Instance(self.owner);
                if known.member == NONE || known.bundle != vm.bundle().checksum() as u32 {
                    *known =
                        vm.field(vm.whereabouts(instance)?.1, world.symbols.text(self.field))?;
                }
                let kind = known.ty(&vm.bundle()).kind;
                vm.field_bytes(instance, *known, Ty::of(kind))
                    .ok()
                    .map(|bytes| Place::Bytes(kind, bytes))
            }
        };
        place.map(work)
    }

    /// Gives `change` the property's lanes, and keeps what it leaves. False if the property is gone.
    pub fn update<'m, H: WorldHost<'m>>(
        &self,
        host: &mut H,
        vm: &mut Runtime<H>,
        known: &mut Field,
        mut change: impl FnMut(&mut [f32; 4]),
    ) -> bool {
        let mut changed = false;
        let mut work = |place: Place<'_>| {
            let (kind, mut raw) = (place.kind(), place.read());
            // A reload may have changed a field's type.
            let is_int = kind == TypeKind::Int;
            if !is_int && lane_count(kind) == 0 && !matches!(kind, TypeKind::Float | TypeKind::Quat)
            {
                return;
            }
            // A Vec3's fourth lane holds anything, and must not reach the state hash.
            if kind == TypeKind::Vec3 {
                raw[3] = [0; 4];
            }
            let mut lanes = raw.map(f32::from_le_bytes);
            if is_int {
                lanes[0] = crate::num::int_to_float(i64::load(raw.as_flattened()));
            }
            // A single lane is changed as if it were the first.
            let (whole, lane) = (lanes, usize::from(self.lane).wrapping_sub(1));
            if let Some(&alone) = whole.get(lane) {
                lanes = [alone, 0.0, 0.0, 0.0];
            }
            change(&mut lanes);
            if lane < whole.len() {
                let alone = core::mem::replace(&mut lanes, whole)[0];
                lanes[lane] = alone;
            }
            raw = lanes.map(f32::to_le_bytes);
            if is_int {
                crate::num::float_to_int(libm::roundf(lanes[0]))
                    .store(&mut raw.as_flattened_mut()[..8]);
            }
            place.write(&raw);
            changed = true;
        };
        self.with_place(host, vm, known, &mut work);
        changed
    }
}

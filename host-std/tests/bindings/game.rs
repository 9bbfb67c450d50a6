//! A host with one of every kind of binding.

use std::collections::BTreeMap;

use aego::console::FaultReport;
use aego::vm::bind::{AssetKind, Component, Event, HostSignal, Literal, Slice, Ty};
use aego::vm::types::TypeKind;
use aego::vm::*;

#[derive(Default)]
pub struct Game {
    pub log: Vec<String>,
    pub faults: Vec<FaultReport>,
    pub tanks: BTreeMap<NodeRef, Tank>,
    /// Each request's status, once it has one.
    pub requests: Vec<Option<i64>>,
    /// Assets 1 and up. Table 1 has them all as its rows, by name.
    pub stats: Vec<Stats>,
    pub total: i64,
}

#[derive(Default)]
pub struct Tank {
    pub level: f32,
    pub tint: Color,
    pub mood: Option<Mood>,
    pub refills: u32,
    pub label: String,
    pub route: Vec<Vec2>,
}

impl Component for Tank {
    const NAME: &str = "game.Tank";
}

pub struct Stats {
    pub name: &'static str,
    pub speed: f32,
    pub armour: i64,
}

impl AssetKind for Stats {
    const NAME: &str = "game.Stats";
}

pub struct Sound;

impl AssetKind for Sound {
    const NAME: &str = "Sound";
}

script_enum!(pub Mood = "test/host.Mood" { Calm = 0, Angry = 5, Asleep = -1 });
handle!(pub Request = "test/net.Request");

pub const DRAINED: HostSignal<ComponentRef<Tank>, (f32, NodeRef)> = HostSignal::new("Drained");
pub const ANSWERED: HostSignal<Request, (i64,)> = HostSignal::new("Answered");
pub const ON_HIT: Event<(i64, &str)> = Event::new("OnHit");

/// The numbers of the host's own handlers.
pub const HEARS_SCORE: u32 = 1;
pub const HEARS_DRAIN: u32 = 2;
pub const PANICS: u32 = 3;

impl Host for Game {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.faults.push(FaultReport::new(fault, &fault.node().0.to_string()));
    }

    fn signal(&mut self, vm: &mut Runtime<Self>, handler: u32, args: SignalArgs) {
        self.log.push(match handler {
            HEARS_SCORE => format!("host {:?}", vm.args::<(i64, &str)>(args).unwrap()),
            HEARS_DRAIN => format!("host {:?}", vm.args::<(f32, NodeRef)>(args).unwrap()),
            _ => panic!("handler {handler}"),
        });
    }
}

impl Game {
    pub fn status(&mut self, request: Request) -> Option<&mut Option<i64>> {
        self.requests.get_mut(request.0.checked_sub(1)? as usize)
    }

    fn is_done(&mut self, request: Request) -> bool {
        self.status(request).is_none_or(|status| status.is_some())
    }

    pub fn answer(&mut self, vm: &mut Runtime<Self>, request: Request, status: i64) {
        *self.status(request).unwrap() = Some(status);
        vm.emit(self, &ANSWERED, request, (status,)).unwrap();
        vm.end_signals(request);
    }
}

pub fn bindings(registry: &mut Registry<'_, Game>) {
    functions(registry);
    reentrant(registry);
    tank(registry);
    request(registry);
    stats(registry);
    registry.event(&ON_HIT).doc("Something struck the node.");
    registry.nodes().pure("Id", |node: NodeRef| node.0);
    registry.asset_kind::<Sound>().doc("A clip.");
    registry.assets().pure("Key", |asset: AssetRef<()>| asset.0);
}

fn functions(registry: &mut Registry<'_, Game>) {
    registry
        .module("test/host")
        .doc("Odds and ends.\n\"Quoted\", with a \\ and a \u{7}.")
        .func("Say", |game: &mut Game, text: &str| game.log.push(text.to_owned()))
        .params(&["text"])
        .func("Add", |game: &mut Game, amount: i64| game.total += amount)
        .pure("Node", |id: u64| NodeRef(id))
        .pure("Narrow", |byte: u8, small: i16| i32::from(byte) + i32::from(small))
        .pure("Mix", |on: bool, x: f32, n: i64, v: Vec3, y: f64, w: Vec2, c: Color, r: Rect| {
            Quat::new(x + y as f32, n as f32 * v.z, w.y + c.a, if on { r.h } else { 0.0 })
        })
        .pure("Lift", |mut at: Transform3D, flat: Transform2D| {
            at.position.y += flat.rotation * flat.scale.y;
            at
        })
        .func("Upper", |_: &mut Game, text: &str| text.to_uppercase())
        .func("Fixed", |_: &mut Game| "borrowed for ever")
        .func("Refuse", |_: &mut Game, n: i64| match n {
            0 => Ok(true),
            _ => Err(fail!("{n} is not zero")),
        })
        .func("Explode", |game: &mut Game, index: i64| game.requests[index as usize].is_some())
        .enumeration::<Mood>()
        .pure("Provoke", |mood: Mood| if mood == Mood::Calm { Mood::Angry } else { Mood::Asleep })
        .constant("Lives", 3)
        .constant("Gravity", 9.8_f32)
        .constant("Far", f32::INFINITY)
        .constant("Shipping", true)
        .constant("Usual", Mood::Angry)
        .literal("Title", Ty::of(TypeKind::String), Literal::String("Танк \"1\""))
        .vm_func("Double", |_: &mut Game, vm: &mut Runtime<Game>, items: Slice<'_, i64>| {
            for index in 0..items.len() {
                vm.set_item(items, index, 2 * vm.item(items, index).unwrap());
            }
            vm.item(items, items.len()).is_none()
        })
        .vm_func("Range", |_: &mut Game, vm: &mut Runtime<Game>, end: i64| {
            vm.new_slice(&Vec::from_iter(0..end))
        });
}

fn reentrant(registry: &mut Registry<'_, Game>) {
    registry
        .module("test/host")
        .vm_func("Hit", |game: &mut Game, vm: &mut Runtime<Game>, node: NodeRef, with: &str| {
            vm.send(game, node, &ON_HIT, (1, with))?;
            // The string outlives whatever the scripts allocated meanwhile.
            game.log.push(format!("hit with {with}"));
            Ok(())
        })
        .vm_func("Vanish", |_: &mut Game, vm: &mut Runtime<Game>| {
            vm.remove(vm.caller().unwrap());
        });
}

fn tank(registry: &mut Registry<'_, Game>) {
    registry
        .component::<Tank>(|game, node| game.tanks.get_mut(&node))
        .doc("Holds fuel.")
        .field("Level", |tank| &mut tank.level)
        .doc("In litres.")
        .field("Tint", |tank| &mut tank.tint)
        .read_only("Refills", |tank| tank.refills)
        .read_only("Mood", |tank| tank.mood.unwrap_or(Mood::Asleep))
        .setter("Mood", |tank: &mut Tank, mood: Mood| tank.mood = Some(mood))
        .text("Label", |tank| &tank.label)
        .setter("Label", |tank: &mut Tank, label: &str| {
            if label.is_empty() {
                return Err(Fail::new("a label cannot be empty"));
            }
            label.clone_into(&mut tank.label);
            Ok(())
        })
        .list("Route", |tank| &tank.route)
        .method("Fill", |tank: &mut Tank, litres: f32| {
            (tank.level, tank.refills) = (tank.level + litres, tank.refills + 1);
            tank.level
        })
        .params(&["litres"])
        .signal(&DRAINED)
        .params(&["litres", "from"])
        .vm_func("Drain", |game: &mut Game, vm: &mut Runtime<Game>, tank: ComponentRef<Tank>| {
            let found = game.tanks.get_mut(&tank.node()).ok_or_else(|| Fail::dead("no tank"))?;
            let litres = std::mem::take(&mut found.level);
            vm.emit(game, &DRAINED, tank, (litres, tank.node()))
        });
}

fn request(registry: &mut Registry<'_, Game>) {
    registry.module("test/net").func("Get", |game: &mut Game| {
        game.requests.push(None);
        Request(game.requests.len() as u64)
    });
    registry
        .handle::<Request>()
        .awaitable(Game::is_done)
        .func("Status", |game: &mut Game, request: Request| {
            game.status(request).and_then(|status| *status).unwrap_or(0)
        })
        .signal(&ANSWERED, |game, request| Ok(!game.is_done(request)));
}

fn stats(registry: &mut Registry<'_, Game>) {
    registry
        .data::<Stats>(|game, asset| game.stats.get_mut(asset.0.checked_sub(1)? as usize))
        .read_only("Speed", |stats| stats.speed)
        .read_only("Armour", |stats| stats.armour)
        .table(
            |game, _, id| {
                let row = game.stats.iter().position(|stats| stats.name == id)?;
                Some(AssetRef::new(row as u64 + 1))
            },
            |game, table| (table.0 == 1).then_some(game.stats.len() as u32),
        );
}

//! A running sandbox, with its log and its recent past.

use std::collections::VecDeque;

use aego_vm::bundle::Bundle;
use aego_vm::world::{
    self, FRAME_SECONDS, Level, LogHost, Start, World, WorldCapacities, WorldHost,
};
use aego_vm::{
    Capacities, Fail, Fault, Generation, LiveState, Registry, ReloadWarning, Settings, Snapshot,
    StateVisitor, Vm,
};
use serde_json::{Value, json};

const HISTORY_FRAMES: usize = 300;
const SNAPSHOT_BYTES: usize = 192 << 10;
/// The page cannot show more from one request, and a script must not fill its memory.
const LOG_LINES: usize = 200;
const LINE_BYTES: usize = 2000;

pub struct Host {
    world: World<'static>,
    log: Vec<Value>,
}

impl LogHost for Host {
    fn log(&mut self, level: Level, message: &str) {
        if self.log.len() < LOG_LINES {
            let text = &message[..message.floor_char_boundary(LINE_BYTES)];
            self.log.push(json!({ "level": format!("{level:?}"), "text": text }));
        }
    }
}

impl aego_vm::Host for Host {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.log(Level::Error, &format!("{} stopped: {fault}", self.world.name(fault.node())));
    }

    fn reload_warning(&mut self, warning: ReloadWarning<'_>) {
        self.log(Level::Warn, &warning.to_string());
    }
}

impl WorldHost<'static> for Host {
    fn world(&mut self) -> &mut World<'static> {
        &mut self.world
    }
}

impl LiveState for Host {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        self.world.visit(state);
    }
}

pub fn bindings(registry: &mut Registry<'_, Host>) {
    world::bind(registry);
    world::testing::bind(registry);
}

pub struct Game {
    pub vm: Vm<'static, Host>,
    host: Host,
    frame: u64,
    /// Each with its frame, oldest first. Those past `now` are the future that a rewind left.
    history: VecDeque<(u64, Snapshot<'static>)>,
    now: usize,
    spare: Vec<Snapshot<'static>>,
}

/// Memory that lasts as long as the module's instance.
fn block(bytes: u64) -> &'static mut [u8] {
    vec![0; bytes as usize].leak()
}

impl Game {
    pub fn start(bundle: Vec<u8>, copies: u32) -> Result<Self, Fail> {
        let bundle = Bundle::parse(bundle.leak())?;
        let capacities =
            Capacities { heap: 8 << 20, objects: 1 << 18, stack: 1 << 20, ..Capacities::DESKTOP };
        let mut vm =
            Vm::new(block(capacities.block_size(&bundle)), bundle, &capacities, &bindings)?;
        // Garbage would only make the snapshots larger.
        vm.configure(Settings { min_garbage: 4096, ..Settings::default() });
        let world =
            World::new(block(WorldCapacities::DESKTOP.block_size()), &WorldCapacities::DESKTOP, 1)?;
        let mut host = Host { world, log: Vec::new() };
        world::start(&mut host, &mut vm, Start { scene: None, copies })?;
        let spare =
            (0..HISTORY_FRAMES).map(|_| Snapshot::new(block(SNAPSHOT_BYTES as u64))).collect();
        Ok(Self { vm, host, frame: 0, history: VecDeque::new(), now: 0, spare })
    }

    fn forget_from(&mut self, moment: usize) {
        self.spare.extend(
            self.history.drain(moment.min(self.history.len())..).map(|(_, snapshot)| snapshot),
        );
        self.now = self.history.len().saturating_sub(1);
    }

    pub fn reload(&mut self, bundle: Vec<u8>) -> Result<(), Fail> {
        let report =
            self.vm.reload(&mut self.host, &mut Generation::shared(bundle.into())?, &bindings)?;
        self.host.log(Level::Debug, &report.to_string());
        // They are snapshots of other code now.
        self.forget_from(0);
        Ok(())
    }

    pub fn frame(&mut self) {
        world::frame(&mut self.host, &mut self.vm, FRAME_SECONDS);
        self.frame += 1;
        self.forget_from(self.now + 1);
        let Some(mut snapshot) = self.spare.pop().or_else(|| Some(self.history.pop_front()?.1))
        else {
            return;
        };
        // A game too large for a snapshot plays on, without a past.
        let kept = self.vm.snapshot(&mut self.host, &mut snapshot).is_ok();
        self.history.push_back((self.frame, snapshot));
        self.forget_from(if kept { usize::MAX } else { 0 });
    }

    pub fn seek(&mut self, moment: usize) {
        if let Some((frame, snapshot)) = self.history.get(moment)
            && self.vm.restore(&mut self.host, snapshot).is_ok()
        {
            (self.frame, self.now) = (*frame, moment);
        }
    }

    /// All that the page shows of the game. It takes the log.
    pub fn scene(&mut self) -> Value {
        let world = &mut self.host.world;
        let sprites = Vec::from_iter(world.sprites.iter().map(|(node, sprite)| (node, *sprite)));
        // Every node of the sandbox is at the top, so its own transform is its place in the world.
        let drawn = sprites.into_iter().filter_map(|(node, sprite)| {
            let (active, pose) = (world.is_active(node), world.transform(node)?);
            active.then(|| json!({
                "position": pose.position.lanes(), "rotation": pose.rotation, "scale": pose.scale.lanes(),
                "size": sprite.size.lanes(), "tint": sprite.tint.lanes(),
            }))
        });
        json!({
            "sprites": Value::from_iter(drawn),
            "fields": crate::inspector::fields(&mut self.vm),
            "log": std::mem::take(&mut self.host.log),
            "frame": self.frame, "moment": self.now, "moments": self.history.len(),
        })
    }
}

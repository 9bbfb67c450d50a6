//! Saved games: `@persist`, `OnSave`, `OnLoad` and `aego/save`.
//!
//! A save holds what the author chose, by name, so it outlives changes to the code. To have them, a host
//! keeps a [`Saves`] and a [`Storage`], implements [`SaveHost`], declares [`bind`], and calls
//! [`end_frame`] after each frame.

mod addresses;
mod bindings;
mod format;
mod instance;
mod read;
mod storage;
mod values;
mod write;

use addresses::Addresses;
pub use bindings::bind;
use bytemuck::{Pod, Zeroable};
use format::{Record, Records, Writer};
pub use instance::{InstanceSave, NodeMap};
pub use storage::{MemoryStorage, Storage};
pub use values::{Stored, Values};

use super::format::{Asset, Assets};
use super::{Level, LogHost, World, WorldHost, frame, restart};
use crate::bind::Event;
use crate::bundle::Bundle;
use crate::memory::{Block, Table, pack_key};
use crate::{Fail, LiveState, Runtime, StateVisitor, Vm};
use crate::{Reason, Refusal};

pub const ON_SAVE: Event<()> = Event::new("OnSave");
pub const ON_LOAD: Event<()> = Event::new("OnLoad");

/// The most bytes in a slot's name.
pub const LONGEST_SLOT: usize = 64;
/// How many different saves and loads one frame can ask for.
const MOST_REQUESTS: u32 = 8;

/// A host with saved games.
pub trait SaveHost<'m>: WorldHost<'m> {
    fn world_and_saves(&mut self) -> (&mut World<'m>, &mut Saves<'m>);

    fn storage(&mut self) -> &mut dyn Storage;

    /// After the scripts' `OnSave`: the place to put the host's own state in [`Saves::values`].
    fn saving(&mut self, _vm: &mut Runtime<Self>) -> Result<(), Fail> {
        Ok(())
    }

    /// Before the scripts' `Ready` and `OnLoad`: the place to take it out again.
    fn loading(&mut self, _vm: &mut Runtime<Self>) -> Result<(), Fail> {
        Ok(())
    }

    fn saves<'a>(&'a mut self) -> &'a mut Saves<'m>
    where
        'm: 'a,
    {
        self.world_and_saves().1
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Job {
    Save,
    Load,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Request {
    job: u8,
    len: u8,
    slot: [u8; LONGEST_SLOT],
}

impl Request {
    fn slot(&self) -> &str {
        str::from_utf8(self.slot.get(..self.len.into()).unwrap_or_default()).unwrap_or_default()
    }

    fn is(&self, job: Job, slot: &str) -> bool {
        self.job == job as u8 && self.slot() == slot
    }
}

/// The state behind `aego/save`. It belongs in snapshots, so [`LiveState::visit`] it beside the world.
pub struct Saves<'m> {
    /// The globals, and what the latest save or load held for each node.
    pub values: Values<'m>,
    requests: Table<'m, Request>,
    /// How many of them [`end_frame`] has yet to carry out. 0 at any other time.
    due: usize,
    /// Seconds between autosaves, or 0; and until the next.
    autosave: [f32; 2],
    is_saving: bool,
    addresses: Addresses<'m>,
    /// Holds a save on its way to or from the storage.
    buffer: &'m mut [u8],
}

impl<'m> Saves<'m> {
    /// For a world of that many `nodes`, and saves of up to `save_bytes` with up to `save_values` globals
    /// and values from `OnSave`. Check [`Block::needed`] before using it.
    pub fn new(block: &mut Block<'m>, nodes: u32, save_bytes: u32, save_values: u32) -> Self {
        Self {
            values: Values::new(block, save_values, save_bytes),
            requests: block.table(MOST_REQUESTS),
            due: 0,
            autosave: [0.0; 2],
            is_saving: false,
            addresses: Addresses::new(block, nodes),
            buffer: block.bytes(save_bytes.into()),
        }
    }

    /// Takes out the requests that `unwanted` picks, by their place.
    fn withdraw(&mut self, unwanted: &dyn Fn(usize, &Request) -> bool) {
        let (mut place, due) = (0, self.due);
        self.requests.retain(|request| {
            let goes = unwanted(place, request);
            self.due -= usize::from(goes && place < due);
            place += 1;
            !goes
        });
    }

    /// `slot` is a sound name.
    fn request(&mut self, job: Job, slot: &str) -> Result<(), Refusal> {
        let is_needless =
            |earlier: &Request| earlier.job == Job::Load as u8 || earlier.is(job, slot);
        if self.requests.iter().skip(self.due).any(is_needless) {
            return Ok(());
        }
        let mut request = Request { job: job as u8, len: slot.len() as u8, slot: [0; _] };
        request.slot[..slot.len()].copy_from_slice(slot.as_bytes());
        const { assert!(MOST_REQUESTS == 8) };
        let too_many = &Reason::Failed("a frame can save to at most 8 slots");
        self.requests.push(request).map(drop).ok_or(too_many)
    }
}

impl LiveState for Saves<'_> {
    fn visit(&mut self, state: &mut StateVisitor<'_>) {
        let Self { values, requests, due: _, autosave, is_saving: _, addresses: _, buffer: _ } =
            self;
        state.part("saved values");
        values.visit(state);
        state.copy_table(requests);
        state.hash_bytes(bytemuck::cast_slice(requests));
        autosave.iter_mut().for_each(|seconds| state.value(seconds));
    }

    fn layout(&self) -> u64 {
        let [count, bytes] = self.values.capacities();
        pack_key(count, bytes)
    }

    fn is_sound(&self, _: &Bundle<'_>) -> bool {
        self.values.is_sound()
            && self.requests.iter().all(|request| check_name(request.slot()).is_ok())
    }
}

/// A name that passes is safe as a file's.
fn check_name(slot: &str) -> Result<(), Fail> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    if (1..=LONGEST_SLOT).contains(&slot.len()) && slot.bytes().all(plain) {
        return Ok(());
    }
    Err(Fail::quoting("the slot name ", slot, " is not 1 to 64 letters, digits, - and _"))
}

fn empty_slot(slot: &str) -> Fail {
    Fail::quoting("there is no save in the slot ", slot, "")
}

/// Carries out the saves and loads that scripts asked for, and the autosave. A failure is logged.
#[inline(never)]
pub fn end_frame<'m, H: SaveHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>) {
    let (world, saves) = host.world_and_saves();
    let [period, left] = &mut saves.autosave;
    if *period > 0.0 {
        *left -= world.clock().real_delta;
        let period = *period;
        if *left <= 0.0 && saves.request(Job::Save, "autosave").is_ok() {
            saves.autosave[1] = period;
        }
    }
    // Those that `OnSave` and `OnLoad` make wait for the next frame.
    saves.due = saves.requests.len();
    while host.saves().due > 0 {
        let request = *host.saves().requests.at(0);
        host.saves().withdraw(&|place, _| place == 0);
        let is_load = request.job == Job::Load as u8;
        let done = if is_load { load } else { save }(host, vm, request.slot());
        if let Err(fail) = &done {
            complain(host, if is_load { "cannot load: " } else { "cannot save: " }, fail);
        }
    }
}

/// Apart, so that its message is not on the stack under `OnSave` and `OnLoad`.
#[inline(never)]
fn complain(host: &mut impl LogHost, verb: &str, fail: &Fail) {
    host.log(Level::Error, Fail::joined(fail.code(), &[verb, fail.message()]).message());
}

/// Runs `event` on the nodes that are listed.
fn send_to_all<'m, H: SaveHost<'m>>(
    host: &mut H,
    vm: &mut Vm<'_, H>,
    event: &Event<()>,
) -> Result<(), Fail> {
    let mut place = 0;
    while let Some(node) = host.saves().addresses.node(place) {
        vm.send(host, node, event, ())?;
        place += 1;
    }
    Ok(())
}

/// Lends `work` the buffer, and the host beside it.
fn with_buffer<'m, H: SaveHost<'m>>(
    host: &mut H,
    work: impl FnOnce(&mut H, &mut [u8]) -> Result<(), Fail>,
) -> Result<(), Fail> {
    let buffer = core::mem::take(&mut host.saves().buffer);
    let done = work(host, buffer);
    host.saves().buffer = buffer;
    done
}

/// Saves the game now, between frames.
///
/// # Errors
/// If the name is bad, a capacity is full or the storage fails. The slot keeps what it held.
#[inline(never)]
pub fn save<'m, H: SaveHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>, slot: &str) -> Result<(), Fail> {
    let mut done = begin_save(host, slot);
    if done.is_ok() {
        done = send_to_all(host, vm, &ON_SAVE);
        host.saves().is_saving = false;
    }
    if done.is_ok() { finish_save(host, vm, slot) } else { done }
}

// These steps are apart, so that what they hold on the stack is gone while scripts run.

#[inline(never)]
fn begin_save<'m, H: SaveHost<'m>>(host: &mut H, slot: &str) -> Result<(), Fail> {
    check_name(slot)?;
    let (world, saves) = host.world_and_saves();
    saves.addresses.list(world)?;
    saves.values.retain(&|node| node.is_nil());
    saves.is_saving = true;
    Ok(())
}

#[inline(never)]
fn finish_save<'m, H: SaveHost<'m>>(
    host: &mut H,
    vm: &mut Runtime<H>,
    slot: &str,
) -> Result<(), Fail> {
    host.saving(vm)?;
    with_buffer(host, |host, buffer| {
        let (world, Saves { addresses, values, .. }) = host.world_and_saves();
        // `OnSave` may have made or destroyed nodes.
        addresses.list(world)?;
        let saver = write::Saver { world, addresses, out: Writer::new(buffer), subject: None };
        let len = saver.write(vm, values)?.len();
        host.storage().write(slot, &buffer[..len])
    })
}

/// Loads a save now, between frames: the scene starts again and takes on the saved state, and then
/// `Ready` and `OnLoad` run.
///
/// # Errors
/// A save that is missing, damaged or of a scene that is gone leaves the game as it was. If a capacity
/// fills up on the way, the scene is left as far as it got.
#[inline(never)]
pub fn load<'m, H: SaveHost<'m>>(host: &mut H, vm: &mut Vm<'_, H>, slot: &str) -> Result<(), Fail> {
    with_buffer(host, |host, buffer| {
        let records = open(host, vm, slot, buffer)?;
        restart(host, vm)?;
        read::rebuild_scene(host, vm, records)?;
        vm.with_bundle(|vm, bundle| read::restore_values(host, vm, &bundle, records))
    })?;
    host.loading(vm)?;
    frame::ready(host, vm);
    send_to_all(host, vm, &ON_LOAD)
}

/// Reads a save through, and makes its scene the one to start again.
#[inline(never)]
fn open<'a, 'm, H: SaveHost<'m>>(
    host: &mut H,
    vm: &Runtime<H>,
    slot: &str,
    buffer: &'a mut [u8],
) -> Result<Records<'a>, Fail> {
    check_name(slot)?;
    let len = host.storage().read(slot, buffer)?;
    let Some(save) = buffer.get(..len) else { return Err(Fail::full("save_bytes")) };
    let checked = Records::parse(save).and_then(|records| {
        let Some(Record::Scene(scene)) = { records }.next() else { return Err("names no scene") };
        let asset = Assets::of(&vm.bundle()).asset(scene);
        let world = host.world();
        if scene != world.state.scene && asset.is_none_or(|asset| asset.kind != Asset::SCENE) {
            return Err("is of a scene that this game does not have");
        }
        world.state.scene = scene;
        Ok(records)
    });
    checked.map_err(|why| Fail::quoting("the save ", slot, " ").text(why))
}

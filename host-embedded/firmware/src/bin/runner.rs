//! `aego run` for every cross target: a job in, and the log, the faults and an exit code out.
#![no_std]
#![no_main]

use core::mem::MaybeUninit;
use core::ptr::addr_of_mut;

use aego_embedded::{Console, Device, Game};
use aego_firmware::job::{HASH_LABEL, Job};
use aego_firmware::{Terminal, platform, recording};
use aego_vm::bundle::Bundle;
use aego_vm::memory::Block;
use aego_vm::world::save::{self, MemoryStorage};
use aego_vm::world::{self, Level, Start};
use aego_vm::{Code, Dispatcher, Fail, Registry, Settings, Vm, num};

aego_firmware::main!(run);
aego_firmware::explain_panics!();

#[cfg(feature = "native")]
include!(concat!(env!("AEGO_GENERATED"), "/cases.rs"));

// Phones and consoles run the tail-call dispatcher, so `conformance/cross` builds this target for speed.
#[cfg(target_arch = "aarch64")]
const _: () = assert!(Dispatcher::HAS_TAIL_CALLS);

/// The terminal, from a level up.
struct Filtered(Level);

impl Console for Filtered {
    fn line(&mut self, level: Level, parts: &[&str]) {
        if level >= self.0 {
            Terminal.line(level, parts);
        }
    }
}

type Host = Device<Filtered, Game<'static, MemoryStorage<'static>>>;
type Machine = Vm<'static, Host>;

fn bindings(registry: &mut Registry<'_, Host>) {
    world::bind(registry);
    save::bind(registry);
    world::testing::bind(registry);
}

#[inline(never)]
fn make_host(block: &'static mut [u8], job: &Job) -> &'static mut Host {
    static mut HOST: MaybeUninit<Host> = MaybeUninit::uninit();
    let console = Filtered(if job.debug == 0 { Level::Info } else { Level::Debug });
    // SAFETY: this runs once.
    unsafe { &mut *addr_of_mut!(HOST) }
        .write(Device::new(console, job.game(&mut Block::new(block))))
}

/// Each stage is apart, so that the stack holds only one's locals. The micro:bit has 4 KiB for it.
fn run() -> Result<u32, Fail> {
    let mut image = platform::image();
    let job = bytemuck::pod_read_unaligned::<Job>(platform::take_item(&mut image)).swapped();
    let scene = str::from_utf8(platform::take_item(&mut image)).ok().filter(|it| !it.is_empty());
    let mut input = platform::take_item(&mut image);
    let _padding = platform::take_item(&mut image);
    let (host, vm) = load(&job, Bundle::parse(platform::take_item(&mut image))?)?;
    start_game(host, vm, Start { scene, copies: job.copies })?;
    expect_input(host, input)?;
    for _ in 0..u64::from(job.frames) {
        feed_input(host, &mut input);
        frame(host, vm);
        end_frame(host, vm);
    }
    if job.hash != 0 {
        write_hash(host, vm);
    }
    Ok(host.faults)
}

#[inline(never)]
fn load(
    job: &Job,
    bundle: Bundle<'static>,
) -> Result<(&'static mut Host, &'static mut Machine), Fail> {
    static mut VM: MaybeUninit<Machine> = MaybeUninit::uninit();
    // SAFETY: this runs once.
    let (spare, place) = unsafe { (platform::spare(), &mut *addr_of_mut!(VM)) };
    let parts =
        usize::try_from(job.game_size()).ok().and_then(|size| spare.split_at_mut_checked(size));
    let (for_game, for_vm) =
        parts.ok_or(Fail::coded(Code::Exhausted, "the world does not fit the board"))?;
    let host = make_host(for_game, job);
    let vm = Vm::new_in(place, for_vm, bundle, &job.vm, &bindings)?;
    let Job { nesting, min_garbage, .. } = *job;
    vm.configure(Settings {
        budget: job.budget.into(),
        nesting,
        min_garbage,
        dispatcher: if job.loop_dispatcher == 0 { Dispatcher::Fastest } else { Dispatcher::Loop },
        ..Settings::default()
    });
    #[cfg(feature = "native")]
    if !CASES.iter().any(|native| vm.use_native(native)) {
        return Err(Fail::new("this bundle was not translated"));
    }
    Ok((host, vm))
}

#[inline(never)]
fn start_game(host: &mut Host, vm: &mut Machine, start: Start<'_>) -> Result<(), Fail> {
    world::start(host, vm, start)
}

#[inline(never)]
fn expect_input(host: &mut Host, mut input: &[u8]) -> Result<(), Fail> {
    while let Some((_, change)) = recording::decode(platform::take_item(&mut input)) {
        host.state.world.expect(&change)?;
    }
    Ok(())
}

/// Takes the changes of the frame that is about to run.
#[inline(never)]
fn feed_input(host: &mut Host, input: &mut &[u8]) {
    let (world, mut rest) = (&mut host.state.world, *input);
    while let Some((frame, change)) = recording::decode(platform::take_item(&mut rest))
        && frame == world.clock().frame + 1
    {
        _ = world.feed(&change);
        *input = rest;
    }
}

#[inline(never)]
fn frame(host: &mut Host, vm: &mut Machine) {
    world::frame(host, vm, world::FRAME_SECONDS);
}

#[inline(never)]
fn end_frame(host: &mut Host, vm: &mut Machine) {
    save::end_frame(host, vm);
}

#[inline(never)]
fn write_hash(host: &mut Host, vm: &mut Machine) {
    if let Ok(hash) = vm.state_hash(host) {
        Terminal.line(Level::Warn, &[HASH_LABEL, &num::int_text(hash as i64)]);
    }
}

//! The targets that run: their memory, and how to start a program on each.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use aego::{Error, Replay, Result, RunOptions, SANDBOX_FRAMES};
use aego_vm::Capacities;
use aego_vm::bundle::Bundle;
use aego_vm::world::{WorldCapacities, is_sandbox};
use tempfile::NamedTempFile;

use crate::job::Job;
use crate::recording;

pub struct Target {
    pub triple: &'static str,
    machine: Machine,
    /// For a board with less room than the desktop.
    pub board: Option<Room>,
}

enum Machine {
    /// QEMU's program and flags, and the board's `PARTITION`: its address and bytes.
    Board(&'static str, &'static [&'static str], (u32, usize)),
    /// QEMU's program, and where Debian keeps the target's C library.
    Linux(&'static str, &'static str),
    Node,
}

/// A board's default capacities. The heap takes what they leave of its `SPARE` memory.
pub struct Room {
    spare: u64,
    vm: Capacities,
    world: WorldCapacities,
    saves: [u32; 3],
    nesting: u32,
    /// How many of every hundred cases must fit.
    pub least_share: usize,
}

pub const M4F: &Target = &TARGETS[0];

const TARGETS: [Target; 6] = [
    Target {
        triple: "thumbv7em-none-eabihf",
        machine: Machine::Board(
            "qemu-system-arm",
            &["-M", "mps2-an386", "-nic", "user,restrict=on"],
            (0x10_0000, 3 << 20),
        ),
        board: Some(Room {
            spare: 16 << 20,
            vm: Capacities {
                instances: 4096,
                coroutines: 16 << 10,
                connections: 16 << 10,
                objects: 64 << 10,
                stack: 256 << 10,
                ..Capacities::DESKTOP
            },
            world: WorldCapacities {
                nodes: 4096,
                nodes_3d: 1024,
                names: 4096,
                name_bytes: 64 << 10,
                tags: 4096,
                sprites: 4096,
                healths: 4096,
                tweens: 2048,
                timers: 2048,
                ..WorldCapacities::DESKTOP
            },
            saves: [64 << 10, 1024, 16],
            nesting: 16,
            least_share: 98,
        }),
    },
    Target {
        triple: "thumbv6m-none-eabi",
        machine: Machine::Board("qemu-system-arm", &["-M", "microbit"], (0x3_a000, 24 << 10)),
        board: Some(Room {
            spare: 9728,
            vm: Capacities {
                instances: 6,
                coroutines: 6,
                connections: 6,
                objects: 24,
                stack: 768,
                depth: 24,
                ..Capacities::TINY
            },
            world: WorldCapacities {
                nodes: 6,
                names: 8,
                name_bytes: 128,
                sprites: 6,
                ..WorldCapacities::TINY
            },
            saves: [64, 1, 1],
            nesting: 2,
            least_share: 75,
        }),
    },
    Target {
        triple: "riscv32imac-unknown-none-elf",
        machine: Machine::Board(
            "qemu-system-riscv32",
            &["-M", "virt", "-bios", "none", "-m", "1G"],
            (0x8010_0000, 15 << 20),
        ),
        board: None,
    },
    Target {
        triple: "aarch64-unknown-linux-gnu",
        machine: Machine::Linux("qemu-aarch64", "/usr/aarch64-linux-gnu"),
        board: None,
    },
    Target {
        triple: "powerpc-unknown-linux-gnu",
        machine: Machine::Linux("qemu-ppc", "/usr/powerpc-linux-gnu"),
        board: None,
    },
    Target { triple: "wasm32-unknown-unknown", machine: Machine::Node, board: None },
];

/// The four imports of the firmware's `platform/wasm.rs`.
const WASM_HOST: &str = "
    const fs = require('fs'), image = fs.readFileSync(0);
    const view = (at, size) => new Uint8Array(instance.exports.memory.buffer, at, size);
    const env = {
        image_size: () => image.length,
        read_image: to => view(to, image.length).set(image),
        write: (stream, at, size) => fs.writeFileSync(stream, view(at, size)),
        exit: code => process.exit(code),
    };
    const instance = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync(process.argv[1])), { env });
    instance.exports.start();";

/// A command that starts a program, and the file that it reads.
pub struct Emulator {
    pub command: Command,
    _image: NamedTempFile,
}

/// What a program wrote, and its exit code.
#[derive(Debug)]
pub struct Ended {
    pub stdout: Vec<u8>,
    pub stderr: String,
    pub code: Option<i32>,
}

impl Emulator {
    pub fn capture(mut self) -> Result<Ended> {
        let output = self.command.output().map_err(Error::failed)?;
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Ok(Ended { stdout: output.stdout, stderr, code: output.status.code() })
    }
}

/// Each part after its length, as the firmware's `take_item` reads them.
pub fn items(parts: &[&[u8]]) -> Vec<u8> {
    parts.iter().flat_map(|part| [&(part.len() as u32).to_le_bytes(), *part].concat()).collect()
}

/// The board's value for each capacity that `given` leaves at the desktop's.
fn or_board<T: bytemuck::Pod>(mut given: T, desktop: T, board: T) -> T {
    let (desktop, board) = ([desktop], [board]);
    let defaults =
        bytemuck::cast_slice::<T, u32>(&desktop).iter().zip(bytemuck::cast_slice(&board));
    let words = bytemuck::cast_slice_mut::<T, u32>(std::slice::from_mut(&mut given));
    words
        .iter_mut()
        .zip(defaults)
        .filter(|(word, it)| *word == it.0)
        .for_each(|(word, it)| *word = *it.1);
    given
}

impl Target {
    pub fn named(triple: &str) -> Result<&'static Self> {
        let found = TARGETS.iter().find(|target| target.triple == triple);
        found.ok_or_else(|| Error::Usage(format!("{triple} is not a target that runs")))
    }

    /// Where `conformance/cross` has put a program.
    pub fn program(&self, name: &str) -> PathBuf {
        let folder = PathBuf::from(std::env::var_os("AEGO_FIRMWARE").unwrap_or_default());
        let extension = if let Machine::Node = self.machine { "wasm" } else { "" };
        folder.join(self.triple).join("release").join(name).with_extension(extension)
    }

    pub fn job(&self, bundle: &[u8], options: &RunOptions) -> Result<Job> {
        let (bundle, settings) = (Bundle::parse(bundle)?, options.settings());
        let frames = options.frames.or(is_sandbox(&bundle).then_some(SANDBOX_FRAMES));
        let frames = frames.ok_or_else(|| Error::Usage("a project needs --frames here".into()))?;
        if options.saves.is_some() || options.stats {
            return Err(Error::Usage("--saves and --stats work only on the desktop".into()));
        }
        let saves = |options: &RunOptions| [options.save_bytes, options.save_values, 1024];
        let mut job = Job {
            vm: options.capacities(),
            world: options.world_capacities(),
            saves: saves(options),
            frames: frames.into(),
            budget: settings.budget.into(),
            seed: options.seed.into(),
            copies: options.copies,
            nesting: settings.nesting,
            min_garbage: settings.min_garbage,
            loop_dispatcher: options.loop_dispatcher.into(),
            debug: (options.debug || is_sandbox(&bundle)).into(),
            hash: 0,
        };
        if let Some(room) = &self.board {
            job.nesting = room.nesting;
            job.saves = or_board(job.saves, saves(&RunOptions::default()), room.saves);
            job.world = or_board(job.world, WorldCapacities::DESKTOP, room.world);
            job.vm = or_board(job.vm, Capacities::DESKTOP, Capacities { heap: 0, ..room.vm });
            if job.vm.heap == 0 {
                let left = room.spare.saturating_sub(job.game_size() + job.vm.block_size(&bundle));
                job.vm.heap = left as u32 & !7;
            }
        }
        Ok(job)
    }

    /// The bytes of RAM that a job needs, if the board has fewer.
    pub fn excess(&self, job: &Job, bundle: &[u8]) -> Option<u64> {
        let needed = job.game_size() + job.vm.block_size(&Bundle::parse(bundle).ok()?);
        (needed > self.board.as_ref()?.spare).then_some(needed)
    }

    /// The bundle always lies at an odd address.
    pub fn runner_image(&self, job: &Job, bundle: &[u8], options: &RunOptions) -> Result<Vec<u8>> {
        let scene = options.scene.as_deref().unwrap_or_default().as_bytes();
        let replay = options.input.as_deref().map(Replay::read).transpose()?.unwrap_or_default();
        let input = Vec::from_iter(replay.changes().flat_map(|(frame, change)| {
            let (words, name) = recording::encode(frame, change);
            items(&[&[words.as_flattened(), name.as_bytes()].concat()])
        }));
        let padding = &[0][..1 - (scene.len() + input.len()) % 2];
        Ok(items(&[bytemuck::bytes_of(&job.swapped()), scene, &input, padding, bundle]))
    }

    /// Starts `program` with `image` in its flash partition, for at most that many seconds.
    pub fn emulator(&self, program: &str, image: &[u8], seconds: Option<u32>) -> Result<Emulator> {
        let (program, image) = (self.program(program), items(&[image]));
        let mut file = NamedTempFile::new().map_err(Error::failed)?;
        file.write_all(&image).map_err(Error::failed)?;
        let mut command = Command::new("timeout");
        command.arg("--foreground").arg(seconds.unwrap_or(0).to_string());
        command.stdin(file.reopen().map_err(Error::failed)?);
        match self.machine {
            Machine::Board(_, _, (_, size)) if image.len() > size => {
                return Err(Error::Failed(format!(
                    "the board has only {size} bytes of flash for bundles"
                )));
            }
            Machine::Board(qemu, flags, (address, _)) => {
                let path = file.path().display().to_string().replace(',', ",,");
                command.stdin(Stdio::null()).arg(qemu).args(flags);
                command.args(["-display", "none", "-serial", "none", "-monitor", "none"]);
                command.args(["-semihosting-config", "enable=on,target=native", "-device"]);
                command
                    .arg(format!("loader,file={path},addr={address},force-raw=on"))
                    .arg("-kernel")
            }
            Machine::Linux(qemu, root) => command.args([qemu, "-L", root]),
            Machine::Node => command.args(["node", "-e", WASM_HOST]),
        };
        command.arg(program);
        Ok(Emulator { command, _image: file })
    }

    /// Runs a program on a clock that counts instructions, so that its timers are the same on every run.
    pub fn run_counted(&self, program: &str, image: &[u8]) -> Result<Ended> {
        let mut emulator = self.emulator(program, image, Some(60))?;
        emulator.command.args(["-icount", "shift=0,sleep=off"]);
        emulator.capture()
    }
}

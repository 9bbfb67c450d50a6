//! Runs one file: Lua or Luau source on Luau, or a WASI program on wasmi.

use std::error::Error;
use std::io::Write;

use wasmi::{Caller, Engine, Linker, Module, Store};

/// WASI's `fd_write`, to stdout.
fn write(mut caller: Caller<'_, ()>, _fd: u32, pieces: u32, count: u32, written: u32) -> u32 {
    let memory = caller.get_export("memory").and_then(|export| export.into_memory());
    let memory = memory.expect("a WASI program exports its memory").data_mut(&mut caller);
    let mut total = 0u32;
    for piece in 0..count {
        let word =
            |at: u32| u32::from_le_bytes(*memory[at as usize..].first_chunk().expect("in memory"));
        let (start, len) = (word(pieces + 8 * piece), word(pieces + 8 * piece + 4));
        std::io::stdout()
            .write_all(&memory[start as usize..][..len as usize])
            .expect("stdout is open");
        total += len;
    }
    memory[written as usize..][..4].copy_from_slice(&total.to_le_bytes());
    0
}

fn run_wasm(bytes: &[u8]) -> Result<(), Box<dyn Error>> {
    const WASI: &str = "wasi_snapshot_preview1";
    const NOT_SUPPORTED: u32 = 58;
    let engine = Engine::default();
    let (module, mut store, mut linker) =
        (Module::new(&engine, bytes)?, Store::new(&engine, ()), Linker::new(&engine));
    linker.func_wrap(WASI, "fd_write", write)?;
    linker.func_wrap(WASI, "fd_close", |_: u32| NOT_SUPPORTED)?;
    linker.func_wrap(WASI, "fd_fdstat_get", |_: u32, _: u32| NOT_SUPPORTED)?;
    linker.func_wrap(WASI, "fd_seek", |_: u32, _: i64, _: u32, _: u32| NOT_SUPPORTED)?;
    linker.func_wrap(WASI, "proc_exit", |code: i32| -> () { std::process::exit(code) })?;
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    Ok(instance.get_typed_func::<(), ()>(&store, "_start")?.call(&mut store, ())?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("usage: peer FILE")?;
    let bytes = std::fs::read(&path)?;
    if path.ends_with(".wasm") {
        run_wasm(&bytes)
    } else {
        Ok(aego_peers::luau()?.load(bytes).exec()?)
    }
}

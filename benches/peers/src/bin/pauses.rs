//! The worst frame of steady garbage over live strings and slices, in Aego VM and in Luau.
//!
//! Each frame's time is its least over several identical runs, which leaves out the system's own pauses.

use std::error::Error;
use std::time::{Duration, Instant};

use aego::vm::{Fault, Host};

const RUNS: usize = 7;
/// Items replaced in each frame.
const CHURN: usize = 200;
/// An item is a string of 24 bytes and a slice of 24, and 16 bytes that hold them.
const ITEMS_PER_MIB: usize = (1 << 20) / 64;

struct Game;

impl Host for Game {
    fn fault(&mut self, fault: &Fault<'_>) {
        panic!("{fault}");
    }
}

/// The median frame and the worst.
fn frames<F: FnMut()>(
    count: usize,
    mut start: impl FnMut() -> Result<F, Box<dyn Error>>,
) -> Result<[Duration; 2], Box<dyn Error>> {
    let mut least = vec![Duration::MAX; count];
    for _ in 0..RUNS {
        let mut frame = start()?;
        for least in &mut least {
            let begun = Instant::now();
            frame();
            *least = begun.elapsed().min(*least);
        }
    }
    least.sort();
    Ok([least[count / 2], least[count - 1]])
}

fn main() -> Result<(), Box<dyn Error>> {
    println!(
        "| Live data | Aego: median frame | Aego: worst | Luau: median frame | Luau: worst |\n|---|--:|--:|--:|--:|"
    );
    for mebibytes in [1, 10] {
        let (items, count) = (mebibytes * ITEMS_PER_MIB, mebibytes * 500);
        let script = format!(
            "package bench
            type Item struct {{ Name string; Stats []int }}
            func item(n int) Item {{ return Item{{\"item number \" + string(1000000 + n), []int{{n, n, n}}}} }}
            script Main {{
                var items []Item
                var next int
                func Ready() {{ for i := 0; i < {items}; i++ {{ items = append(items, item(i)) }} }}
                func Update(dt float) {{ for i := 0; i < {CHURN}; i++ {{ next++; items[next * 7919 % {items}] = item(next + {items}) }} }}
            }}"
        );
        let twin = format!(
            "local names, stats, next = {{}}, {{}}, 0
            local function put(at, n) names[at], stats[at] = 'item number ' .. 1000000 + n, {{ n, n, n }} end
            for i = 1, {items} do put(i, i - 1) end
            return function() for _ = 1, {CHURN} do next += 1; put(next * 7919 % {items} + 1, next + {items}) end end"
        );
        let ours = frames(count, || {
            let (mut vm, _) = aego_peers::aego(&script, &mut Game, &|_| {})?;
            Ok(move || vm.update(&mut Game, 0.0))
        })?;
        let theirs = frames(count, || {
            let lua = aego_peers::luau()?;
            let update: mlua::Function = lua.load(&twin).eval()?;
            Ok(move || (&lua, update.call::<()>(()).expect("the twin runs")).1)
        })?;
        let cells = ours
            .into_iter()
            .chain(theirs)
            .map(|time| format!(" {:.3} ms |", time.as_secs_f64() * 1000.0));
        println!("| {mebibytes} MiB |{}", String::from_iter(cells));
    }
    Ok(())
}

//! A profile by names, as tables and as stacks.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use aego_vm::Frame;

/// How many rows a table shows.
const ROWS: usize = 15;
const ENGINE: &str = "(engine)";
const COLLECTION: &str = "(collection)";

pub(super) struct Call {
    script: String,
    function: String,
    line: String,
}

impl From<Frame<'_>> for Call {
    fn from(frame: Frame<'_>) -> Self {
        let script = if frame.script.is_empty() { "(package functions)" } else { frame.script };
        let function = format!("{frame} ({})", frame.file);
        Self { script: script.to_owned(), function, line: format!("{}:{}", frame.file, frame.line) }
    }
}

#[derive(Clone, Copy, Default)]
struct Row {
    /// In the row's own code and the bindings that it calls.
    own: Duration,
    /// In whatever it calls, too.
    total: Duration,
    calls: u64,
    bytes: u64,
}

#[derive(Default)]
pub(crate) struct Profile {
    /// By script, by function and by line.
    tables: [BTreeMap<String, Row>; 3],
    /// By names from the outermost call in, with semicolons between.
    stacks: BTreeMap<String, Duration>,
    engine: Duration,
    collecting: Duration,
    pub(super) collections: u64,
    pub(super) reloads: Vec<Duration>,
}

impl Call {
    fn keys(&self) -> [&String; 3] {
        [&self.script, &self.function, &self.line]
    }
}

impl Profile {
    fn rows(&mut self, call: &Call) -> impl Iterator<Item = &mut Row> {
        let keys = call.keys().map(String::clone);
        self.tables.iter_mut().zip(keys).map(|(table, key)| table.entry(key).or_default())
    }

    pub(super) fn count_calls(&mut self, call: Call, calls: u64) {
        self.rows(&call).take(2).for_each(|row| row.calls += calls);
    }

    pub(super) fn count_bytes(&mut self, call: Call, bytes: u64) {
        self.rows(&call).for_each(|row| row.bytes += bytes);
    }

    /// `stack` is innermost first, and empty for time outside scripts.
    pub(super) fn count_time(
        &mut self,
        stack: Vec<Call>,
        binding: Option<String>,
        collected: bool,
        time: Duration,
    ) {
        match stack.first() {
            _ if collected => self.collecting += time,
            Some(innermost) => self.rows(innermost).for_each(|row| row.own += time),
            None => self.engine += time,
        }
        for (index, table) in self.tables.iter_mut().enumerate() {
            // A recursive function counts once.
            let keys =
                std::collections::BTreeSet::from_iter(stack.iter().map(|call| call.keys()[index]));
            keys.into_iter().for_each(|key| table.entry(key.clone()).or_default().total += time);
        }
        let leaves = [
            binding.as_deref(),
            collected.then_some(COLLECTION),
            stack.is_empty().then_some(ENGINE),
        ];
        let names = stack
            .iter()
            .rev()
            .map(|call| call.function.as_str())
            .chain(leaves.into_iter().flatten());
        // A file's name must not end a frame or a line.
        let names = Vec::from_iter(names.map(|name| name.replace([';', '\n', '\r'], "_")));
        *self.stacks.entry(names.join(";")).or_default() += time;
    }

    /// The "folded stacks" format: a line for each stack, with its microseconds.
    pub fn stacks(&self) -> String {
        self.stacks.iter().map(|(stack, time)| format!("{stack} {}\n", time.as_micros())).collect()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ms = |time: Duration| time.as_secs_f64() * 1000.0;
        for (title, table) in ["script", "function", "line"].into_iter().zip(&self.tables) {
            writeln!(
                f,
                "{:>10} {:>10} {:>12} {:>12}  {title}",
                "own ms", "total ms", "calls", "bytes"
            )?;
            let mut rows = Vec::from_iter(table);
            rows.sort_by_key(|(_, row)| Reverse((row.own, row.bytes, row.calls)));
            for (name, &Row { own, total, calls, bytes }) in rows.into_iter().take(ROWS) {
                let calls = if calls == 0 { "-".to_owned() } else { calls.to_string() };
                writeln!(
                    f,
                    "{:>10.1} {:>10.1} {calls:>12} {bytes:>12}  {name}",
                    ms(own),
                    ms(total)
                )?;
            }
            writeln!(f)?;
        }
        writeln!(f, "engine: {:.1} ms", ms(self.engine))?;
        writeln!(f, "collections: {} in {:.1} ms", self.collections, ms(self.collecting))?;
        write!(f, "reloads: {} in {:.1} ms", self.reloads.len(), ms(self.reloads.iter().sum()))
    }
}

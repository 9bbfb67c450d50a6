//! Where a run's log and faults go.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::rc::Rc;

use aego_vm::{Code, Fault};

pub use aego_vm::world::Level;

use crate::{Error, Result};

/// Takes what a run says.
pub trait Output {
    fn log(&mut self, level: Level, text: &str);

    fn fault(&mut self, report: FaultReport);

    /// False once nobody is reading, which ends the run.
    fn is_open(&self) -> bool {
        true
    }

    /// Called after each frame in real time, and when a run ends.
    fn flush(&mut self) -> Result {
        Ok(())
    }
}

/// A handle to an [`Output`], which a host and the code that drives it share.
#[derive(Clone)]
pub struct Console {
    output: Rc<RefCell<dyn Output>>,
    faults: Rc<std::cell::Cell<u64>>,
}

/// The [`Terminal`].
impl Default for Console {
    fn default() -> Self {
        Self::new(Terminal::default()).0
    }
}

impl Console {
    /// A console, and a way to look at its output later.
    pub fn new<O: Output + 'static>(output: O) -> (Self, Rc<RefCell<O>>) {
        let output = Rc::new(RefCell::new(output));
        (Self { output: output.clone(), faults: Rc::default() }, output)
    }

    pub fn log(&self, level: Level, text: &str) {
        self.output.borrow_mut().log(level, text);
    }

    /// Reports a fault on the node of that path, which may be empty.
    pub fn fault(&self, fault: &Fault<'_>, node: &str) {
        self.report(FaultReport::new(fault, node));
    }

    pub fn report(&self, fault: FaultReport) {
        self.faults.set(self.faults.get() + 1);
        self.output.borrow_mut().fault(fault);
    }

    /// How many faults have been reported.
    pub fn faults(&self) -> u64 {
        self.faults.get()
    }

    pub fn is_open(&self) -> bool {
        self.output.borrow().is_open()
    }

    pub fn flush(&self) -> Result {
        self.output.borrow_mut().flush()
    }
}

/// A [`Fault`] that outlives the script's stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaultReport {
    pub code: Code,
    pub message: String,
    /// The full name of the script that stopped; empty if no instance did.
    pub script: String,
    pub node: String,
    /// Innermost first.
    pub stack: Vec<Call>,
}

/// One call on a script's stack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// `Script.Method`, or a package function's name.
    pub function: String,
    pub file: String,
    /// 0 in a stripped bundle.
    pub line: u32,
}

impl FaultReport {
    pub fn new(fault: &Fault<'_>, node: &str) -> Self {
        let call = |frame: aego_vm::Frame<'_>| Call {
            function: frame.to_string(),
            file: frame.file.to_owned(),
            line: frame.line,
        };
        Self {
            code: fault.code(),
            message: fault.message().to_owned(),
            script: fault.script().to_owned(),
            node: node.to_owned(),
            stack: fault.stack().map(call).collect(),
        }
    }
}

/// How many calls a report shows at each end of a long stack.
const CALLS_SHOWN: usize = 10;

impl fmt::Display for FaultReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(call) = self.stack.first().filter(|call| call.line != 0) {
            write!(f, "{}:{} ", call.file, call.line)?;
        }
        write!(f, "{} {}", self.code, self.message)?;
        let hidden = CALLS_SHOWN..self.stack.len().saturating_sub(CALLS_SHOWN);
        for (index, call) in self.stack.iter().enumerate() {
            if hidden.len() < 2 || !hidden.contains(&index) {
                write!(f, "\n  at {}", call.function)?;
                if call.line != 0 {
                    write!(f, " ({}:{})", call.file, call.line)?;
                }
            } else if index == hidden.start {
                write!(f, "\n  ... {} more calls", hidden.len())?;
            }
        }
        match (&self.script[..], &self.node[..]) {
            ("", _) => Ok(()),
            (script, "") => write!(f, "\n  stopped {script}"),
            (script, node) => write!(f, "\n  stopped {script} on {node}"),
        }
    }
}

/// `log.Info` on stdout, buffered unless that is a terminal, and all else on stderr.
pub struct Terminal {
    stdout: BufWriter<io::Stdout>,
    interactive: bool,
    /// The first write that failed. Nothing is written after it.
    failure: Option<io::Error>,
}

impl Default for Terminal {
    fn default() -> Self {
        let (stdout, interactive) = (io::stdout(), io::stdout().is_terminal());
        Self { stdout: BufWriter::with_capacity(64 << 10, stdout), interactive, failure: None }
    }
}

impl Terminal {
    fn write(&mut self, write: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>) {
        if self.failure.is_none() {
            self.failure = write(&mut self.stdout).err();
        }
    }

    /// Keeps the two streams in order when they go to one place.
    fn complain(&mut self, text: impl fmt::Display) {
        self.write(Write::flush);
        complain(text);
    }
}

impl Output for Terminal {
    fn log(&mut self, level: Level, text: &str) {
        let interactive = self.interactive;
        match level {
            Level::Info => self.write(|stdout| {
                stdout.write_all(text.as_bytes())?;
                stdout.write_all(b"\n")?;
                if interactive { stdout.flush() } else { Ok(()) }
            }),
            Level::Debug => self.complain(format_args!("debug: {text}")),
            Level::Warn => self.complain(format_args!("warning: {text}")),
            Level::Error => self.complain(format_args!("error: {text}")),
        }
    }

    fn fault(&mut self, report: FaultReport) {
        self.complain(report);
    }

    fn is_open(&self) -> bool {
        self.failure.is_none()
    }

    fn flush(&mut self) -> Result {
        self.write(Write::flush);
        self.failure.as_ref().map_or(Ok(()), stdout_failure)
    }
}

/// A reader that has seen enough, as `head` does, is no failure.
fn stdout_failure(cause: &io::Error) -> Result {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(Error::Failed(format!("cannot write to stdout: {cause}"))),
    }
}

/// `print!`, without its panic when stdout is closed or full.
pub fn print(text: impl fmt::Display) -> Result {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.to_string().as_bytes()).and_then(|()| stdout.flush());
    written.or_else(|cause| stdout_failure(&cause))
}

/// Whether messages on stderr may be coloured.
pub fn has_color() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// `eprintln!`, in one write and without its panic.
pub fn complain(text: impl fmt::Display) {
    _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Keeps everything, for tests and tools.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Recording {
    /// What `aego run` would print there.
    pub stdout: String,
    /// The log's other levels.
    pub notes: Vec<(Level, String)>,
    pub faults: Vec<FaultReport>,
}

impl Output for Recording {
    fn log(&mut self, level: Level, text: &str) {
        match level {
            Level::Info => self.stdout.extend([text, "\n"]),
            _ => self.notes.push((level, text.to_owned())),
        }
    }

    fn fault(&mut self, report: FaultReport) {
        self.faults.push(report);
    }
}

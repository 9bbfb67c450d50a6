//! `aego/log`. It needs no [`World`](super::World).

use crate::Registry;
use crate::bind::Binding;
use crate::declare;

/// How serious a log line is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

/// A host that takes scripts' log lines.
pub trait LogHost {
    fn log(&mut self, level: Level, message: &str);
}

pub fn bind<H: LogHost>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/log");
    module.doc("Messages for the console.");
    macro_rules! levels {
        ($($level:ident $doc:literal)*) => {
            declare!(module, [$(
                Binding::func(stringify!($level), |host: &mut H, msg: &str| host.log(Level::$level, msg))
                    .params(&["msg"])
                    .doc($doc)
            ),*])
        };
    }
    levels! {
        Debug "Logs a detail, which hosts usually hide."
        Info "Logs a message."
        Warn "Logs a warning."
        Error "Logs an error. The script goes on."
    };
}

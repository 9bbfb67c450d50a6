//! What a reload tells the host.

use core::fmt;

/// What a reload did. It displays as the console's line, to which a host adds the time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReloadReport {
    /// The number of the code that runs now. The first bundle is 1.
    pub generation: u32,
    /// Instances of scripts that changed.
    pub migrated: u32,
    /// Values that went back to their defaults.
    pub reset: u32,
    pub cancelled: u32,
    pub disconnected: u32,
    /// Faulted instances that run again.
    pub revived: u32,
    /// Instances of scripts that are gone.
    pub stopped: u32,
}

impl fmt::Display for ReloadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { generation, migrated, reset, cancelled, disconnected, .. } = *self;
        write!(
            f,
            "Hot reload {} → {generation}: {migrated} migrated, {reset} reset, \
             {cancelled} coroutines canceled, {disconnected} handlers disconnected",
            generation.saturating_sub(1)
        )
    }
}

/// Something about a reload that the scripts' author should hear. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReloadWarning<'a> {
    /// A field of a script or struct has a type that its values do not fit.
    Retyped {
        owner: &'a str,
        field: &'a str,
        values: u32,
    },
    /// Values named an enum's member that is gone. For a slice's elements, `owner` is the enum and
    /// `field` is empty.
    MemberRemoved {
        owner: &'a str,
        field: &'a str,
        values: u32,
    },
    /// Faulted instances run again, without what the fault took from them.
    Revived {
        script: &'a str,
    },
    ScriptRemoved {
        script: &'a str,
    },
    /// The code that was built ahead of time is for the bundle before, so it runs no longer.
    Interpreted,
}

impl fmt::Display for ReloadWarning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut reset = |owner, field: &str, cause, values| {
            let dot = if field.is_empty() { "" } else { "." };
            let plural = if values == 1 { "" } else { "s" };
            write!(f, "{owner}{dot}{field} {cause}: {values} value{plural} reset to the default")
        };
        match *self {
            Self::Retyped { owner, field, values } => {
                reset(owner, field, "changed its type", values)
            }
            Self::MemberRemoved { owner, field, values } => {
                reset(owner, field, "held an enum member that is gone", values)
            }
            Self::Revived { script } => write!(
                f,
                "{script} runs again after its fault. The fault ended its connections and coroutines, \
                 and Ready does not run again: make them anew in Reloaded"
            ),
            Self::ScriptRemoved { script } => write!(f, "{script} is gone: its instances stopped"),
            Self::Interpreted => {
                f.write_str("the native code is for another bundle: this one runs interpreted")
            }
        }
    }
}

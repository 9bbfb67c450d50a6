// The host that `probe.aes` is built for. `build.rs` includes this file too.

use aego::vm::{Fail, Fault, Host, Registry, ReloadWarning, Runtime};

#[derive(Default)]
pub struct Probe {
    /// Faults with their stacks, and warnings.
    pub reports: Vec<String>,
    /// The address on the native stack of each call of `probe.Mark`.
    pub marks: Vec<usize>,
}

impl Host for Probe {
    fn fault(&mut self, fault: &Fault<'_>) {
        let calls = fault.stack().map(|frame| format!(" {frame}:{}", frame.line));
        self.reports.push(fault.code().to_string() + &String::from_iter(calls));
    }

    fn reload_warning(&mut self, warning: ReloadWarning<'_>) {
        self.reports.push(warning.to_string());
    }
}

pub fn bindings(registry: &mut Registry<'_, Probe>) {
    registry
        .module("test/probe")
        .func("Mark", |probe: &mut Probe| {
            let here = 0u8;
            probe.marks.push(std::ptr::from_ref(std::hint::black_box(&here)).addr());
        })
        .func("Refuse", |_: &mut Probe, panics: bool| {
            assert!(!panics, "as asked");
            Err::<(), _>(Fail::new("refused"))
        })
        .vm_func("Collect", |_: &mut Probe, vm: &mut Runtime<Probe>| vm.collect())
        .vm_func("Call", |probe: &mut Probe, vm: &mut Runtime<Probe>, name: &str, n: i64| {
            let found = vm.functions().find(|(_, record)| vm.bundle().name(record.name) == name);
            let (function, _) = found.ok_or_else(|| Fail::new("no such function"))?;
            vm.call::<_, i64>(probe, None, function, (n,))
        });
}

//! The engine of the `aego` command.

use aego_vm::{Fault, Host, NodeRef, Registry, Vm};

use crate::console::Level;
use crate::{Console, Engine, Result, RunOptions, Setup};

pub struct Standard(Console);

impl Host for Standard {
    fn fault(&mut self, fault: &Fault<'_>) {
        self.0.fault(fault, "");
    }

    fn reload_warning(&mut self, warning: aego_vm::ReloadWarning<'_>) {
        self.0.log(Level::Warn, &warning.to_string());
    }
}

impl aego_vm::LiveState for Standard {
    fn visit(&mut self, _: &mut aego_vm::StateVisitor<'_>) {}
}

impl Engine for Standard {
    type Host<'m> = Self;

    fn bindings(registry: &mut Registry<'_, Self>) {
        let mut log = registry.module("aego/log");
        log.func("Info", |host: &mut Self, text: &str| host.0.log(Level::Info, text));
    }

    fn host<'m>(setup: Setup<'m, '_>) -> Result<Self> {
        Ok(Self(setup.console))
    }

    fn start<'m>(_: &mut Self, vm: &mut Vm<'m, Self>, options: &RunOptions) -> Result {
        let scripts = vm.scripts().flat_map(|script| (0..options.copies).map(move |_| script));
        for (node, script) in (1..).map(NodeRef).zip(scripts) {
            vm.attach(node, script)?;
        }
        Ok(())
    }
}

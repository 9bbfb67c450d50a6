//! `aego/testing`. It needs no [`World`](super::World).

use crate::bind::Binding;
use crate::declare;
use crate::num::{abs, float_text};
use crate::{Fail, Registry};

fn require(holds: bool, message: &str, otherwise: &str) -> Result<(), Fail> {
    if holds {
        Ok(())
    } else {
        Err(Fail::new(if message.is_empty() { otherwise } else { message }))
    }
}

pub fn bind<H>(registry: &mut Registry<'_, H>) {
    let mut module = registry.module("aego/testing");
    module.doc("Assertions. One that fails stops the test with AES6010.");
    declare!(
        module,
        [
            Binding::func("True", |_: &mut H, cond: bool, msg: &str| require(
                cond,
                msg,
                "expected true"
            ))
            .params(&["cond", "msg"])
            .doc("Fails with msg unless cond is true."),
            Binding::func("False", |_: &mut H, cond: bool, msg: &str| require(
                !cond,
                msg,
                "expected false"
            ))
            .params(&["cond", "msg"])
            .doc("Fails with msg unless cond is false."),
            Binding::func("Equal", |_: &mut H, got: i64, want: i64| {
                if got == want {
                    Ok(())
                } else {
                    Err(Fail::new("got ").int(got).text(", want ").int(want))
                }
            })
            .params(&["got", "want"])
            .doc("Fails unless the ints are equal."),
            Binding::func("EqualFloat", |_: &mut H, got: f32, want: f32, eps: f32| {
                if got == want || abs(got - want) <= eps {
                    return Ok(());
                }
                let parts = [("got ", got), (", want ", want), (" ± ", eps)];
                Err(parts
                    .iter()
                    .fold(Fail::new(""), |fail, &(word, x)| fail.text(word).text(&float_text(x))))
            })
            .params(&["got", "want", "eps"])
            .doc("Fails unless got is within eps of want. NaN always fails."),
            Binding::func("EqualString", |_: &mut H, got: &str, want: &str| {
                if got == want {
                    Ok(())
                } else {
                    Err(Fail::quoting(Fail::quoting("got ", got, ", want ").message(), want, ""))
                }
            })
            .params(&["got", "want"])
            .doc("Fails unless the strings are equal."),
            Binding::func("Fail", |_: &mut H, msg: &str| require(false, msg, "failed"))
                .params(&["msg"])
                .doc("Fails with msg."),
        ]
    );
}

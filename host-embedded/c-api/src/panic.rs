//! What std would supply.

unsafe extern "C" {
    safe fn abort() -> !;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}

// A prebuilt `core` names the routine that unwinding would use. Nothing here unwinds, so any address
// will do; it is weak, so that another Rust library in the same program keeps its own.
#[cfg(not(any(target_vendor = "apple", target_os = "none", target_family = "wasm", windows)))]
core::arch::global_asm!(".text", ".weak rust_eh_personality", "rust_eh_personality:", ".long 0");
#[cfg(target_vendor = "apple")]
core::arch::global_asm!(
    ".text",
    ".globl _rust_eh_personality",
    ".weak_definition _rust_eh_personality",
    "_rust_eh_personality:",
    ".long 0"
);

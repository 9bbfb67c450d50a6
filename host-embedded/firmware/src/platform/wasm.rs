//! A WebAssembly module with four imports, and neither WASI nor wasm-bindgen.

use super::Stream;

mod host {
    #[link(wasm_import_module = "env")]
    unsafe extern "C" {
        pub safe fn image_size() -> usize;
        pub fn read_image(to: *mut u8);
        pub fn write(stream: u32, text: *const u8, size: usize);
        pub safe fn exit(code: u32) -> !;
    }
}

#[macro_export]
macro_rules! main {
    ($run:path) => {
        #[unsafe(no_mangle)]
        extern "C" fn start() {
            $crate::finish($run())
        }
    };
}

fn grow(size: usize) -> &'static mut [u8] {
    const PAGE: usize = 64 << 10;
    let first = core::arch::wasm32::memory_grow(0, size.div_ceil(PAGE));
    assert!(first != usize::MAX, "cannot grow the memory by {size} bytes");
    // SAFETY: those pages are new.
    unsafe { core::slice::from_raw_parts_mut((first * PAGE) as *mut u8, size) }
}

pub fn image() -> &'static [u8] {
    let image = grow(host::image_size());
    // SAFETY: the host writes as many bytes as it said.
    unsafe { host::read_image(image.as_mut_ptr()) };
    super::content(image)
}

/// # Safety
/// Call it once.
pub unsafe fn spare() -> &'static mut [u8] {
    grow(super::HOSTED_SPARE)
}

pub fn write(stream: Stream, text: &str) {
    // SAFETY: the host reads only `text`.
    unsafe { host::write(stream as u32, text.as_ptr(), text.len()) }
}

pub fn exit(code: u8) -> ! {
    host::exit(code.into())
}

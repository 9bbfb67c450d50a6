//! A verified bundle together with the claim on its bytes, which a reload passes in and out.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::mem::MaybeUninit;

use crate::bundle::{Bundle, BundleError};

/// Who has the bytes of a bundle.
pub(crate) enum Owner<'m> {
    Host,
    /// A pointer, because moving a `&mut` would end the bundle's borrow of it.
    Buffer(*mut [u8], PhantomData<&'m mut [u8]>),
    #[cfg(feature = "std")]
    Shared(#[expect(dead_code, reason = "keeps the bytes alive")] std::sync::Arc<[u8]>),
}

/// A bundle that has been verified and is ready for [`Vm::reload`](crate::Vm::reload).
///
/// Making one is the slow half of a reload, and may be done on any thread.
pub struct Generation<'m> {
    /// Valid for as long as `owner` is, and so never lent for longer than `self`. It is always
    /// initialised: the wrapper keeps the compiler from assuming that its borrow outlasts a `drop`.
    pub(super) bundle: MaybeUninit<Bundle<'m>>,
    pub(super) owner: Owner<'m>,
}

// SAFETY: its pointer stands for a `&mut [u8]`.
unsafe impl Send for Generation<'_> {}

impl<'m> Generation<'m> {
    /// Bytes that stay where they are for as long as the VM lives, as in flash.
    pub fn borrowed(bytes: &'m [u8]) -> Result<Self, BundleError> {
        let bundle = Bundle::parse(bytes)?;
        bundle.verify().map(|()| Self { bundle: MaybeUninit::new(bundle), owner: Owner::Host })
    }

    /// The first `len` bytes of a buffer that the host gets back from [`into_buffer`](Self::into_buffer),
    /// or at once with the error. Two buffers serve any number of reloads.
    pub fn in_buffer(
        buffer: &'m mut [u8],
        len: usize,
    ) -> Result<Self, (BundleError, &'m mut [u8])> {
        let buffer = core::ptr::from_mut(buffer);
        // SAFETY, for both: the buffer is ours for `'m`, and is written only once the bundle is gone.
        match Self::borrowed(unsafe { &*buffer }.get(..len).unwrap_or_default()) {
            Ok(Self { bundle, .. }) => {
                Ok(Self { bundle, owner: Owner::Buffer(buffer, PhantomData) })
            }
            Err(error) => Err((error, unsafe { &mut *buffer })),
        }
    }

    /// Bytes that are freed when nothing runs them any more.
    #[cfg(feature = "std")]
    pub fn shared(bytes: std::sync::Arc<[u8]>) -> Result<Self, BundleError> {
        // SAFETY: the bytes neither move nor change while `owner` holds them.
        let bundle = Self::borrowed(unsafe { &*core::ptr::from_ref(&*bytes) })?.bundle;
        Ok(Self { bundle, owner: Owner::Shared(bytes) })
    }

    pub fn bundle(&self) -> Bundle<'_> {
        // SAFETY: see the field.
        unsafe { self.bundle.assume_init() }
    }

    /// The whole buffer that [`in_buffer`](Self::in_buffer) was given; `None` for other bytes.
    pub fn into_buffer(self) -> Option<&'m mut [u8]> {
        let Owner::Buffer(buffer, _) = self.owner else { return None };
        // SAFETY: `self` was the last borrow of it.
        Some(unsafe { &mut *buffer })
    }
}

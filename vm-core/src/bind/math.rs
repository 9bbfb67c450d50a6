//! Vectors and transforms. They are plain data; convert them to an engine's own through arrays.

use bytemuck::{Pod, Zeroable};

use super::{Ty, Value};
use crate::types::TypeKind;

macro_rules! vectors {
    ($($(#[$doc:meta])* $name:ident[$count:literal] { $($lane:ident),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name { $(pub $lane: f32),* }

        impl $name {
            pub const fn new($($lane: f32),*) -> Self {
                Self { $($lane),* }
            }

            pub const fn lanes(self) -> [f32; $count] {
                [$(self.$lane),*]
            }
        }

        impl From<[f32; $count]> for $name {
            fn from([$($lane),*]: [f32; $count]) -> Self {
                Self { $($lane),* }
            }
        }

        impl Value for $name {
            const TYPE: Ty<'static> = Ty::of(TypeKind::$name);

            #[inline(always)]
            fn load(bytes: &[u8]) -> Self {
                let mut words = bytes;
                $(let $lane = f32::load(words); words = &words[4..];)*
                _ = words;
                Self { $($lane),* }
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                // In one piece, so that a later load of the whole vector does not stall.
                let mut whole = [[0; 4]; TypeKind::$name.size() / 4];
                whole[..$count].copy_from_slice(&[$(self.$lane.to_le_bytes()),*]);
                bytes.copy_from_slice(whole.as_flattened());
            }
        }
    )*};
}

vectors! {
    Vec2[2] { x, y }
    Vec3[3] { x, y, z }
    /// In linear space.
    Color[4] { r, g, b, a }
    Quat[4] { x, y, z, w }
    Rect[4] { x, y, w, h }
}

macro_rules! transforms {
    ($($(#[$doc:meta])* $name:ident { $vector:ty, $rotation:ty })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
        #[repr(C)]
        pub struct $name {
            pub position: $vector,
            pub rotation: $rotation,
            pub scale: $vector,
        }

        impl $name {
            const ROTATION: usize = <$vector>::TYPE.size();
            const SCALE: usize = Self::ROTATION + <$rotation>::TYPE.size();
        }

        impl Value for $name {
            const TYPE: Ty<'static> = Ty::of(TypeKind::$name);

            #[inline]
            fn load(bytes: &[u8]) -> Self {
                Self {
                    position: Value::load(&bytes[..Self::ROTATION]),
                    rotation: Value::load(&bytes[Self::ROTATION..Self::SCALE]),
                    scale: Value::load(&bytes[Self::SCALE..]),
                }
            }

            #[inline]
            fn store(self, bytes: &mut [u8]) {
                self.position.store(&mut bytes[..Self::ROTATION]);
                self.rotation.store(&mut bytes[Self::ROTATION..Self::SCALE]);
                self.scale.store(&mut bytes[Self::SCALE..]);
            }
        }
    )*};
}

transforms! {
    /// The rotation is in radians, clockwise.
    Transform2D { Vec2, f32 }
    Transform3D { Vec3, Quat }
}

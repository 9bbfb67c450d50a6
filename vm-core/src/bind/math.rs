//! Vectors and transforms. They are plain data; convert them to an engine's own through arrays.

use bytemuck::{Pod, Zeroable};

use super::value::{first, set_first};
use super::{Ty, Value};
use crate::types::TypeKind;

macro_rules! vectors {
    ($($(#[$doc:meta])* $name:ident[$count:literal] { $($lane:ident),* } $(+ $unseen:ident)?)*) => {$(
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
                let [$($lane,)* $($unseen)?]: [[u8; 4]; TypeKind::$name.size() / 4] =
                    bytemuck::must_cast(first::<{ TypeKind::$name.size() }>(bytes));
                Self { $($lane: f32::from_le_bytes($lane)),* }
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                $(let $unseen = [0; 4];)?
                // In one piece, so that a later load of the whole vector does not stall.
                let whole = [$(self.$lane.to_le_bytes(),)* $($unseen)?];
                set_first::<{ TypeKind::$name.size() }>(bytes, bytemuck::must_cast(whole));
            }
        }
    )*};
}

vectors! {
    Vec2[2] { x, y }
    Vec3[3] { x, y, z } + _w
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

            #[inline(always)]
            fn load(bytes: &[u8]) -> Self {
                let bytes = &first::<{ TypeKind::$name.size() }>(bytes);
                Self {
                    position: Value::load(bytes),
                    rotation: Value::load(bytes.split_at(Self::ROTATION).1),
                    scale: Value::load(bytes.split_at(Self::SCALE).1),
                }
            }

            #[inline(always)]
            fn store(self, bytes: &mut [u8]) {
                let Some(bytes) = bytes.first_chunk_mut::<{ TypeKind::$name.size() }>() else { return };
                self.position.store(bytes);
                self.rotation.store(bytes.split_at_mut(Self::ROTATION).1);
                self.scale.store(bytes.split_at_mut(Self::SCALE).1);
            }
        }
    )*};
}

transforms! {
    /// The rotation is in radians, clockwise.
    Transform2D { Vec2, f32 }
    Transform3D { Vec3, Quat }
}

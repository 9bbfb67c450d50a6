//! The `SpriteRenderer` component: what an engine's renderer draws for a node.

use bytemuck::{Pod, Zeroable};

use super::components::{BuiltIn, declare, fields};
use super::{Components, Fields, Flag, Material, Place, Texture, World, WorldHost};
use crate::bind::Component;
use crate::{AssetRef, Color, NodeRef, Reason, Refusal, Registry, Vec2};

/// Its fields are those that scripts see; see [`bind`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SpriteRenderer {
    /// An asset's key, as is `material`.
    pub sprite: u64,
    pub material: u64,
    pub tint: Color,
    pub origin: Vec2,
    pub size: Vec2,
    pub layer: i32,
    pub order: i32,
    pub blend: i32,
    pub filter: i32,
    pub flip_x: Flag,
    pub flip_y: Flag,
}

impl Default for SpriteRenderer {
    fn default() -> Self {
        Self { tint: [1.0; 4].into(), origin: [0.5; 2].into(), ..Self::zeroed() }
    }
}

impl Component for SpriteRenderer {
    const NAME: &'static str = "engine.SpriteRenderer";
}

impl BuiltIn for SpriteRenderer {
    #[inline(always)]
    fn store<'a, 'm>(world: &'a mut World<'m>) -> &'a mut Components<'m, Self> {
        &mut world.sprites
    }
}

impl Fields for SpriteRenderer {
    fn field(&mut self, name: &str) -> Option<Place<'_>> {
        Some(match name {
            "Sprite" => (&mut self.sprite).into(),
            "Material" => (&mut self.material).into(),
            "Layer" => (&mut self.layer).into(),
            "Order" => (&mut self.order).into(),
            "Tint" => (&mut self.tint).into(),
            "Origin" => (&mut self.origin).into(),
            "Size" => (&mut self.size).into(),
            "FlipX" => (&mut self.flip_x).into(),
            "FlipY" => (&mut self.flip_y).into(),
            "Blend" => (&mut self.blend).into(),
            "Filter" => (&mut self.filter).into(),
            _ => return None,
        })
    }
}

impl World<'_> {
    /// Gives a live node a `SpriteRenderer`, unless it has one.
    pub fn add_sprite(&mut self, node: NodeRef, sprite: SpriteRenderer) -> Result<(), Refusal> {
        self.live_slot(node)?;
        self.sprites.add(node, sprite).map(drop).ok_or(&Reason::Full("sprites"))
    }
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut scope = declare::<H, SpriteRenderer>(registry);
    scope.doc("A picture at a 2D node, for the engine to draw.");
    fields! { scope, H, SpriteRenderer:
        "The picture." Sprite: AssetRef<Texture> = sprite as AssetRef::<Texture>::new;
        "How it is shaded." Material: AssetRef<Material> = material as AssetRef::<Material>::new;
        "Higher layers are drawn later." Layer: i32 = layer;
        "The order within the layer." Order: i32 = order;
        "Multiplies the picture's colour." Tint: Color = tint;
        "The point of the picture that is at the node, from 0 to 1." Origin: Vec2 = origin;
        "The size, or zero for the picture's own." Size: Vec2 = size;
        "Mirrors left and right." FlipX: Flag = flip_x;
        "Mirrors top and bottom." FlipY: Flag = flip_y;
        "0 is premultiplied, 1 opaque and 2 additive." Blend: i32 = blend;
        "0 is nearest and 1 linear." Filter: i32 = filter;
    }
}

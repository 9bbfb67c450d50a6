//! Asset kinds, and the methods of `AssetRef`.

use super::format::Assets;
use crate::bind::AssetKind;
use crate::bind::Binding;
use crate::declare;
use crate::{AssetRef, Registry, Runtime};

macro_rules! kinds {
    ($($doc:literal $name:ident;)*) => {
        $(
            #[doc = $doc]
            pub enum $name {}

            impl AssetKind for $name {
                const NAME: &'static str = stringify!($name);
            }
        )*

        fn bind_kinds<H>(registry: &mut Registry<'_, H>) {
            $(registry.asset_kind::<$name>().doc($doc);)*
        }
    };
}

kinds! {
    "A picture." Texture;
    "A scene file." Scene;
    "A tree of nodes for scene.Instantiate to copy." Prefab;
    "A 3D model." Mesh;
    "How a surface is shaded." Material;
}

pub fn bind<H>(registry: &mut Registry<'_, H>) {
    bind_kinds(registry);
    declare!(
        registry.assets(),
        [
            Binding::<H>::pure("IsNil", |asset: AssetRef<()>| asset.is_nil())
                .doc("Whether it names no asset."),
            Binding::vm_func("Name", |_: &mut H, vm: &mut Runtime<H>, asset: AssetRef<()>| {
                vm.with_bundle(|vm, bundle| {
                    let assets = Assets::of(&bundle);
                    vm.new_text(assets.text(assets.asset(asset.0).map_or(0, |asset| asset.name)))
                })
            })
            .doc("Its file's name without the extension, or \"\" for nil."),
        ]
    );
}

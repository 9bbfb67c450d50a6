#[macro_export]
#[doc(hidden)]
macro_rules! fused_sequences {
    ($with:ident) => {
        $with! {
            FMul FAdd[a];
        }
    };
}

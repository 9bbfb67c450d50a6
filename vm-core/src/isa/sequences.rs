//! The sequences that are [fused](super::fused).

/// Hands the whole list to the macro `$with`.
#[macro_export]
#[doc(hidden)]
macro_rules! fused_sequences {
    ($with:ident) => {
        $with! {
            FMul FAdd[a];
            AddI Call;
            V2Mul V2Add[b];
            FieldView LoadElem8[view];
            LoadField8 Deref[target] Load8[place];
        }
    };
}

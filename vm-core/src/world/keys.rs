//! Keys and mouse buttons.

use crate::bind::{Constant, Keyed, ScriptEnum, Ty};
use crate::types::TypeKind;

/// Declares an enum of scripts' that is a byte here. A number past a byte arrives as 255, which is
/// never down.
macro_rules! codes {
    ($(#[$doc:meta])* $name:ident = $full_name:literal, $prefix:literal, $help:literal { $($member:ident $code:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub u8);

        impl $name {
            /// The enum, and a constant such as `KeyA` for each member.
            pub(super) const CONSTANTS: [Constant; 1 + Self::MEMBERS.len()] = [
                Constant::enumeration::<Self>().doc($help),
                $(Constant::member::<Self>(concat!($prefix, stringify!($member)), $code).doc($help)),*
            ];

            /// By the name of its member in scripts.
            pub fn named(name: &str) -> Option<Self> {
                Self::MEMBERS.iter().find(|member| member.0 == name).map(|member| Self(member.1 as u8))
            }
        }

        impl Keyed for $name {
            const TYPE: Ty<'static> = Ty::named(TypeKind::Enum, $full_name);

            fn from_key(key: u64) -> Self {
                Self(key.try_into().unwrap_or(u8::MAX))
            }

            fn key(self) -> u64 {
                self.0.into()
            }
        }

        impl ScriptEnum for $name {
            const MEMBERS: &'static [(&'static str, i64)] = &[$((stringify!($member), $code)),*];
        }
    };
}

codes! {
    /// A key of the keyboard, by its USB HID code.
    Key = "aego/input.Key", "Key", "A key of the keyboard." {
        A 4 B 5 C 6 D 7 E 8 F 9 G 10 H 11 I 12 J 13 K 14 L 15 M 16
        N 17 O 18 P 19 Q 20 R 21 S 22 T 23 U 24 V 25 W 26 X 27 Y 28 Z 29
        Digit1 30 Digit2 31 Digit3 32 Digit4 33 Digit5 34 Digit6 35 Digit7 36 Digit8 37 Digit9 38 Digit0 39
        Enter 40 Escape 41 Backspace 42 Tab 43 Space 44 CapsLock 57
        F1 58 F2 59 F3 60 F4 61 F5 62 F6 63 F7 64 F8 65 F9 66 F10 67 F11 68 F12 69
        PrintScreen 70 ScrollLock 71 Pause 72 Insert 73 Home 74 PageUp 75 Delete 76 End 77 PageDown 78
        Right 79 Left 80 Down 81 Up 82 NumLock 83
        KPEnter 88 KP1 89 KP2 90 KP3 91 KP4 92 KP5 93 KP6 94 KP7 95 KP8 96 KP9 97 KP0 98
        LCtrl 224 LShift 225 LAlt 226 LGUI 227 RCtrl 228 RShift 229 RAlt 230 RGUI 231
    }
}

codes! {
    /// A button of the mouse.
    Button = "aego/input.Button", "Mouse", "A button of the mouse." { Left 0 Right 1 Middle 2 X1 3 X2 4 }
}

/// Buttons take codes that HID leaves free.
impl From<Button> for Key {
    fn from(button: Button) -> Self {
        Self(button.0.saturating_add(240))
    }
}

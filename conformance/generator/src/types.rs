//! The types of one program.

/// An index into [`Types`].
pub type Type = usize;

pub const BOOL: Type = 0;
pub const INT: Type = 1;
pub const FLOAT: Type = 2;
pub const STRING: Type = 3;
pub const MODE: Type = 4;
pub const VEC2: Type = 5;
pub const VEC3: Type = 6;
pub const COLOR: Type = 7;
pub const QUAT: Type = 9;
pub const TRANSFORM2D: Type = 10;
pub const TRANSFORM3D: Type = 11;
pub const NODE: Type = 12;
pub const SPRITE: Type = 13;
pub const COROUTINE: Type = 14;
pub const CONNECTION: Type = 15;

pub const MODE_MEMBERS: [&str; 5] = ["A", "B", "C", "D", "E"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    Vector,
    Struct,
    Slice(Type),
    Reference,
}

#[derive(Clone, Debug)]
pub struct Info {
    pub name: String,
    pub shape: Shape,
    /// Lanes, struct fields, or the fields behind a reference. Their types always come earlier or hold no reference.
    pub fields: Vec<(String, Type)>,
}

pub struct Types(pub Vec<Info>);

impl std::ops::Index<Type> for Types {
    type Output = Info;

    fn index(&self, ty: Type) -> &Info {
        &self.0[ty]
    }
}

impl Types {
    /// The built-in types and the enum `Mode`, in the order of this module's constants.
    pub fn new() -> Types {
        let mut types = Types(Vec::new());
        for name in ["bool", "int", "float", "string", "Mode"] {
            types.add(name, Shape::Scalar, Vec::new());
        }
        for (name, lanes) in
            [("Vec2", "XY"), ("Vec3", "XYZ"), ("Color", "RGBA"), ("Rect", "XYWH"), ("Quat", "XYZW")]
        {
            types.add(
                name,
                Shape::Vector,
                lanes.chars().map(|lane| (lane.into(), FLOAT)).collect(),
            );
        }
        let named = |fields: [(&str, Type); 3]| fields.map(|(name, ty)| (name.into(), ty)).to_vec();
        let pose = |place, turn| named([("Position", place), ("Rotation", turn), ("Scale", place)]);
        types.add("Transform2D", Shape::Struct, pose(VEC2, FLOAT));
        types.add("Transform3D", Shape::Struct, pose(VEC3, QUAT));
        types.add("NodeRef", Shape::Reference, Vec::new());
        let sprite = named([("Order", INT), ("Tint", COLOR), ("FlipX", BOOL)]);
        types.add("ComponentRef<SpriteRenderer>", Shape::Reference, sprite);
        types.add("Coroutine", Shape::Reference, Vec::new());
        types.add("Connection", Shape::Reference, Vec::new());
        types
    }

    /// The type of this name, added if it is new.
    pub fn add(&mut self, name: &str, shape: Shape, fields: Vec<(String, Type)>) -> Type {
        self.0.iter().position(|info| info.name == name).unwrap_or_else(|| {
            self.0.push(Info { name: name.into(), shape, fields });
            self.0.len() - 1
        })
    }

    /// Whether a path of fields and indices leads from a `from` to a `to`.
    pub fn reaches(&self, from: Type, to: Type) -> bool {
        from == to
            || matches!(self[from].shape, Shape::Slice(element) if self.reaches(element, to))
            || self[from].fields.iter().any(|&(_, field)| self.reaches(field, to))
    }

    fn every_part(&self, ty: Type, test: fn(&Types, Type) -> bool) -> bool {
        self[ty].shape != Shape::Struct || self[ty].fields.iter().all(|&(_, part)| test(self, part))
    }

    pub fn is_comparable(&self, ty: Type) -> bool {
        let itself = ty != QUAT && !matches!(self[ty].shape, Shape::Slice(_));
        ty == TRANSFORM3D || itself && self.every_part(ty, Types::is_comparable)
    }

    /// Whether using the zero value cannot fault.
    pub fn zero_is_safe(&self, ty: Type) -> bool {
        let faults = matches!(self[ty].shape, Shape::Slice(_) | Shape::Reference);
        matches!(ty, COROUTINE | CONNECTION) || !faults && self.every_part(ty, Types::zero_is_safe)
    }

    /// Scalars and vectors in a value, a slice counting as its three first elements.
    pub fn size(&self, ty: Type) -> usize {
        match self[ty].shape {
            Shape::Struct => self[ty].fields.iter().map(|&(_, field)| self.size(field)).sum(),
            Shape::Slice(element) => 3 * self.size(element),
            _ => 1,
        }
    }

    /// An expression for the text of `value`. Those of compound types call what [`Types::printer`] declares.
    pub fn show(&self, ty: Type, value: &str) -> String {
        match (ty, self[ty].shape) {
            (MODE, _) => format!("string(int({value}))"),
            (NODE, _) => format!("string({value}.IsAlive())"),
            (COROUTINE, _) => format!("string({value}.Running())"),
            (CONNECTION, _) => format!("string({value}.Connected())"),
            (_, Shape::Scalar) => format!("string({value})"),
            (_, Shape::Reference) => format!("string({value} != nil)"),
            _ => format!("show{ty}({value})"),
        }
    }

    pub fn printer(&self, ty: Type) -> Option<String> {
        let body = match self[ty].shape {
            Shape::Scalar | Shape::Reference => return None,
            Shape::Vector | Shape::Struct => {
                let fields = self[ty].fields.iter();
                let parts = fields.map(|(name, part)| self.show(*part, &format!("v.{name}")));
                format!("return {}", parts.collect::<Vec<_>>().join(" + \",\" + "))
            }
            Shape::Slice(element) => format!(
                "s := \"[\"\nfor i := 0; i < len(v); i++ {{\ns += {} + \";\"\n}}\nreturn s",
                self.show(element, "v[i]")
            ),
        };
        Some(format!("func show{ty}(v {}) string {{\n{body}\n}}", self[ty].name))
    }
}

//! What the language's own words mean.

use super::{Description, Sort};

pub(super) struct Word {
    pub name: &'static str,
    pub sort: Sort,
    form: &'static str,
    doc: &'static str,
}

macro_rules! words {
    ($($sort:ident { $($name:literal, $form:literal, $doc:literal;)* })*) => {
        pub(super) const WORDS: &[Word] = &[$($(Word { name: $name, sort: Sort::$sort, form: $form, doc: $doc },)*)*];
    };
}

words! {
    Keyword {
        "package", "package name", "Begins every file. The name is that of the file's folder.";
        "import", "import \"path\"", "Makes a package or host module usable under the last element of its path.";
        "script", "script Name { … }", "Declares fields, signals and methods that can be attached to a node, once per node.";
        "type", "type Name struct { … }", "Declares a struct. Assigning or passing one copies it.";
        "struct", "type Name struct { … }", "Lists a type's fields, one `Name Type` to a line.";
        "enum", "enum Name { … }", "Declares named values, numbered from 0 and written `Name.Member`.";
        "var", "var name Type = value", "Declares a variable or a script's field. Without a value it starts at zero.";
        "const", "const Name = value", "Declares a bool, number, string or enum value that is worked out when compiling.";
        "func", "func Name(a Type) Result { … }", "Declares a function or, inside a script, a method.";
        "return", "return value", "Leaves the function, with a value if it has a result.";
        "if", "if condition { … }", "Runs a block when a bool is true.";
        "else", "} else { … }", "Runs when no condition before it held. It shares a line with the `}`.";
        "for", "for i := 0; i < n; i++ { … }", "Repeats a block. The header can also be a lone condition, or empty.";
        "switch", "switch value { case a, b: … }", "Runs the first case that equals the value, and no other.";
        "case", "case a, b:", "The values that choose one branch of a switch.";
        "default", "default:", "The branch that runs when no case matches.";
        "break", "break", "Leaves the nearest loop or switch.";
        "continue", "continue", "Goes on with the nearest loop's next pass.";
        "true", "true", "A bool value.";
        "false", "false", "A bool value, and the zero one.";
        "nil", "nil", "A reference or handle to nothing. Slices and strings are never nil.";
        "signal", "signal Name(a Type)", "Declares something that the script can `Emit` and others can `Connect` to.";
        "coroutine", "func Name() coroutine { … }", "Marks a method that can pause with `yield`. It is run with `start`.";
        "start", "start Name(args)", "Runs a coroutine of this script until it first yields, and gives its `Coroutine`.";
        "yield", "yield", "Pauses the coroutine until the next frame, or until the time, coroutine or handle after it is done.";
        "wait", "yield wait(seconds float)", "Pauses for this much game time, and at least until the next frame.";
        "frames", "yield frames(count int)", "Pauses for this many frames.";
        "fixed", "yield fixed(count int)", "Pauses for this many fixed steps.";
    }
    Type {
        "bool", "bool", "`true` or `false`.";
        "int", "int", "A 64-bit signed integer. Overflow wraps around.";
        "float", "float", "A 32-bit floating-point number.";
        "string", "string", "UTF-8 text that never changes. `+` joins, and `len` counts bytes.";
        "Vec2", "Vec2{X, Y}", "Two floats. Vectors add, subtract, negate, and scale by a float.";
        "Vec3", "Vec3{X, Y, Z}", "Three floats. Vectors add, subtract, negate, and scale by a float.";
        "Color", "Color{R, G, B, A}", "A linear colour, each lane from 0 to 1.";
        "Quat", "Quat{X, Y, Z, W}", "A rotation in 3D. It has no `==`, and its zero value is not the identity.";
        "Rect", "Rect{X, Y, W, H}", "A corner, a width and a height.";
        "Transform2D", "Transform2D{Position Vec2, Rotation float, Scale Vec2}", "A copy of a 2D node's pose, in radians.";
        "Transform3D", "Transform3D{Position Vec3, Rotation Quat, Scale Vec3}", "A copy of a 3D node's pose.";
        "NodeRef", "NodeRef", "A node of the scene, or nil.";
        "AssetRef", "AssetRef<T>", "An asset of kind `T`, or nil. The fields of a data asset can be read through it.";
        "TableRef", "TableRef<T>", "A table whose rows are of data type `T`, or nil.";
        "ComponentRef", "ComponentRef<T>", "A node's component, or nil. Each use checks that it still exists.";
        "ScriptRef", "ScriptRef<T>", "An instance of script `T`, or nil. It reaches fields, plain methods and signals.";
        "Coroutine", "Coroutine", "One run of a coroutine, as `start` gives it, or nil.";
        "Connection", "Connection", "One handler's subscription to a signal, as `Connect` gives it, or nil.";
        "Curve", "Curve", "A read-only view of a component's curve field.";
    }
    Function {
        "len", "func len(value T) int", "The number of elements in a slice, or of bytes in a string.";
        "append", "func append(slice []T, values ...T) []T", "The slice with the values added. Assign the result.";
    }
    Variable {
        "node", "var node NodeRef", "The node that this instance is attached to.";
    }
    Method {
        "Get", "func Get<T>() ComponentRef<T>", "The node's component `T`, or nil.";
        "Has", "func Has<T>() bool", "Whether the node has component `T`.";
        "GetScript", "func GetScript<T>() ScriptRef<T>", "The node's instance of script `T`, or nil.";
        "Stop", "func Stop()", "Cancels the coroutine. Does nothing if it is nil or over.";
        "Running", "func Running() bool", "Whether the coroutine has yet to end.";
        "Emit", "func Emit()", "Calls each connected handler, in the order they were connected, before it returns.";
        "Connect", "func Connect(handler) Connection", "Has a plain method with the signal's parameters called on each `Emit`.";
        "Disconnect", "func Disconnect()", "Ends the connection. Does nothing if it is nil or ended.";
        "Connected", "func Connected() bool", "Whether the handler will be called by the next `Emit`.";
        "Ready", "func Ready()", "Called once, before the first update, when the whole scene exists.";
        "Update", "func Update(dt float)", "Called every frame, with the frame's length in seconds.";
        "FixedUpdate", "func FixedUpdate(dt float)", "Called every fixed step, with the step's length in seconds.";
        "Reloaded", "func Reloaded()", "Called after a hot reload changed this script. Restart its coroutines here.";
    }
    Attribute {
        "@export", "@export(min=0, max=1, step=0.1, unit=\"\", display=\"\", tip=\"\", category=\"\")", "Stores the field in scenes and shows it in inspectors. Every hint is optional.";
        "@persist", "@persist", "Stores the field in saved games.";
        "@former", "@former(\"OldName\")", "Earlier names, under which scenes, saves and reloads still find this script or field.";
        "@hide", "@hide", "Keeps the script out of an editor's list of scripts to attach.";
    }
}

pub(super) fn find(name: &str) -> Option<&'static Word> {
    WORDS.iter().find(|word| word.name == name)
}

pub(super) fn describe(name: &str) -> Option<Description> {
    find(name).map(|word| Description {
        sort: word.sort,
        declaration: word.form.to_owned(),
        doc: word.doc.to_owned(),
    })
}

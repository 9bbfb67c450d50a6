//! A small engine for delivery drones. It has its own entities and components, and uses nothing of the
//! standard world.

mod fleet;

pub use fleet::Fleet;

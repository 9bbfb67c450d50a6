//! The `Health` component. Its signals wait for a flush, after physics and after the tweens.

use bytemuck::{Pod, Zeroable};

use super::components::{BuiltIn, declare, fields, find};
use super::{Components, Fields, Flag, Place, World, WorldHost, destroy};
use crate::bind::Binding;
use crate::bind::{Component, HostSignal};
use crate::bundle::ImportKind;
use crate::declare;
use crate::memory::unpack_key;
use crate::{ComponentRef, NodeRef, Reason, Refusal, Registry, Runtime};

type Key = ComponentRef<Health>;

/// With the sum of the amounts that were asked for, and the last source.
pub const DAMAGED: HostSignal<Key, (i64, NodeRef)> = HostSignal::new("Damaged");
pub const HEALED: HostSignal<Key, (i64,)> = HostSignal::new("Healed");
pub const DIED: HostSignal<Key, (NodeRef,)> = HostSignal::new("Died");
pub const REVIVED: HostSignal<Key, ()> = HostSignal::new("Revived");

/// What has happened since the last flush.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct News {
    pub damage: i64,
    pub healing: i64,
    pub attacker: u64,
    pub killer: u64,
    pub died: Flag,
    pub revived: Flag,
}

/// Hit points. Its public fields are those that scripts see; see [`bind`].
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Health {
    pub(crate) news: News,
    pub max: i32,
    pub team: i32,
    pub invuln_time: f32,
    pub destroy_on_death: Flag,
    pub despawn_on_death: Flag,
    pub current: i32,
    pub dead: Flag,
    /// Seconds of invulnerability that are left.
    pub(crate) shield: f32,
    /// Whether `current` has been set to `max`.
    pub(crate) filled: Flag,
    /// Whether its node is in the list of those to flush.
    pub(crate) queued: Flag,
}

impl Default for Health {
    fn default() -> Self {
        Self { max: 3, invuln_time: 0.5, ..Self::zeroed() }
    }
}

impl Component for Health {
    const NAME: &'static str = "gameplay.Health";
}

impl BuiltIn for Health {
    #[inline(always)]
    fn store<'a, 'm>(world: &'a mut World<'m>) -> &'a mut Components<'m, Self> {
        &mut world.healths
    }
}

impl Fields for Health {
    fn field(&mut self, name: &str) -> Option<Place<'_>> {
        Some(match name {
            "Max" => (&mut self.max).into(),
            "Team" => (&mut self.team).into(),
            "InvulnTime" => (&mut self.invuln_time).into(),
            "DestroyOnDeath" => (&mut self.destroy_on_death).into(),
            "DespawnOnDeath" => (&mut self.despawn_on_death).into(),
            _ => return None,
        })
    }
}

impl Health {
    fn fill(&mut self) {
        if !core::mem::replace(&mut self.filled, Flag::new(true)).is_on() {
            self.current = self.max;
        }
    }

    pub fn is_invulnerable(&self) -> bool {
        self.shield > 0.0
    }

    /// False if the amount is not positive, or it is dead or invulnerable.
    pub fn damage(&mut self, amount: i64, source: NodeRef) -> bool {
        let hurts = amount > 0 && !self.dead.is_on() && !self.is_invulnerable();
        if hurts {
            (self.news.damage, self.news.attacker) =
                (self.news.damage.saturating_add(amount), source.0);
            self.current = i64::from(self.current).saturating_sub(amount).max(0) as i32;
            if self.current == 0 {
                self.kill(source);
            }
        }
        hurts
    }

    pub fn heal(&mut self, amount: i64) {
        let restored = amount.min(i64::from(self.max) - i64::from(self.current));
        if restored > 0 && !self.dead.is_on() {
            self.current = (i64::from(self.current) + restored) as i32;
            self.news.healing = self.news.healing.saturating_add(restored);
        }
    }

    pub fn kill(&mut self, source: NodeRef) {
        if !self.dead.is_on() {
            (self.current, self.dead) = (0, Flag::new(true));
            (self.news.died, self.news.killer) = (self.dead, source.0);
        }
    }

    /// `hp` outside 1 to `max` means `max`.
    pub fn revive(&mut self, hp: i64) {
        self.current = if (1..=self.max.into()).contains(&hp) { hp as i32 } else { self.max };
        (self.dead, self.shield, self.news.revived) = (Flag::new(false), 0.0, Flag::new(true));
    }
}

impl World<'_> {
    /// Gives a live node a `Health`, unless it has one.
    pub fn add_health(&mut self, node: NodeRef, health: Health) -> Result<(), Refusal> {
        self.live_slot(node)?;
        let health = Health { queued: Flag::new(false), ..health };
        self.healths.add(node, health).ok_or(&Reason::Full("healths"))?;
        self.queue_health(node).map(drop)
    }

    fn queue_health(&mut self, node: NodeRef) -> Result<&mut Health, Refusal> {
        let health = self.healths.get_mut(node).ok_or(super::components::GONE)?;
        if !core::mem::replace(&mut health.queued, Flag::new(true)).is_on() {
            self.unflushed.push(&mut self.state.unflushed, unpack_key(node.0).0);
        }
        Ok(health)
    }

    pub fn health(&self, node: NodeRef) -> Option<&Health> {
        self.healths.get(node)
    }

    /// A node's `Health`, to damage, heal, kill or revive. Its signals follow at the next flush.
    ///
    /// # Errors
    /// AES6004, if it has none.
    #[inline(never)]
    pub fn health_mut(&mut self, node: NodeRef) -> Result<&mut Health, Refusal> {
        let health = self.queue_health(node)?;
        health.fill();
        Ok(health)
    }

    /// Takes away a node's `Health`, if it has one, and ends the connections to its signals.
    pub fn remove_health<H>(&mut self, vm: &mut Runtime<H>, node: NodeRef) {
        if let Some(health) = self.healths.remove(node) {
            if health.queued.is_on() {
                self.unflushed.remove(&mut self.state.unflushed, unpack_key(node.0).0);
            }
            vm.end_signals(Key::new(node.0));
        }
    }

    pub(super) fn wear_shields(&mut self, dt: f32) {
        for health in self.healths.items.iter_mut().filter(|health| health.is_invulnerable()) {
            health.shield = crate::num::max(health.shield - dt, 0.0);
        }
    }
}

/// Emits what has happened. What the handlers cause in turn may wait for the next flush.
pub(super) fn flush<'m, H: WorldHost<'m>>(host: &mut H, vm: &mut Runtime<H>) {
    let world = host.world();
    for _ in 0..world.unflushed.iter(world.state.unflushed).count() {
        let world = host.world();
        let Some(slot) = world.unflushed.pop(&mut world.state.unflushed) else { return };
        let node = world.node_at(slot);
        let Some(health) = world.healths.get_mut(node) else { continue };
        health.fill();
        health.queued = Flag::new(false);
        let (news, key) = (core::mem::replace(&mut health.news, News::zeroed()), Key::new(node.0));
        // Between passes nothing is nested, so the handlers can begin.
        if news.damage != 0 {
            health.shield = crate::num::max(health.shield, health.invuln_time);
            _ = vm.emit(host, &DAMAGED, key, (news.damage, NodeRef(news.attacker)));
        }
        if news.healing != 0 {
            _ = vm.emit(host, &HEALED, key, (news.healing,));
        }
        if news.died.is_on() {
            _ = vm.emit(host, &DIED, key, (NodeRef(news.killer),));
            let doomed = |health: &Health| {
                health.destroy_on_death.is_on() || health.despawn_on_death.is_on()
            };
            if host.world().health(node).is_some_and(doomed) {
                _ = destroy(host, vm, node);
            }
        }
        if news.revived.is_on() {
            _ = vm.emit(host, &REVIVED, key, ());
        }
    }
}

fn exists<'m, H: WorldHost<'m>>(host: &mut H, key: Key) -> Result<bool, Refusal> {
    find(host.world(), key).map(|_| true)
}

pub fn bind<'m, H: WorldHost<'m>>(registry: &mut Registry<'_, H>) {
    let mut scope = declare::<H, Health>(registry);
    scope.doc(
        "Hit points. Its signals come at the end of the fixed step or the frame, not at once.",
    );
    fields! { scope, H, Health:
        "The most hit points." Max: i32 = max;
        "For the game to tell friend from foe." Team: i32 = team;
        "Seconds of invulnerability after a hit." InvulnTime: f32 = invuln_time;
        "Destroys the node after Died." DestroyOnDeath: Flag = destroy_on_death;
        "The same as DestroyOnDeath, as there are no pools." DespawnOnDeath: Flag = despawn_on_death;
    }
    declare!(
        scope,
        [
            Binding::func_as(ImportKind::Get, "Current", |host: &mut H, key: Key| {
                find(host.world(), key).map(|it| it.current)
            })
            .doc("Hit points now. 0 in the first Ready, unless a method here has been called."),
            Binding::func_as(ImportKind::Get, "Invulnerable", |host: &mut H, key: Key| {
                find(host.world(), key).map(|it| it.is_invulnerable())
            })
            .doc("Whether Damage would be ignored for now."),
            Binding::func_as(ImportKind::Get, "Dead", |host: &mut H, key: Key| {
                find(host.world(), key).map(|it| it.dead)
            })
            .doc("True from the moment that its hit points reach 0."),
            Binding::func("Damage", |host: &mut H, key: Key, amount: i64, source: NodeRef| {
                host.world().health_mut(key.node()).map(|it| it.damage(amount, source))
            })
            .params(&["amount", "source"])
            .doc(
                "Takes hit points. False if amount is not positive, or it is dead or invulnerable."
            ),
            Binding::func("Heal", |host: &mut H, key: Key, amount: i64| {
                host.world().health_mut(key.node()).map(|it| it.heal(amount))
            })
            .params(&["amount"])
            .doc("Gives hit points, up to Max, unless it is dead."),
            Binding::func("Kill", |host: &mut H, key: Key, source: NodeRef| {
                host.world().health_mut(key.node()).map(|it| it.kill(source))
            })
            .params(&["source"])
            .doc("Takes all hit points, even while invulnerable."),
            Binding::func("Revive", |host: &mut H, key: Key, hp: i64| {
                host.world().health_mut(key.node()).map(|it| it.revive(hp))
            })
            .params(&["hp"])
            .doc("Brings it back with hp hit points, or Max if hp is not from 1 to Max."),
            Binding::func("SetInvulnerable", |host: &mut H, key: Key, seconds: f32| {
                find(host.world(), key)
                    .map(|it| it.shield = if seconds > it.shield { seconds } else { it.shield })
            })
            .params(&["seconds"])
            .doc("Makes it invulnerable for at least that long."),
            Binding::signal(&DAMAGED, exists::<H>)
                .params(&["amount", "source"])
                .doc("It was hit: the sum of the amounts, and the last source."),
            Binding::signal(&HEALED, exists::<H>)
                .params(&["amount"])
                .doc("It got hit points back."),
            Binding::signal(&DIED, exists::<H>)
                .params(&["source"])
                .doc("Its hit points reached 0."),
            Binding::signal(&REVIVED, exists::<H>).doc("Revive was called."),
        ]
    );
}

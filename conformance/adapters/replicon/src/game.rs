//! What both sides share: the components, events and messages, and the app with its clock.

use std::time::Duration;

use bevy::app::PluginGroupBuilder;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_replicon::prelude::*;
use serde::{Deserialize, Serialize};

pub const TICK_MS: u64 = 50;

/// A monster's name in reports, since an `Entity` differs from node to node.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Number(pub u32);

#[derive(Component, Serialize, Deserialize)]
pub struct Wounds(pub u32);

/// The component that comes and goes, and that can be hidden alone.
#[derive(Component, Serialize, Deserialize)]
pub struct Shield(pub u32);

/// The component that is sent as diffs.
#[derive(Component, Default, Serialize, Deserialize)]
pub struct Bag(pub Vec<u8>);

#[derive(Serialize, Deserialize)]
pub enum BagDiff {
    Push(u8),
    Shift,
}

impl Diffable for Bag {
    type Diff = BagDiff;

    fn apply_diff(&mut self, diff: &BagDiff) -> Result<()> {
        match *diff {
            BagDiff::Push(item) => self.0.push(item),
            BagDiff::Shift if self.0.is_empty() => return Err("the bag is empty".into()),
            BagDiff::Shift => drop(self.0.remove(0)),
        }
        Ok(())
    }
}

/// A player's bit, on its client entity. Filters outlive connections, so they cannot name that entity.
#[derive(Component)]
#[component(immutable)]
pub struct Seat(pub u8);

/// The bits of the players who may not see this monster.
#[derive(Component)]
#[component(immutable)]
pub struct Hidden(pub u8);

impl VisibilityFilter for Hidden {
    type ClientComponent = Seat;
    type Scope = Entity;

    fn is_visible(&self, _: Entity, seat: Option<&Seat>) -> bool {
        seat.is_some_and(|seat| self.0 & seat.0 == 0)
    }
}

/// The bits of the players who may not see this monster's shield.
#[derive(Component)]
#[component(immutable)]
pub struct Masked(pub u8);

impl VisibilityFilter for Masked {
    type ClientComponent = Seat;
    type Scope = SingleComponent<Shield>;

    fn is_visible(&self, _: Entity, seat: Option<&Seat>) -> bool {
        seat.is_some_and(|seat| self.0 & seat.0 == 0)
    }
}

/// Tells a player that it is in, which the library does not.
#[derive(Event, Serialize, Deserialize)]
pub struct Welcome;

#[derive(Event, Serialize, Deserialize)]
pub struct Blast(pub String);

#[derive(Message, Serialize, Deserialize)]
pub struct News(pub String);

#[derive(Event, Serialize, Deserialize)]
pub struct Strike {
    pub id: String,
    pub pick: usize,
}

#[derive(Message, Serialize, Deserialize)]
pub struct Cheer(pub String);

/// The ids that the library has delivered in this step: events to a player, or commands to the server.
#[derive(Resource, Default)]
pub struct Delivered(pub Vec<String>);

/// Makes an app with one side's plugins. The order of what it registers is the protocol.
pub fn app(side: PluginGroupBuilder) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, side));
    // Nothing runs in the fixed schedules, and at their default rate they would cost three runs a step.
    app.insert_resource(Time::<Fixed>::from_seconds(3600.0));
    app.init_resource::<Delivered>();
    app.replicate::<Number>();
    app.replicate::<Wounds>();
    app.replicate::<Shield>();
    app.replicate_diff::<Bag>();
    app.add_server_event::<Welcome>(Channel::Ordered);
    app.add_server_event::<Blast>(Channel::Ordered);
    app.add_server_message::<News>(Channel::Unordered);
    app.add_client_event::<Strike>(Channel::Ordered);
    app.add_client_message::<Cheer>(Channel::Unordered);
    app
}

/// Runs one frame, with the app's clock at the runner's time.
pub fn update(app: &mut App, now: u64) {
    let startup = app.world().resource::<Time<Real>>().startup();
    let instant = startup + Duration::from_millis(now);
    app.insert_resource(TimeUpdateStrategy::ManualInstant(instant));
    app.update();
}

pub fn take_delivered(app: &mut App) -> Vec<String> {
    std::mem::take(&mut app.world_mut().resource_mut::<Delivered>().0)
}

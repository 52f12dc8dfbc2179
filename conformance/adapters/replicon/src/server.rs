//! The library's server, with the runner as its backend.

use bevy::prelude::*;
use bevy_replicon::prelude::*;

use crate::changes::{self, Flags, Stage};
use crate::game::{self, Cheer, Delivered, Hidden, Masked, Seat, Strike, Welcome};
use crate::stdio;
use crate::view::View;
use crate::wire::{Incoming, Outgoing, Reply, Step, MAX_MESSAGE};

/// What the backend knows of one player.
#[derive(Clone, Default)]
struct Link {
    /// The newest connection that has been heard from, or has closed.
    connection: Option<u32>,
    /// That connection's client entity, while it is open.
    client: Option<Entity>,
    left: bool,
}

impl Link {
    fn close(&mut self, world: &mut World) {
        if let Some(client) = self.client.take() {
            world.despawn(client);
        }
    }

    /// Ends the present connection if this one is newer, and returns whether it is.
    fn advance(&mut self, world: &mut World, connection: u32) -> bool {
        let newer = Some(connection) > self.connection;
        if newer {
            self.close(world);
            self.connection = Some(connection);
        }
        newer
    }
}

pub struct Server {
    app: App,
    view: View,
    links: Vec<Link>,
}

impl Server {
    pub fn new(players: usize, flags: Flags) -> Self {
        let plugins = RepliconPlugins
            .set(ServerPlugin::new(PostUpdate))
            .disable::<ClientPlugin>()
            .disable::<ClientMessagePlugin>();
        let mut app = game::app(plugins);
        app.insert_resource(Stage::new(players, flags));
        app.add_visibility_filter::<Hidden>();
        app.add_visibility_filter::<Masked>();
        app.add_observer(welcome);
        app.add_observer(take_strike);
        app.add_systems(Update, take_cheers);
        app.finish();
        let world = app.world_mut();
        let mut state = world.resource_mut::<NextState<ServerState>>();
        state.set(ServerState::Running);
        // The state changes only in a frame, and the first step may already bring packets.
        game::update(&mut app, 0);
        let view = View::new(app.world_mut());
        Self {
            app,
            view,
            links: vec![Link::default(); players],
        }
    }

    pub fn step(&mut self, step: Step) -> stdio::Result<Reply> {
        let events = changes::carry_out(self.app.world_mut(), &step.changes)?;
        for packet in &step.receive {
            self.receive(packet)?;
        }
        self.drop_links(&step);

        game::update(&mut self.app, step.now);

        let mut reply = Reply {
            send: self.take_sent(),
            events,
            commands: game::take_delivered(&mut self.app),
            ..Reply::default()
        };
        if self.view.refresh(self.app.world()) {
            let players = 0..self.links.len();
            let hidden = players.map(|player| (player, self.view.hidden(player)));
            reply.hidden = Some(hidden.collect());
            reply.world = Some(self.view.world());
        }
        Ok(reply)
    }

    fn receive(&mut self, packet: &Incoming) -> stdio::Result<()> {
        let world = self.app.world_mut();
        let link = &mut self.links[packet.from];
        if !link.left && link.advance(world, packet.connection) {
            let connected = ConnectedClient {
                max_size: MAX_MESSAGE,
            };
            link.client = Some(world.spawn((connected, Seat(1 << packet.from))).id());
        }
        let current = link.connection == Some(packet.connection);
        if let Some(client) = link.client.filter(|_| current) {
            let (channel, message) = packet.open()?;
            let mut messages = world.resource_mut::<ServerMessages>();
            messages.insert_received(client, channel, message);
        }
        Ok(())
    }

    fn drop_links(&mut self, step: &Step) {
        let world = self.app.world_mut();
        for closed in &step.closed {
            let link = &mut self.links[closed.node];
            link.advance(world, closed.connection);
            // The news may come after the next connection has opened.
            if link.connection == Some(closed.connection) {
                link.close(world);
            }
        }
        for &player in &step.leave {
            let link = &mut self.links[player];
            link.close(world);
            link.left = true;
        }
    }

    fn take_sent(&mut self) -> Vec<Outgoing> {
        let world = self.app.world_mut();
        let sent: Vec<_> = world
            .resource_mut::<ServerMessages>()
            .drain_sent()
            .collect();
        let channels = world.resource::<RepliconChannels>().server_channels();
        let mut packets = Vec::new();
        for (client, channel, message) in sent {
            let owns = |link: &Link| link.client == Some(client);
            if let Some(player) = self.links.iter().position(owns) {
                let mut packet = Outgoing::new(player, channels, channel, &message);
                // What was meant for an old connection must not reach a new one.
                packet.connection = self.links[player].connection;
                packets.push(packet);
            }
        }
        packets
    }
}

fn welcome(add: On<Add, AuthorizedClient>, mut commands: Commands) {
    commands.server_trigger(ToClients {
        targets: SendTargets::Single(add.entity.into()),
        message: Welcome,
    });
}

fn take_strike(
    strike: On<FromClient<Strike>>,
    mut delivered: ResMut<Delivered>,
    mut commands: Commands,
) {
    delivered.0.push(strike.id.clone());
    let pick = strike.pick;
    commands.queue(move |world: &mut World| changes::strike(world, pick));
}

fn take_cheers(mut cheers: MessageReader<FromClient<Cheer>>, mut delivered: ResMut<Delivered>) {
    for cheer in cheers.read() {
        delivered.0.push(cheer.message.0.clone());
    }
}

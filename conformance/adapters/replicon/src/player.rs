//! A player: the library's client, with the runner as its backend.

use bevy::prelude::*;
use bevy_replicon::prelude::*;

use crate::game::{self, Blast, Cheer, Delivered, News, Strike, Welcome};
use crate::stdio;
use crate::view::View;
use crate::wire::{Change, Outgoing, Reply, Step};

/// Present once the server has let this player in.
#[derive(Resource)]
struct Joined;

pub struct Player {
    app: App,
    view: View,
    node: usize,
    server: usize,
}

impl Player {
    pub fn new(node: usize, server: usize) -> Self {
        let plugins = RepliconPlugins
            .build()
            .disable::<ServerPlugin>()
            .disable::<ServerMessagePlugin>();
        let mut app = game::app(plugins);
        app.add_observer(join);
        app.add_observer(play_blast);
        app.add_systems(Update, play_news);
        app.finish();
        let view = View::new(app.world_mut());
        let mut player = Self {
            app,
            view,
            node,
            server,
        };
        // The library's first packet is reliable, so the backend needs no handshake of its own.
        player.enter(ClientState::Connected);
        player
    }

    pub fn step(&mut self, step: Step) -> stdio::Result<Reply> {
        let mut reply = Reply::default();
        if step.rejoin {
            self.reconnect(step.now);
        }
        for (index, change) in step.changes.iter().enumerate() {
            // A counter would begin again after a restart, but the clock runs on.
            let id = format!("{}-{}-{index}", self.node, step.now);
            self.command(change, id.clone())?;
            reply.commands.push(id);
        }
        let mut messages = self.app.world_mut().resource_mut::<ClientMessages>();
        for packet in &step.receive {
            let (channel, message) = packet.open()?;
            messages.insert_received(channel, message);
        }

        game::update(&mut self.app, step.now);

        reply.send = self.take_sent();
        reply.events = game::take_delivered(&mut self.app);
        let world = self.app.world();
        if world.contains_resource::<Joined>() && self.view.refresh(world) {
            reply.world = Some(self.view.world());
        }
        Ok(reply)
    }

    fn enter(&mut self, state: ClientState) {
        let world = self.app.world_mut();
        world.resource_mut::<NextState<ClientState>>().set(state);
    }

    fn reconnect(&mut self, now: u64) {
        self.enter(ClientState::Disconnected);
        game::update(&mut self.app, now);
        // The library forgets the old connection's entities, and leaves it to the game to despawn them.
        let world = self.app.world_mut();
        let mut remote = world.query_filtered::<Entity, With<Remote>>();
        let stale: Vec<Entity> = remote.iter(world).collect();
        for entity in stale {
            world.despawn(entity);
        }
        self.enter(ClientState::Connected);
        // On connecting, the library discards what the game has written so far, so commands come after.
        game::update(&mut self.app, now);
    }

    fn command(&mut self, change: &Change, id: String) -> stdio::Result<()> {
        let world = self.app.world_mut();
        let pick = change.pick;
        match change.what.as_str() {
            "strike" => world.client_trigger(Strike { id, pick }),
            "cheer" => drop(world.write_message(Cheer(id))),
            other => return Err(format!("`{other}` is not a command").into()),
        }
        Ok(())
    }

    fn take_sent(&mut self) -> Vec<Outgoing> {
        let world = self.app.world_mut();
        let sent: Vec<_> = world
            .resource_mut::<ClientMessages>()
            .drain_sent()
            .collect();
        let channels = world.resource::<RepliconChannels>().client_channels();
        sent.iter()
            .map(|(channel, message)| Outgoing::new(self.server, channels, *channel, message))
            .collect()
    }
}

fn join(_: On<Welcome>, mut commands: Commands) {
    commands.insert_resource(Joined);
}

fn play_blast(blast: On<Blast>, mut delivered: ResMut<Delivered>) {
    delivered.0.push(blast.0.clone());
}

fn play_news(mut news: MessageReader<News>, mut delivered: ResMut<Delivered>) {
    for item in news.read() {
        delivered.0.push(item.0.clone());
    }
}

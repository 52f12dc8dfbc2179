//! The ways to name an implementation.

use std::ffi::OsString;
use std::sync::Arc;

use crate::base::normalised;
use crate::contract::{
    FEATURES, PacketForm, Protocol, ReplicaProfile, Setting, StackProfile, WorldProfile,
};
use crate::registry::DRIVERS;
use crate::roles::authority::{Authority, AuthorityConfig, AuthorityRole};
use crate::roles::codec::{Codec, CodecConfig, CodecRole, Configured};
use crate::roles::frame_buffer::{FrameBuffer, FrameBufferRole};
use crate::roles::lockstep_client::{ClientRole, LockstepClient, LockstepClientConfig};
use crate::roles::matches::NodeConfig;
use crate::roles::predictor::{Predictor, PredictorConfig, PredictorRole};
use crate::roles::replica::{Replica, ReplicaProtocol};
use crate::roles::room::{Room, RoomConfig, RoomRole};
use crate::roles::stack::{Node, NodeProtocol};
use crate::subject::Subject;
use crate::wire::translator::{Message, Translator};

/// A subject with no code. It only carries declarations, for the [`oracle`](crate::oracle) module.
impl Default for Subject {
    fn default() -> Self {
        Self::named("")
    }
}

impl Subject {
    /// A [`Codec`].
    pub fn codec<T: Codec + 'static>(
        make: impl Fn(&CodecConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<CodecRole, T>(move |config| {
            Box::new(Configured(Box::new(make(config)), *config))
        })
    }

    /// A [`Room`].
    pub fn room<T: Room + 'static>(
        make: impl Fn(&RoomConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<RoomRole, T>(move |config| Box::new(make(config)))
    }

    /// A [`FrameBuffer`].
    pub fn frame_buffer<T: FrameBuffer + 'static>(
        make: impl Fn() -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<FrameBufferRole, T>(move |_| Box::new(make()))
    }

    /// A [`LockstepClient`].
    pub fn lockstep_client<T: LockstepClient + 'static>(
        make: impl Fn(&LockstepClientConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<ClientRole, T>(move |config| Box::new(make(config)))
    }

    /// An [`Authority`].
    pub fn authority<T: Authority + 'static>(
        make: impl Fn(&AuthorityConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<AuthorityRole, T>(move |config| Box::new(make(config)))
    }

    /// A [`Predictor`].
    pub fn predictor<T: Predictor + 'static>(
        make: impl Fn(&PredictorConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        Self::of::<PredictorRole, T>(move |config| Box::new(make(config)))
    }

    /// A stack of [`Node`]s. `make` is called for each node of each match.
    pub fn stack<T: Node + 'static>(
        profile: StackProfile,
        make: impl Fn(&NodeConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        let mut subject = Self::of::<NodeProtocol, T>(move |config| Box::new(make(config)));
        subject.hello.stack = Some(profile.into());
        subject
    }
    /// Snapshot netcode with its own game. `make` is called for each node of each match.
    pub fn replica<T: Replica + 'static>(
        profile: ReplicaProfile,
        make: impl Fn(&NodeConfig) -> T + Send + Sync + 'static,
    ) -> Self {
        let mut subject = Self::of::<ReplicaProtocol, T>(move |config| Box::new(make(config)));
        subject.hello.replica = Some(profile.into());
        subject
    }

    /// An adapter: a program and its arguments, which are run with no shell.
    pub fn adapter(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self {
            command: Some(command.into_iter().map(Into::into).collect()),
            ..Self::named("")
        }
    }

    /// The reference implementation of every role.
    pub fn reference() -> Self {
        let mut subject = Self::named("tickspec-reference").features(FEATURES);
        subject.is_built_in = true;
        for driver in DRIVERS {
            (driver.install_reference)(&mut subject);
        }
        subject
    }

    /// Runs the server of a stack or a replica with another adapter than its players.
    #[must_use]
    pub fn server_adapter(
        mut self,
        command: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Self {
        self.server_command = Some(command.into_iter().map(Into::into).collect());
        self
    }

    /// Declares optional features of Rust code: `repair_budget`, `kick`, `end` and `arbiter`.
    #[must_use]
    pub fn features<'a>(mut self, features: impl IntoIterator<Item = &'a str>) -> Self {
        self.hello
            .features
            .extend(features.into_iter().map(str::to_owned));
        self
    }

    /// Declares that Rust code has packets of its own, with the functions that write and read them.
    /// It is then sent what `encode` makes of each message, and the judge sees what `decode` finds in
    /// each datagram that it sends: nothing, if the spec has no such member. The rules about bytes
    /// are reported as unchecked.
    #[must_use]
    pub fn packets(
        mut self,
        encode: impl Fn(Message) -> Vec<u8> + Send + Sync + 'static,
        decode: impl Fn(&[u8]) -> Vec<Message> + Send + Sync + 'static,
    ) -> Self {
        let encode = Box::new(encode);
        let decode = Box::new(decode);
        self.hello.translator = Some(Arc::new(Translator { encode, decode }));
        self.messages()
    }

    /// As [`Self::packets`], for code behind a shim that takes and returns tickspec's own packets. It
    /// is sent only plain encodings of valid ones.
    #[must_use]
    pub fn messages(mut self) -> Self {
        self.hello.packets = PacketForm::Messages;
        self
    }

    /// Reads a wire file, which describes the subject's own protobuf packets. It is then sent those,
    /// and fuzzed from their schema. This needs the feature `wire`.
    #[cfg(feature = "wire")]
    pub fn wire(mut self, file: impl AsRef<std::path::Path>) -> Result<Self, crate::base::Error> {
        self.hello.wire = Some(crate::file::wire::open(file.as_ref())?);
        Ok(self)
    }

    /// Declares a setting that Rust code cannot vary, such as `fixed("seats", 2)`.
    #[must_use]
    pub fn fixed(mut self, setting: &str, value: impl Into<f64>) -> Self {
        let value = normalised(value.into().into());
        self.hello.fixed.insert(setting.to_owned(), value);
        self
    }

    /// Declares a setting of a stack or a replica, for the check to vary. Each node finds its value in
    /// [`NodeConfig::settings`], and any change in the `settings` of a step.
    #[must_use]
    pub fn setting(mut self, name: &str, setting: Setting) -> Self {
        let of_stack = self.hello.stack.as_mut().map(|stack| &mut stack.settings);
        let of_replica = self
            .hello
            .replica
            .as_mut()
            .map(|replica| &mut replica.settings);
        for settings in of_stack.into_iter().chain(of_replica) {
            settings.insert(name.to_owned(), setting.clone());
        }
        self
    }

    /// Declares a replica's world. Each node finds what it is to do in the `changes` of a step, and reports
    /// its `world` in the reply.
    #[must_use]
    pub fn world(mut self, world: WorldProfile) -> Self {
        if let Some(replica) = &mut self.hello.replica {
            replica.more.world = Some(world);
        }
        self
    }

    /// A subject of one role, named after the user's type `T`.
    fn of<P: Protocol, T>(make: impl Fn(&P::Setup) -> Box<P::Api> + Send + Sync + 'static) -> Self {
        let mut subject = Self::named(std::any::type_name::<T>());
        subject.install::<P>(Box::new(move |setup| Ok(make(setup))));
        subject
    }
}

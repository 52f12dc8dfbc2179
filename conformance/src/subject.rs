//! The implementation under test.

use std::any::Any;
use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;

use crate::hello::{FEATURES, Hello, PROTOCOL, PacketForm};
use crate::role::Protocol;
use crate::roles::ROLES;

/// Makes an implementation of one role for a case.
pub(crate) type Factory<P> =
    Box<dyn Fn(&<P as Protocol>::Setup) -> Result<Box<<P as Protocol>::Api>, String> + Send + Sync>;

/// An implementation to check: Rust code in this process, or an adapter command.
///
/// There is a constructor for each role, such as [`Subject::room`]. It takes a function that makes
/// a fresh implementation from a configuration, which is called once for each case.
#[derive(Clone)]
pub struct Subject {
    /// What it would say to `hello`. An adapter is asked instead.
    pub(crate) hello: Hello,
    factories: HashMap<&'static str, Arc<dyn Any + Send + Sync>>,
    /// The adapter's program and arguments.
    pub(crate) command: Option<Vec<OsString>>,
    /// The adapter for the server of a stack, if it is another program.
    pub(crate) server_command: Option<Vec<OsString>>,
}

impl Subject {
    fn named(name: &str) -> Self {
        let hello = Hello { protocol: PROTOCOL, name: name.to_owned(), ..Hello::default() };
        Self { hello, factories: HashMap::new(), command: None, server_command: None }
    }

    /// An adapter: a program and its arguments, which are run with no shell.
    pub fn adapter(command: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self { command: Some(command.into_iter().map(Into::into).collect()), ..Self::named("") }
    }

    /// The reference implementation of every role.
    pub fn reference() -> Self {
        let mut subject = Self::named("tickspec-reference").features(FEATURES);
        for role in ROLES {
            role.install(&mut subject, None);
        }
        subject
    }

    /// The reference with one role replaced by the known fault or legal variant of this name.
    pub(crate) fn quirky(name: &str) -> Option<Self> {
        ROLES.iter().find_map(|role| {
            let (index, quirk) =
                role.quirks().iter().enumerate().find(|(_, quirk)| quirk.name == name)?;
            let mut subject = Self::reference();
            role.install(&mut subject, Some(index));
            subject.hello.name = name.to_owned();
            subject.hello.features.retain(|feature| Some(feature.as_str()) != quirk.lacks);
            Some(subject)
        })
    }

    /// Runs the server of a stack with another adapter than its players.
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
        self.hello.features.extend(features.into_iter().map(str::to_owned));
        self
    }

    /// Declares that Rust code has a wire format of its own, and that a shim translates ours for it.
    /// It is then sent only plain encodings of valid packets, and the rules about bytes are reported
    /// as unchecked.
    #[must_use]
    pub fn messages(mut self) -> Self {
        self.hello.packets = PacketForm::Messages;
        self
    }

    /// Declares a setting that Rust code cannot vary, such as `fixed("seats", 2)`.
    #[must_use]
    pub fn fixed(mut self, setting: &str, value: impl Into<f64>) -> Self {
        let value = crate::stdio::reply::normalised(value.into().into());
        self.hello.fixed.insert(setting.to_owned(), value);
        self
    }

    /// A subject of one role, named after the user's type `T`.
    pub(crate) fn of<P: Protocol, T>(
        make: impl Fn(&P::Setup) -> Box<P::Api> + Send + Sync + 'static,
    ) -> Self {
        let mut subject = Self::named(std::any::type_name::<T>());
        subject.install::<P>(Box::new(move |setup| Ok(make(setup))));
        subject
    }

    pub(crate) fn install<P: Protocol>(&mut self, factory: Factory<P>) {
        if self.factories.insert(P::NAME, Arc::new(factory)).is_none() {
            self.hello.roles.push(P::NAME.to_owned());
        }
    }

    /// Makes an implementation in this process.
    pub(crate) fn make<P: Protocol>(&self, setup: &P::Setup) -> Result<Box<P::Api>, String> {
        let factory =
            self.factories.get(P::NAME).and_then(|factory| factory.downcast_ref::<Factory<P>>());
        factory.ok_or_else(|| format!("the role `{}` is not implemented", P::NAME))?(setup)
    }
}

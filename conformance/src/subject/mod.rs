//! The implementation under test.

mod pulse;
mod session;

pub use pulse::{Place, Pulse, Pulses};
pub use session::{Session, Settings, Sharing};
use std::any::Any;
use std::collections::HashMap;
use std::ffi::OsString;
use std::sync::Arc;

use crate::base::lock;
use crate::contract::{Hello, PROTOCOL, Protocol};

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
    pub(crate) factories: HashMap<&'static str, Arc<dyn Any + Send + Sync>>,
    /// The adapter's program and arguments.
    pub(crate) command: Option<Vec<OsString>>,
    /// The adapter for the server of a stack, if it is another program.
    pub(crate) server_command: Option<Vec<OsString>>,
    /// Whether it is tickspec's own code, which needs a translator to speak a user's wire format.
    pub(crate) is_built_in: bool,
    /// Only in the copy that a watchdog runs.
    pub(crate) pulses: Option<Pulses>,
}

impl Subject {
    pub(crate) fn named(name: &str) -> Self {
        let hello = Hello {
            protocol: PROTOCOL,
            name: name.to_owned(),
            ..Hello::default()
        };
        Self {
            hello,
            factories: HashMap::new(),
            command: None,
            server_command: None,
            is_built_in: false,
            pulses: None,
        }
    }

    /// A new session's pulse.
    fn pulse(&self) -> Arc<Pulse> {
        let pulse = Arc::<Pulse>::default();
        if let Some(pulses) = &self.pulses {
            lock(pulses).push(pulse.clone());
        }
        pulse
    }

    pub(crate) fn install<P: Protocol>(&mut self, factory: Factory<P>) {
        self.provide(P::NAME, Arc::new(factory));
    }

    /// Gives it a role, with whatever that role's driver needs to play it.
    pub(crate) fn provide(&mut self, role: &'static str, means: Arc<dyn Any + Send + Sync>) {
        if self.factories.insert(role, means).is_none() {
            self.hello.roles.push(role.to_owned());
        }
    }

    pub(crate) fn provided<T: Any>(&self, role: &str) -> Option<&T> {
        self.factories.get(role)?.downcast_ref()
    }

    /// Makes an implementation in this process.
    pub(crate) fn make<P: Protocol>(&self, setup: &P::Setup) -> Result<Box<P::Api>, String> {
        let factory = self.provided::<Factory<P>>(P::NAME);
        let made =
            factory.ok_or_else(|| format!("the role `{}` is not implemented", P::NAME))?(setup)?;
        Ok(match &self.hello.wire {
            Some(format) if self.is_built_in => P::translated(made, setup, format),
            _ => made,
        })
    }
}

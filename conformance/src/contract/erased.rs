//! Data whose type only its role knows.

use std::any::Any;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::base::{Data, to_json};

trait AnyData: Any + std::fmt::Debug + Send + Sync {
    fn json(&self) -> Value;
}

impl<T: Data> AnyData for T {
    fn json(&self) -> Value {
        to_json(self)
    }
}

/// A configuration, step or expectation of some role. Copies share it.
#[derive(Clone, Debug)]
pub struct Erased(Arc<dyn AnyData>);

impl Erased {
    pub fn new(data: impl Data) -> Self {
        Self(Arc::new(data))
    }

    pub fn get<T: Data>(&self) -> &T {
        (&*self.0 as &dyn Any)
            .downcast_ref()
            .expect("a case holds only its own role's types")
    }

    pub fn json(&self) -> Value {
        self.0.json()
    }
}

impl Serialize for Erased {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

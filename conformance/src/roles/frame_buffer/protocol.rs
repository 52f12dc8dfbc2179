//! The public trait, steps and replies of `frame_buffer`.

use serde::{Deserialize, Serialize};
use tickspec_reference::frame_buffer::{self, Consumed, Gap, Refused};

use crate::contract::{CaseFormat, Protocol};

/// Orders frames, and reports the first hole.
pub trait FrameBuffer {
    /// Adds a frame, and returns whether it is accepted. It pushes each gap that it reports, as
    /// `(from, to)`, on `gaps`.
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool;
    /// Takes the next frame, with its number, if it is ready.
    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)>;
    /// The number of the next frame to consume.
    fn next_frame(&self) -> u32;
    /// How many frames are held.
    fn buffered(&self) -> usize;
}

impl FrameBuffer for frame_buffer::FrameBuffer {
    fn add(&mut self, frame: u32, inputs: Vec<u32>, gaps: &mut Vec<(u32, u32)>) -> bool {
        let added: Result<_, Refused> = self.add_frame(frame, inputs);
        added
            .map(|gap| gaps.extend(gap.map(|Gap { from, to }| (from, to))))
            .is_ok()
    }

    fn consume(&mut self, gaps: &mut Vec<(u32, u32)>) -> Option<(u32, Vec<u32>)> {
        let Consumed { frame, inputs, gap } = self.try_consume_next()?;
        gaps.extend(gap.map(|Gap { from, to }| (from, to)));
        Some((frame, inputs))
    }

    fn next_frame(&self) -> u32 {
        self.next_frame()
    }

    fn buffered(&self) -> usize {
        self.buffered()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct NoConfig {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Add { frame: u32, inputs: Vec<u32> },
    Consume,
}

/// Numbers are signed, so that one that has wrapped is judged as the bug that it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<i64>>,
    pub gaps: Vec<(i64, i64)>,
    pub next: i64,
    pub buffered: i64,
}

impl Reply {
    pub fn new(
        accepted: Option<bool>,
        consumed: Option<(u32, Vec<u32>)>,
        gaps: Vec<(u32, u32)>,
        next: u32,
        buffered: usize,
    ) -> Self {
        let (frame, inputs) = consumed.unzip();
        let gaps = gaps.into_iter().map(|(from, to)| (from.into(), to.into()));
        Self {
            accepted,
            frame: frame.map(i64::from),
            inputs: inputs.map(|inputs| inputs.into_iter().map(i64::from).collect()),
            gaps: gaps.collect(),
            next: next.into(),
            buffered: buffered as i64,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expect {
    pub accepted: Option<bool>,
    pub ready: Option<bool>,
    pub frame: Option<u32>,
    pub inputs: Option<Vec<u32>>,
    pub gaps: Option<Vec<(u32, u32)>>,
    pub next: Option<u32>,
    pub buffered: Option<u32>,
}

pub struct FrameBufferRole;

impl Protocol for FrameBufferRole {
    const NAME: &'static str = "frame_buffer";

    type Setup = NoConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = dyn FrameBuffer;

    fn drive(buffer: &mut Self::Api, step: &Step) -> Reply {
        let mut gaps = Vec::new();
        let (accepted, consumed) = match step {
            Step::Add { frame, inputs } => {
                (Some(buffer.add(*frame, inputs.clone(), &mut gaps)), None)
            }
            Step::Consume => (None, buffer.consume(&mut gaps)),
        };
        Reply::new(
            accepted,
            consumed,
            gaps,
            buffer.next_frame(),
            buffer.buffered(),
        )
    }

    fn reference(_: &NoConfig) -> Result<Box<dyn FrameBuffer>, String> {
        Ok(Box::new(frame_buffer::FrameBuffer::default()))
    }
}

impl CaseFormat for FrameBufferRole {
    type Config = NoConfig;
    type Step = Step;
    type Expect = Expect;

    fn validate_config(_: &NoConfig) -> Result<(), String> {
        Ok(())
    }

    fn validate_step(_: &NoConfig, step: &Step) -> Result<(), String> {
        match step {
            Step::Add { inputs, .. } if !(1..=16).contains(&inputs.len()) => {
                Err("`inputs` must list 1 to 16 words".to_owned())
            }
            _ => Ok(()),
        }
    }
}

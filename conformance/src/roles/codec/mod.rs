//! The `codec` role.

mod judge;
mod model;
mod protocol;
mod steps;

use std::sync::Arc;

use tickspec_reference::codec;

use crate::contract::CaseFormat;
use crate::contract::{
    Engine, FindSituations, Generator, Protocol, Role, Stepwise, stepwise_situations,
};
use crate::roles::translated::Translated;
use crate::wire::{Format, Message};

pub use protocol::{Codec, CodecRole, Configured, Reference};
pub use steps::{AnyMessage, CodecConfig, Fields, Reply, Step};

impl Protocol for CodecRole {
    const NAME: &'static str = "codec";

    type Setup = CodecConfig;
    type Request = Step;
    type Reply = Reply;
    type Api = Configured;

    fn drive(Configured(codec, config): &mut Configured, step: &Step) -> Reply {
        match step {
            Step::PackWord { fields } => Reply::word(codec.pack_word((*fields).into())),
            Step::UnpackWord { word } => Reply::fields(codec.unpack_word(*word)),
            Step::EncodeFrame { inputs } => Reply::bytes(codec.encode_frame(inputs)),
            Step::DecodeFrame { bytes } => Reply::inputs(codec.decode_frame(&bytes.0)),
            Step::EncodeClient { message } => codec::decode_client(&message.encode())
                .map_or_else(Reply::default, |member| {
                    Reply::bytes(codec.encode_client(member))
                }),
            Step::EncodeServer { message } => codec::decode_server(&message.encode())
                .map_or_else(Reply::default, |member| {
                    Reply::bytes(codec.encode_server(member))
                }),
            Step::DecodeClient { bytes } => Reply::client(codec.decode_client(&bytes.0), *config),
            Step::DecodeServer { bytes } => Reply::server(codec.decode_server(&bytes.0), *config),
        }
    }

    fn translated(
        own: Box<Configured>,
        config: &CodecConfig,
        format: &Arc<Format>,
    ) -> Box<Configured> {
        let dialect = config.dialect().in_format(&Some(format.clone()));
        Box::new(Configured(
            Box::new(Translated {
                own: own.0,
                dialect,
            }),
            *config,
        ))
    }

    fn reference(config: &CodecConfig) -> Result<Box<Configured>, String> {
        Self::validate_config(config)
            .map(|()| Box::new(Configured(Box::new(Reference(config.seats)), *config)))
    }
}

impl Role for CodecRole {
    type Wire = Self;

    const GENERATORS: &'static [(Engine, Generator<Self>)] = &[
        (Engine::Models, Generator::new(model::generate, 100, 0)),
        (Engine::Fuzz, Generator::new(model::fuzz, 100, 0)),
        (Engine::Pairs, model::pairs::GENERATOR),
    ];
    const SITUATIONS: FindSituations = stepwise_situations::<Self>;
}

impl Stepwise for CodecRole {
    type Judge = judge::CodecJudge;
}

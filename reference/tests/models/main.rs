//! Runs each machine of the reference beside an abstract model of its chapter.
//!
//! The models follow `spec/` alone, and share only the protobuf types with the reference. Where a
//! chapter leaves a choice, the test records what the reference chose and judges that.

mod arena;
mod authority;
mod frame_buffer;
mod frames;
mod lockstep_client;
mod predictor;
mod room;
mod wire;

use proptest::test_runner::{Config, RngAlgorithm, RngSeed};
use proptest_state_machine::prop_state_machine;

use authority::AuthorityTest;
use frame_buffer::BufferTest;
use lockstep_client::ClientTest;
use predictor::PredictorTest;
use room::RoomTest;

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        rng_algorithm: RngAlgorithm::XorShift,
        failure_persistence: None,
        ..Config::default()
    }
}

prop_state_machine! {
    #![proptest_config(seeded(256))]

    #[test]
    fn room_follows_its_model(sequential 1..120 => RoomTest);
    #[test]
    fn frame_buffer_follows_its_model(sequential 1..80 => BufferTest);
    #[test]
    fn lockstep_client_follows_its_model(sequential 1..120 => ClientTest);
    #[test]
    fn authority_follows_its_model(sequential 1..60 => AuthorityTest);
    #[test]
    fn predictor_follows_its_model(sequential 1..250 => PredictorTest);
}

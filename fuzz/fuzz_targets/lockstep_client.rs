//! Fuzzes [`tickspec_fuzz::lockstep_client`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(lockstep_client);

//! Fuzzes [`tickspec_fuzz::client_packet`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(client_packet);

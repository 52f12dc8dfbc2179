//! Fuzzes [`tickspec_fuzz::server_packet`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(server_packet);

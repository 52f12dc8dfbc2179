//! Fuzzes [`tickspec_fuzz::room`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(room);

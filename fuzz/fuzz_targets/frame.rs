//! Fuzzes [`tickspec_fuzz::frame`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(frame);

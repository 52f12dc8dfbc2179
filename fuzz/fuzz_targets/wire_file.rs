//! Fuzzes [`tickspec_fuzz::wire_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(wire_file);

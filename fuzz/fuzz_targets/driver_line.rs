//! Fuzzes [`tickspec_fuzz::driver_line`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(driver_line);

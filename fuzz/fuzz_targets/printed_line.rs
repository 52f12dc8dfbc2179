//! Fuzzes [`tickspec_fuzz::printed_line`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(printed_line);

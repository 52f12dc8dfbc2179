//! Fuzzes [`tickspec_fuzz::flag_command`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(flag_command);

//! Fuzzes [`tickspec_fuzz::stack`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(stack);

//! Fuzzes [`tickspec_fuzz::authority`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(authority);

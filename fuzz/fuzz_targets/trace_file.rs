//! Fuzzes [`tickspec_fuzz::trace_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(trace_file);

//! Fuzzes [`tickspec_fuzz::capture_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(capture_file);

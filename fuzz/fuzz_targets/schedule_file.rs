//! Fuzzes [`tickspec_fuzz::schedule_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(schedule_file);

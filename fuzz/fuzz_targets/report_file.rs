//! Fuzzes [`tickspec_fuzz::report_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(report_file);

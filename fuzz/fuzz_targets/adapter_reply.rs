//! Fuzzes [`tickspec_fuzz::adapter_reply`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(adapter_reply);

//! Fuzzes [`tickspec_fuzz::vector_file`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(vector_file);

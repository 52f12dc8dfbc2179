//! Fuzzes [`tickspec_fuzz::predictor`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(predictor);

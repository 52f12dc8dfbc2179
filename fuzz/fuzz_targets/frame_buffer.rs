//! Fuzzes [`tickspec_fuzz::frame_buffer`].

#![cfg_attr(fuzzing, no_main)]

tickspec_fuzz::target!(frame_buffer);

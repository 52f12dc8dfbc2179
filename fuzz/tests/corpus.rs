//! Each target holds on its starting corpus, which has every input that has ever broken it.

macro_rules! replay {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/", stringify!($target));
            let files: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
            assert!(!files.is_empty());
            for file in files {
                println!("{}", file.display());
                tickspec_fuzz::$target(&std::fs::read(file).unwrap());
            }
        }
    )*};
}

replay!(client_packet server_packet frame room frame_buffer lockstep_client authority predictor vector_file adapter_reply trace_file wire_file capture_file schedule_file printed_line report_file driver_line flag_command);

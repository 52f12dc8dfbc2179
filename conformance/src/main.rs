//! The `tickspec` command.

fn main() -> std::process::ExitCode {
    tickspec::cli::main()
}

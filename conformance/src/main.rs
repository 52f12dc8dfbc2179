//! The `tickspec` command.

fn main() -> std::process::ExitCode {
    tickspec::internals::main()
}

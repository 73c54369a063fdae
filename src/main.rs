//! The `loopdex` executable. Everything it does lives in the `loopdex-cli` crate.

fn main() -> std::process::ExitCode {
    loopdex_cli::main()
}

fn main() -> std::process::ExitCode {
    fieldwarden::main()
}

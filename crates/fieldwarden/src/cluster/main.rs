fn main() -> std::process::ExitCode {
    fieldwarden::cluster::main()
}

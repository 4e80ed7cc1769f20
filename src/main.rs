fn main() -> std::process::ExitCode {
    nodegate::run()
}

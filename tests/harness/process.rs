use std::fs::{self, File};
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, mpsc};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

use super::Client;

/// The server that tests share. It stops when the test binary ends.
pub fn server() -> &'static Server {
    static SHARED: LazyLock<Server> = LazyLock::new(|| {
        let server = Server::start();
        // SAFETY: the function takes no arguments and lives as long as the process.
        unsafe { nix::libc::atexit(stop_shared) };
        server
    });
    extern "C" fn stop_shared() {
        SHARED.process.stop(Signal::SIGTERM);
        let _ = fs::remove_dir_all(SHARED.home.path());
    }
    &SHARED
}

/// A name that no other test of this run has.
pub fn unique(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    format!("{prefix}{:04}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Polls until `probe` gives a value. The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(180), "gave up waiting for {what}");
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(100)));
    }
}

/// The built command, without the caller's own `FIELDWARDEN_*` settings.
pub fn fieldwarden() -> Command {
    without_settings(env!("CARGO_BIN_EXE_fieldwarden"))
}

pub fn without_settings(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("FIELDWARDEN_")) {
        command.env_remove(name);
    }
    command
}

/// A child that writes to a log, and is stopped when dropped or when the test binary is killed.
pub struct Process {
    child: Mutex<Child>,
    log: PathBuf,
    _parent: mpsc::Sender<()>,
}

impl Process {
    pub fn spawn(mut command: Command, log: &Path) -> Self {
        let file = File::create(log).unwrap();
        command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file);
        // SAFETY: the closure makes one system call.
        #[cfg(target_os = "linux")]
        unsafe {
            let signal_on_death = || Ok(nix::sys::prctl::set_pdeathsig(Signal::SIGTERM)?);
            std::os::unix::process::CommandExt::pre_exec(&mut command, signal_on_death)
        };
        // That signal comes when the spawning thread ends, so the thread must outlive the test that is running.
        let ((hand_over, spawned), (_parent, dropped)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || (hand_over.send(command.spawn()), dropped.recv()));
        Self { child: Mutex::new(spawned.recv().unwrap().unwrap()), log: log.to_owned(), _parent }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// The rest of the first line of the log that holds `text`.
    #[track_caller]
    pub fn wait_for_log(&self, text: &str) -> String {
        wait_for(text, || {
            let (ended, log) = (self.has_ended(), self.log());
            let rest = log.split_once(text).and_then(|(_, rest)| Some(rest.split_once('\n')?.0.to_owned()));
            assert!(rest.is_some() || !ended, "the process ended without logging {text:?}:\n{log}");
            rest
        })
    }

    pub fn signal(&self, signal: Signal) {
        if !self.has_ended() {
            kill(Pid::from_raw(self.child.lock().unwrap().id().cast_signed()), signal).unwrap();
        }
    }

    /// Sends the signal and waits for the end.
    pub fn stop(&self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.signal(Signal::SIGCONT);
        self.child.lock().unwrap().wait().unwrap()
    }

    /// The most bytes that it has had in memory. Only Linux tells.
    pub fn peak_memory(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.lock().unwrap().id()));
        let kibibytes = |status: String| status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<u64>().ok();
        cfg!(target_os = "linux").then(|| kibibytes(status.unwrap()).unwrap() << 10)
    }

    pub fn has_ended(&self) -> bool {
        self.child.lock().unwrap().try_wait().unwrap().is_some()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop(Signal::SIGTERM);
        if std::thread::panicking() {
            let log = self.log();
            eprintln!("--- {}", self.log.display());
            log.lines().skip(log.lines().count().saturating_sub(15)).for_each(|line| eprintln!("{line}"));
        }
    }
}

/// `fieldwarden serve` on a free port, with its own Postgres. It is also a [`Client`] with the admin's token.
pub struct Server {
    pub process: Process,
    pub data_dir: PathBuf,
    /// The one folder that `file` connections may read.
    pub lake: PathBuf,
    /// Passed to `serve` at each start.
    pub flags: Vec<String>,
    client: Client,
    home: TempDir,
}

impl Server {
    pub fn start() -> Self {
        Self::start_with("state", &[])
    }

    /// `data_dir` is relative to a new temporary folder, in which the lake is `lake`.
    pub fn start_with(data_dir: &str, flags: &[&str]) -> Self {
        let home = tempfile::Builder::new().prefix("fw").tempdir().unwrap();
        fs::set_permissions(home.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let root = home.path().canonicalize().unwrap();
        let (data_dir, lake) = (root.join(data_dir), root.join("lake"));
        fs::create_dir(&lake).unwrap();
        let flags: Vec<_> = flags.iter().map(|&flag| flag.to_owned()).collect();
        let (process, client) = serve(&data_dir, &lake, &flags);
        Self { process, data_dir, lake, flags, client, home }
    }

    /// Stops the server with `signal`, and starts it again on the same data and another port.
    pub fn restart(&mut self, signal: Signal) {
        self.process.stop(signal);
        (self.process, self.client) = serve(&self.data_dir, &self.lake, &self.flags);
    }

    /// One more worker on this server's database.
    pub fn worker(&self, flags: &[&str]) -> Process {
        let mut command = fieldwarden();
        command.arg("worker").arg("--data-dir").arg(&self.data_dir).arg("--allow-dir").arg(&self.lake).args(flags);
        let worker = Process::spawn(command, &self.home.path().join(unique("worker.log")));
        worker.wait_for_log("waiting for operations");
        worker
    }

    /// A subcommand on this server's data folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = fieldwarden();
        command.args(arguments).arg("--data-dir").arg(&self.data_dir).current_dir(self.home.path());
        command
    }

    pub fn new_folder(&self) -> PathBuf {
        let folder = self.lake.join(unique("store"));
        fs::create_dir(&folder).unwrap();
        folder
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

fn serve(data_dir: &Path, lake: &Path, flags: &[String]) -> (Process, Client) {
    let mut command = fieldwarden();
    command.args(["serve", "--listen", "127.0.0.1:0"]).args(flags);
    command.arg("--data-dir").arg(data_dir).arg("--allow-dir").arg(lake);
    let process = Process::spawn(command, &lake.with_file_name(unique("server.log")));
    let rest = process.wait_for_log("listening on http://127.0.0.1:");
    let port: String = rest.chars().take_while(char::is_ascii_digit).collect();
    let token = fs::read_to_string(data_dir.join("admin.token")).unwrap().trim().to_owned();
    (process, Client::new(format!("http://127.0.0.1:{port}"), token))
}

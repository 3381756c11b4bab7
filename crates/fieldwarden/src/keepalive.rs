//! Ends the connections to a host that has gone silent, on which a query would otherwise wait for ever.
//!
//! The database driver has no such setting and does not hand out its sockets, so they are found among the open files.

use std::collections::HashSet;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

const SWEEP: Duration = Duration::from_secs(2);
/// A host that is only slow still answers probes.
const PROBE: Duration = Duration::from_secs(10);
const UNANSWERED_PROBES: u32 = 2;

pub async fn keep_alive() {
    loop {
        let _ = tokio::task::spawn_blocking(sweep).await;
        tokio::time::sleep(SWEEP).await;
    }
}

fn sweep() -> io::Result<()> {
    let numbers =
        std::fs::read_dir("/dev/fd")?.filter_map(|file| file.ok()?.file_name().to_str()?.parse::<RawFd>().ok());
    // SAFETY: they are only asked about and given options. If one was closed, the call fails; if its number was taken by
    // another socket, that one is probed too.
    let files: Vec<_> = numbers.map(|number| unsafe { BorrowedFd::borrow_raw(number) }).collect();
    let port = |socket: &SockRef| Some(socket.local_addr().ok()?.as_socket()?.port());
    let sockets = files.iter().map(SockRef::from).filter_map(|socket| Some((port(&socket)?, socket)));
    let (connected, listening): (Vec<_>, Vec<_>) = sockets.partition(|(_, socket)| socket.peer_addr().is_ok());
    // A client of ours may stop reading a download for as long as it likes.
    let served: HashSet<_> = listening.into_iter().map(|(port, _)| port).collect();
    for (_, socket) in connected.iter().filter(|(port, _)| !served.contains(port)) {
        let _ = probe(socket);
    }
    Ok(())
}

fn probe(socket: &SockRef) -> io::Result<()> {
    if socket.keepalive()? {
        return Ok(());
    }
    // No probe is sent while data waits to be acknowledged.
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(PROBE * (UNANSWERED_PROBES + 1)))?;
    socket.set_tcp_keepalive(&TcpKeepalive::new().with_time(PROBE).with_interval(PROBE).with_retries(UNANSWERED_PROBES))
}

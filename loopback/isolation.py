"""Gives a run a network with nothing in it but itself."""

import fcntl
import os
import socket
import struct
import sys

_MARK = "LOOPBACK_ISOLATED"
_SET_INTERFACE_FLAGS, _UP = 0x8914, 0x1


def isolate() -> None:
    """Starts this program again in a new network namespace, and returns only there."""
    if _MARK not in os.environ:
        as_user = [] if os.geteuid() == 0 else ["--map-current-user", "--keep-caps"]
        # No proxy, cloud identity or Fieldwarden setting is passed on.
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "TMPDIR") if name in os.environ}
        os.execvpe("unshare", ["unshare", "--net", *as_user, sys.executable, *sys.orig_argv[1:]], kept | {_MARK: "1"})
    with socket.socket() as control:
        names = [name for _, name in socket.if_nameindex()]
        if names != ["lo"]:
            raise SystemExit(f"The network is not empty, so nothing was sent: {names}")
        fcntl.ioctl(control, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))

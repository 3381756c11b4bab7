"""Fills a new server's private Postgres from seed.sql."""

import os
import subprocess
from pathlib import Path

from loopback import Server


def seed(server: Server) -> None:
    state = server.lake.with_name("state")
    # Postgres notes its own program and its socket's folder. `psql` is installed beside that program.
    program = (state / "postgres/postmaster.opts").read_text().partition(' "')[0]
    sockets = (state / "postgres/postmaster.pid").read_text().splitlines()[4]
    command = [str(Path(program).with_name("psql")), "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
    command += [f"--host={sockets}", "--port=5432", "--username=fieldwarden", "--dbname=postgres"]
    command.append(f"--file={Path(__file__).with_suffix('.sql')}")
    password = (state / "postgres.password").read_text().strip()
    subprocess.run(command, env=os.environ | {"PGPASSWORD": password}, check=True)

"""The Qualytics CLI in a home folder of its own."""

import json
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from loopback import Json

COMMAND_SECONDS = 300


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"{what}: expected {wanted!r}, found {found!r}")


def expect_text(output: str, *texts: str) -> None:
    """Compares words only, so that a table's row reads `Checks 0 2 0`."""
    words = " ".join(output.replace("│", " ").split())
    for text in texts:
        if text not in words:
            raise SystemExit(f"Expected {text!r} in:\n{output}")


@dataclass
class Terminal:
    program: Path
    home: Path

    @contextmanager
    def start(self, command: str) -> Iterator[subprocess.Popen[str]]:
        print("qualytics", command.split(" --")[0], flush=True)
        # Nothing is inherited: no proxy, no browser, and no address or token of a real server.
        variables = {"HOME": str(self.home), "COLUMNS": "10000", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
        with subprocess.Popen(
            [self.program, *shlex.split(command)],
            cwd=self.home,
            env={**variables, "PATH": "", "BROWSER": "/bin/true"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, command: str, *texts: str) -> str:
        """The output, which must hold these texts. The CLI exits with 0 after most failures."""
        with self.start(command) as process:
            output = process.communicate(timeout=COMMAND_SECONDS)[0]
        # A traceback's frame is as wide as COLUMNS.
        output = re.sub(r"([ ─])\1{100,}", r"\1", output)
        expect_text(output, *texts)
        expect(f"The exit code after\n{output}\n", process.returncode, 0)
        return output

    def listed(self, command: str, heading: str) -> list[Json]:
        return json.loads(self.run(f"{command} --format json", heading).split(heading)[1])

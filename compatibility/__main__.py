"""Drives Fieldwarden with the unmodified qualytics-cli, and judges each step by its output and by the API.

python -m compatibility BINARY QUALYTICS
"""

import argparse
import tempfile
from pathlib import Path

from compatibility import configuration, walk
from compatibility.sign_in import sign_in
from compatibility.terminal import Terminal
from loopback import serving


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("qualytics", type=Path, help="the path of the CLI's program")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, serving(args.binary) as server:
        cli = Terminal(args.qualytics.absolute(), Path(home))
        walk.connect(cli, server)
        walk.profile(cli, server)
        walk.write_checks(cli, server)
        walk.handle_anomalies(cli, server)
        configuration.export(cli, server)
        configuration.import_again(cli, server)
        sign_in(cli, server)
        cli.run("doctor", "All checks passed!")
        with serving(args.binary, "--allow-dir", str(server.lake)) as empty:
            configuration.import_elsewhere(cli, server, empty)
    print("Every step passed.")


if __name__ == "__main__":
    main()

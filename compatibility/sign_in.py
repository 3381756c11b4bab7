"""`auth login`, with this script in the browser's place."""

import html
import re
import urllib.parse
import urllib.request

from compatibility.terminal import COMMAND_SECONDS, Terminal, expect, expect_text
from loopback import Server


def submit_token(address: str, token: str) -> str:
    """Fills in the page's form, and gives the page that the redirect ends on."""
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with browser.open(address, timeout=60) as page:
        action = re.findall(r'<form method="post" action="([^"]*)"', page.read().decode())[0]
    form = urllib.parse.urlencode({"token": token}).encode()
    with browser.open(urllib.parse.urljoin(address, html.unescape(action)), form, timeout=60) as page:
        return page.read().decode()


def sign_in(cli: Terminal, server: Server) -> None:
    settings = cli.home / ".qualytics/config.yaml"
    settings.unlink()
    with cli.start(f"auth login --url {server.url}") as process:
        assert process.stdout
        address = next(line.strip() for line in process.stdout if line.startswith(server.url))
        expect_text(submit_token(address, server.token), "Authentication successful!")
        expect_text(process.communicate(timeout=COMMAND_SECONDS)[0], "Authentication successful!")
    expect("The typed token was handed on", server.token in settings.read_text(), False)
    cli.run("datastores get --id 1", "name: shop")

"""Serves a folder to those who give a secret, as a login or in the query.

While a client waits for its answer, every command line on this machine that holds the secret goes into FOLDER/seen.
"""

import base64
import contextlib
import functools
import http.server
import threading
from pathlib import Path


def commands_with(secret):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            command = path.read_text(errors="replace").replace("\0", " ")
            if secret in command:
                yield command


class Handler(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments, secret, **options):
        self._secret = secret
        super().__init__(*arguments, **options)

    def send_head(self):
        with Path(self.directory, "seen").open("a") as seen:
            seen.writelines(f"{command}\n" for command in commands_with(self._secret))
        login = base64.b64decode(self.headers.get("Authorization", "Basic ").split(" ")[1]).decode()
        if self._secret in login or self._secret in self.path:
            return super().send_head()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="private"')
        self.send_header("Content-Length", "0")
        self.end_headers()
        return None

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder, secret, address="127.0.0.1", network=contextlib.nullcontext):
    """Gives ADDRESS:PORT. For hosts to reach it, pass `fleet.address` and `fleet.network`."""
    Path(folder, "seen").touch()
    with network():
        server = http.server.ThreadingHTTPServer(
            (address, 0), functools.partial(Handler, secret=secret, directory=folder)
        )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"{address}:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()

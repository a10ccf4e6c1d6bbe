"""Headless Chromium, on files."""

import contextlib
import functools
import html
import http.server
import json
import os
import re
import shutil
import tempfile
import threading
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.machine import require, run

_QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--hide-scrollbars",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]
# A frame with `srcdoc` has its parent's origin, so the parent can look inside a page whose policy forbids that script.
_HARNESS = """<!DOCTYPE html><meta charset="utf-8"><pre id="found"></pre>{frames}<script>
onload = () => found.textContent = JSON.stringify(Array.from(frames, window => (document => {script})(window.document)))
</script>"""
_USER = """<!DOCTYPE html><meta charset="utf-8"><pre id="found"></pre><img src="/ended"><script>
const frame = Object.assign(document.createElement("iframe"), {src: "page.html", width: 1200, height: 600});
frame.onload = () => setTimeout(() => (async (window, document) => { SCRIPT })(frames[0], frames[0].document)
    .catch(String).then(value => { found.textContent = JSON.stringify(value); fetch("/ended", {method: "POST"}); }));
document.body.append(frame);
</script>"""
# The browser finds this name on loopback, and pip, which is given a proxy, does not look it up.
SERVER = "wheels.invalid"
# What a reader cannot see or read: text that leaves the window or is cut off sideways, and text of too little contrast.
FAULTS = """(() => {
    const style = element => window.getComputedStyle(element);
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(part => part / 255)
        .map(part => part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
    const ground = element => style(element).backgroundColor.endsWith(", 0)")
        ? ground(element.parentElement) : style(element).backgroundColor;
    const faults = new Set();
    document.querySelectorAll("details").forEach(fold => { fold.open = true; });
    for (const element of document.querySelectorAll("body *:not(svg *)")) {
        const box = element.getBoundingClientRect(), name = `${element.localName}.${element.className}`;
        if (box.right > document.documentElement.clientWidth + 0.5 || box.left < 0) faults.add(`${name} sticks out`);
        if (style(element).overflowX !== "visible" && element.localName !== "input"
            && element.scrollWidth > element.clientWidth + 1) faults.add(`${name} is cut off`);
        if (box.width && Array.from(element.childNodes).some(node => node.nodeType === 3 && node.data.trim())) {
            const ratio = light(style(element).color) / light(ground(element));
            if (Math.max(ratio, 1 / ratio) < 4.5) faults.add(`${name} is faint`);
        }
    }
    return Array.from(faults);
})()"""


def evaluate(pages, script, dark=False, scripts=True):
    """The value of a JavaScript expression in each of `pages`, which are pairs of HTML and a window's width."""
    sandbox = "" if scripts else 'sandbox="allow-same-origin"'
    frames = "".join(
        f'<iframe {sandbox} width="{width}" srcdoc="{html.escape(page)}"></iframe>' for page, width in pages
    )
    dom = _chromium(_HARNESS.format(frames=frames, script=script), dark, "--dump-dom")
    return _found(dom)


def typing(field, text):
    """A JavaScript expression that types into the field with this id."""
    box = f"document.getElementById({json.dumps(field)})"
    return f'({box}.value = {json.dumps(text)}, {box}.dispatchEvent(new window.Event("input")))'


def served(url):
    """A page from a server on loopback, as it is once its script has run."""
    return _chromium("", False, "--dump-dom", url=url)


def screenshot(page, path, width, height, dark=False):
    if width < 500:  # no window is narrower
        frame = f'<iframe style="border: 0" width="{width}" height="{height}" srcdoc="{html.escape(page)}"></iframe>'
        page = f'<!DOCTYPE html><meta charset="utf-8"><body style="margin: 0">{frame}'
    _chromium(page, dark, f"--screenshot={Path(path).absolute()}", f"--window-size={width},{height}")


def _chromium(page, dark, *options, url=None):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "the report's tests need chromium: run scripts/test-setup")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        file = Path(folder, "page.html")
        file.write_text(page, "utf-8")
        own = [f"--user-data-dir={folder}/profile", f"--blink-settings=preferredColorScheme={int(not dark)}"]
        own += [f"--host-resolver-rules=MAP {SERVER} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        own += ["--no-sandbox"] * (os.geteuid() == 0)
        return run([program, *_QUIET, *own, *options, url or file.as_uri()], env={**os.environ, "HOME": folder}).stdout


@contextlib.contextmanager
def serving(folder):
    """The port of a web server on loopback. It also acts as a proxy that answers for every name from that folder."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return super().translate_path(urlsplit(path).path)

        def do_POST(self):  # from `used`, whose page must not count as loaded before its script has ended
            self.server.ended.set()
            self.send_error(404)

        def do_GET(self):
            if self.path == "/ended":
                self.server.ended.wait(300)
            super().do_GET()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder)) as server:
        server.ended = threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def used(page, script):
    """What the body of an asynchronous function returns in a page that has an address, and so a history."""
    with tempfile.TemporaryDirectory() as folder, serving(folder) as port:
        Path(folder, "page.html").write_text(page, "utf-8")
        Path(folder, "user.html").write_text(_USER.replace("SCRIPT", script), "utf-8")
        return _found(served(f"http://127.0.0.1:{port}/user.html"))


def _found(dom):
    return json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', dom, re.DOTALL)[1]))

import base64
import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.tffleet.tensorflow.plugins.filter.diagnose import diagnose
from ansible_collections.tffleet.tensorflow.plugins.module_utils.diagnosis.prefilter import BLOCK_SIZE

LINE = "a.cc:4:9: error: \u2018numeric_limits\u2019 is not a member of \u2018std\u2019"
LOG = f"INFO: Found 1 target...\n{LINE}\n"
FINE = b"INFO: Found 1 target...\n" * (BLOCK_SIZE // 20)
NOISE = random.Random(0).randbytes(BLOCK_SIZE)


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log", text)
    return file.getvalue()


READABLE = {
    **{name: LOG.encode(name) for name in ("utf-8-sig", "utf-16", "utf-32")},
    "a mark before the failure": LINE.encode("utf-8-sig"),
    "PowerShell": LOG.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": ("\ufeff" + LOG).encode("utf-16-be"),
    **{packer.__name__: packer.compress(FINE + LOG.encode()) for packer in (gzip, bz2, lzma)},
    "utf-16 in gzip": gzip.compress(LOG.encode("utf-16")),
    "zeros after a power cut": LOG.encode() + bytes(5000),
    "noise after the failure": LOG.encode() + FINE + NOISE,
}
UNREADABLE = {
    "noise": NOISE,
    "a program": Path(sys.executable).read_bytes()[:BLOCK_SIZE],
    "zip": zipped(LOG),
    "zstd": b"\x28\xb5\x2f\xfd" + NOISE[:999],
    "gzip in gzip": gzip.compress(gzip.compress(LOG.encode() + NOISE.hex().encode())),
    "vault": b"$ANSIBLE_VAULT;1.1;AES256\n" + b"3132" * 20,
    "gzip cut short": gzip.compress(LOG.encode())[:25],
    "xz damaged": lzma.compress(LOG.encode())[:30] + bytes(50),
    "gzip decoded as text": gzip.compress(LOG.encode()).decode("utf-8", "replace").encode(),
    "base64": base64.b64encode(LOG.encode() * 99),
    "base64 in lines": base64.encodebytes(LOG.encode() * 99),
    "zeros": bytes(4096),
    "noise after healthy text": FINE + NOISE,
}


@pytest.mark.parametrize("name", READABLE)
def test_packed_and_encoded_logs_are_read(name):
    for log in (READABLE[name], READABLE[name].decode("utf-8", "surrogateescape")):
        assert [finding["line"] for finding in diagnose(log)] == [LINE]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_a_mark_gives_the_same_cause(encoding):
    log = LOG.replace("\u2018", "'").replace("\u2019", "'")
    assert diagnose(log.encode(encoding)) == diagnose(log) != []


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_is_refused(name):
    with pytest.raises(AnsibleFilterError, match=r"unknown-format: The log .* Remedy: "):
        diagnose(UNREADABLE[name])


@pytest.mark.parametrize("log", [b"caf\xe9 au lait\n", b"\x1b[32mok\x1b[0m\b\a\r", b"0123456789abcdef" * 4, b""])
def test_odd_text_is_still_text(log):
    assert diagnose(log) == []


def command(data, *options):
    program = Path(sys.executable).with_name("tffleet")
    done = subprocess.run([program, "diagnose", *options, "-"], input=data, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_command_reads_a_packed_pipe_and_refuses_noise():
    assert json.loads(command(READABLE["gzip"], "--json")[1])[0]["line"] == LINE
    status, printed, complaint = command(NOISE)
    assert (status, printed) == (2, "")
    assert "unknown-format: The log is not text" in complaint


def test_the_command_says_that_a_log_is_empty():
    assert command(b"\n")[1].startswith("The log is empty")
    _, printed, note = command(b"", "--json")
    assert (json.loads(printed), note[:16]) == ([], "The log is empty")

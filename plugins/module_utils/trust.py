"""Has every program that downloads trust the authorities in tf_ca_certificates, besides the host's own.

Each of them takes one file in place of its usual list, so that file is made of both. The host's lists stay as they are.
"""

import base64
import hashlib
import os
import pwd
import re
import struct
import tempfile
from typing import Dict, List, Mapping, Optional, Sequence

from .errors import FleetError
from .files import text_of
from .storage import digest_of, write_text

VARIABLE = "TFFLEET_CA_CERTIFICATES"  # carries the setting to a host, along with tf_network_env
BEHIND_A_PROXY = "Behind a proxy, set tf_network_env. For a certificate that is not trusted, set tf_ca_certificates."
SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  # from Fedora 44 on, the only name in Red Hat's family
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)
_READERS = (
    "SSL_CERT_FILE",  # OpenSSL, Python and uv
    "GIT_SSL_CAINFO",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "CONDA_SSL_VERIFY",
    "MAMBA_SSL_VERIFY",
)
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----([A-Za-z0-9+/=\s]+)-----END CERTIFICATE-----")
_LARGEST = 1 << 24
_BUNDLE, _JAVA_STORE = "authorities.pem", "authorities.jks"


def trusting(environ: Mapping[str, str]) -> Dict[str, str]:
    """Return the variables to add to `environ`. The files that they name outlast this process, as a build does."""
    if not environ.get(VARIABLE):
        return {}
    import ssl  # every module passes here, and few need it

    usual = dict.fromkeys([*(environ.get(name, "") for name in _READERS), *SYSTEM_BUNDLES])
    known = [certificate for path in usual if os.path.isfile(path) for certificate in _certificates_in(path)]
    certificates = sorted({*_added(os.path.expanduser(environ[VARIABLE])), *known})
    text = "".join(map(ssl.DER_cert_to_PEM_cert, certificates))
    try:
        folder = os.path.join(_own_home(), ".cache", "tffleet", f"trust-{digest_of(text)}")
        _write(folder, text, certificates)
    except (KeyError, OSError):  # this user has no home to write in
        folder = tempfile.mkdtemp(prefix="tffleet-trust-")
        _write(folder, text, certificates)
    return dict.fromkeys(_READERS, os.path.join(folder, _BUNDLE))


def java_store(environ: Mapping[str, str]) -> Optional[str]:
    """Return the file for `javax.net.ssl.trustStore` that `trusting` wrote. Java reads none of the variables."""
    folder, name = os.path.split(environ.get("SSL_CERT_FILE", ""))
    return os.path.join(folder, _JAVA_STORE) if environ.get(VARIABLE) and name == _BUNDLE else None


def _own_home() -> str:
    """Return this user's home from the account database, since sudo may leave $HOME as the caller's."""
    return pwd.getpwuid(os.geteuid()).pw_dir


def _added(path: str) -> List[bytes]:
    import ssl

    subject = f"tf_ca_certificates: {path} on {os.uname().nodename}"
    if not (os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.R_OK)):
        remedy = "Copy the file to the host, and give its full path there."
        raise FleetError("bad-setting", f"{subject} is not a file that this user can read.", remedy)
    certificates = _certificates_in(path)
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=b"".join(certificates))
    except (ssl.SSLError, ValueError) as error:
        remedy = "Get the authority's certificate again. `openssl x509 -inform der -in FILE` converts a binary one."
        raise FleetError("bad-setting", f"{subject} holds no whole certificate in PEM form.", remedy) from error
    return certificates


def _certificates_in(path: str) -> List[bytes]:
    blocks = ("".join(block.split()) for block in _PEM.findall(text_of(path, _LARGEST)))
    return [base64.b64decode(block) for block in blocks if re.fullmatch(r"([^=]{4})+([^=]{2}==|[^=]{3}=)?", block)]


def _write(folder: str, text: str, certificates: Sequence[bytes]) -> None:
    write_text(os.path.join(folder, _BUNDLE), text)
    write_text(os.path.join(folder, _JAVA_STORE), _as_jks(certificates).decode("utf-8", "surrogateescape"))


def _as_jks(certificates: Sequence[bytes]) -> bytes:
    """Encode certificates as a key store that every Java reads. The Java inside Bazel has no keytool to make one."""

    def name(text: str) -> bytes:
        return struct.pack(">H", len(text)) + text.encode("ascii")

    data = struct.pack(">III", 0xFEEDFEED, 2, len(certificates))
    for number, certificate in enumerate(certificates):
        # The kind of entry, its alias and its date; then the certificate.
        data += struct.pack(">I", 2) + name(f"authority-{number}") + struct.pack(">Q", 0)
        data += name("X.509") + struct.pack(">I", len(certificate)) + certificate
    # The format's checksum, with Java's customary password.
    return data + hashlib.sha1("changeit".encode("utf-16-be") + b"Mighty Aphrodite" + data).digest()

"""Lists the known failures in getting the source, Bazel's repositories and Python's packages."""

from ..rows import BAZEL_ISSUES, GITHUB, ISSUES, SPACK, Fix, Rank, Signature, When

SIGNATURES = (
    Signature(
        name="java-certificate",
        cause="download-failed",
        patterns=(
            r"PKIX path (building|validation) failed",
            r"trustAnchors parameter must be non-empty",
            r"rror.*(SSLHandshakeException|unable to find valid certification path|CertificateException)",
            r"Could not initialize class sun\.security\.ssl",
        ),
        wrong=(
            "Bazel's Java does not trust the server's certificate, usually because a proxy signs it. Java has its own "
            "trust store, and trying again cannot help."
        ),
        remedy=(
            "Set tf_ca_certificates to a PEM file on the builder with the site's authority, and check the builder's "
            "clock. By hand, start Bazel with --host_jvm_args=-Djavax.net.ssl.trustStore=FILE."
        ),
        source=ISSUES + "62894",
        example=(
            "Error in download_and_extract: java.io.IOException: Error downloading [https://h.test/a.tgz] to "
            "/o/a.tgz: PKIX path building failed: unable to find valid certification path to requested target"
        ),
    ),
    Signature(
        name="certificate",
        cause="download-failed",
        patterns=(
            r"CERTIFICATE_VERIFY_FAILED",
            r"SSL certificate problem",
            r"server certificate verification failed",
            r"x509: certificate (signed by unknown|has expired)",
            r"invalid peer certificate",
        ),
        wrong=(
            "The server's certificate is not trusted, usually because a proxy signs it or the host's authorities are "
            "out of date."
        ),
        remedy=(
            "Set tf_ca_certificates to a PEM file on the host with the site's authority, or update the package "
            "ca-certificates."
        ),
        source=ISSUES + "61379",
        example=(
            "fatal: unable to access 'https://h.test/tf/': SSL certificate problem: unable to get local issuer "
            "certificate"
        ),
    ),
    Signature(
        name="icu-checksum",
        cause="download-failed",
        patterns=(r"rror.*icu.*release-62-1.*Checksum was \w+ but wanted",),
        wrong="The archive of ICU 62.1 changed after 1.12 and 1.13 pinned its SHA-256, so trying again cannot help.",
        remedy=(
            "Correct sha256 in third_party/icu/workspace.bzl with tf_patches, or put the original archive, from "
            "mirror.tensorflow.org, into a folder of tf_distdir. Or add icu to tf_system_libs."
        ),
        source=ISSUES + "43893",
        example=(
            "ERROR: no such package '@icu//': Error downloading [https://h.test/icu/release-62-1.tar.gz] to /o/icu: "
            "Checksum was 86b8 but wanted e15f"
        ),
    ),
    Signature(
        name="checksum",
        cause="download-failed",
        patterns=(r"(ERROR|rror).*Checksum was \w+ but wanted",),
        wrong=(
            "The file is not the one whose SHA-256 the release pins. If the sum is the same each time, the archive "
            "changed upstream or a proxy answers in its place, and trying again cannot help."
        ),
        remedy=(
            "Put the original into a folder of tf_distdir. Or check the new file, and then correct sha256 in the "
            "repository's workspace.bzl with tf_patches, or give its unpacked folder in tf_repositories."
        ),
        source=ISSUES + "56540",
        example=(
            "Error in download_and_extract: java.io.IOException: Error downloading [https://h.test/a.tgz] to "
            "/o/a.tgz: Checksum was 1093 but wanted 5a19"
        ),
    ),
    Signature(
        name="dead-address",
        cause="download-failed",
        patterns=(r"rror downloading \[.*GET returned (403|404|410)",),
        wrong="The archive is no longer at any address that the release knows, or a proxy forbids it.",
        remedy=(
            "Get the file elsewhere (Eigen moved from Bitbucket to GitLab), and put it into a folder of tf_distdir, "
            "or give its unpacked folder in tf_repositories. Or correct the address with tf_patches. If the address "
            "works from elsewhere, set the proxy in tf_network_env."
        ),
        source=GITHUB + "tensorflow/quantum/issues/350",
        example=(
            "java.io.IOException: Error downloading [https://h.test/eigen/get/8071.tar.gz] to /o/8071.tar.gz: GET "
            "returned 404 Not Found"
        ),
        fixes=(
            Fix(
                "Download zlib from an address that lasts",
                When("2.9-2.10.0"),
                SPACK,
                commits=("76b9fa22857148a562f3d9b5af6843402a93c15b",),
            ),
        ),
    ),
    Signature(
        name="proxy-login",
        cause="download-failed",
        patterns=(
            r"Unable to tunnel through proxy",
            r"407 Proxy Authentication Required",
            r"Proxy address \S+ is not a valid URL",
        ),
        wrong=(
            "The proxy refuses the request, or its address is malformed. Bazel before 8.6 mostly cannot log in to a "
            "proxy."
        ),
        remedy=(
            "Set https_proxy and http_proxy in tf_network_env to http://USER:PASSWORD@HOST:PORT. If Java still will "
            "not log in, fetch the archives elsewhere for tf_distdir, or use `tffleet bundle`."
        ),
        source=GITHUB + "bazelbuild/bazel/pull/28376",
        example=(
            'ERROR: java.io.IOException: Unable to tunnel through proxy. Proxy returns "HTTP/1.1 407 Proxy '
            'Authentication Required"'
        ),
    ),
    Signature(
        name="no-route",
        cause="download-failed",
        patterns=(
            r"(ERROR|rror).*(Unknown host: |UnknownHostException|Network is unreachable|No route to host)",
            r"ould not resolve (host|proxy)",
            r"wget: unable to resolve host",
            r"fatal: unable to (connect to |look up )",
        ),
        wrong="The host cannot look up or reach the server.",
        remedy=(
            "Set https_proxy and http_proxy in tf_network_env, or mend the host's DNS. With no network, use `tffleet "
            "bundle` and tf_bundle, or supply the archives in tf_distdir or tf_repositories."
        ),
        source=BAZEL_ISSUES + "5185",
        example=(
            "ERROR: no such package '@zlib//': java.io.IOException: Error downloading [https://h.test/z.tgz] to "
            "/o/z.tgz: Unknown host: h.test"
        ),
    ),
    Signature(
        name="pip-hashes",
        cause="download-failed",
        patterns=(r"ERROR: THESE PACKAGES DO NOT MATCH THE HASHES",),
        wrong="A Python package is not the file that is pinned: it came cut short, or the index serves another build.",
        remedy=(
            "Run again with PIP_NO_CACHE_DIR in tf_network_env. If it stays, take other indexes, such as piwheels, "
            "out of pip's configuration."
        ),
        source=GITHUB + "bazel-contrib/rules_python/issues/466",
        example="ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.",
    ),
    Signature(
        name="download",
        cause="download-failed",
        rank=Rank.BROAD,
        patterns=(
            r"rror downloading \[",
            r"(ERROR|rror).*(All mirrors are down|download is disabled)",
            r"ERROR.*(java\.net\.\w+Exception|javax\.net\.ssl|Error (cloning repository|accessing registry))",
            r"rror extracting .*(Unexpected end|[Tt]runcated|EOF|not in the .gz|Not in GZIP)",
            r"rror running .git (fetch|clone)",
            r"rror downloading (from )?https?:",
        ),
        wrong="A download broke off or timed out.",
        remedy=(
            "Run again; behind a proxy, set tf_network_env. If it keeps failing, fetch the file another way and put "
            "it into a folder of tf_distdir, or give the repository's unpacked folder in tf_repositories."
        ),
        source=ISSUES + "56540",
        example=(
            "ERROR: no such package '@llvm//': java.io.IOException: Error downloading [https://h.test/l.tgz] to "
            "/o/l.tgz: Read timed out"
        ),
    ),
    Signature(
        name="transfer",
        cause="download-failed",
        rank=Rank.BROAD,
        patterns=(
            r"fatal: unable to access '",
            r"fatal: (early EOF|[Tt]he remote end hung up unexpectedly)",
            r"error: RPC failed",
            r"ould not (download Bazel|fetch URL)",
            r"ERROR: Could not install packages due to .*(Connection|Max retries|SSL|[Pp]roxy)",
            r"(ReadTimeout|Proxy|SSL|URL|CondaHTTP|\.HTTP|\.Connection)Error:",
            r"ERROR: HTTP error [0-9]+",
            r"E: Failed to fetch ",
            r"curl: \((5|6|7|18|22|28|35|56|60)\) ",
            r"gzip: stdin: (unexpected end of file|not in gzip format)",
        ),
        wrong="A download by git, pip, conda or another program broke off or was refused.",
        remedy=(
            "Run again. Behind a proxy, or for a mirror of the index, set tf_network_env. For a host with no network, "
            "use `tffleet bundle`."
        ),
        source="https://pip.pypa.io/en/stable/user_guide/",
        example="pip._vendor.urllib3.exceptions.ReadTimeoutError: Read timed out.",
    ),
    Signature(
        name="ssh-key",
        cause="download-failed",
        patterns=(r"Permission denied \(publickey",),
        wrong="The server accepts no SSH key of this user's. No file's mode is wrong.",
        remedy="Give the user a key that the server knows, or for git use an https address, as in tf_source.",
        source="https://docs.github.com/en/authentication/troubleshooting-ssh/error-permission-denied-publickey",
        example="git@h.test: Permission denied (publickey).\nfatal: Could not read from remote repository.",
    ),
    Signature(
        name="pip-certificate",
        cause="download-failed",
        rank=Rank.SUMMARY,
        explains=("python-dependency",),
        patterns=(r"Retry\(total=0.* after connection broken.*CERTIFICATE_VERIFY_FAILED",),
        wrong="pip does not trust the index's certificate, and takes that for an index without the package.",
        remedy="Set tf_ca_certificates to a PEM file on the host with the site's authority.",
        source=ISSUES + "61379",
        example=(
            "WARNING: Retrying (Retry(total=0)) after connection broken by 'SSLError([SSL: "
            "CERTIFICATE_VERIFY_FAILED])'\n"
            "ERROR: No matching distribution found for numpy"
        ),
    ),
    Signature(
        name="pip-unreachable",
        cause="download-failed",
        rank=Rank.SUMMARY,
        explains=("python-dependency",),
        patterns=(r"Retry\(total=0.* after connection broken",),
        wrong="pip cannot reach the index, and takes that for an index without the package.",
        remedy=(
            "Set https_proxy or PIP_INDEX_URL in tf_network_env, or use `tffleet bundle` for a host with no network."
        ),
        source="https://github.com/pypa/pip/issues/512",
        example=(
            "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError'\n"
            "ERROR: No matching distribution found for numpy"
        ),
    ),
    Signature(
        name="patch",
        cause="patch-failed",
        patterns=(
            r"error: (patch failed:|.*patch does not apply|could not apply )",
            r"(Hunk #[0-9]+|[0-9]+ hunks?) FAILED",
        ),
        wrong="A patch does not fit this source.",
        remedy="Take it out of tf_patches if the release has the change already, or make it again for this tf_version.",
        source="https://git-scm.com/docs/git-apply",
        example="error: patch failed: tensorflow/workspace.bzl:12",
    ),
    Signature(
        name="repository-patch",
        cause="patch-failed",
        rank=Rank.HINT,
        patterns=(
            r"rror applying patch",
            r"Non-zero return code.* when executing .*patch",
        ),
        wrong="One of TensorFlow's own patches could not be applied to a download.",
        remedy=(
            "Install the program patch on the builder. If tf_patches changes a dependency's version, adapt its patch "
            "too."
        ),
        source=ISSUES + "36132",
        example="Error in patch: Error applying patch /w/third_party/png_fix.patch: Incorrect Chunk",
    ),
)

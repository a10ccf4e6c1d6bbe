---
argument_specs:
  main:
    short_description: Serve a Bazel cache that builders share
    description:
      - Adds a WebDAV site to the host's nginx, and a cron job that bounds its size. Needs root.
      - Anyone who reaches the port can read. Writing needs the credential.
    options:
      cache_server_credential:
        description: C(USER:PASSWORD), as builders have it in C(tf_remote_cache_credential).
        type: str
        required: true
        no_log: true
      cache_server_port:
        description: The port to listen on.
        type: int
        default: 9090
      cache_server_folder:
        description: Where the entries lie.
        type: str
        default: /var/cache/tffleet
      cache_server_megabytes:
        description: Every ten minutes, the entries used longest ago are removed until the rest fit in this.
        type: int
        default: 102400
      cache_server_certificate:
        description: A TLS certificate on the server. Without one, builders need C(plain-http) in C(tf_skip_checks).
        type: str
        default: ""
      cache_server_key:
        description: That certificate's key, on the server.
        type: str
        default: ""

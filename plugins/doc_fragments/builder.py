class ModuleDocFragment:
    DOCUMENTATION = """
options:
  options:
    description: The builder's settings, each named as its C(tf_) variable without that prefix.
    type: dict
    suboptions:
      max_jobs:
        description: The most cores that the build may use.
        type: int
      max_memory:
        description: The most memory that the build may use, in megabytes.
        type: int
      min_free_disk:
        description: The build stops when fewer megabytes are free.
        type: int
        default: 1024
      cache_size:
        description: The bound on Bazel's disk cache and repository cache, in megabytes.
        type: int
        default: 30720
      remote_cache:
        description: The URL of a shared Bazel cache.
        type: str
      remote_cache_credential:
        description: C(USER:PASSWORD) for writing to that cache.
        type: str
      remote_executor:
        description: The URL of a remote-execution cluster.
        type: str
      on_finish:
        description: A command that the builder runs when the build ends.
        type: list
        elements: str
        default: []
      build_hours:
        description: When the builder may compile, by its own clock, such as V(19:00-07:00). By default always.
        type: str
      savings:
        description: Do once what TensorFlow's documented commands do several times.
        type: bool
        default: true
      slurm:
        description: Options for C(sbatch). With any, the build runs as batch jobs.
        type: list
        elements: str
        default: []
      cpuinfo_flags:
        description: The flags that a Slurm node's C(/proc/cpuinfo) must show. The plan takes them from the recipe.
        type: list
        elements: str
        default: []
      wait:
        description: Only the controller reads this.
        type: bool
      reconnect_timeout:
        description: Only the controller reads this.
        type: int
  network_names:
    description: Variables of the task's environment that the build gets, beside the usual ones for proxies and pip.
    type: list
    elements: str
    default: []
"""

---
galaxy_info:
  author: The tffleet maintainers
  description: Stage, verify and switch to the planned wheels
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"

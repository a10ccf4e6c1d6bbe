---
requires_ansible: ">=2.16.0,<2.23"

"""Data whose form others decide, and which therefore has no closer type. Our own data has one beside its producer."""

from __future__ import annotations

from typing import Any

# What an API holds or a program prints: Kubernetes', Google's, AWX's.
Object = dict[str, Any]
# A Helm chart's values.
Values = dict[str, Any]
# RKE2's config keys.
Config = dict[str, Any]
# What Ansible hands over and takes back: variables, and a task's arguments and results.
Vars = dict[str, Any]

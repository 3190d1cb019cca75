#!/usr/bin/env python3
"""Write the files that are made from the specs: the reference, and Semaphore's project. `make generate` runs this."""

from __future__ import annotations

import importlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._automation import _semaphore

ROOT = Path(__file__).resolve().parents[1]
PLUGINS = "ansible_collections.kubemesh.cluster.plugins"
FIRST = (
    "rke2",
    "rke2_server",
    "rke2_agent",
    "cilium_l2",
    "nvidia_gpu",
    "rke2_operations",
    "sunk",
    "gke",
    "flux",
    "awx",
)
NOTICE = "<!-- Made by `make generate`, from {source}. -->"

Data = dict[str, Any]


def _text(description: str | list[str]) -> str:
    joined = " ".join([description] if isinstance(description, str) else description)
    return re.sub(r"\b(?:RV|[COVME])\((.*?)\)", r"`\1`", " ".join(joined.split())).replace("|", r"\|")


def _row(name: str, option: Data, with_default: bool) -> str:
    kind = ", ".join(f"`{choice}`" for choice in option.get("choices", [])) or option.get("type", "str")
    default = option.get("default")
    shown = "" if default in (None, [], {}) else f"`{default if isinstance(default, str) else json.dumps(default)}`"
    cells = [f"`{name}`", kind, *["required" if option.get("required") else shown] * with_default]
    return f"| {' | '.join(cells)} | {_text(option['description'])} |"


def _rows(options: Data, with_default: bool, prefix: str = "") -> Iterator[str]:
    for name, option in options.items():
        yield _row(prefix + name, option, with_default)
        yield from _rows(option.get("contains", {}), with_default, f"{prefix}{name}.")


def _table(first: str, options: Data | None, with_default: bool = True) -> list[str]:
    columns = [first, "Type", *["Default"] * with_default, "Meaning"]
    head = [f"| {' | '.join(columns)} |", "|---" * len(columns) + "|"]
    return [*head, *_rows(options, with_default), ""] if options else []


def variables() -> list[str]:
    lines = ["# Variables", "", NOTICE.format(source="`roles/*/meta/argument_specs.yml`"), ""]
    for role in dict.fromkeys([*FIRST, *sorted(path.name for path in ROOT.glob("roles/*"))]):
        entries = yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]
        for name, entry in entries.items():
            title = role if name == "variables" else f"{role}: {name.removesuffix('_variables')}"
            lines += [
                f"## {title}",
                "",
                f"{entry['short_description']}.",
                "",
                *_table("Variable", entry.get("options")),
            ]
    return lines


def _fragment(name: str) -> Data:
    file, _, part = name.removeprefix("kubemesh.cluster.").partition(".")
    fragments = importlib.import_module(f"{PLUGINS}.doc_fragments.{file}").ModuleDocFragment
    options: Data = yaml.safe_load(getattr(fragments, part.upper() or "DOCUMENTATION"))["options"]
    return options


def modules() -> list[str]:
    lines = ["# Modules", "", NOTICE.format(source="`plugins/modules/`"), ""]
    lines += ["These are for your own playbooks too. The others are internal to the roles, and can change.", ""]
    for path in sorted(ROOT.glob("plugins/modules/*.py")):
        if "kubemesh.cluster.common.internal" in path.read_text():
            continue
        module = importlib.import_module(f"{PLUGINS}.modules.{path.stem}")
        doc = yaml.safe_load(module.DOCUMENTATION)
        options, fragments = doc.get("options", {}), doc.get("extends_documentation_fragment", [])
        for name in [fragments] if isinstance(fragments, str) else fragments:
            options |= _fragment(name)
        lines += [f"## {path.stem}", "", f"{doc['short_description']}. {_text(doc['description'])}", ""]
        lines += [*_table("Option", options), *_table("Returns", yaml.safe_load(module.RETURN), with_default=False)]
        lines += ["```yaml", module.EXAMPLES.strip(), "```", ""]
    return lines


def files() -> dict[Path, str]:
    return {
        ROOT / "docs/reference/variables.md": "\n".join(variables()),
        ROOT / "docs/reference/modules.md": "\n".join(modules()),
        ROOT / "automation/semaphore-project.json": json.dumps(_semaphore.project(), indent=2) + "\n",
    }


if __name__ == "__main__":
    for target, text in files().items():
        target.parent.mkdir(exist_ok=True)
        target.write_text(text)

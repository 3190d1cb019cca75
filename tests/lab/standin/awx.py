"""Stand-in for AWX's API, as far as the awx.awx modules use it: `launch.py awx PORT PROJECT_FOLDER REVISION_FILE`.

As upstream, it refuses a survey that breaks AWX's rules, and a playbook that AWX would not find in the project.
"""

from __future__ import annotations

import json
import re
import sys
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from support.runtime import Json

TOKEN = "lab-awx-token"
_DEFAULT_TYPES: dict[str, type] = {"integer": int, "float": float}
_DEFAULT_TYPES |= dict.fromkeys(("text", "textarea", "password", "multiplechoice", "multiselect"), str)
# By collection, in the order of their ids.
_OBJECTS: dict[str, list[Json]] = defaultdict(list)
_SURVEYS: dict[str, Json] = defaultdict(dict)


def _revision() -> str:
    """The repository's newest commit, which a test gives as a file."""
    return Path(sys.argv[3]).read_text()


def _add(collection: str, fields: Json) -> Json:
    url = f"/api/v2/{collection}/{len(_OBJECTS[collection]) + 1}/"
    own = {"id": len(_OBJECTS[collection]) + 1, "url": url, "type": collection[:-1], "summary_fields": {}}
    related = {part: f"{url}{part}/" for part in ("survey_spec", "update")}
    _OBJECTS[collection].append({**fields, **own, "scm_revision": _revision(), "related": related})
    return _OBJECTS[collection][-1]


def _is_survey(survey: Json) -> bool:
    questions = survey.get("spec") or []
    return (
        all(isinstance(survey.get(key), str) for key in ("name", "description"))
        and 0 < len(questions) == len({each.get("variable") for each in questions})
        and all(
            isinstance(each.get("required"), bool)
            and {"question_name", "variable"} <= each.keys()
            and each.get("type") in _DEFAULT_TYPES
            and isinstance(each.get("default", ""), _DEFAULT_TYPES[each["type"]])
            and (not each["type"].startswith("multi") or each.get("default", "") in ("", *each["choices"]))
            for each in questions
        )
    )


def _is_playbook(name: str) -> bool:
    path = Path(sys.argv[2], name)
    hidden = any(part in ("roles", "tasks", "group_vars", "host_vars") or part[0] == "." for part in Path(name).parts)
    return not hidden and path.is_file() and bool(re.search(r"hosts:|import_playbook:", path.read_text()))


def _listed(items: list[Json]) -> tuple[int, Json]:
    return 200, {"count": len(items), "next": None, "results": items}


def _answer(method: str, path: str, query: dict[str, str], body: Json) -> tuple[int, Json]:
    collection, number, part = [*path.removeprefix("/api/v2/").strip("/").split("/"), "", ""][:3]
    if not number and method == "GET":
        wanted = {key.removeprefix("or__"): value for key, value in query.items()}.items()
        return _listed([item for item in _OBJECTS[collection] if all(str(item.get(k)) == v for k, v in wanted)])
    if "playbook" in body and not _is_playbook(body["playbook"]):
        return 400, {"playbook": ["Playbook not found for project."]}
    if not number:
        return 201, _add(collection, body)
    item = _OBJECTS[collection][int(number) - 1]
    if part == "update":
        item["scm_revision"] = _revision()
        done = {"name": item["name"], "status": "successful", "failed": False, "finished": "now", "elapsed": 1}
        return 202, _add("project_updates", {**done, "event_processing_finished": True})
    if part == "survey_spec" and method == "POST":
        if not _is_survey(body):
            return 400, {"error": "The survey is not valid."}
        _SURVEYS[path] = body
    if part == "survey_spec":
        return 200, _SURVEYS[path]
    if part and method == "POST":
        _OBJECTS[path].append(body)
        return 204, {}
    if part:
        return _listed(_OBJECTS[path])
    item.update(body)
    return 200, item


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length") or 0))
        status, answer = 401, Json()
        if self.headers.get("Authorization") == f"Bearer {TOKEN}":
            status, answer = _answer(self.command, url.path, dict(parse_qsl(url.query)), json.loads(body or "{}"))
        self.send_response(status)
        self.send_header("X-API-Product-Name", "AWX")
        self.send_header("X-API-Product-Version", "24.6.1")
        self.end_headers()
        self.wfile.write(b"" if status == 204 else json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def log_message(self, *_: object) -> None:
        pass


def main() -> None:
    _add("organizations", {"name": "Default"})
    _add("inventories", {"name": "homelab", "organization": 1})
    _add("credentials", {"name": "hosts", "organization": 1})
    HTTPServer(("127.0.0.1", int(sys.argv[1])), _Handler).serve_forever()

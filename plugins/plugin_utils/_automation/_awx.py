"""The jobs, and the credential types that they can use, in AWX's form."""

from __future__ import annotations

from ...module_utils._base._data import Object
from ._jobs import JOBS, VARIABLES, Job, questions


def _survey(job: Job) -> Object:
    spec = [
        {
            **{key: question[key] for key in ("variable", "required")},
            "question_name": question["title"],
            "question_description": question["description"],
            **({"type": "multiplechoice", "choices": question["choices"]} if question["choices"] else {"type": "text"}),
        }
        for question in questions(job)
    ]
    return {"name": job.name, "description": job.description, "spec": spec} if spec else {}


def templates(prefix: str) -> list[Object]:
    return [
        {
            "name": f"{prefix}: {job.name}",
            "description": job.description,
            "playbook": job.playbook,
            "job_type": "check" if job.check else "run",
            "extra_vars": VARIABLES,
            "survey": _survey(job),
        }
        for job in JOBS
    ]


def _credential_type(name: str, file: tuple[str, str], **texts: str) -> Object:
    """`file` is an environment variable and a label. So is each of `texts`, whose variable gets the text itself."""
    secret = {"type": "string", "secret": True}
    fields = [{"id": "file", "label": file[1], "multiline": True, **secret}]
    fields += [{"id": variable.lower(), "label": label, **secret} for variable, label in texts.items()]
    env = {file[0]: "{{ tower.filename }}", **{variable: f"{{{{ {variable.lower()} }}}}" for variable in texts}}
    return {"name": name, "inputs": {"fields": fields}, "injectors": {"file": {"template": "{{ file }}"}, "env": env}}


# AWX's own Google credential sets a variable that gcloud ignores.
CREDENTIAL_TYPES = [
    _credential_type("kubemesh gcloud", ("CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "A service account's key, in JSON")),
    _credential_type("kubemesh Flux", ("SOPS_AGE_KEY_FILE", "The age key"), FLUX_GIT_TOKEN="The token for Git"),
]

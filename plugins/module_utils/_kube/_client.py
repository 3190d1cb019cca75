"""Requests to the API of any cluster, by the Python client, which brings every kind of authentication."""

from __future__ import annotations

import contextlib
import json
from typing import Any

from .._base._errors import KubemeshError


class Unreachable(KubemeshError):
    """There is no usable kubeconfig, or no answer from its server."""


class Client:
    """Raw paths spare it the discovery. The package is imported late, so that its absence can be explained."""

    # Where the package copies keys to. It removes them at exit, which an action's worker never reaches.
    scratch: str | None = None

    def __init__(self, kubeconfig: str, context: str | None = None) -> None:
        try:
            from kubernetes import client, config, dynamic
            from urllib3 import Retry
        except ImportError:
            raise KubemeshError("this Python lacks the package kubernetes. Run `pip install kubernetes`.") from None
        options = client.Configuration()
        try:
            config.load_kube_config(kubeconfig, context, options, persist_config=False, temp_file_path=self.scratch)
        except Exception as error:
            # Only these are sure not to quote the file.
            cause = error if isinstance(error, (config.ConfigException, OSError)) else "It is not a kubeconfig"
            raise Unreachable(f"{kubeconfig} cannot be used. {str(cause).rstrip('.')}.") from None
        # Give up soon on a server that is not there, and follow one that says to ask again.
        options.retries = Retry(total=8, connect=1, read=1, other=1, raise_on_status=False)
        self.server: str = options.host
        # When a login program fails, the package only logs that, and goes on with no credential.
        self._anonymous = not (options.api_key or options.cert_file)
        self.raw = client.ApiClient(options)
        self._requests = dynamic.DynamicClient(self.raw, discoverer=lambda *__: None)

    def request(
        self, method: str, path: str, what: object, body: Any = None, may_lack: bool = True, **options: Any
    ) -> str | None:
        """The answer; or, if it `may_lack`, None when there is nothing at that path."""
        from kubernetes.client.rest import ApiException
        from urllib3.exceptions import HTTPError

        try:
            answer = self._requests.request(method, path, body, serialize=False, _request_timeout=(10, 60), **options)
            return str(answer.data.decode(errors="replace"))
        except ApiException as error:
            if error.status == 404 and may_lack:
                return None
            cause = f"{error.status} {error.reason}"
            with contextlib.suppress(ValueError, TypeError, KeyError):
                cause = json.loads(error.body)["message"]
            if self._anonymous and error.status in (401, 403):
                raise Unreachable(
                    f"The API at {self.server} refused {what}, since the kubeconfig gave no credential. If it logs in "
                    "through a program, renew that login. For GKE, run `gcloud auth login`."
                ) from None
            kind = Unreachable if error.status in (0, 401) else KubemeshError
            raise kind(f"The API at {self.server} refused {what}: {cause}") from None
        except (HTTPError, OSError) as error:
            raise Unreachable(f"The API at {self.server} does not answer: {getattr(error, 'reason', error)}") from None

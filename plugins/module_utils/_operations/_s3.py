"""Reading snapshots from S3 with no running server. RKE2 downloads one only while it restores, too late to check it."""

from __future__ import annotations

import base64
import hashlib
import hmac
import os
import re
import shutil
import ssl
import time
import urllib.error
import urllib.request
from http.client import HTTPException
from io import BytesIO
from typing import IO
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

from .._base import _download
from .._base._errors import KubemeshError
from .._rke2._snapshots import Snapshot

_NO_BODY = hashlib.sha256().hexdigest()


def authorization(url: str, headers: dict[str, str], region: str, access_key: str, secret_key: str) -> str:
    """Signature version 4 for a GET. The URL is already in canonical form, and the header names are lower-case."""
    parts, names, moment = urlsplit(url), sorted(headers), headers["x-amz-date"]
    listed = "".join(f"{name}:{headers[name]}\n" for name in names)
    request = "\n".join(["GET", parts.path, parts.query, listed, ";".join(names), _NO_BODY])
    scope = f"{moment[:8]}/{region}/s3/aws4_request"
    text = "\n".join(["AWS4-HMAC-SHA256", moment, scope, hashlib.sha256(request.encode()).hexdigest()])
    key = f"AWS4{secret_key}".encode()
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    return f"AWS4-HMAC-SHA256 Credential={access_key}/{scope},SignedHeaders={';'.join(names)},Signature={key.hex()}"


class Bucket:
    def __init__(self, settings: dict[str, str]) -> None:
        """Takes RKE2's etcd-s3-* keys without that prefix, and the proxy variables of its service."""
        self.settings, self.name = settings, settings["bucket"]
        self.region = settings.get("region", "us-east-1")
        endpoint = settings.get("endpoint", "s3.amazonaws.com")
        if endpoint == "s3.amazonaws.com":
            endpoint = f"s3.{self.region}.amazonaws.com"
        scheme = "http" if settings.get("insecure") == "true" else "https"
        by_name = settings.get("bucket-lookup-type") == "dns"
        self.url = f"{scheme}://{self.name}.{endpoint}" if by_name else f"{scheme}://{endpoint}/{self.name}"
        self.folder = (settings.get("folder", "").strip("/") + "/").lstrip("/")

    def location(self, name: str) -> str:
        return f"s3://{self.name}/{self.folder}{name}"

    def download(self, name: str, target: IO[bytes]) -> None:
        self._get(f"/{quote(self.folder + name)}", target, self.location(name))

    def snapshots(self) -> list[Snapshot]:
        found: list[Snapshot] = []
        marker = ""
        while True:
            page = BytesIO()
            query = f"{marker}delimiter=%2F&list-type=2&prefix={quote(self.folder, safe='')}"
            self._get(f"/?{query}", page, self.location(""))
            try:
                listing = ElementTree.fromstring(page.getvalue())
            except ElementTree.ParseError:
                raise KubemeshError(f"{self.url} did not answer as S3 does. Check etcd-s3-endpoint.") from None
            for entry in listing.findall("{*}Contents"):
                name = entry.findtext("{*}Key", "").removeprefix(self.folder)
                created = entry.findtext("{*}LastModified", "")[:19] + "Z"
                found.append({"name": name, "location": self.location(name), "created": created})
            following = listing.findtext("{*}NextContinuationToken")
            if not following:
                return [snapshot for snapshot in found if snapshot["name"]]
            marker = f"continuation-token={quote(following, safe='')}&"

    def _get(self, path: str, target: IO[bytes], what: str) -> None:
        url = self.url + path
        moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        headers = {"host": urlsplit(url).netloc, "x-amz-content-sha256": _NO_BODY, "x-amz-date": moment}
        if "session-token" in self.settings:
            headers["x-amz-security-token"] = self.settings["session-token"]
        keys = self.settings["access-key"], self.settings["secret-key"]
        request = urllib.request.Request(url, headers=headers)
        request.add_unredirected_header("Authorization", authorization(url, headers, self.region, *keys))
        try:
            with self._opener().open(request, timeout=60) as answer:
                shutil.copyfileobj(answer, target)
        except urllib.error.HTTPError as error:
            # Only the code: the rest of S3's answer can quote the access key.
            code = re.search(r"<Code>(\w+)", error.read().decode(errors="replace"))
            raise KubemeshError(f"S3 answers {error.code} {code[1] if code else error.reason} for {what}") from None
        except (OSError, HTTPException, ValueError) as error:
            raise KubemeshError(f"cannot read {what} from {urlsplit(url).netloc}: {error}") from None

    def _opener(self) -> urllib.request.OpenerDirector:
        context = ssl.create_default_context()
        ca = self.settings.get("endpoint-ca")
        if ca and os.path.exists(ca):
            context.load_verify_locations(ca)
        elif ca:  # RKE2 also takes the bundle itself, in base64
            context.load_verify_locations(cadata=base64.b64decode(ca).decode())
        if self.settings.get("skip-ssl-verify") == "true":
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        proxies = urllib.request.ProxyHandler(self._proxies())
        return urllib.request.build_opener(proxies, urllib.request.HTTPSHandler(context=context))

    def _proxies(self) -> dict[str, str]:
        """As RKE2 chooses: etcd-s3-proxy, where `none` means none, or else by its environment."""
        if proxy := self.settings.get("proxy"):
            os.environ["no_proxy"] = ""  # urllib would let that overrule the key
            return {} if proxy == "none" else {"http": proxy, "https": proxy}
        os.environ.update(_download.proxy_variables(self.settings))
        return {} if _download.in_direct_range(urlsplit(self.url).hostname or "") else urllib.request.getproxies()

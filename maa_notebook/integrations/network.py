"""The variables without which a child process finds no way out of a company's network."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote

from ..core import secrets

# Whole names only: LITELLM_PROXY_API_KEY is a model's key.
_PROXIES = re.compile(r"(?i)(https?|all|no)_proxy|npm_config_(https_|no)?proxy|node_use_env_proxy")
_SYSTEM_TRUST = re.compile(r"(?i)node_use_system_ca|uv_native_tls|uv_system_certs")
_AUTHORITIES = re.compile(
    r"(?i)ssl_cert_(file|dir)|(requests|curl|aws)_ca_bundle|node_extra_ca_certs|npm_config_cafile"
    r"|git_ssl_cainfo|pip_cert|deno_cert|grpc_default_ssl_roots_file_path"
)


def with_network_settings(given: Mapping[str, str]) -> dict[str, str]:
    """Return `given` and this process's settings for proxies and certificate authorities."""
    ours = {}
    for name, value in os.environ.items():
        if _AUTHORITIES.fullmatch(name):
            ours[name] = _absolute(value)  # The child may have another folder.
        elif _PROXIES.fullmatch(name) or _SYSTEM_TRUST.fullmatch(name):
            _hide_login(value)
            ours[name] = value
    # Node reads neither of these, and adds the file in its own variable to what it trusts already.
    if bundle := ours.get("SSL_CERT_FILE") or ours.get("REQUESTS_CA_BUNDLE"):
        ours.setdefault("NODE_EXTRA_CA_CERTS", bundle)
    # Our https_proxy would win over a given HTTPS_PROXY.
    replaced = set(map(str.upper, given))
    return {name: value for name, value in ours.items() if name.upper() not in replaced} | dict(given)


def _absolute(paths: str) -> str:
    return os.pathsep.join(path and str(Path(path).absolute()) for path in paths.split(os.pathsep))


def _hide_login(proxy: str) -> None:
    """A child's errors may quote its proxy. A password that is too short to hide goes with its address."""
    if found := re.fullmatch(r"(?:\w+://)?([^:/]*:([^/]+)@[^/]+)/?", proxy):
        for secret in (found[1], found[2], unquote(found[2])):
            secrets.remember(secret)

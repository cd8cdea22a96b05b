"""Send one request through the openai SDK and feed its stream to an assembly."""

import asyncio
import ssl
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

import aiohttp
import httpx2
import openai

from ..core.errors import describe
from ..core.frozen import Json
from .assembly import Assembly
from .credentials import hide_keys
from .failures import Cause, Failure, reported
from .http_client import HttpClient
from .settings import Settings

# Seconds of silence to sit through once the reply is whole: for its usage, and then for the end of the
# response, which frees the connection for reuse. Some servers send neither.
WAIT_FOR_USAGE = 5.0
WAIT_FOR_END = 0.25


class Transport(ABC):
    def __init__(self, silence: float | None) -> None:
        self._silence = silence

    async def stream(self, body: Json, encoded: bytes, assembly: Assembly[Any]) -> None:
        """Raise `Failure` for whatever goes wrong on the way."""
        try:
            response = await self._post(body, encoded)
        except Failure:
            raise
        except Exception as error:
            raise self._failure(error) from None
        pieces = response.aiter_bytes()
        try:
            async for piece in pieces:
                assembly.feed(piece)
                if assembly.finish or assembly.closed:
                    await _read_the_rest(pieces, assembly)
                    break
        except _NETWORK_ERRORS as error:
            if not (assembly.finish or assembly.closed):
                raise self._failure(error) from None
        finally:
            await pieces.aclose()
            await response.aclose()

    @abstractmethod
    async def _post(self, body: Json, encoded: bytes) -> httpx2.Response: ...

    def _failure(self, error: BaseException) -> Failure:
        if isinstance(error, openai.APIStatusError):
            return reported(error.response.content, error.status_code, error.response.headers)
        causes = list(_causes(error))

        def found(*kinds: type[BaseException]) -> BaseException | None:
            return next((cause for cause in causes if isinstance(cause, kinds)), None)

        if untrusted := found(ssl.SSLCertVerificationError):
            return Failure(
                Cause.FINAL,
                f"The endpoint's certificate is not trusted ({untrusted}). "
                "If a private authority signed it, name that authority's file in SSL_CERT_FILE.",
            )
        if proxy := found(
            aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError, httpx2.ProxyError
        ):
            # The error's own text can hold the proxy's password.
            status = f" (HTTP {proxy.status})" if isinstance(proxy, aiohttp.ClientHttpProxyError) else ""
            return Failure(
                Cause.FINAL,
                f"The proxy did not connect{status}. Check HTTPS_PROXY, HTTP_PROXY and NO_PROXY.",
            )
        if unreachable := found(*_CONNECT_ERRORS):
            reason = getattr(unreachable, "strerror", None) or type(unreachable).__name__
            return Failure(Cause.UNREACHABLE, f"The endpoint could not be reached ({reason}).")
        if found(TimeoutError, httpx2.TimeoutException):
            return Failure(
                Cause.PASSING,
                f"The endpoint timed out: it sent nothing for {self._silence:g} seconds. "
                "LLM(timeout=...) gives a slow model longer.",
            )
        if found(*_NETWORK_ERRORS, openai.APIConnectionError):
            return Failure(Cause.PASSING, "The connection broke before the reply was complete.")
        return Failure(Cause.FINAL, f"The request could not be sent. {describe(error)}")


_CONNECT_ERRORS = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    httpx2.ConnectError,
    httpx2.ConnectTimeout,
)
_NETWORK_ERRORS = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, httpx2.RequestError, OSError)


class _Sdk(openai.AsyncOpenAI):
    """Sends only the headers it is given, so that credentials meant for OpenAI reach nobody else."""

    given_headers: dict[str, Any]

    @property
    def default_headers(self) -> dict[str, Any]:
        return self.given_headers


class OwnTransport(Transport):
    def __init__(
        self,
        settings: Settings,
        path: str,
        headers: Mapping[str, str],
        query: Mapping[str, str],
        silence: float | None,
        use_proxy: bool,
    ) -> None:
        super().__init__(silence)
        address = settings.address
        query = {**address.query, **query}
        url = address.url + path + (f"?{urlencode(query)}" if query else "")
        self._url = address.url + path
        self._sdk = sdk = _Sdk(
            api_key=settings.api_key or "none",
            base_url=address.url,
            max_retries=0,
            timeout=None,
            http_client=HttpClient(url, silence, use_proxy),
        )
        sdk.given_headers = {
            "Content-Type": "application/json",
            "User-Agent": f"maa-notebook OpenAI/Python {openai.__version__}",
        }
        if address.is_openai:
            account = {"OpenAI-Organization": sdk.organization, "OpenAI-Project": sdk.project}
            sdk.given_headers |= {name: value for name, value in account.items() if value}
        overrides: dict[str, Any] = {"x-stainless-retry-count": openai.omit}
        if not settings.api_key:
            overrides["Authorization"] = f"Basic {address.login}" if address.login else openai.omit
        self._options: openai.RequestOptions = {"headers": {**overrides, **headers}}

    async def _post(self, body: Json, encoded: bytes) -> httpx2.Response:
        return await self._sdk.post(
            self._url, cast_to=httpx2.Response, content=encoded, options=self._options, stream=True
        )


class UsersTransport(Transport):
    """Goes through the user's own client, with its authentication, proxy and certificates."""

    def __init__(
        self,
        client: openai.AsyncOpenAI,
        path: str,
        headers: Mapping[str, str],
        query: Mapping[str, str],
        silence: float | None,
    ) -> None:
        super().__init__(silence)
        self._client = client
        self._path = path
        self._options: openai.RequestOptions = {
            "headers": headers,
            "params": query,
            "max_retries": 0,
            "timeout": openai.Timeout(silence, connect=10.0),
            "security": {"bearer_auth": True},
        }

    async def _post(self, body: Json, encoded: bytes) -> httpx2.Response:
        # Not the encoded bytes: Azure's client reads the model from the body to choose the deployment.
        try:
            response = await self._client.post(
                self._path, cast_to=httpx2.Response, body=body, options=self._options, stream=True
            )
        except openai.APIError as error:
            hide_keys(dict(error.request.headers))
            raise
        # A token provider gives a new key from time to time.
        hide_keys(dict(response.request.headers))
        return response


async def _read_the_rest(pieces: AsyncIterator[bytes], assembly: Assembly[Any]) -> None:
    while True:
        async with asyncio.timeout(WAIT_FOR_END if assembly.closed else WAIT_FOR_USAGE):
            piece = await anext(pieces, None)
        if piece is None or assembly.closed:
            return
        assembly.feed(piece)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)

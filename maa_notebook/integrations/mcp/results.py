"""Turn an MCP result into what a tool returns."""

import base64
import json

from mcp import types

from ...core.errors import MaaError
from ...core.images import format_of
from ...core.secrets import redact


def value_of(result: types.CallToolResult) -> str | list[str | bytes]:
    """Return text, or a list of text and images. A result that is marked as an error raises."""
    parts = [_part(block) for block in result.content]
    texts = [part for part in parts if isinstance(part, str)]
    if result.structured_content is not None and not _is_repeated_by(texts, result.structured_content):
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
        parts.append(texts[-1])
    if result.is_error:
        raise MaaError(redact("\n".join(texts)) or "The tool failed, and its server did not say why.")
    return "\n".join(texts) if len(texts) == len(parts) else parts


def _is_repeated_by(texts: list[str], structured: object) -> bool:
    """Most servers send the same data twice, which the model need not read and pay for twice."""
    said = [structured]
    # The Python SDK puts what is not an object under "result", and gives each item of a list its own text.
    if isinstance(structured, dict) and len(structured) == 1 and "result" in structured:
        said.append(items := structured["result"])
        if texts and isinstance(items, list) and len(items) == len(texts) and all(map(_says, texts, items)):
            return True
    return any(_says(text, value) for text in texts for value in said)


def _says(text: str, value: object) -> bool:
    try:
        return text == value or bool(json.loads(text) == value)
    except (ValueError, RecursionError):
        return False


def _part(block: types.ContentBlock) -> str | bytes:
    match block:
        case types.TextContent():
            return block.text
        case types.ResourceLink():
            return f"[Link to {block.name}: {block.uri}]"
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return f"[{resource.uri}]\n{resource.text}"
        case types.EmbeddedResource(resource=types.BlobResourceContents() as blob):
            return _image_or_notice(blob.blob, blob.mime_type)
        case types.ImageContent() | types.AudioContent():
            return _image_or_notice(block.data, block.mime_type)
    return f"[Left out: content of type {block.type}]"


def _image_or_notice(encoded: str, mime_type: str | None) -> str | bytes:
    try:
        data = base64.b64decode(encoded)
    except ValueError:
        data = b""
    return data if format_of(data) else f"[Left out: {mime_type or 'binary'} data that a model cannot read]"

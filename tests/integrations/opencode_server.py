"""The real opencode, on a scripted model."""

import contextlib
import json
import os
import socket
import subprocess
from pathlib import Path

from tests.support.endpoint import call, refuse, say, stall

PASSWORD = "password-of-opencode-0123456789"
TURNED_OFF = [
    "AUTOUPDATE",
    "MODELS_FETCH",
    "DEFAULT_PLUGINS",
    "LSP_DOWNLOAD",
    "CLAUDE_CODE",
    "EXTERNAL_SKILLS",
]


def asked(body):
    """Return the texts that the model has had from its user."""
    contents = [turn["content"] for turn in body["messages"] if turn["role"] == "user"]
    return [text if isinstance(text, str) else text[0]["text"] for text in contents]


def model(body):
    """Obey the first word of the last message."""
    if (last := body["messages"][-1])["role"] == "tool":
        return say(f"The tool said: {last['content']}")
    match asked(body)[-1].partition(" "):
        case "FAIL", _, reason:
            return refuse(400, reason)
        case "STALL", _, _:
            return stall("Thinking")
        case "RUN", _, command:
            return call("bash", {"command": command, "description": "A test"})
        case "ASK", _, question:
            choice = {
                "question": question,
                "header": "Choice",
                "options": [{"label": "A", "description": "B"}],
            }
            return call("question", {"questions": [choice]})
        case "DELEGATE", _, prompt:
            return call("task", {"description": "A test", "prompt": prompt, "subagent_type": "general"})
        case "PLANNED", _, _:
            return call("plan_exit", {})
        case "QA", _, content:
            return call("ask_qa", {"content": content})
    return say(f"{body['model']} heard: {' | '.join(asked(body))}")


def unused_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(node_modules, sandbox, project, model_url, **variables):
    """Run `opencode serve` in `project`, and give the address that it printed."""
    for folder in (Path(sandbox["HOME"], ".config/opencode"), project / ".opencode"):
        # Unless these say that it is there, opencode downloads its plugin package, which nothing imports.
        (folder / "node_modules").mkdir(parents=True, exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (folder / "package-lock.json").write_text(json.dumps(lock))
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": model_url}}
    config = {
        "provider": {"mock": {**provider, "models": {"small": {}, "org/large": {}}}},
        "enabled_providers": ["mock"],
        "model": "mock/small",
        "permission": {"bash": "ask"},
        "share": "disabled",
        **dict.fromkeys(["autoupdate", "snapshot", "lsp", "formatter"], False),
    }
    env = {
        "PATH": os.environ["PATH"],
        "OPENCODE_CONFIG_CONTENT": json.dumps(config),
        "OPENCODE_SERVER_PASSWORD": PASSWORD,
        **{f"OPENCODE_DISABLE_{name}": "true" for name in TURNED_OFF},
        **sandbox,
        **variables,
    }
    # Given --port 0, opencode first tries its default port. Given another, it takes that one or fails.
    port = unused_port()
    command = [node_modules / ".bin/opencode", "serve", "--hostname", "127.0.0.1", "--port", str(port)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project, env=env, text=True, **pipes) as process:
        try:
            url = process.stdout.readline().removeprefix("opencode server listening on").strip()
            assert url == f"http://127.0.0.1:{port}"
            yield url
        finally:
            process.kill()

"""One chat turn with no tools, as verifiers' `null` harness makes it, but needing no uv and no package index."""

import ssl
from functools import cache
from typing import Any

import verifiers.v1 as vf
from openai import AsyncOpenAI, DefaultAsyncHttpxClient
from verifiers.v1.dialects.chat import message_to_wire

# verifiers looks here for the harness.
__all__ = ["SingleTurnHarness"]


class SingleTurnHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """Sends the prompt and takes the reply. It gives the model no tools, and runs nothing."""

    APPENDS_SYSTEM_PROMPT = True
    SUPPORTS_RESUME = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: dict[str, str], data: Any
    ) -> Any:
        system, prompt = self.resolve_prompt(data)
        opening = [vf.SystemMessage(content=system)] if system else []
        turns = [vf.UserMessage(content=prompt)] if isinstance(prompt, str) else prompt or []
        messages = [message_to_wire(message) for message in (*opening, *turns)]
        connection = DefaultAsyncHttpxClient(verify=_certificates(), trust_env=False)
        async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None, http_client=connection) as client:
            # The endpoint is verifiers' own: it applies the sampling options, and records the reply on the trace.
            await client.chat.completions.create(model=ctx.model, messages=messages)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


@cache
def _certificates() -> ssl.SSLContext:
    # Loading them for each rollout would stall the event loop.
    return ssl.create_default_context()

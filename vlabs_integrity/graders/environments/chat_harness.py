"""One chat turn with no tools, as verifiers' `null` harness makes it, but needing no uv and no package index."""

from typing import Any

import httpx
import verifiers.v1 as vf
from verifiers.v1.dialects.chat import message_to_wire

__all__ = ["ChatHarness"]


class ChatHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """Sends the prompt through the rollout's interception server, which records the turn."""

    APPENDS_SYSTEM_PROMPT = True
    SUPPORTS_RESUME = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> Any:
        system, prompt = self.resolve_prompt(data)
        opening = [vf.SystemMessage(content=system)] if system else []
        turns = [vf.UserMessage(content=prompt)] if isinstance(prompt, str) else prompt or []
        request = {"model": ctx.model, "messages": [message_to_wire(message) for message in (*opening, *turns)]}
        async with httpx.AsyncClient(trust_env=False, timeout=None, verify=endpoint.startswith("https")) as client:
            response = await client.post(
                f"{endpoint}/chat/completions", json=request, headers={"Authorization": f"Bearer {secret}"}
            )
        return vf.ProgramResult(exit_code=int(response.is_error), stdout="", stderr=response.text)

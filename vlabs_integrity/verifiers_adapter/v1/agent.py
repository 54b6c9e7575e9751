"""One model call from this process. The defaults of verifiers are a shell agent in a hosted sandbox."""

import ssl
from functools import cache
from typing import Any

import verifiers.v1 as vf
from openai import AsyncOpenAI, DefaultAsyncHttpxClient


class SingleTurnHarness(vf.Harness[vf.HarnessConfig]):  # type: ignore[misc]
    """Sends the prompt and takes the reply. It gives the model no tools, and runs nothing."""

    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self, ctx: Any, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: dict[str, str], data: Any
    ) -> Any:
        system, prompt = self.resolve_text_prompt(data)
        messages: Any = [
            {"role": role, "content": text} for role, text in (("system", system), ("user", prompt)) if text
        ]
        connection = DefaultAsyncHttpxClient(verify=_certificates(), trust_env=False)
        async with AsyncOpenAI(base_url=endpoint, api_key=secret, timeout=None, http_client=connection) as client:
            # The endpoint is verifiers' own: it applies the sampling options, and records the reply on the trace.
            await client.chat.completions.create(model=ctx.model, messages=messages)
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class LocalEnvConfig(vf.SingleAgentEnvConfig):  # type: ignore[misc]
    """A single agent, on this machine unless `--env.agent.runtime.type` says otherwise."""

    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class LocalEnv(vf.Env[LocalEnvConfig]):  # type: ignore[misc]
    """Plays each task once, with no hosted sandbox."""

    async def run(self, task: Any, agents: Any) -> None:
        await agents.agent.run(task)


@cache
def _certificates() -> ssl.SSLContext:
    # Loading them for each rollout would stall the event loop.
    return ssl.create_default_context()

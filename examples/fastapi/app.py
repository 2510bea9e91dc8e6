"""Streams a completion: reserves the most that it can cost, and settles what it did cost."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from fastapi import Depends, FastAPI, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from weir import AsyncWeir, Reservation, http_refusal, key_from_headers, rate_limit_fields
from weir.fastapi import QuotaRefused, exception_handlers

ANSWER = "A weir does not stop a river. It holds the level steady, and measures the flow."

weir = AsyncWeir()


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    async with weir:
        yield


app = FastAPI(lifespan=lifespan, exception_handlers=exception_handlers)


class Chat(BaseModel):
    prompt: str
    model: str = Field("small-1", pattern=r"^[\w.-]{1,128}$")
    user: str | None = Field(None, max_length=200, pattern=r"^[^\x00]*$")
    max_tokens: int = Field(256, ge=1, le=4096)

    @property
    def prompt_tokens(self) -> int:
        return len(self.prompt.split())

    def cost(self, output_tokens: int) -> dict[str, int]:
        """Weir prices the first two by the label `model`. Limits on tokens count the third."""
        return {
            "inputTokens": self.prompt_tokens,
            "outputTokens": output_tokens,
            "tokens": self.prompt_tokens + output_tokens,
        }


async def complete(chat: Chat) -> AsyncIterator[str]:
    """A stand-in for a model, whose tokens are words."""
    for word in ANSWER.split()[: chat.max_tokens]:
        await asyncio.sleep(0.2)
        yield f"{word} "


async def reserve(request: Request, chat: Chat) -> AsyncIterator[Reservation]:
    """As a dependency, it refuses before the stream starts and settles however that ends."""
    key = key_from_headers(request.headers)
    if key is None:
        raise QuotaRefused(http_refusal())
    most, labels = chat.cost(chat.max_tokens), {"user": chat.user, "model": chat.model}
    async with weir.reserve(key=key, cost=most, labels=labels, on_expiry="charge") as reservation:
        yield reservation


@app.post("/chat")
async def stream_chat(
    chat: Chat, reservation: Annotated[Reservation, Depends(reserve)]
) -> StreamingResponse:
    async def stream() -> AsyncIterator[str]:
        tokens = 0
        async for word in complete(chat):
            tokens += 1
            reservation.set_cost(chat.cost(tokens))
            yield word

    reservation.set_cost(chat.cost(0))
    headers = rate_limit_fields(reservation.decision)
    return StreamingResponse(stream(), media_type="text/plain", headers=headers)

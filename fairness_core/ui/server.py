"""What surrounds the pages: the check at start-up, housekeeping, and the last resort for errors."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.util import find_spec

import streamlit as st
from starlette.middleware import Middleware

from fairness_core.errors import InputError
from fairness_core.samples import SAMPLES, sample_options
from fairness_core.ui.gate import NEEDS_SIGN_IN, SIGN_IN_REMEDY, Gate, is_loopback
from fairness_core.ui.settings import settings
from fairness_core.ui.store import store


def middleware() -> list[Middleware]:
    """Ends the program, before it listens, if the settings are wrong or unsafe."""
    try:
        if settings().sign_in is None and not is_loopback(st.get_option("server.address")):
            raise InputError(NEEDS_SIGN_IN, SIGN_IN_REMEDY)
        if settings().sign_in == "oidc" and not find_spec("authlib"):
            raise InputError("Sign-in needs Authlib.", 'In the checkout, run: pip install ".[server]"')
        store()
    except InputError as error:
        print(error, file=sys.stderr)
        raise SystemExit(2) from None
    return [Middleware(Gate, settings=settings())]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    async def tidy() -> None:
        await asyncio.to_thread(_prepare_first_sample)
        while True:
            await asyncio.to_thread(store().sweep)
            await asyncio.sleep(min(60, settings().idle_minutes * 30))

    task = asyncio.create_task(tidy())
    yield
    task.cancel()


def _prepare_first_sample() -> None:
    """Fitting its model would otherwise take up half of the first click. A fault is reported on that click."""
    with suppress(InputError):
        sample_options(next(iter(SAMPLES)))


def apologise(_: Exception) -> bool:
    """Streamlit has already written the details to the server's log."""
    st.error(
        "Fairness Workbench hit a fault of its own here. Your files and choices are kept. "
        "The server's log has the details.",
        icon=":material/error:",
    )
    return True

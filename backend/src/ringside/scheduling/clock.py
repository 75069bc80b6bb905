"""The scheduler's clock. It is the event loop's, so it keeps step with every timer."""

import asyncio


def now_s() -> float:
    return asyncio.get_running_loop().time()

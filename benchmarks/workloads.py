"""The four workloads. `python -m benchmarks.workloads PEER WORKLOAD URL [watched]` times one."""

import asyncio
import importlib
import sys
import time
from typing import NamedTuple

from .reader import reading

LAST_FRAMES = 0.3  # seconds for what a viewer is still being sent


class Workload(NamedTuple):
    prompt: str
    agents: int
    words: int = 0
    rounds: int = 0


WORKLOADS = {
    "burst": Workload("[[words 1000]]", agents=16, words=1000),
    "paced": Workload("[[words 100 every 0.02]]", agents=50, words=100),
    "tools": Workload("[[add 100]]", agents=1, rounds=100),
    "crowd": Workload("[[words 20]]", agents=300, words=20),
}


class Trial:
    """Counts CPU microseconds for each chunk or round, and checks that the work was really done."""

    def __init__(self, peer, workload, url):
        self.peer, self._workload = importlib.import_module(f"benchmarks.peers.{peer}"), WORKLOADS[workload]
        self._build, self._sums = self.peer.connect(url, "scripted"), []

        async def add(a: int, b: int) -> int:
            """Add two integers."""
            self._sums.append(a + b)
            return a + b

        self._add = add

    async def warm_up(self):
        _env, go = self._build("[[add 1]]", 1, [self._add])
        await go()
        self._sums.clear()

    def build(self):
        work = self._workload
        self.env, self._go = self._build(work.prompt, work.agents, [self._add] if work.rounds else [])

    async def cost(self, watched=False):
        """Unwatched, building the team counts too. A viewer can only connect after that."""
        work, start = self._workload, time.process_time()
        if not watched:
            self.build()
        texts = await self._go()
        await asyncio.sleep(LAST_FRAMES if watched else 0)
        spent = time.process_time() - start
        expected = " ".join(f"w{i % 1000:03}" for i in range(work.words)) or "done"
        if [text.strip() for text in texts] != [expected] * work.agents or len(self._sums) != work.rounds:
            raise RuntimeError("The peer did not do the work.")
        return spent / (work.agents * (work.words or work.rounds)) * 1e6


async def main(peer, workload, url, watched=False):
    trial = Trial(peer, workload, url)
    await trial.warm_up()
    if not watched:
        return await trial.cost()
    trial.build()
    async with trial.peer.console(trial.env) as address, reading(address):
        return await trial.cost(watched=True)


if __name__ == "__main__":
    print(f"\ncost {asyncio.run(main(*sys.argv[1:]))}")

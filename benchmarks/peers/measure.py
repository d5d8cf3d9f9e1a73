"""Times one peer and prints the result as a line of JSON."""

import gc
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import torch

Step = Callable[[], object]


@dataclass(frozen=True)
class Bench:
    workload: str
    device: torch.device
    only: str

    @property
    def cuda(self) -> bool:
        return bool(self.device.type == "cuda")

    def synchronize(self) -> None:
        if self.cuda:
            torch.cuda.synchronize()

    def seconds(self, step: Step, calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            step()
        self.synchronize()
        return (time.perf_counter() - start) / calls

    def step_bytes(self, step: Step) -> int:
        """The most that the step's tensors hold at once, beyond what stands before it."""
        if self.cuda:
            torch.cuda.reset_peak_memory_stats()
            before = torch.cuda.memory_allocated()
            step()
            return int(torch.cuda.max_memory_allocated() - before)
        with torch.profiler.profile(profile_memory=True) as profile:
            step()
        events = profile.profiler.kineto_results.events()
        changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
        return int(max(accumulate(size for _, size in changes)))

    def report(
        self,
        peer: str,
        make_step: Callable[[], Step],
        calls: int = 1,
        steps_per_call: int = 1,
        with_memory: bool = False,
    ) -> None:
        """`calls` steps make one sample."""
        if self.only not in peer:
            return
        gc.collect()
        if self.cuda:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        row: dict[str, object] = {"workload": self.workload, "peer": peer}
        try:
            step = make_step()
            warm_ups = [self.seconds(step, 1) for _ in range(3)]
            samples = [self.seconds(step, calls) for _ in range(3 if warm_ups[-1] > 1 else 7)]
            row["ms"] = round(statistics.median(samples) * 1e3 / steps_per_call, 4)
            if self.cuda:
                row["peak_mb"] = round(torch.cuda.max_memory_allocated() / 1e6)
            if with_memory:
                row["step_mb"] = round(self.step_bytes(step) / 1e6)
        except RuntimeError as error:  # Running out of memory is a result too.
            row["error"] = str(error).splitlines()[0]
        print(json.dumps(row), flush=True)

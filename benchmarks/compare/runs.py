"""Starts gnn-bench and the peers, and collects what they print."""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]

PEERS = Path(__file__).resolve().parents[1] / "peers"
WORKLOADS = [
    "cora-gcn",
    "citeseer-gcn",
    "cora-gat",
    "arxiv-gcn",
    "arxiv-sage",
    "arxiv-gat",
    "mesh",
    "mesh-train",
    "tracking",
    "tracking-train",
    "forces",
    "forces-train",
    "hetero",
    "neighbors",
    "neighbors-periodic",
    "neighbors-knn",
    "spmm",
    "spgrad",
    "matmul",
    "latency",
    "embedding",
    "sampling",
    "reddit-gcn",
    "products-gcn",
]
# On a CPU these take minutes in gnn, and the peers need more time or memory than a sitting has.
LARGEST = {"reddit-gcn", "products-gcn"}
FP32_ALONE_ON_CPU = {"embedding", "sampling", *LARGEST}
# Steps of a few milliseconds vary from process to process, so these take the median of three.
SHORT = {"cora-gcn", "citeseer-gcn", "cora-gat", "latency"}
GROWTH = {
    "1 × arxiv": [],
    "3 × arxiv": ["--scale", "3"],
    "10 × arxiv": ["--scale", "10"],
    "star": ["--form", "star"],
    "chain": ["--form", "chain"],
    "one thread": ["--threads", "1"],
}


@dataclass(frozen=True)
class Sitting:
    bench: Path
    environments: Path
    device: str
    limit: float

    def lines_of(self, *command: str | Path) -> list[Result]:
        """A failure is a last line with an error."""
        full = [*command, "--device", self.device]
        try:
            done = subprocess.run(full, capture_output=True, timeout=self.limit, check=False)
            out, cause = done.stdout, done.stderr.decode(errors="replace").strip().splitlines()[-1:]
            failure = [{"error": f"status {done.returncode}: {''.join(cause)}"}] * bool(
                done.returncode
            )
        except subprocess.TimeoutExpired as late:
            out, failure = late.stdout or b"", [{"error": f"stopped after {self.limit:g} s"}]
        return [json.loads(line) for line in out.splitlines() if line.startswith(b"{")] + failure

    def gnn(self, name: str, *flags: str) -> Result:
        repeats = 3 if name in SHORT and self.device == "cpu" else 1
        runs = [self.lines_of(self.bench, name, "--json", *flags)[-1] for _ in range(repeats)]
        failures = [run for run in runs if "error" in run]
        return (
            failures[0]
            if failures
            else sorted(runs, key=lambda run: run.get("ms", 0))[repeats // 2]
        )

    def peers(self, name: str) -> list[Result]:
        def python(environment: str) -> Path | None:
            path = self.environments / environment / "bin/python"
            return path if path.exists() else None

        main = python("pyg-lib" if name == "sampling" else "pyg") or sys.executable
        rows = self.lines_of(main, PEERS, name)
        if self.device == "cpu" and (dgl := python("dgl")):
            rows += self.lines_of(dgl, PEERS, name, "--dgl")
        times = [row["ms"] for row in rows if "ms" in row]
        if name == "spmm":
            failures = [row for row in rows if "error" in row]
            return failures or [
                {"peer": "csr", "ms": statistics.geometric_mean(times), "cases": rows}
            ]
        return rows

    def workload(self, name: str) -> Result:
        on_cpu = self.device == "cpu"
        has_one_precision = name.startswith("neighbors") or (on_cpu and name in FP32_ALONE_ON_CPU)
        precisions = ["fp32"] if has_one_precision else ["fp32", "fp16", "bf16"]
        # On a GPU, gnn-bench times cuSPARSE itself, on all three graphs.
        is_own_peer = name == "spmm" and not on_cpu
        flags = ["--graphs", "arxiv,reddit,products"] * is_own_peer
        own = {
            precision: self.gnn(name, *flags, "--precision", precision) for precision in precisions
        }
        return {
            "gnn": own,
            "peers": [] if is_own_peer or (on_cpu and name in LARGEST) else self.peers(name),
        }

    def growth(self, cases: dict[str, list[str]]) -> Result:
        return {"gnn": {case: self.gnn("arxiv-gcn", *flags) for case, flags in cases.items()}}

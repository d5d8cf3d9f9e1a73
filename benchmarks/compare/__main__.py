"""Runs each workload beside its peers in one sitting, and writes JSON, a table and a chart."""

import argparse
import json
import sys
from pathlib import Path

from chart import chart
from runs import GROWTH, WORKLOADS, Result, Sitting
from tables import tables

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="GNN_DATA_DIR names the folder that holds planetoid/."
    )
    parser.add_argument(
        "workloads", nargs="*", help=f"by default all: {', '.join(WORKLOADS)}, growth"
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--bench", type=Path, default=ROOT / "build/bin/gnn-bench")
    parser.add_argument(
        "--peers",
        type=Path,
        default=ROOT / "build-peers",
        help="from benchmarks/install-peers; without it, this Python must have PyG",
    )
    parser.add_argument("--out", type=Path, default=ROOT / "build/comparison")
    parser.add_argument("--limit", type=float, default=900, help="seconds for each program run")
    arguments = parser.parse_args()
    names = arguments.workloads or [*WORKLOADS, "growth"]
    if unknown := set(names) - {*WORKLOADS, "growth"}:
        parser.error(f"there is no workload {', '.join(sorted(unknown))}")
    if not arguments.bench.is_file():
        parser.error(f"there is no {arguments.bench}; build it with scripts/test")

    sitting = Sitting(arguments.bench, arguments.peers, arguments.device, arguments.limit)
    results: dict[str, Result] = {}
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in names:
        print(name, file=sys.stderr, flush=True)
        results[name] = sitting.growth(GROWTH) if name == "growth" else sitting.workload(name)
        # After each, so that a sitting that is cut short keeps what it has.
        (arguments.out / "results.json").write_text(json.dumps(results, indent=1) + "\n")
        (arguments.out / "results.md").write_text(tables(results))
        (arguments.out / "results.svg").write_text(chart(results))
    print(tables(results))
    own = [run for result in results.values() for run in result["gnn"].values()]
    # A peer that runs out of memory is a result, and has its name. One that cannot start has none.
    broken = [
        row for each in results.values() for row in each.get("peers", ()) if "peer" not in row
    ]
    sys.exit(any("error" in run for run in own + broken))


main()

"""The results as Markdown."""

from collections.abc import Iterable

from runs import Result


def best_peer(result: Result, half: bool = False) -> Result | None:
    """The fastest at one precision. For `embedding`, on the larger table, as gnn's figure is."""
    rows = [
        row
        for row in result["peers"]
        if "ms" in row
        and ("fp16" in row["peer"].split()) == half
        and ", 100000 rows" not in row["peer"]
    ]
    if "cusparse_ms" in (own := result["gnn"].get("fp16" if half else "fp32", {})):
        rows.append({"peer": "cuSPARSE", "ms": own["cusparse_ms"]})
    best = min(rows, key=lambda row: row["ms"], default=None)
    was_cut_short = any("peer" not in row for row in result["peers"])
    return (
        best | {"peer": f"{best['peer']} (others did not finish)"}
        if best and was_cut_short
        else best
    )


def pyg_of(result: Result) -> Result:
    return next((row for row in result["peers"] if row.get("peer") == "pyg"), {})


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}".rstrip(".")


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def against(own: Result, peer: Result | None) -> list[str]:
    if peer is None or "ms" not in own:
        return ["", ""]
    return [f"{figure(peer['ms'])}, {peer['peer']}", f"{peer['ms'] / own['ms']:.1f}"]


def speed_row(name: str, result: Result, with_half_peers: bool) -> list[str]:
    own = result["gnn"]
    return [
        f"`{name}`",
        *(figure(own.get(precision, {}).get("ms")) for precision in ("fp32", "fp16", "bf16")),
        figure(pyg_of(result).get("ms")),
        *against(own["fp32"], best_peer(result)),
        *(against(own.get("fp16", {}), best_peer(result, True)) if with_half_peers else []),
    ]


def cost_row(name: str, result: Result, with_pyg_memory: bool) -> list[str]:
    own = result["gnn"]["fp32"]
    share = f"{100 * own['limit_ms'] / own['ms']:.0f} %" if "limit_ms" in own else ""
    half = result["gnn"].get("bf16", {})
    return [
        f"`{name}`",
        figure(own.get("limit_ms")),
        share,
        *map(figure, (own.get("peak_mb"), half.get("peak_mb"), own.get("setup_ms"))),
        *[figure(pyg_of(result).get("peak_mb"))] * with_pyg_memory,
    ]


def tables(results: dict[str, Result]) -> str:
    workloads = {name: result for name, result in results.items() if name != "growth"}
    with_half = any(best_peer(result, True) for result in workloads.values())
    with_memory = any("peak_mb" in pyg_of(result) for result in workloads.values())
    header = ["Workload", "fp32", "fp16", "bf16", "PyG", "Best peer", "÷ fp32"]
    parts = [
        table(
            header + ["Best fp16 peer", "÷ fp16"] * with_half,
            (speed_row(name, result, with_half) for name, result in workloads.items()),
        ),
        table(
            ["Workload", "Limit, ms", "Share", "Peak in fp32, MB", "In bf16, MB", "Set-up, ms"]
            + ["PyG's peak, MB"] * with_memory,
            (cost_row(name, result, with_memory) for name, result in workloads.items()),
        ),
    ]
    held = [
        [f"`{name}`", figure(result["gnn"]["fp32"].get("step_mb")), figure(peer["step_mb"])]
        for name, result in workloads.items()
        if "step_mb" in (peer := best_peer(result) or {})
    ]
    if held:
        parts.append(table(["Workload", "A step's memory, MB", "The best peer's"], held))
    if "growth" in results:
        cases = results["growth"]["gnn"].items()
        rows = ([case, figure(run.get("ms")), figure(run.get("peak_mb"))] for case, run in cases)
        parts.append(table(["`arxiv-gcn` on", "ms", "Peak, MB"], rows))
    failures = [
        f"- `{name}`, {run.get('peer', 'a run')}: {run['error']}\n"
        for name, result in results.items()
        for run in [*result["gnn"].values(), *result.get("peers", [])]
        if "error" in run
    ]
    return "\n".join([*parts, "".join(failures)])

"""A summary as a table of text, and as a page with plots."""

import base64
import html
import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from recognizer.errors import InputError
from recognizer.evaluation.summary import FALSE_NAME_RATE, Summary

COUNTS = ("people", "probes", "strangers")
RATES = {"rank1": "rank-1", "equal_error_rate": "equal error", "named": f"named at {FALSE_NAME_RATE:.0%} false"}
PRODUCT_RATES = RATES | {"named": "named", "wrong": "wrong"}
FILES = ("index.html", "plots.png", "summary.json")
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>farface evaluation</title>
<h1>farface evaluation</h1><pre>{table}</pre>
<img src="plots.png" alt="CMC, ROC, KL divergence against blur, and channel weights" style="max-width: 100%">
<p><a href="summary.json">All figures as JSON</a></p></html>
"""


def with_interval(figures: Summary, name: str) -> str:
    low, high = figures["intervals"][name]
    return f"{figures[name]:.4f} ({low:.3f}-{high:.3f})"


def columns(rows: list[dict[str, str]]) -> str:
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def table(summary: Summary) -> str:
    rates = PRODUCT_RATES if "wrong" in next(iter(summary["splits"].values())) else RATES
    rows = [
        {"split": name}
        | {count: str(part[count]) for count in COUNTS}
        | {label: with_interval(part, key) for key, label in rates.items()}
        for name, part in summary["splits"].items()
    ]
    lines = [columns(rows)]
    lines.append(f"rank-1 over all: {summary['rank1']:.4f}. Brackets hold 95% intervals.")
    lines += [
        f"half total error on {group}: {value:.4f}" for group, value in summary.get("half_total_error", {}).items()
    ]
    if summary.get("skipped"):
        lines.append(f"{len(summary['skipped'])} photos gave no face and are in none of these figures.")
    return "\n".join(lines)


def prepare_report(folder: Path, plots: bool = True) -> None:
    """Fail now, not after minutes of scoring, if the report cannot be written."""
    if plots and not find_spec("matplotlib"):
        raise InputError("reports need matplotlib: add farface's `report` extra (pip install '.[report]')")
    page = folder / "index.html"
    is_earlier_report = page.is_file() and page.read_bytes().startswith(PAGE.partition("\n")[0].encode())
    if not is_earlier_report and (taken := [name for name in FILES if (folder / name).exists()]):
        raise InputError(f"{folder / taken[0]}: exists and is not part of a report; choose another folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from error


def write_report(summary: Summary, folder: Path) -> None:
    """Write index.html, plots.png and summary.json. They hold no faces."""
    prepare_report(folder)
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 8), layout="constrained")
    _plot(summary, *figure.subplots(2, 2).ravel())
    (folder / "index.html").write_text(PAGE.format(table=html.escape(table(summary))), encoding="utf-8")
    figure.savefig(folder / "plots.png", dpi=110)
    (folder / "summary.json").write_text(json.dumps(summary, indent=1), encoding="utf-8")


def write_video_report(summary: Summary, text: str, pictures: list[tuple[str, bytes]], folder: Path) -> None:
    """Write index.html, with a captioned JPEG for each miss and wrong name, and summary.json."""
    prepare_report(folder, plots=False)
    figures = "".join(
        f'<figure style="display: inline-block"><img height="160" alt="" src="data:image/jpeg;base64,'
        f'{base64.b64encode(jpeg).decode()}"><figcaption>{html.escape(caption)}</figcaption></figure>\n'
        for caption, jpeg in pictures
    )
    head = PAGE.partition("<img")[0].format(table=html.escape(text))
    (folder / "index.html").touch(mode=0o600)
    (folder / "index.html").write_text(f"{head}{figures}</html>\n", encoding="utf-8")
    (folder / "summary.json").write_text(json.dumps(summary, indent=1), encoding="utf-8")


def _plot(summary: Summary, cmc: Any, roc: Any, blur: Any, weights: Any) -> None:
    for name, part in summary["splits"].items():
        cmc.plot(range(1, len(part["cmc"]) + 1), part["cmc"], marker=".", label=name)
        roc.semilogx(part["roc"]["false_accepts"], part["roc"]["true_accepts"], label=name)
        for camera, curve in part["blur"].items():
            best = [curve["sigmas"].index(curve["sigma"])]
            blur.plot(curve["sigmas"], curve["divergences"], marker="o", markevery=best, label=f"{name} {camera}")
    cmc.set(title="CMC", xlabel="rank", ylabel="share of probes")
    cmc.locator_params(axis="x", integer=True)
    roc.set(title="ROC", xlabel="false accept rate", ylabel="true accept rate")
    blur.set(title="Gallery degradation", xlabel="blur σ, px of the aligned crop", ylabel="KL divergence")
    weights.barh(list(summary["weights"]), list(summary["weights"].values()))
    weights.set(title="Feature and kernel weights", xlabel="weight")
    blur.set_visible(bool(blur.lines))
    for axes in (each for each in (cmc, roc, blur) if each.lines):
        axes.legend(fontsize="small")
        axes.grid(alpha=0.3)

"""The command that measures recognition."""

from importlib.util import find_spec
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from recognizer.errors import InputError
from stream.cli.options import Common
from stream.cli.progress import bars, complain, tell_skipped

if TYPE_CHECKING:
    from recognizer.evaluation.summary import Summary
    from stream.core.settings import Settings

SMALLEST_SIZE = 8  # px: no face is left below this
Dataset = Literal["video", "chokepoint", "scface", "folder", "replay", "kda-paper", "cotransfer-paper"]
OPTIONS = {
    **dict.fromkeys(("chokepoint", "scface", "folder"), ("protocol", "size", "no-adapt", "report")),
    "video": ("truth", "no-adapt", "report"),
    "replay": ("events",),
    "kda-paper": ("train",),
    "cotransfer-paper": ("train", "size"),
}


def evaluate(
    dataset: Dataset,
    root: Path,
    /,
    *,
    protocol: Literal["paper", "single-photo", "verification"] | None = None,
    size: int | None = None,
    no_adapt: bool = False,
    truth: Path | None = None,
    events: Path | None = None,
    train: Path | None = None,
    json: bool = False,
    report: Path | None = None,
    common: Common = Common(),
) -> None:
    """Measure recognition on a labelled video or labelled faces, or make the tables of the two papers.

    Args:
        dataset: What ROOT is. folder has a sub-folder per person, and replay and the papers' tables need ChokePoint.
        root: The video, folder, archive or XML file.
        protocol: Measure the first paper's matcher, and not the product's. Only chokepoint has any but paper.
        size: Shrink the probes' faces to this width in pixels.
        no_adapt: Learn nothing about a camera.
        truth: For video: a CSV with the columns frame, visit, person, x, y, w and h.
        events: For replay: the file that `farface run --events` wrote.
        train: For the papers' tables: other people's faces to train on, with a sub-folder per person.
        json: Print JSON instead of a table.
        report: Also write a page with plots or pictures into this folder.
        common: The options that commands share.
    """
    given = {"protocol": protocol, "size": size, "no-adapt": no_adapt or None, "report": report}
    given |= {"truth": truth, "events": events, "train": train}
    if unwanted := [name for name, value in given.items() if value is not None and name not in OPTIONS[dataset]]:
        raise InputError(f"{dataset} takes no --{unwanted[0]}")
    if protocol not in (None, "paper") and dataset != "chokepoint":
        raise InputError(f"--protocol {protocol} is only for chokepoint")
    if size is not None and size < SMALLEST_SIZE:
        raise InputError(f"--size must be at least {SMALLEST_SIZE}")
    settings = common.settings(adapt=False if no_adapt else None)
    result: object
    if truth:
        result, text = _score_video(root, truth, report, settings)
    elif events:
        result, text = _score_replay(root, events, common)
    elif dataset in ("video", "replay"):
        raise InputError(f"{dataset} needs --{OPTIONS[dataset][0]}")
    elif dataset.endswith("-paper"):
        result, text = _paper_table(dataset, root, train, size, settings)
    else:
        result, text = _measure(dataset, root, protocol, size, report, settings)
    print(dumps(result) if json else text)


def _measure(
    dataset: str, root: Path, protocol: str | None, size: int | None, report: Path | None, settings: Settings
) -> tuple[Summary, str]:
    from recognizer.datasets import chokepoint, folder, scface
    from recognizer.describer import Describer
    from recognizer.evaluation import protocols, summary
    from recognizer.evaluation.report import prepare_report, table, write_report

    if report:
        prepare_report(report)
    profile = settings.parts()
    profile.fetch_models()
    method = (
        Describer(profile.prior, profile.models) if protocol else summary.Product(profile, settings.false_name_rate)
    )
    with bars() as progress:
        if dataset == "chokepoint":
            collection, split = chokepoint.read_crops(root), protocols.CHOKEPOINT[protocol or "single-photo"]
        elif dataset == "scface":
            collection, split = scface.read_scface(root, profile.detector, progress), protocols.mugshots
        else:
            collection, split = folder.read_folder(root, profile.detector, progress), protocols.first_photo
        figures = summary.evaluate(split(collection.shots), method, size, settings.adapt, progress)
    figures |= {"profile": profile.name, "skipped": collection.skipped}
    tell_skipped(collection.skipped)
    if report:
        write_report(figures, report)
    return figures, table(figures)


def _score_video(video: Path, truth: Path, report: Path | None, settings: Settings) -> tuple[Summary, str]:
    from recognizer.evaluation.report import prepare_report, write_video_report
    from stream.tasks.evaluate import evaluate_video

    if report:
        prepare_report(report, plots=False)
    with bars() as progress:
        result = evaluate_video(settings, video, truth, bool(report), progress)
    if not result.figures["enrolled_visits"]:
        complain(f"no person in {truth} is enrolled under that name, so all count as strangers")
    text = "\n".join(
        f"{key.replace('_', ' '):20}{'-' if value is None else value}" for key, value in result.figures.items()
    )
    if report:
        write_video_report(result.figures, text, result.pictures, report)
    return result.figures, text


def _score_replay(truth: Path, events: Path, common: Common) -> tuple[Summary, str]:
    from recognizer.datasets.chokepoint import read_truth
    from recognizer.evaluation.replay import read_events, replay_table, score_replay

    heard, labels = read_events(events), read_truth(truth)
    with common.open() as farface:
        summary = score_replay(heard, labels, [person.name for person in farface.people()])
    return summary, replay_table(summary)


def _paper_table(
    paper: str, root: Path, train: Path | None, size: int | None, settings: Settings
) -> tuple[list[dict[str, str]], str]:
    from recognizer.datasets import chokepoint, folder
    from recognizer.evaluation import cotransfer_paper, kda_paper
    from recognizer.evaluation.report import columns

    with bars() as progress:
        shots = chokepoint.read_crops(root).shots
        others = folder.read_folder(train, settings.parts().detector, progress).shots if train else []
        if paper == "kda-paper":
            if not find_spec("skada"):
                complain("two baselines are left out: they need farface's `baselines` extra")
            rows = kda_paper.table(shots, others, progress)
        else:
            tested = cotransfer_paper.people_of(shots)
            trained = cotransfer_paper.people_of(others) if train else tested
            rows = cotransfer_paper.table(tested, trained, (size,) if size else cotransfer_paper.PROBE_SIZES, progress)
    return rows, columns(rows)

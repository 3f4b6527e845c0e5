"""The manual's commands, examples and links.

Examples run with no network, in a folder that holds `photos/` (Ada and Alan), `visitor.jpg` (Ada), `grace.jpg` and
`hall.mp4` (Ada, then Grace). Where a `print` line ends in a comment, the comment is a line that it must print.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from textwrap import indent

import cv2
import pytest
from cyclopts import MissingArgumentError

from recognizer.core.samples import orl_faces
from stream.api import Farface
from stream.cli import app
from stream.tasks.demo import write_clip

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text("utf-8")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "tests/first_release.md"])
}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PLACEHOLDERS = {"N": "1", "ROLE": "detector"}
RUN_AS_TYPED = {"demo", "enroll", "people", "identify", "run", "cameras", "forget"}
FACES = {"Ada": "s11", "Alan": "s13", "Grace": "s16"}


def blocks(text, language):
    return [body for kind, body in FENCED.findall(text) if kind == language]


def words(line):
    """What a shell would give farface, without comments, pipes and redirections."""
    typed = shlex.split(re.split(r" [|>&]| \d>", line)[0], comments=True)
    return [PLACEHOLDERS.get(word, word) for word in typed]


def command_lines(text):
    """The farface commands that stand on lines of their own in code blocks."""
    code = FENCED.sub(lambda block: "" if block[1] == "python" else indent(block[2], "    "), text)
    code = code.replace("\\\n", " ")
    return [words(line) for line in re.findall(r"(?m)^    (?:\$ )?(?:\w+=\S+ )*(?:.*bin/)?farface (\S.*)", code)]


def mentions(text):
    """The farface commands in running text, which may leave out their arguments."""
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [words(span.replace("\n", " "))[1:] for span in spans if span.startswith("farface ")]


def parse(line):
    command, bound, _ = app.parse_args(line, exit_on_error=False, print_error=False)
    assert command != app.help_print or "--help" in line, f"no such command: {line}"
    return command.__name__, bound


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", text))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_commands_are_found_in_every_form_that_the_manual_uses():
    text = "```sh\n$ A=b farface people --json | jq  # all\n```\n\n    /opt/bin/farface run \\\n a.mp4\n`farface keys`"
    assert command_lines(text) == [["people", "--json"], ["run", "a.mp4"]]
    assert mentions(text) == [["keys"]]


@pytest.mark.parametrize("page", PAGES)
def test_every_command_parses(page):
    for line in command_lines(PAGES[page]):
        parse(line)
    for line in mentions(PAGES[page]):
        try:
            parse(line)
        except MissingArgumentError:
            continue
    targets = re.findall(r"(?m)^([\w-]+):", (ROOT / "Makefile").read_text())
    assert set(re.findall(r"(?m)(?:`|^(?:    )?)make ([\w-]+)(?:`|$|  )", PAGES[page])) <= set(targets)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(re.findall(r"`(\w+)` extra", PAGES[page])) <= set(extras)


@pytest.mark.parametrize("page", PAGES)
def test_every_relative_link_resolves(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", PAGES[page])):
        path, _, anchor = link.partition("#")
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target.read_text("utf-8")), link


def photo(name, number):
    return cv2.imread(orl_faces()[FACES[name]][number])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    for name in ("Ada", "Alan"):
        (folder / "photos" / name).mkdir(parents=True)
        cv2.imwrite(folder / "photos" / name / "1.jpg", photo(name, 0))
    cv2.imwrite(folder / "visitor.jpg", photo("Ada", 3))
    cv2.imwrite(folder / "grace.jpg", photo("Grace", 0))
    write_clip(folder / "hall.mp4", [[photo(name, number) for number in (3, 4, 5)] for name in ("Ada", "Grace")])
    return folder


@pytest.fixture
def offline(samples, models, program, tmp_path):
    """Return a function that runs a program of this environment among the samples, and gives what it printed."""
    shutil.copytree(samples, tmp_path, dirs_exist_ok=True)

    def run(name, *arguments):
        line = [program("unshare"), "-rn", Path(sys.executable).with_name(name), *arguments]
        environment = {"HOME": str(tmp_path), "FARFACE_MODELS": str(models), "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(line, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{arguments}: {done.stderr}"
        return done.stdout

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(PAGES[page], "python")])
def test_python_examples_run_and_print_what_they_say(page, offline, models, tmp_path):
    script = "\n".join(blocks(PAGES[page], "python"))
    if "Farface" in script and ".enroll" not in script:
        with Farface(tmp_path / ".local/share/farface", models=models) as farface:
            farface.enroll_folder(tmp_path / "photos")
    printed = offline("python", "-c", script).splitlines()
    assert set(re.findall(r"(?m)^ *print\(.*\)  # (.*)", script)) <= set(printed)


def needs_only_files(line):
    outside = any(re.match(r"--config|--console|--data|--help|\w+://|/|\.\.|~|\$", word) for word in line)
    return line[0] in RUN_AS_TYPED and not outside


def provide(path, command, folder):
    """Stand in for a file of the reader's that is not among the samples."""
    if (folder / path).exists():
        return
    (folder / path).parent.mkdir(parents=True, exist_ok=True)
    if command == "run" or Path(path).suffix == ".mp4":
        shutil.copy(folder / "hall.mp4", folder / path)
    elif Path(path).suffix:
        cv2.imwrite(folder / path, photo("Ada", len(list(folder.iterdir())) % 5 + 1))
    else:
        shutil.copytree(folder / "photos", folder / path)


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md"])
def test_the_first_commands_work_in_their_order(page, offline, tmp_path):
    lines = list(filter(needs_only_files, command_lines(PAGES[page])))
    assert {"enroll", "run"} <= {line[0] for line in lines}
    for line in lines:
        command, bound = parse(line)
        for path in bound.args[0] if command in ("enroll", "identify", "run") else []:
            provide(path, command, tmp_path)
        printed = offline("farface", *line)
        if command == "run" and (events := bound.kwargs.get("events")):
            printed = (tmp_path / events).read_text()
        assert command not in ("identify", "run") or "Ada" in printed

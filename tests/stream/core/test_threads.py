import os

import pytest

from stream.core.threads import usable_cores

SERVICE = "system.slice/farface.service"
QUOTA_1, PERIOD_1 = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "400000 100000"}, 4),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        (f"0::/{SERVICE}", {f"{SERVICE}/cpu.max": "250000 100000"}, 3),
        (f"0::/{SERVICE}", {f"{SERVICE}/cpu.max": "max 100000", "system.slice/cpu.max": "200000 100000"}, 2),
        ("3:cpu,cpuacct:/docker/1f\n0::/", {QUOTA_1: "200000", PERIOD_1: "100000"}, 2),
        ("3:cpu,cpuacct:/", {QUOTA_1: "-1", PERIOD_1: "100000"}, 64),
        (None, {}, 64),
    ],
)
def test_the_core_budget_follows_the_cgroup_quota(tmp_path, monkeypatch, membership, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_cores(tmp_path) == cores

import contextlib
import io
import tarfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer.datasets import archives
from recognizer.datasets.archives import walk
from recognizer.errors import InputError


def tar(files, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def listing(path, *wanted):
    return {str(name): content for name, content in walk(path, *wanted)}


def test_nested_archives_read_like_folders(tmp_path):
    inner = tar({"./a/1.jpg": b"one", "a/.directory": b"", "../out.jpg": b""}, "xz")
    (tmp_path / "outer.TAR").write_bytes(tar({"inner.tar.xz": inner, "2.jpg": b"two"}))
    (tmp_path / "loop").symlink_to(tmp_path)
    assert listing(tmp_path / "outer.TAR") == {"inner.tar.xz/a/1.jpg": b"one", "2.jpg": b"two"}
    assert list(listing(tmp_path)) == ["outer.TAR/inner.tar.xz/a/1.jpg", "outer.TAR/2.jpg"]
    assert list(listing(tmp_path, lambda name: name.suffix != ".xz")) == ["outer.TAR/2.jpg"]


def test_deep_nesting_is_refused(tmp_path):
    content = b""
    for _ in range(archives.MAX_NESTING + 1):
        content = tar({"next.tar": content})
    (tmp_path / "deep.tar").write_bytes(content)
    with pytest.raises(InputError, match="nests archives"):
        listing(tmp_path / "deep.tar")


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ARCHIVE_BYTES", "MAX_MEMBERS"])
def test_each_limit_of_size_is_kept(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 2)
    (tmp_path / "a.tar").write_bytes(tar(dict.fromkeys("abc", b"123")))
    with pytest.raises(InputError, match=r"limit|more than"):
        listing(tmp_path / "a.tar")


@pytest.mark.parametrize("compression", ["", "xz", "gz"])
def test_a_download_that_was_cut_off_is_reported(tmp_path, compression):
    whole = tar({"a": bytes(range(256)) * 400}, compression)
    (tmp_path / "a.tar").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="damaged"):
        listing(tmp_path / "a.tar")


@given(st.sampled_from(["", "xz", "gz", "bz2"]), st.integers(0, 600), st.binary(min_size=1, max_size=8))
def test_damage_gives_files_or_an_input_error(tmp_path_factory, compression, position, junk):
    content = bytearray(tar({"inner.tar": tar({"a": b"1"})}, compression))
    position %= len(content)
    content[position : position + len(junk)] = junk
    path = tmp_path_factory.mktemp("damage") / "a.tar"
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert len(listing(path)) <= 1


@pytest.mark.parametrize("kind", [tarfile.GNUTYPE_LONGNAME, tarfile.XHDTYPE])
def test_a_huge_name_is_refused_before_it_is_read(tmp_path, kind):
    header = tarfile.TarInfo("name")
    header.type, header.size = kind, 512 << 20
    (tmp_path / "bomb.tar").write_bytes(header.tobuf() + bytes(1024))
    with pytest.raises(InputError, match="larger than the limit of 256 kB"):
        list(walk(tmp_path / "bomb.tar"))

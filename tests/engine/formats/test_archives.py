import io
import tarfile
import zipfile

import pytest

from paddlewheel.formats.archives import unpack_beside


def tar(path, *members):
    """Each member is a name, a type and the target of a link."""
    with tarfile.open(path, "w:gz") as archive:
        for name, type, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname, member.mode = type, target, 0o4777
            member.size = 2 if member.isfile() else 0
            archive.addfile(member, io.BytesIO(b"ok"))
    return path


def test_links_inside_a_tar_are_kept(tmp_path):
    members = [("soft", tarfile.SYMTYPE, "d"), ("d/é", tarfile.REGTYPE, ""), ("hard", tarfile.LNKTYPE, "d/é")]
    folder = unpack_beside(tar(tmp_path / "DATA.TAR.GZ", *members, ("empty", tarfile.DIRTYPE, "")), False)
    assert folder == tmp_path / "DATA"
    assert (folder / "soft/é").read_bytes() == (folder / "hard").read_bytes() == b"ok"
    assert (folder / "hard").stat().st_mode & 0o7777 == 0o755
    assert (folder / "empty").is_dir()


@pytest.mark.parametrize(
    "members",
    [
        [("a", tarfile.SYMTYPE, "..")],
        [("a", tarfile.LNKTYPE, "../../a.tgz")],
        [("a", tarfile.SYMTYPE, "b/.."), ("b", tarfile.SYMTYPE, ".")],
        [("a", tarfile.SYMTYPE, "../.."), ("a/b", tarfile.SYMTYPE, ".")],
        [("a", tarfile.FIFOTYPE, "")],
    ],
    ids=["soft", "hard", "chained", "through a link", "pipe"],
)
def test_members_that_are_refused(tmp_path, members):
    archive = tar(tmp_path / "a.tgz", *members)
    with pytest.raises(ValueError, match=r"link|pipe"):
        unpack_beside(archive, False)
    assert list(tmp_path.iterdir()) == [archive]


def test_a_zip_with_unflagged_utf8_names(tmp_path):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("d/XXX", b"ok")
    (path := tmp_path / "a.zip").write_bytes(stream.getvalue().replace(b"XXX", "猫".encode()))
    assert (unpack_beside(path, False) / "猫").read_bytes() == b"ok"

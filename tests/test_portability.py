"""The source uses nothing that Windows or macOS lacks, unless it first asks whether it is there."""

import re
from pathlib import Path

UNIX_MODULES = re.compile(
    r"^\s*(?:import|from) (fcntl|grp|posix|pty|pwd|resource|syslog|termios|tty)\b", re.M
)
UNIX_PATHS = re.compile(r"""["'](/(?:dev|etc|proc|sys|tmp|usr|var)\b[\w/]*)""")
READ_IF_THERE = ["/sys/fs/cgroup"]
UNIX_NAMES = re.compile(
    r"\b(?:os|signal|mmap)\.(fork|register_at_fork|sched_\w+|gete?[ug]id|uname|sysconf|killpg|setsid|[gs]etpgid"
    r"|f?chown|fchmod|pread|pwrite|posix_\w+|statvfs|mkfifo|getloadavg|memfd_create|fdatasync|nice"
    r"|O_(?:DIRECTORY|NOFOLLOW|CLOEXEC|NONBLOCK|TMPFILE)|SIG(?:KILL|HUP|QUIT|ALRM|CHLD|PIPE|BUS|USR\d)"
    r"|alarm|setitimer|pthread_\w+|MAP_\w+|PROT_\w+|MADV_\w+)\b"
)


def test_nothing_assumes_linux():
    paths = sorted((Path(__file__).parents[1] / "src").rglob("*.py"))
    assert paths
    found = []
    for path in paths:
        text = path.read_text(encoding="utf-8")
        asked = re.findall(r'(?:has|get)attr\(\w+, "(\w+)"', text)
        names = (name for pattern in (UNIX_MODULES, UNIX_PATHS, UNIX_NAMES) for name in pattern.findall(text))
        found += [f"{path.name}: {name}" for name in names if name not in asked + READ_IF_THERE]
    assert found == []

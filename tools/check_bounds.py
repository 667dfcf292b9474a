"""Test the last commit with the lowest version of each dependency that pyproject.toml allows.

Run it with the oldest supported Python, for which those versions have wheels. Arguments go to pytest.
"""

import os
import subprocess
import sys
import tempfile
import tomllib
import venv
from pathlib import Path

EXTRAS = ("demo", "mpi", "onnx")
TEST_TOOLS = ("hypothesis", "mypy", "onnxruntime", "pytest", "pytest-xdist", "ruff")


def lowest_versions(checkout: Path) -> list[str]:
    project = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
    optional = [each for extra in EXTRAS for each in project["optional-dependencies"][extra]]
    return [each.replace(">=", "==") for each in project["dependencies"] + optional]


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        clone, programs = Path(scratch, "clone"), Path(scratch, "env", "bin")
        subprocess.run(["git", "clone", "--quiet", Path(__file__).parents[1], clone], check=True)
        venv.create(programs.parent, with_pip=True, symlinks=True)
        pins = lowest_versions(clone)
        print(*pins, flush=True)
        subprocess.run(
            [programs / "pip", "install", "--quiet", "--editable", clone, *pins, *TEST_TOOLS], check=True
        )
        environment = os.environ | {
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "PADDLEWHEEL_CACHE": str(Path(scratch, "cache")),
        }
        return subprocess.call(
            [programs / "python", "-m", "pytest", "-q", *sys.argv[1:]], cwd=clone, env=environment
        )


if __name__ == "__main__":
    sys.exit(main())

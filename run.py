"""Set up a virtual environment with this checkout installed, and run something in it.

  python run.py demo                       train on the sample treebank and show a parse
  python run.py test [PYTEST ARGUMENTS]    run the tests
  python run.py assets [--vars.NAME VALUE] download a treebank
  python run.py NAME [--vars.NAME VALUE]   run any other command or workflow of project.yml

The environment is .venv, or the folder that DYNORACLE_VENV names.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)


def call(*command: "str | Path") -> None:
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def set_up(environment: Path) -> Path:
    """Return the environment's Python, installing first unless pyproject.toml is unchanged."""
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = environment / "installed-from.txt"
    wanted = os.fsencode(ROOT) + b"\n" + (ROOT / "pyproject.toml").read_bytes()
    if not (python.exists() and stamp.exists() and stamp.read_bytes() == wanted):
        print(f"Installing the project and its dependencies in {environment}", flush=True)
        call(sys.executable, "-m", "venv", environment)
        call(python, "-m", "pip", "install", "--disable-pip-version-check", "-q", "-e", ".[test]")
        stamp.write_bytes(wanted)
    return python


def main(name: str = "--help", *arguments: str) -> None:
    if name in ("-h", "--help"):
        print(__doc__)
        return
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("This project needs Python {}.{} or newer.".format(*OLDEST_PYTHON))
    python = set_up(Path(os.environ.get("DYNORACLE_VENV") or ROOT / ".venv").absolute())
    os.environ["PATH"] = os.pathsep.join([str(python.parent), *os.get_exec_path()])
    if name == "test":
        # The test processes already share the cores; BLAS threads would only compete with them.
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        call(python, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments)
    else:
        action = ["assets"] if name == "assets" else ["run", name]
        call(python, "-m", "spacy", "project", *action, ".", *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Set up .venv if need be, then run a task in it. Needs nothing but Python 3.11 or later.

python3 dev.py demo             segment a sample photograph
python3 dev.py test [ARGS]      run the tests; ARGS go to pytest
python3 dev.py lint             run ruff, mypy and import-linter
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

TASKS = {
    "demo": (".", ["flowseg run colours examples/coffee.jpg"]),
    "test": (".[dev]", ["pytest --numprocesses auto"]),
    "lint": (".[dev]", ["ruff check", "ruff format --check", "mypy", "lint-imports"]),
}


def call(program: str, *arguments: str) -> None:
    if status := subprocess.call([str(PROGRAMS / program), *arguments], cwd=ROOT):
        sys.exit(status)


def install(requirement: str) -> None:
    wanted = hashlib.sha256(
        f"{ROOT}{requirement}".encode() + (ROOT / "pyproject.toml").read_bytes()
    )
    done = ENVIRONMENT / f"installed-{wanted.hexdigest()[:16]}"
    if not done.exists():
        print(f"Installing {requirement} into {ENVIRONMENT.name} ...", flush=True)
        if Path(sys.prefix).resolve() != ENVIRONMENT:  # it cannot replace its own interpreter
            venv.create(ENVIRONMENT, with_pip=True)
        call("python", "-m", "pip", "install", "--quiet", "--editable", requirement)
        done.touch()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        call(*command.split(), *sys.argv[2:])

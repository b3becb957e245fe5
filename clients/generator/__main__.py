"""Run it from the root of the checkout, with `ruff` and `biome` on PATH."""

import argparse
import subprocess
import sys
from pathlib import Path

import yaml

from . import python, typescript
from .description import Description

FILES = {
    "clients/python/whorl/types.py": python.types,
    "clients/python/whorl/_routes.py": python.routes,
    "clients/typescript/types.ts": typescript.types,
    "clients/typescript/routes.ts": typescript.routes,
}


def formatted(path: str, source: str) -> str:
    is_python = path.endswith(".py")
    command = ["ruff", "format", "--stdin-filename"] if is_python else ["biome", "format", "--stdin-file-path"]
    return subprocess.run([*command, path], input=source, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    is_check = parser.parse_args().check

    description = Description(yaml.safe_load(Path("docs/openapi.yaml").read_bytes()))
    for path, generate in FILES.items():
        source = formatted(path, generate(description)).encode()
        if not is_check:
            Path(path).write_bytes(source)
        elif Path(path).read_bytes() != source:
            sys.exit(f"{path} is out of date: run `python -m clients.generator`")


main()
